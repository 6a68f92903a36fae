//! Values that are stored out of line.

use std::path::PathBuf;
use std::sync::OnceLock;

use heapscan::cluster::toast::{self, Room, Run};
use heapscan::expr::Operators;
use heapscan::page::max_lines;
use heapscan::tuple::{Form, ToastPointer, Value, Varlena};

use super::files::{Buffer, Pages, Paging, RelationFiles};
use crate::failure::{Failure, Result, failed};
use crate::print::plain;

/// Where each value's chunks are. It is built when the first is needed, for all threads.
pub(super) struct Toast {
    path: Option<PathBuf>,
    paging: Paging,
    index: OnceLock<Result<Index>>,
}

struct Index {
    files: RelationFiles,
    runs: Vec<Run>,
    /// Of the pages that could not be indexed. It matters only if a value misses them.
    first_damage: Option<String>,
}

impl Toast {
    pub(super) fn new(path: Option<PathBuf>, paging: Paging) -> Self {
        Self { path, paging, index: OnceLock::new() }
    }

    fn index(&self, pointer: &ToastPointer) -> Result<&Index> {
        let Some(path) = &self.path else {
            let oid = pointer.relation;
            return Err(failed!(
                "it is stored out of line, in the TOAST relation with OID {oid}; name its file with --toast"
            ));
        };
        self.index
            .get_or_init(|| RelationFiles::open(path, self.paging).map(Index::of))
            .as_ref()
            .map_err(Failure::clone)
    }
}

impl Index {
    fn of(files: RelationFiles) -> Self {
        let mut pages = Pages::new(&files);
        let mut buffer = Buffer::new(files.paging.page_size);
        let mut of_page = vec![Run::default(); max_lines(files.paging.page_size)];
        let (mut runs, mut first_damage) = (Vec::new(), None);
        for block in
            files.extents.iter().filter(|extent| extent.problem.is_none()).flat_map(|extent| extent.blocks.clone())
        {
            let mut index_page = || -> Result<usize> {
                pages.read(block, buffer.bytes())?;
                let page = files.verify(buffer.bytes(), block)?;
                Ok(toast::index_page(page, block as u32, &mut of_page)?)
            };
            match index_page() {
                Ok(count) => runs.extend_from_slice(&of_page[..count]),
                Err(failure) => {
                    first_damage = first_damage.or(Some(format!("; its block {block}: {}", failure.message)))
                }
            }
        }
        runs.sort_unstable();
        Self { files, runs, first_damage }
    }
}

/// One thread's way to those values.
pub(super) struct Fetcher<'t> {
    toast: &'t Toast,
    pages: Option<Pages<'t>>,
    page: Buffer,
    loaded: Option<u32>,
    compressed: Vec<u8>,
}

impl<'t> Fetcher<'t> {
    pub(super) fn new(toast: &'t Toast) -> Self {
        let page = Buffer::new(toast.paging.page_size);
        Self { toast, pages: None, page, loaded: None, compressed: Vec::new() }
    }

    /// A varlena's contents, which are put in `room` unless they lie plain in the page.
    #[inline]
    pub(super) fn contents<'v>(&mut self, value: Value<'v>, room: &'v mut Vec<u8>) -> Result<Value<'v>> {
        let Value::Varlena(varlena) = value else { return Ok(value) };
        if let Some(contents) = varlena.contents() {
            return Ok(Value::Bytes(contents));
        }
        let Form::External(pointer) = varlena.form()? else { return plain(value, room) };
        room.resize(pointer.size, 0);
        self.fill(&pointer, room)?;
        Ok(Value::Bytes(room))
    }

    fn fill(&mut self, pointer: &ToastPointer, contents: &mut [u8]) -> Result<()> {
        let index = self.toast.index(pointer)?;
        let pages = self.pages.get_or_insert_with(|| Pages::new(&index.files));
        self.compressed.resize(if pointer.compression.is_some() { pointer.stored_size } else { 0 }, 0);
        let room = Room { page: self.page.bytes(), compressed: &mut self.compressed };
        // Small values share pages, and mostly come in the table's order.
        let read_block = |block: u32, page: &mut [u8]| {
            if self.loaded != Some(block) {
                self.loaded = pages.read(block.into(), page).is_ok().then_some(block);
            }
            self.loaded.is_some()
        };
        toast::fetch(&index.runs, pointer, room, read_block, contents).map_err(|error| {
            let (cause, path) = (error.message().to_string_lossy(), index.files.path.display());
            failed!("{cause} (value {} in {path}{})", pointer.value_id, index.first_damage.as_deref().unwrap_or(""))
        })
    }
}

impl Operators for Fetcher<'_> {
    fn fetch(&mut self, value: Varlena<'_>, contents: &mut [u8]) -> bool {
        let Ok(Form::External(pointer)) = value.form() else { return false };
        self.fill(&pointer, contents).is_ok()
    }
}

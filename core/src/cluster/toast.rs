//! Values that are stored out of line, put together from the heap pages of their TOAST relation.
//!
//! The server finds a value's chunks by a B-tree. Here the host reads the relation once, keeps the [`Run`]s that
//! [`index_page`] finds, and [`sort`]s them. After that [`fetch`] reads only the pages that a value needs.

use bytemuck::{Pod, Zeroable};

use super::fields::Fields;
use crate::error::{Error, ErrorKind, Result};
use crate::invariant::Invariant;
use crate::page::{Line, Page};
use crate::tuple::header::{XMIN_FROZEN, XMIN_INVALID};
use crate::tuple::{ToastPointer, Varlena};

/// Chunks of one value that follow each other on one page. It takes 12 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct Run {
    value: u32,
    /// The first chunk's number within the value.
    sequence: u32,
    block: u32,
}

/// A row of a TOAST relation.
#[derive(Clone, Copy)]
struct Chunk<'p> {
    value: u32,
    sequence: u32,
    bytes: &'p [u8],
}

impl<'p> Chunk<'p> {
    /// Whoever sees a value's pointer may see its chunks, so no transaction is looked up. Only those are
    /// left out that are known never to have been committed.
    fn at(page: Page<'p>, line: u16) -> Result<Option<Self>> {
        const SEQUENCE_AT: usize = 4;
        const BYTES_AT: usize = 8;
        const NO_CHUNK: Error = Error::damaged(c"the row is not one of a TOAST relation");
        let Line::Normal { .. } = page.line(line)? else { return Ok(None) };
        let tuple = page.tuple(line)?;
        let header = tuple.header();
        if (header.has(XMIN_INVALID) || header.xmin() == 0) && !header.has(XMIN_FROZEN) {
            return Ok(None);
        }
        let is_chunk = header.column_count() == 3 && !header.has_nulls();
        let stored = tuple.data().get(BYTES_AT..).filter(|_| is_chunk);
        let bytes = stored.and_then(|stored| Varlena::new(stored).ok()?.contents()).ok_or(NO_CHUNK.at_line(line))?;
        let row = Fields(tuple.data());
        Ok(Some(Self { value: row.u32(0)?, sequence: row.u32(SEQUENCE_AT)?, bytes }))
    }

    fn follows(self, previous: Self) -> bool {
        self.value == previous.value && self.sequence == previous.sequence.wrapping_add(1)
    }
}

/// Writes the runs of one page to the front of `runs`, and returns how many they are: at most one for each line.
pub fn index_page(page: Page<'_>, block: u32, runs: &mut [Run]) -> Result<usize> {
    page.expect_heap()?;
    let mut count = 0;
    let mut previous = None;
    for line in 1..=page.line_count() {
        let Some(chunk) = Chunk::at(page, line)? else { continue };
        if !previous.is_some_and(|previous| chunk.follows(previous)) {
            let run = runs.get_mut(count).ok_or(Error::too_small(c"the page has more runs than there is room for"))?;
            *run = Run { value: chunk.value, sequence: chunk.sequence, block };
            count += 1;
        }
        previous = Some(chunk);
    }
    Ok(count)
}

/// Puts the runs of all pages in the order that [`fetch`] needs.
pub fn sort(runs: &mut [Run]) {
    // A heapsort, because the standard library's sorts link a panic.
    for root in (0..runs.len() / 2).rev() {
        sink(runs, root);
    }
    let mut heap = runs;
    while let [greatest, .., last] = heap {
        core::mem::swap(greatest, last);
        heap = heap.split_last_mut().map(|(_, rest)| rest).or_fallback(&mut []);
        sink(heap, 0);
    }
}

/// Moves an entry down until neither of its children is greater.
fn sink(heap: &mut [Run], mut parent: usize) {
    loop {
        let left = 2 * parent + 1;
        let child = if heap.get(left + 1) > heap.get(left) { left + 1 } else { left };
        match heap.get_disjoint_mut([parent, child]) {
            Ok([above, below]) if *above < *below => core::mem::swap(above, below),
            _ => return,
        }
        parent = child;
    }
}

/// Room for [`fetch`] to work in.
#[derive(Debug)]
pub struct Room<'a> {
    /// It has the cluster's page size, and is 8-byte aligned.
    pub page: &'a mut [u8],
    /// At least the pointer's `stored_size` if the value is compressed. Otherwise it may be empty.
    pub compressed: &'a mut [u8],
}

/// Fills `contents`, which has the pointer's `size`, with the decompressed value.
///
/// `read_block` fills a page from the TOAST relation, and says whether it could.
pub fn fetch(
    runs: &[Run],
    pointer: &ToastPointer,
    room: Room<'_>,
    mut read_block: impl FnMut(u32, &mut [u8]) -> bool,
    contents: &mut [u8],
) -> Result<()> {
    if contents.len() != pointer.size {
        return Err(Error::invalid(c"the room for the contents does not have the value's size"));
    }
    let Some(method) = pointer.compression else {
        return join(runs, pointer.value_id, room.page, &mut read_block, contents);
    };
    let stored = room.compressed.get_mut(..pointer.stored_size);
    let stored = stored.ok_or(Error::too_small(c"the room is shorter than the compressed value"))?;
    join(runs, pointer.value_id, room.page, &mut read_block, stored)?;
    // The first word repeats the size and the method.
    method.decompress(stored.get(4..).unwrap_or_default(), contents)
}

/// Copies a value's chunks to `stored`, which they must fill exactly.
fn join(
    runs: &[Run],
    value: u32,
    buffer: &mut [u8],
    read_block: &mut dyn FnMut(u32, &mut [u8]) -> bool,
    mut stored: &mut [u8],
) -> Result<()> {
    const MISSING: Error = Error::damaged(c"a chunk of the value is missing from its TOAST relation");
    const DOUBLED: Error = Error::damaged(c"a chunk of the value is in its TOAST relation twice");
    const TOO_LONG: Error = Error::damaged(c"the chunks of the value are longer than its pointer says");
    let later_runs = runs.get(runs.partition_point(|run| run.value < value)..).or_internal_error()?;
    let mut sequence = 0;
    for run in later_runs.iter().take_while(|run| run.value == value) {
        if run.sequence != sequence {
            return Err(if run.sequence > sequence { MISSING } else { DOUBLED });
        }
        if !read_block(run.block, buffer) {
            return Err(Error::new(ErrorKind::Undecided, c"a page of the TOAST relation cannot be read"));
        }
        let page = Page::new(buffer)?;
        for line in 1..=page.line_count() {
            let Some(chunk) = Chunk::at(page, line)? else { continue };
            if chunk.value == value && chunk.sequence == sequence {
                let room = stored.split_off_mut(..chunk.bytes.len()).ok_or(TOO_LONG)?;
                room.iter_mut().zip(chunk.bytes).for_each(|(to, from)| *to = *from);
                sequence = sequence.wrapping_add(1);
            } else if sequence != run.sequence {
                // The run has ended. Whatever else this page has of the value is another.
                break;
            }
        }
    }
    if stored.is_empty() { Ok(()) } else { Err(MISSING) }
}

//! A relation's files: FILE, FILE.1, FILE.2 and so on.

use std::collections::HashMap;
use std::ffi::{CStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use heapscan::cluster::{End, Files, ReadError};
use heapscan::page::{Checksums, Page};

use crate::failure::{Result, failed};

/// How a cluster keeps its pages.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Paging {
    pub(crate) page_size: usize,
    pub(crate) segment_blocks: u32,
    pub(crate) checksums: Checksums,
    /// Of a cluster that was stopped cleanly.
    pub(crate) end: Option<End>,
    /// Its files are not expected to agree with each other.
    pub(crate) is_unclean: bool,
}

/// Blocks that follow each other in one file, or that are missing together.
#[derive(Clone, Debug)]
pub(super) struct Extent {
    pub(super) blocks: Range<u64>,
    pub(super) problem: Option<String>,
}

#[derive(Debug)]
pub(crate) struct RelationFiles {
    /// Without a segment's number.
    pub(crate) path: PathBuf,
    pub(super) paging: Paging,
    pub(super) extents: Vec<Extent>,
    last_segment: u32,
}

/// Fills `buffer` unless the file ends first, and returns how far it got.
pub(crate) fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
    let mut length = 0;
    while length < buffer.len() {
        match file.read_at(&mut buffer[length..], offset + length as u64)? {
            0 => break,
            more => length += more,
        }
    }
    Ok(length)
}

pub(crate) fn read_error(error: &io::Error) -> ReadError {
    if error.kind() == ErrorKind::NotFound { ReadError::Absent } else { ReadError::Failed }
}

pub(crate) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut path = OsString::from(path);
    path.push(suffix);
    path.into()
}

/// Cuts a name such as 16384.2 into the first file's and the segment's number.
fn split_name(name: &str) -> Option<(&str, u32)> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (first, segment) = name.split_once('.').filter(|&(first, segment)| is_number(first) && is_number(segment))?;
    Some((first, segment.parse().ok()?))
}

/// Only the folder shows segments behind a missing one. Each is listed once, as many tables share it.
fn listed_segments(first: &Path) -> Vec<u32> {
    type Segments = HashMap<PathBuf, Vec<u32>>;
    static FOLDERS: LazyLock<Mutex<HashMap<PathBuf, Segments>>> = LazyLock::new(Mutex::default);
    let folder = first.parent().unwrap_or(first);
    let list = || {
        let mut segments = Segments::new();
        for entry in fs::read_dir(folder.join(".")).into_iter().flatten().flatten() {
            if let Some((name, segment)) = entry.file_name().to_str().and_then(split_name) {
                segments.entry(folder.join(name)).or_default().push(segment);
            }
        }
        segments
    };
    let mut folders = FOLDERS.lock().expect("no holder panics");
    folders.entry(folder.to_owned()).or_insert_with(list).get(first).cloned().unwrap_or_default()
}

impl RelationFiles {
    /// `path` may name a later segment, and the earlier ones are then left out.
    pub(crate) fn open(path: &Path, paging: Paging) -> Result<Self> {
        let split = path.file_name().and_then(|name| split_name(name.to_str()?));
        let (path, first) = split.map_or((path.to_owned(), 0), |(name, segment)| (path.with_file_name(name), segment));
        let mut files = Self { path, paging, extents: Vec::new(), last_segment: first };
        // A copy such as 16384.20240131 lies past the last block that a table can have. VACUUM leaves empty ones behind.
        let listed =
            listed_segments(&files.path).into_iter().filter(|&segment| segment <= u32::MAX / paging.segment_blocks);
        let following = (first..u32::MAX).skip(1).take_while(|&segment| files.size_of(segment).is_ok());
        let with_pages = listed.chain(following).filter(|&segment| files.size_of(segment).is_ok_and(|size| size > 0));
        files.last_segment = with_pages.fold(first, u32::max);
        if let (true, Err(error)) = (files.last_segment == first, files.size_of(first)) {
            return Err(failed!("cannot open {}: {error}", files.path_of(first).display()));
        }
        (first..=files.last_segment).try_for_each(|segment| files.add_segment(segment))?;
        Ok(files)
    }

    fn path_of(&self, segment: u32) -> PathBuf {
        if segment == 0 { self.path.clone() } else { with_suffix(&self.path, &format!(".{segment}")) }
    }

    /// A device has a size too, which only a seek shows.
    fn size_of(&self, segment: u32) -> io::Result<u64> {
        File::open(self.path_of(segment))?.seek(SeekFrom::End(0))
    }

    fn add_segment(&mut self, segment: u32) -> Result<()> {
        let (page_size, blocks) = (self.paging.page_size as u64, u64::from(self.paging.segment_blocks));
        let (start, path) = (u64::from(segment) * blocks, self.path_of(segment).display().to_string());
        let (size, problem) = match self.size_of(segment) {
            Ok(size) => {
                (size, format!("truncated: {path} has only {} of the page's {page_size} bytes", size % page_size))
            }
            Err(error) => (0, format!("the segment {path} is missing: {error}")),
        };
        // A server that was built with larger segments has just the one.
        let end = start + if segment == self.last_segment { size.div_ceil(page_size) } else { blocks };
        let whole = start + size / page_size;
        if whole > end || end > u32::MAX.into() {
            return Err(failed!("{path} has more than {blocks} pages; see --segment-blocks"));
        }
        self.extents.push(Extent { blocks: start..whole, problem: None });
        self.extents.push(Extent { blocks: whole..end, problem: Some(problem) });
        Ok(())
    }

    pub(crate) fn block_count(&self) -> u64 {
        self.extents.last().map_or(0, |last| last.blocks.end)
    }

    /// Its other files, by what follows the name of the first.
    pub(super) fn beside(&self) -> impl Files {
        |suffix: &CStr, offset, buffer: &mut [u8]| {
            let file = File::open(with_suffix(&self.path, &suffix.to_string_lossy()));
            file.and_then(|file| read_at(&file, offset, buffer)).map_err(|error| read_error(&error))
        }
    }

    pub(super) fn verify<'p>(&self, bytes: &'p [u8], block: u64) -> Result<Page<'p>> {
        Page::from_file(bytes, block as u32, self.paging.checksums).map_err(|error| match error.kind() {
            heapscan::ErrorKind::ChecksumMismatch => failed!("checksum mismatch; --no-checksums reads the page anyway"),
            _ if Page::new(bytes).is_ok() => failed!("{}", error.message().to_string_lossy()),
            _ => error.into(),
        })
    }
}

/// One thread's way to a relation's pages.
pub(super) struct Pages<'f> {
    pub(super) files: &'f RelationFiles,
    open: Option<(u32, File)>,
}

impl<'f> Pages<'f> {
    pub(super) fn new(files: &'f RelationFiles) -> Self {
        Self { files, open: None }
    }

    /// Fills `buffer` with pages of one extent, from `block` on.
    pub(super) fn read(&mut self, block: u64, buffer: &mut [u8]) -> Result<()> {
        let Paging { page_size, segment_blocks, .. } = self.files.paging;
        let segment = ((block / u64::from(segment_blocks)) as u32).min(self.files.last_segment);
        let offset = (block - u64::from(segment) * u64::from(segment_blocks)) * page_size as u64;
        let cannot_read = |error| failed!("cannot read {}: {error}", self.files.path_of(segment).display());
        let file = match self.open.take() {
            Some((open, file)) if open == segment => file,
            _ => File::open(self.files.path_of(segment)).map_err(cannot_read)?,
        };
        file.read_exact_at(buffer, offset).map_err(cannot_read)?;
        self.open = Some((segment, file));
        Ok(())
    }
}

/// Room for pages, which must be 8-byte aligned.
pub(super) struct Buffer(Vec<u64>);

impl Buffer {
    pub(super) fn new(size: usize) -> Self {
        Self(vec![0; size / 8])
    }

    pub(super) fn bytes(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

//! A data directory, read through the host: blocks of relations, relation maps and the transaction logs.

use super::control::{ControlFile, State};
use super::files::{Files, ReadError};
use super::path::{Location, Path};
use super::relation_map::RelationMap;
use crate::error::{Error, ErrorKind, Result};
use crate::invariant::Certain;
use crate::page::{Page, verify_checksum};
use crate::visibility::{CommitStatus, MultixactFolder, Transactions, XactPosition, multixact_updater};

const FAILED: Error = Error::new(ErrorKind::Undecided, c"a file of the cluster cannot be read");
const ABSENT: Error = Error::damaged(c"a file of the cluster is missing");

#[derive(Debug)]
pub(super) struct Directory<'a, F> {
    files: F,
    pub(super) control: ControlFile,
    pub(super) verifies_checksums: bool,
    log_page: &'a mut [u8],
    /// The page of `pg_xact` that is in `log_page`.
    loaded: Option<XactPosition>,
}

impl<'a, F: Files> Directory<'a, F> {
    /// `room` holds a page of any size.
    pub(super) fn open(mut files: F, room: &'a mut [u8]) -> Result<Self> {
        let mut buffer = [0; ControlFile::SIZE];
        let mut control = ControlFile::parse(read_front(&mut files, Path::new("global/pg_control"), &mut buffer)?)?;
        // A backup's control file is copied last, and the server may have been stopped by then.
        if control.state == State::Stopped && read_if_any(&mut files, Path::new("backup_label"), &mut buffer)? != 0 {
            control.state = State::Open;
        }
        let log_page = room.get_mut(..control.page_size).certain()?;
        Ok(Self { files, control, verifies_checksums: control.has_checksums, log_page, loaded: None })
    }

    pub(super) fn relation_map(&mut self, tablespace: u32, database: u32) -> Result<RelationMap> {
        let path = Path::of_folder(&self.control, tablespace, database).text("pg_filenode.map");
        RelationMap::parse(read_front(&mut self.files, path, &mut [0; RelationMap::SIZE])?)
    }

    pub(super) fn read_block<'p>(
        &mut self,
        location: Location,
        block: u32,
        page: &'p mut [u8],
    ) -> Result<Option<Page<'p>>> {
        let ControlFile { page_size, segment_blocks, .. } = self.control;
        let page = page.get_mut(..page_size).ok_or(Error::too_small(c"the buffer is shorter than a page"))?;
        let segment = block.checked_div(segment_blocks).certain()?;
        let offset = u64::from(block - segment * segment_blocks) * page_size as u64;
        let path = Path::of_segment(&self.control, location, segment);
        let length = match self.files.read(path.as_c_str(), offset, page) {
            Ok(length) => length,
            Err(ReadError::Absent) if segment != 0 => 0,
            Err(cause) => return Err(error_of(cause)),
        };
        if length == 0 {
            // Truncation leaves later segments behind, but empty.
            let next = Path::of_segment(&self.control, location, segment.saturating_add(1));
            return match read_if_any(&mut self.files, next, page)? {
                0 => Ok(None),
                _ => Err(Error::damaged(c"a segment is missing or cut short, and the next one has pages")),
            };
        }
        if length != page_size {
            return Err(Error::damaged(c"the file ends in the middle of a page"));
        }
        if self.verifies_checksums {
            verify_checksum(page, block)?;
        }
        let page = Page::new(page)?;
        page.expect_heap()?;
        Ok(Some(page))
    }
}

impl<F: Files> Transactions for Directory<'_, F> {
    fn is_current(&mut self, _xid: u32) -> Option<bool> {
        Some(false)
    }

    fn did_commit(&mut self, xid: u32) -> Option<bool> {
        let position = XactPosition::of(xid, self.log_page.len()).ok()?;
        if self.loaded != Some(position) {
            self.loaded = read_log(&mut self.files, "pg_xact/", position, self.log_page).then_some(position);
        }
        self.loaded?;
        CommitStatus::read(self.log_page, xid).ok()?.did_commit()
    }

    fn multixact_updater(&mut self, multixact: u32) -> Option<u32> {
        self.loaded = None;
        let read = |folder, position, page: &mut [u8]| match folder {
            MultixactFolder::Offsets => read_log(&mut self.files, "pg_multixact/offsets/", position, page),
            MultixactFolder::Members => read_log(&mut self.files, "pg_multixact/members/", position, page),
        };
        multixact_updater(multixact, self.log_page, read).ok()
    }
}

fn read_log(files: &mut impl Files, folder: &str, position: XactPosition, page: &mut [u8]) -> bool {
    files.read(Path::of_log(folder, position.segment).as_c_str(), position.offset.into(), page) == Ok(page.len())
}

/// The start of a file that must exist.
fn read_front<'b>(files: &mut impl Files, path: Path, buffer: &'b mut [u8]) -> Result<&'b [u8]> {
    let length = files.read(path.as_c_str(), 0, buffer).map_err(error_of)?;
    buffer.get(..length).ok_or(Error::invalid(c"the host has read more than it was asked to"))
}

/// Reads from a file that counts as empty if it does not exist.
fn read_if_any(files: &mut impl Files, path: Path, buffer: &mut [u8]) -> Result<usize> {
    match files.read(path.as_c_str(), 0, buffer) {
        Err(ReadError::Absent) => Ok(0),
        read => read.map_err(error_of),
    }
}

fn error_of(cause: ReadError) -> Error {
    match cause {
        ReadError::Absent => ABSENT,
        ReadError::Failed => FAILED,
    }
}

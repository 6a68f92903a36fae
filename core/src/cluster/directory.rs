//! A data directory, read through the host: blocks of relations, relation maps and the transaction logs.

use core::ffi::CStr;

use super::control::{ControlFile, State};
use super::files::{Files, ReadError, read_if_any};
use super::path::{Location, Path};
use super::relation_map::RelationMap;
use super::table_end::TableEnd;
use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::page::{Checksums, Page};
use crate::visibility::{CommitStatus, MultixactFolder, Transactions, XactPosition, multixact_updater};

/// What a host accepts of a cluster, knowing that rows may then be wrong or missing. The default is none of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tolerance {
    /// Any other [`State`] than a clean stop.
    pub unclean: bool,
    /// Pages whose checksum is wrong.
    pub wrong_checksums: bool,
    /// Tables and catalogs that show a [sign of lost pages](super::Loss) at their end.
    pub short_tables: bool,
}

#[derive(Debug)]
pub(super) struct Directory<'a, F> {
    files: F,
    pub(super) control: ControlFile,
    tolerance: Tolerance,
    log_page: &'a mut [u8],
    /// The page of `pg_xact` that is in `log_page`.
    loaded: Option<XactPosition>,
}

impl<'a, F: Files> Directory<'a, F> {
    /// `room` holds a page of any size.
    pub(super) fn open(mut files: F, tolerance: Tolerance, room: &'a mut [u8]) -> Result<Self> {
        let mut buffer = [0; ControlFile::SIZE];
        let mut control = ControlFile::parse(read_front(&mut files, Path::new("global/pg_control"), &mut buffer)?)?;
        // A backup's control file is copied last, and the server may have been stopped by then.
        if control.state == State::Stopped && has_bytes(&mut files, Path::new("backup_label"))? {
            control.state = State::Open;
        }
        let log_page = room.get_mut(..control.page_size).or_internal_error()?;
        Ok(Self { files, control, tolerance, log_page, loaded: None })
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
        let segment = block.checked_div(segment_blocks).or_internal_error()?;
        let offset = u64::from(block - segment * segment_blocks) * page_size as u64;
        let path = Path::of_segment(&self.control, location, segment);
        let length = match self.files.read(path.as_c_str(), offset, page) {
            Ok(length) => length,
            Err(ReadError::Absent) if segment != 0 => 0,
            Err(cause) => return Err(cause.error()),
        };
        if length == 0 {
            // Truncation leaves later segments behind, but empty.
            let next = Path::of_segment(&self.control, location, segment.saturating_add(1));
            if has_bytes(&mut self.files, next)? {
                return Err(Error::damaged(c"a segment is missing or cut short, and the next one has pages"));
            }
            self.expect_whole(location, block, page)?;
            return Ok(None);
        }
        if length != page_size {
            return Err(Error::damaged(c"the file ends in the middle of a page"));
        }
        let verifies = self.control.has_checksums && !self.tolerance.wrong_checksums;
        Page::from_file(page, block, if verifies { Checksums::Always } else { Checksums::Never }).map(Some)
    }

    /// Refuses a relation that ends after `blocks` pages, and shows a sign of having had more.
    fn expect_whole(&mut self, location: Location, blocks: u32, page: &mut [u8]) -> Result<()> {
        // The files of an unclean cluster need not agree with each other, and the host has accepted that.
        if self.tolerance.short_tables || self.control.state != State::Stopped {
            return Ok(());
        }
        let first = Path::of_segment(&self.control, location, 0);
        let mut read =
            |suffix: &CStr, offset, buffer: &mut [u8]| self.files.read(first.suffix(suffix).as_c_str(), offset, buffer);
        let end = TableEnd { blocks, known_blocks: location.known_blocks, segment_blocks: self.control.segment_blocks };
        match end.find_loss(&mut read, page)? {
            Some(loss) => Err(loss.error()),
            None => Ok(()),
        }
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
    let length = files.read(path.as_c_str(), 0, buffer).map_err(ReadError::error)?;
    buffer.get(..length).ok_or(Error::invalid(c"the host has read more than it was asked to"))
}

/// A file that does not exist has none.
fn has_bytes(files: &mut impl Files, path: Path) -> Result<bool> {
    Ok(read_if_any(files, path, 0, &mut [0])?.is_some_and(|length| length != 0))
}

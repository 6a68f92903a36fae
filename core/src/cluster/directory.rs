//! A data directory, read through the host: blocks of relations, relation maps and the transaction logs.

use core::ffi::CStr;

use super::control::{ControlFile, State};
use super::files::{Files, ReadError, read_if_any};
use super::log::{Fate, TransactionLog};
use super::path::{Location, Path};
use super::relation_map::RelationMap;
use super::table_end::{TableEnd, was_blanked};
use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::page::{Checksums, Page};
use crate::visibility::Transactions;

/// What a host accepts of a cluster, knowing that rows may then be wrong or missing. The default is none of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tolerance {
    /// Any other [`State`] than a clean stop.
    pub unclean: bool,
    /// Pages whose checksum is wrong.
    pub wrong_checksums: bool,
    /// Tables and catalogs that show a [sign of lost pages](super::Loss), or have pages from after the cluster's end.
    pub short_tables: bool,
    /// A commit log that is [suspect](Fate::Suspect).
    pub suspect_log: bool,
    /// Whether to take a transaction as committed if its fate is suspect or unknown.
    pub assumed_committed: Option<bool>,
    /// Pages and rows of the catalogs that cannot be read. They are left out.
    pub damaged_catalogs: bool,
}

impl Tolerance {
    /// The answer to [`Transactions::did_commit`].
    pub fn did_commit(&self, fate: Fate) -> Option<bool> {
        match fate {
            Fate::Committed => Some(true),
            Fate::NotCommitted | Fate::Unfinished => Some(false),
            Fate::Suspect { committed, .. } => self.assumed_committed.or(self.suspect_log.then_some(committed)),
            Fate::Unknown(_) => self.assumed_committed,
        }
    }
}

#[derive(Debug)]
pub(super) struct Directory<'a, F> {
    log: TransactionLog<'a, F>,
    pub(super) control: ControlFile,
    pub(super) tolerance: Tolerance,
}

pub(super) fn read_control(files: &mut impl Files) -> Result<ControlFile> {
    let mut buffer = [0; ControlFile::SIZE];
    let mut control = ControlFile::parse(read_front(files, Path::new("global/pg_control"), &mut buffer)?)?;
    // A backup's control file is copied last, and the server may have been stopped by then.
    if control.state == State::Stopped && has_bytes(files, Path::new("backup_label"))? {
        control.state = State::Open;
    }
    Ok(control)
}

impl<'a, F: Files> Directory<'a, F> {
    /// `room` holds a page of any size.
    pub(super) fn open(files: F, control: ControlFile, tolerance: Tolerance, room: &'a mut [u8]) -> Result<Self> {
        let log_page = room.get_mut(..control.page_size).or_internal_error()?;
        Ok(Self { log: TransactionLog::new(files, control.end(), log_page)?, control, tolerance })
    }

    pub(super) fn relation_map(&mut self, tablespace: u32, database: u32) -> Result<RelationMap> {
        let path = Path::of_folder(&self.control, tablespace, database).text("pg_filenode.map");
        RelationMap::parse(read_front(&mut self.log.files, path, &mut [0; RelationMap::SIZE])?)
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
        let length = match self.log.files.read(path.as_c_str(), offset, page) {
            Ok(length) => length,
            Err(ReadError::Absent) if segment != 0 => 0,
            Err(cause) => return Err(cause.error()),
        };
        if length == 0 {
            // Truncation leaves later segments behind, but empty.
            let next = Path::of_segment(&self.control, location, segment.saturating_add(1));
            if has_bytes(&mut self.log.files, next)? {
                return Err(Error::damaged(c"a segment is missing or cut short, and the next one has pages"));
            }
            self.expect_whole(location, block, page)?;
            return Ok(None);
        }
        if length != page_size {
            return Err(Error::damaged(c"the file ends in the middle of a page"));
        }
        let verifies = self.control.has_checksums && !self.tolerance.wrong_checksums;
        let checked = Page::from_file(page, block, if verifies { Checksums::Always } else { Checksums::Never })?;
        // The files of an unclean cluster need not agree with each other, and the host has accepted that.
        if let Some(end) = self.control.end().filter(|_| !self.tolerance.short_tables) {
            end.expect_earlier(page)?;
            if was_blanked(&mut self.beside(location), block, page)? {
                return Err(Error::damaged(c"the page is all zeros, and the visibility map says that it was in use"));
            }
        }
        Ok(Some(checked))
    }

    /// A relation's files, by what follows the name of its first.
    fn beside(&mut self, location: Location) -> impl Files {
        let first = Path::of_segment(&self.control, location, 0);
        let files = &mut self.log.files;
        move |suffix: &CStr, offset, buffer: &mut [u8]| files.read(first.suffix(suffix).as_c_str(), offset, buffer)
    }

    /// Refuses a relation that ends after `blocks` pages, and shows a sign of having had more.
    fn expect_whole(&mut self, location: Location, blocks: u32, page: &mut [u8]) -> Result<()> {
        if self.tolerance.short_tables || self.control.state != State::Stopped {
            return Ok(());
        }
        let end = TableEnd { blocks, known_blocks: location.known_blocks, segment_blocks: self.control.segment_blocks };
        match end.find_loss(&mut self.beside(location), page)? {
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
        self.tolerance.did_commit(self.log.fate(xid))
    }

    fn multixact_updater(&mut self, multixact: u32) -> Option<u32> {
        self.log.multixact_updater(multixact)
    }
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

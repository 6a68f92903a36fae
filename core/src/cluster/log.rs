//! The fates of transactions, from `pg_xact` and `pg_multixact`, and whether those files can be believed.

use core::ffi::CStr;

use super::files::Files;
use super::path::Path;
use crate::error::Result;
use crate::memory::check_page_size;
use crate::visibility::{CommitStatus, FIRST_NORMAL_XID, MultixactFolder, XactPosition, multixact_updater};

/// What a disk loses at once, and the transactions that it has two bits for.
const SECTOR_SIZE: usize = 512;
const SECTOR_TRANSACTIONS: usize = 4 * SECTOR_SIZE;
/// How many subtransactions of a prepared transaction may end the log.
const MOST_LAST_SUBTRANSACTIONS: u32 = 256;

/// What became of a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It committed.
    Committed,
    /// It was rolled back, or is prepared, or may still be running.
    NotCommitted,
    /// A sound log has no end for it, as after a crash. The server takes it as rolled back.
    Unfinished,
    /// The log seems to be blanked, old or another cluster's.
    Suspect {
        /// What a server would make of it.
        committed: bool,
        /// Why that is not believed.
        cause: &'static CStr,
    },
    /// The files do not say, for this cause.
    Unknown(&'static CStr),
}

/// The commit log of a data directory. It keeps one page.
#[derive(Debug)]
pub struct TransactionLog<'a, F> {
    pub(super) files: F,
    page: &'a mut [u8],
    /// The page of `pg_xact` that is in `page`.
    loaded: Option<XactPosition>,
    next_transaction: Option<u64>,
}

impl<'a, F: Files> TransactionLog<'a, F> {
    /// `page` has the cluster's page size. The log is checked against the [end](super::ControlFile::end) of a stopped
    /// cluster, and otherwise believed.
    pub fn new(files: F, end: Option<super::End>, page: &'a mut [u8]) -> Result<Self> {
        check_page_size(page.len())?;
        Ok(Self { files, page, loaded: None, next_transaction: end.map(|end| end.next_transaction) })
    }

    /// Looks a transaction up.
    pub fn fate(&mut self, xid: u32) -> Fate {
        let status = self.status(xid);
        // Ids wrap around, so half of all others count as later.
        let is_later = |next: u64| xid >= FIRST_NORMAL_XID && xid.wrapping_sub(next as u32) as i32 >= 0;
        if self.next_transaction.is_some_and(is_later) {
            let cause = c"the cluster has not come so far, so the table or pg_xact is another cluster's, or newer";
            return Fate::Suspect { committed: status == Some(CommitStatus::Committed), cause };
        }
        match (status, self.next_transaction) {
            (None, _) => Fate::Unknown(c"its page of pg_xact cannot be read"),
            (Some(CommitStatus::SubCommitted), _) => {
                Fate::Unknown(c"it is a subtransaction whose parent was committing")
            }
            (Some(CommitStatus::Committed), _) => Fate::Committed,
            (Some(CommitStatus::Aborted), _) | (Some(CommitStatus::InProgress), None) => Fate::NotCommitted,
            (Some(CommitStatus::InProgress), Some(next)) => self.fate_without_end(xid, next),
        }
    }

    /// The member of a multixact that updated or deleted the row, or 0. `None` if the files do not say.
    pub fn multixact_updater(&mut self, multixact: u32) -> Option<u32> {
        self.loaded = None;
        let read = |folder, position, page: &mut [u8]| match folder {
            MultixactFolder::Offsets => read_log(&mut self.files, "pg_multixact/offsets/", position, page),
            MultixactFolder::Members => read_log(&mut self.files, "pg_multixact/members/", position, page),
        };
        multixact_updater(multixact, self.page, read).ok()
    }

    fn status(&mut self, xid: u32) -> Option<CommitStatus> {
        let position = XactPosition::of(xid, self.page.len()).ok()?;
        if self.loaded != Some(position) {
            self.loaded = read_log(&mut self.files, "pg_xact/", position, self.page).then_some(position);
        }
        self.loaded?;
        CommitStatus::read(self.page, xid).ok()
    }

    /// "In progress" is two bits of zero, which is also what a blanked or an old log says. Its page is loaded.
    fn fate_without_end(&mut self, xid: u32, next: u64) -> Fate {
        let sectors = self.page.as_chunks::<SECTOR_SIZE>().0;
        let sector = (xid as usize / SECTOR_TRANSACTIONS).checked_rem(sectors.len()).and_then(|at| sectors.get(at));
        let has_neighbours = sector.is_some_and(|sector| sector.iter().any(|&byte| byte != 0));
        if self.is_prepared(xid, next) {
            Fate::NotCommitted
        } else if has_neighbours && self.reaches(next) {
            Fate::Unfinished
        } else {
            let cause = c"pg_xact has no end for it, and seems to be blanked or older than the cluster";
            Fate::Suspect { committed: false, cause }
        }
    }

    /// Whether the log knows of the cluster's last transaction.
    fn reaches(&mut self, next: u64) -> bool {
        let last = (next as u32).wrapping_sub(1);
        if self.status(last).is_some_and(|status| status != CommitStatus::InProgress) {
            return true;
        }
        (0..MOST_LAST_SUBTRANSACTIONS).any(|back| self.is_prepared(last.wrapping_sub(back), next))
    }

    /// Its file is named by its id, and from version 17 on by how often the ids had wrapped around before it too.
    fn is_prepared(&mut self, xid: u32, next: u64) -> bool {
        let epoch = ((next >> 32) as u32).wrapping_sub((xid > next as u32).into());
        let folder = Path::new("pg_twophase/");
        [folder, folder.hex(epoch, 8)].iter().any(|start| {
            let path = start.hex(xid, 8);
            self.files.read(path.as_c_str(), 0, &mut [0]).is_ok()
        })
    }
}

fn read_log(files: &mut impl Files, folder: &str, position: XactPosition, page: &mut [u8]) -> bool {
    let path = Path::new(folder).hex(position.segment, 4);
    files.read(path.as_c_str(), position.offset.into(), page) == Ok(page.len())
}

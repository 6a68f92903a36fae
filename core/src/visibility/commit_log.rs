//! Reading `pg_xact`, for hosts that work on a cluster's files.

use super::Transactions;
use super::snapshot::FIRST_NORMAL_XID;
use crate::error::Result;
use crate::invariant::Certain;
use crate::memory::check_page_size;

const STATUSES_PER_BYTE: u32 = 4;
const PAGES_PER_SEGMENT: u32 = 32;

/// What the commit log says about a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommitStatus {
    /// Running, prepared, or lost in a crash.
    InProgress,
    /// Committed.
    Committed,
    /// Rolled back.
    Aborted,
    /// A subtransaction caught in the middle of its parent's commit. It shares that parent's fate.
    SubCommitted,
}

/// The page of `pg_xact` that holds a transaction's status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct XactPosition {
    /// The file, whose name is this number in four upper-case hexadecimal digits.
    pub segment: u32,
    /// Where the page starts in that file.
    pub offset: u32,
}

fn statuses_per_page(page_size: usize) -> Result<u32> {
    check_page_size(page_size)?;
    Ok(page_size as u32 * STATUSES_PER_BYTE)
}

impl XactPosition {
    /// Where to find `xid` in a cluster whose pages have this size.
    pub fn of(xid: u32, page_size: usize) -> Result<Self> {
        let page = xid >> statuses_per_page(page_size)?.trailing_zeros();
        Ok(Self { segment: page / PAGES_PER_SEGMENT, offset: page % PAGES_PER_SEGMENT * page_size as u32 })
    }
}

impl CommitStatus {
    /// The status of `xid`, from the page that [`XactPosition::of`] names.
    pub fn read(page: &[u8], xid: u32) -> Result<Self> {
        let index = xid & (statuses_per_page(page.len())? - 1);
        let byte = page.get((index / STATUSES_PER_BYTE) as usize).copied().certain_or(0);
        Ok(match byte >> (index % STATUSES_PER_BYTE * 2) & 3 {
            _ if xid == 0 => Self::Aborted,
            _ if xid < FIRST_NORMAL_XID => Self::Committed,
            0 => Self::InProgress,
            1 => Self::Committed,
            2 => Self::Aborted,
            _ => Self::SubCommitted,
        })
    }
}

/// A host that answers from `pg_xact`, keeping one page of it. It suits [`Snapshot::LATEST`].
///
/// [`Snapshot::LATEST`]: super::Snapshot::LATEST
#[derive(Debug)]
pub struct CommitLog<'a, R> {
    page: &'a mut [u8],
    loaded: Option<XactPosition>,
    read_page: R,
}

impl<'a, R: FnMut(XactPosition, &mut [u8]) -> bool> CommitLog<'a, R> {
    /// `page` has the cluster's page size. `read_page` fills it and says whether it could; where it
    /// could not, rows stay undecided.
    pub fn new(page: &'a mut [u8], read_page: R) -> Result<Self> {
        statuses_per_page(page.len())?;
        Ok(Self { page, loaded: None, read_page })
    }
}

impl<R: FnMut(XactPosition, &mut [u8]) -> bool> Transactions for CommitLog<'_, R> {
    fn is_current(&mut self, _xid: u32) -> Option<bool> {
        Some(false)
    }

    fn did_commit(&mut self, xid: u32) -> Option<bool> {
        let position = XactPosition::of(xid, self.page.len()).ok()?;
        if self.loaded != Some(position) {
            self.loaded = (self.read_page)(position, self.page).then_some(position);
        }
        self.loaded?;
        match CommitStatus::read(self.page, xid).ok()? {
            CommitStatus::SubCommitted => None,
            status => Some(status == CommitStatus::Committed),
        }
    }
}

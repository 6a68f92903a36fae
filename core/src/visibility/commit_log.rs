//! Reading `pg_xact`, for hosts that work on a cluster's files.

use super::Transactions;
use super::multixact::{MultixactFolder, multixact_updater};
use super::position::XactPosition;
use super::snapshot::FIRST_NORMAL_XID;
use crate::error::Result;
use crate::invariant::Invariant;
use crate::memory::check_page_size;

const STATUSES_PER_BYTE: u32 = 4;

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

fn statuses_per_page(page_size: usize) -> Result<u32> {
    check_page_size(page_size)?;
    Ok(page_size as u32 * STATUSES_PER_BYTE)
}

impl XactPosition {
    /// Where to find `xid` in a cluster whose pages have this size.
    pub fn of(xid: u32, page_size: usize) -> Result<Self> {
        let page = xid >> statuses_per_page(page_size)?.trailing_zeros();
        Ok(Self::of_page(page, page_size))
    }
}

impl CommitStatus {
    /// The status of `xid`, from the page that [`XactPosition::of`] names.
    pub fn read(page: &[u8], xid: u32) -> Result<Self> {
        let index = xid & (statuses_per_page(page.len())? - 1);
        let byte = page.get((index / STATUSES_PER_BYTE) as usize).copied().or_fallback(0);
        Ok(match byte >> (index % STATUSES_PER_BYTE * 2) & 3 {
            _ if xid == 0 => Self::Aborted,
            _ if xid < FIRST_NORMAL_XID => Self::Committed,
            0 => Self::InProgress,
            1 => Self::Committed,
            2 => Self::Aborted,
            _ => Self::SubCommitted,
        })
    }

    /// The answer to [`Transactions::did_commit`].
    pub(crate) fn did_commit(self) -> Option<bool> {
        (self != Self::SubCommitted).then_some(self == Self::Committed)
    }
}

/// A host that answers from `pg_xact`, keeping one page of it. It suits [`Snapshot::LATEST`].
///
/// [`Snapshot::LATEST`]: super::Snapshot::LATEST
#[derive(Debug)]
pub struct CommitLog<'a, R, M = fn(MultixactFolder, XactPosition, &mut [u8]) -> bool> {
    page: &'a mut [u8],
    loaded: Option<XactPosition>,
    read_page: R,
    read_multixact_page: M,
}

impl<'a, R: FnMut(XactPosition, &mut [u8]) -> bool> CommitLog<'a, R> {
    /// `page` has the cluster's page size. `read_page` fills it and says whether it could; where it
    /// could not, rows stay undecided.
    pub fn new(page: &'a mut [u8], read_page: R) -> Result<Self> {
        statuses_per_page(page.len())?;
        Ok(Self { page, loaded: None, read_page, read_multixact_page: |_, _, _| false })
    }

    /// Reads `pg_multixact` too. Without that, a row is undecided if it was updated while others held a lock on it.
    pub fn with_multixacts<M>(self, read_page: M) -> CommitLog<'a, R, M>
    where
        M: FnMut(MultixactFolder, XactPosition, &mut [u8]) -> bool,
    {
        CommitLog { page: self.page, loaded: self.loaded, read_page: self.read_page, read_multixact_page: read_page }
    }
}

impl<R, M> Transactions for CommitLog<'_, R, M>
where
    R: FnMut(XactPosition, &mut [u8]) -> bool,
    M: FnMut(MultixactFolder, XactPosition, &mut [u8]) -> bool,
{
    fn is_current(&mut self, _xid: u32) -> Option<bool> {
        Some(false)
    }

    fn did_commit(&mut self, xid: u32) -> Option<bool> {
        let position = XactPosition::of(xid, self.page.len()).ok()?;
        if self.loaded != Some(position) {
            self.loaded = (self.read_page)(position, self.page).then_some(position);
        }
        self.loaded?;
        CommitStatus::read(self.page, xid).ok()?.did_commit()
    }

    fn multixact_updater(&mut self, multixact: u32) -> Option<u32> {
        self.loaded = None;
        multixact_updater(multixact, self.page, &mut self.read_multixact_page).ok()
    }
}

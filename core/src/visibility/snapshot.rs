use crate::error::{Error, Result};
use crate::simd::{LaneVector, Lanes};
use crate::tuple::header::{XMAX_INVALID, XMAX_LOCK_ONLY, XMIN_COMMITTED, XMIN_INVALID};

/// Transaction ids below this are the invalid, the bootstrap and the frozen one.
pub(crate) const FIRST_NORMAL_XID: u32 = 3;

/// An MVCC snapshot: which transactions had finished when it was taken.
#[derive(Clone, Copy, Debug)]
pub struct Snapshot<'a> {
    pub(super) xmin: u32,
    pub(super) xmax: u32,
    pub(super) running: Xids<'a>,
    pub(super) subtransactions: Xids<'a>,
    pub(super) command: u32,
    pub(super) overflowed: bool,
    pub(super) during_recovery: bool,
    pub(super) latest: bool,
}

impl<'a> Snapshot<'a> {
    /// Sees every committed transaction, and has none of its own: the snapshot for reading files.
    pub const LATEST: Self = Self {
        xmin: 0,
        xmax: 0,
        running: Xids::new(&[]),
        subtransactions: Xids::new(&[]),
        command: 0,
        overflowed: false,
        during_recovery: false,
        latest: true,
    };

    /// Transactions before `xmin` had finished, and those from `xmax` on had not. Between the two,
    /// those in `running` (the server's `xip`, in any order) had not. The snapshot of a logical slot
    /// can have `xmax` before `xmin`; `xmin` then decides, as it does in the server.
    ///
    /// A list in ascending order is searched in logarithmic time, and any other from end to end.
    pub fn new(xmin: u32, xmax: u32, running: &'a [u32]) -> Result<Self> {
        if xmin < FIRST_NORMAL_XID || xmax < FIRST_NORMAL_XID {
            return Err(Error::invalid(c"a snapshot's xmin and xmax are at least 3"));
        }
        Ok(Self { xmin, xmax, running: Xids::new(running), latest: false, ..Self::LATEST })
    }

    /// The running subtransactions (`subxip`), and whether there were more than the list holds.
    pub const fn with_subtransactions(self, subtransactions: &'a [u32], overflowed: bool) -> Self {
        Self { subtransactions: Xids::new(subtransactions), overflowed, ..self }
    }

    /// Our own transaction's work is seen if it was done before this command (`curcid`).
    pub const fn with_command(self, command: u32) -> Self {
        Self { command, ..self }
    }

    /// Taken on a standby. There all running transactions are listed as subtransactions, and a page's
    /// all-visible mark is not to be trusted.
    pub const fn during_recovery(self) -> Self {
        Self { during_recovery: true, ..self }
    }

    /// Negative in the lanes of rows that were never deleted, and are frozen or hinted as committed
    /// before the snapshot. `flags` is the word of the infomask.
    #[inline(always)]
    pub(super) fn plainly_sees<L: Lanes>(&self, xmin: LaneVector<L>, flags: LaneVector<L>) -> LaneVector<L> {
        let old_enough = flags.flag(XMIN_INVALID) | (xmin - self.xmin) | if self.latest { u32::MAX } else { 0 };
        flags.flag(XMIN_COMMITTED) & old_enough & (flags.flag(XMAX_INVALID) | flags.flag(XMAX_LOCK_ONLY))
    }

    /// Without a list of running transactions, one that has not committed yet may still do so.
    #[inline(always)]
    pub(super) fn settable(&self, hints: u32) -> u32 {
        if self.latest { hints & !(XMIN_INVALID | XMAX_INVALID) } else { hints }
    }
}

/// One of a snapshot's lists.
#[derive(Clone, Copy, Debug)]
pub(super) struct Xids<'a> {
    list: &'a [u32],
    ascending: bool,
}

impl<'a> Xids<'a> {
    const fn new(list: &'a [u32]) -> Self {
        let mut unchecked = list;
        while let [first, rest @ ..] = unchecked {
            match rest.first() {
                Some(next) if *next < *first => break,
                _ => unchecked = rest,
            }
        }
        Self { list, ascending: unchecked.is_empty() }
    }

    pub(super) fn contains(self, xid: u32) -> bool {
        if self.ascending { self.list.binary_search(&xid).is_ok() } else { self.list.contains(&xid) }
    }
}

/// Whether `a` is the older transaction. Normal ids wrap around, so this is no total order.
#[inline]
pub(super) fn precedes(a: u32, b: u32) -> bool {
    if a < FIRST_NORMAL_XID || b < FIRST_NORMAL_XID { a < b } else { (a.wrapping_sub(b) as i32) < 0 }
}

//! What the collector asks of its host.

/// What only the host knows about transactions.
///
/// `None` means "I cannot say": the rows that depend on the answer come back undecided. That is the
/// default for every question. The collector remembers each answer, `None` included.
pub trait Transactions {
    /// Whether `xid` is our own transaction, or one of its subtransactions that was not rolled back.
    /// A host that never writes must still answer no: [`Self::did_commit`] is asked only after that.
    fn is_current(&mut self, _xid: u32) -> Option<bool> {
        None
    }

    /// Whether `xid` committed. Asked only once the snapshot counts it as finished, so a transaction
    /// that the commit log shows in progress has crashed, and the answer is no.
    fn did_commit(&mut self, _xid: u32) -> Option<bool> {
        None
    }

    /// The top-level transaction of `xid`, which may be itself. Asked only for a snapshot whose
    /// subtransactions overflowed, and only within its range.
    fn top_level(&mut self, _xid: u32) -> Option<u32> {
        None
    }

    /// The member of a multixact that updated or deleted the row, or 0 if all only lock it.
    fn multixact_updater(&mut self, _multixact: u32) -> Option<u32> {
        None
    }

    /// The inserting and the deleting command behind one of our own combo ids.
    fn combo_commands(&mut self, _combo: u32) -> Option<(u32, u32)> {
        None
    }
}

/// A host that knows nothing: what hint bits and the snapshot do not settle is undecided.
#[derive(Clone, Copy, Debug, Default)]
pub struct HintsOnly;

impl Transactions for HintsOnly {}

/// What the collector made of one tuple.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The snapshot does not see it.
    Invisible,
    /// The snapshot sees it.
    Visible,
    /// The host must settle it.
    Undecided,
}

impl Verdict {
    pub(super) fn of(seen: Option<bool>) -> Self {
        seen.map_or(Self::Undecided, |seen| if seen { Self::Visible } else { Self::Invisible })
    }
}

/// The host's read-write conflict check under serializable isolation.
pub trait ConflictCheck {
    /// Called for invisible tuples too: for all of a page in line order, or for the members that a
    /// search of HOT chains visits.
    fn check(&mut self, line: u16, verdict: Verdict);
}

impl<F: FnMut(u16, Verdict)> ConflictCheck for F {
    fn check(&mut self, line: u16, verdict: Verdict) {
        self(line, verdict);
    }
}

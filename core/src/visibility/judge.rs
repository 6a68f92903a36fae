//! The MVCC decision for one tuple. Throughout, `None` means that the host could not say.

use super::Transactions;
use super::memo::{Answer, Memo, Question};
use super::snapshot::{FIRST_NORMAL_XID, Snapshot, precedes};
use crate::tuple::Header;
use crate::tuple::header::{
    COMBO_COMMAND, MOVED_IN, MOVED_OFF, XMAX_COMMITTED, XMAX_INVALID, XMAX_IS_MULTI, XMIN_COMMITTED, XMIN_FROZEN,
    XMIN_INVALID,
};

/// What became of a transaction, as the snapshot sees it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Ours,
    Running,
    Committed,
    Aborted,
}

pub(super) struct Judge<'j, 'a> {
    pub(super) snapshot: &'j Snapshot<'a>,
    pub(super) memo: &'j mut Memo<'a>,
    pub(super) host: &'j mut dyn Transactions,
}

impl Judge<'_, '_> {
    /// Whether the snapshot sees the tuple. Bits that could now be set are added to `hints`.
    #[inline]
    pub(super) fn sees(&mut self, tuple: &Header, hints: &mut u32) -> Option<bool> {
        let inserted = if tuple.has(XMIN_FROZEN) {
            true
        } else if tuple.has(XMIN_COMMITTED) {
            // The hint may come from a commit after our snapshot.
            !self.is_running(tuple.xmin())?
        } else if tuple.has(XMIN_INVALID) {
            false
        } else if tuple.has(MOVED_OFF) || tuple.has(MOVED_IN) {
            let move_happened = matches!(self.fate(tuple.command())?, Fate::Ours | Fate::Committed);
            move_happened != tuple.has(MOVED_OFF)
        } else {
            match self.fate(tuple.xmin())? {
                Fate::Ours => return self.sees_own_insert(tuple, hints),
                Fate::Running => false,
                Fate::Committed => {
                    *hints |= XMIN_COMMITTED;
                    true
                }
                Fate::Aborted => {
                    *hints |= XMIN_INVALID;
                    false
                }
            }
        };
        Some(inserted && !self.is_deleted(tuple, hints)?)
    }

    #[inline]
    fn is_deleted(&mut self, tuple: &Header, hints: &mut u32) -> Option<bool> {
        if tuple.has(XMAX_INVALID) || tuple.is_only_locked() {
            return Some(false);
        }
        let multixact = tuple.has(XMAX_IS_MULTI);
        if tuple.has(XMAX_COMMITTED) && !multixact {
            return Some(!self.is_running(tuple.xmax())?);
        }
        let deleter = self.deleter(tuple)?;
        let (deleted, hint) = match self.fate(deleter)? {
            Fate::Ours => (self.commands(tuple)?.1 < self.snapshot.command, 0),
            Fate::Running => (false, 0),
            Fate::Committed => (true, XMAX_COMMITTED),
            Fate::Aborted => (false, XMAX_INVALID),
        };
        // A hint would speak for all members of a multixact, of which lockers may still run.
        *hints |= if multixact { 0 } else { hint };
        Some(deleted)
    }

    fn sees_own_insert(&mut self, tuple: &Header, hints: &mut u32) -> Option<bool> {
        let (inserted_by, deleted_by) = self.commands(tuple)?;
        if inserted_by >= self.snapshot.command {
            return Some(false);
        }
        if tuple.has(XMAX_INVALID) || tuple.is_only_locked() {
            return Some(true);
        }
        let deleter = self.deleter(tuple)?;
        if self.is_ours(deleter)? {
            return Some(deleted_by >= self.snapshot.command);
        }
        // Nobody else can see the row, so the deleter was a subtransaction that we rolled back.
        *hints |= if tuple.has(XMAX_IS_MULTI) { 0 } else { XMAX_INVALID };
        Some(true)
    }

    pub(super) fn deleter(&mut self, tuple: &Header) -> Option<u32> {
        let xmax = tuple.xmax();
        if !tuple.has(XMAX_IS_MULTI) {
            return Some(xmax);
        }
        Some(self.once(Question::Updater, xmax, |judge| Some((judge.host.multixact_updater(xmax)?, 0)))?.0)
    }

    /// The commands of our own transaction that inserted and deleted the tuple.
    fn commands(&mut self, tuple: &Header) -> Option<(u32, u32)> {
        let command = tuple.command();
        if !tuple.has(COMBO_COMMAND) {
            return Some((command, command));
        }
        self.once(Question::Combo, command, |judge| judge.host.combo_commands(command))
    }

    /// The order matters: our own ids are not in the snapshot's lists, and the commit log may
    /// already show a commit that the snapshot must not see.
    #[inline]
    fn fate(&mut self, xid: u32) -> Option<Fate> {
        const FATES: [Fate; 4] = [Fate::Ours, Fate::Running, Fate::Committed, Fate::Aborted];
        if xid < FIRST_NORMAL_XID {
            return Some(if xid == 0 { Fate::Aborted } else { Fate::Committed });
        }
        let (fate, _) = self.once(Question::Fate, xid, |judge| {
            let fate = if judge.is_ours(xid)? {
                Fate::Ours
            } else if judge.is_running(xid)? {
                Fate::Running
            } else if judge.host.did_commit(xid)? {
                Fate::Committed
            } else {
                Fate::Aborted
            };
            Some((fate as u32, 0))
        })?;
        Some(FATES[fate as usize % FATES.len()])
    }

    fn is_ours(&mut self, xid: u32) -> Option<bool> {
        if self.snapshot.latest || xid < FIRST_NORMAL_XID {
            return Some(false);
        }
        Some(self.once(Question::Current, xid, |judge| Some((judge.host.is_current(xid)?.into(), 0)))?.0 != 0)
    }

    #[inline]
    fn is_running(&mut self, xid: u32) -> Option<bool> {
        if self.snapshot.latest || precedes(xid, self.snapshot.xmin) {
            return Some(false);
        }
        if !precedes(xid, self.snapshot.xmax) {
            return Some(true);
        }
        Some(self.once(Question::Running, xid, |judge| Some((judge.is_listed(xid)?.into(), 0)))?.0 != 0)
    }

    fn is_listed(&mut self, xid: u32) -> Option<bool> {
        let snapshot = self.snapshot;
        let top_levels = if snapshot.during_recovery { snapshot.subtransactions } else { snapshot.running };
        if !snapshot.overflowed {
            return Some(top_levels.contains(xid) || snapshot.subtransactions.contains(xid));
        }
        let top_level = self.host.top_level(xid)?;
        Some(!precedes(top_level, snapshot.xmin) && top_levels.contains(top_level))
    }

    #[inline]
    fn once(&mut self, question: Question, id: u32, ask: impl FnOnce(&mut Self) -> Answer) -> Answer {
        self.memo.recall(question, id).unwrap_or_else(|| {
            let answer = ask(self);
            self.memo.remember(question, id, answer);
            answer
        })
    }
}

//! The loop over a page's lines.

use super::judge::Judge;
use super::memo::Memo;
use super::{ConflictCheck, Snapshot, Transactions, Verdict, Visibility};
use crate::error::Result;
use crate::mask::{BATCH_ROWS, bit, first_line, line_of, rows};
use crate::memory::{Arena, room_for};
use crate::page::{BAD_LINE, Page};
use crate::simd::{Backend, Lanes, with_lanes};
use crate::tuple::header::FLAGS_WORD_AT;

/// Finds the rows that one snapshot sees, page after page.
#[derive(Debug)]
pub struct Collector<'a> {
    pub(super) snapshot: Snapshot<'a>,
    pub(super) backend: Backend,
    pub(super) memo: Memo<'a>,
    pub(super) found: &'a mut Visibility,
}

impl<'a> Collector<'a> {
    /// The most memory that [`Collector::new`] takes.
    pub fn memory_size(transactions: usize) -> usize {
        Memo::memory_size(transactions) + room_for::<Visibility>(1)
    }

    /// A collector that remembers the host's answers about at least `transactions` transactions.
    /// With more than that it forgets them all and asks again, which costs time only.
    pub fn new(snapshot: Snapshot<'a>, transactions: usize, backend: Backend, arena: &mut Arena<'a>) -> Result<Self> {
        Ok(Self { snapshot, backend, memo: Memo::new(transactions, arena)?, found: arena.one(Visibility::EMPTY)? })
    }

    /// Decides every row of a page.
    #[inline(always)]
    pub fn collect(&mut self, page: Page<'_>, host: &mut dyn Transactions) -> Result<&Visibility> {
        if self.trusts_mark(page) && with_lanes!(self.backend, |isa| page.has_only_tuples(isa)) {
            self.found.set_all(page);
            return Ok(self.found);
        }
        self.choose::<false>(page, host, &mut |_, _| ())
    }

    /// Like [`Collector::collect`], and hands every tuple to the host's conflict check.
    pub fn collect_serializable(
        &mut self,
        page: Page<'_>,
        host: &mut dyn Transactions,
        conflicts: &mut dyn ConflictCheck,
    ) -> Result<&Visibility> {
        self.choose::<true>(page, host, conflicts)
    }

    /// The result for the last page; no rows if that failed, or before the first.
    pub fn visibility(&self) -> &Visibility {
        self.found
    }

    #[inline(always)]
    pub(super) fn trusts_mark(&self, page: Page<'_>) -> bool {
        page.is_all_visible() && !self.snapshot.during_recovery
    }

    #[inline(never)]
    fn choose<const SERIALIZABLE: bool>(
        &mut self,
        page: Page<'_>,
        host: &mut dyn Transactions,
        conflicts: &mut dyn ConflictCheck,
    ) -> Result<&Visibility> {
        self.found.reset(page.batch_count());
        let damaged_line = if self.trusts_mark(page) {
            with_lanes!(self.backend, |isa| self.collect_page::<_, true, SERIALIZABLE>(isa, page, host, conflicts))
        } else {
            with_lanes!(self.backend, |isa| self.collect_page::<_, false, SERIALIZABLE>(isa, page, host, conflicts))
        };
        if let Some(line) = damaged_line {
            self.found.clear();
            return Err(BAD_LINE.at_line(line));
        }
        Ok(self.found)
    }

    /// Returns the first damaged line, if there is one.
    #[inline(always)]
    fn collect_page<L: Lanes, const ALL_VISIBLE: bool, const SERIALIZABLE: bool>(
        &mut self,
        isa: L,
        page: Page<'_>,
        host: &mut dyn Transactions,
        conflicts: &mut dyn ConflictCheck,
    ) -> Option<u16> {
        for batch in 0..page.batch_count() {
            let lines = (usize::from(page.line_count()) - batch * BATCH_ROWS).min(BATCH_ROWS);
            let (mut tuples, mut faults, mut plainly_visible) = (0, 0, 0);
            for first in (0..lines).step_by(L::WIDTH) {
                let pointers = page.line_pointers(isa, batch, first);
                tuples |= pointers.normal.negative_rows(first);
                faults |= pointers.fault.negative_rows(first);
                if !ALL_VISIBLE {
                    let (xmin, flags) = pointers.position.gather_apart::<FLAGS_WORD_AT>(page.bytes);
                    plainly_visible |= self.snapshot.plainly_sees(xmin, flags).negative_rows(first);
                }
            }
            tuples &= page.rows_of(batch);
            if tuples & faults != 0 {
                return Some(first_line(batch, tuples & faults));
            }
            let mut visible = if ALL_VISIBLE { tuples } else { tuples & plainly_visible };
            if !ALL_VISIBLE && visible != tuples {
                visible |= self.judge_rows(page, batch, tuples & !visible, host);
            }
            self.found.visible.set_batch(batch, visible);
            self.found.visible_count += visible.count_ones();
            if SERIALIZABLE {
                self.check_conflicts(batch, tuples, conflicts);
            }
        }
        None
    }

    /// Decides rows one at a time, and returns the visible ones.
    #[inline(never)]
    fn judge_rows(&mut self, page: Page<'_>, batch: usize, open: u64, host: &mut dyn Transactions) -> u64 {
        let mut judge = Judge { snapshot: &self.snapshot, memo: &mut self.memo, host };
        let mut visible = 0;
        for row in rows(open) {
            let position = page.position_hint(batch * BATCH_ROWS + row);
            let mut hints = 0;
            match judge.sees(&page.header_at(position), &mut hints) {
                Some(seen) => visible |= u64::from(seen) << row,
                None => self.found.add_undecided(batch, row),
            }
            self.found.add_hints(batch, row, self.snapshot.settable(hints));
        }
        visible
    }

    fn check_conflicts(&self, batch: usize, tuples: u64, conflicts: &mut dyn ConflictCheck) {
        for row in rows(tuples) {
            let is_decided = self.found.undecided.batch(batch) & bit(row) == 0;
            let seen = is_decided.then_some(self.found.visible.batch(batch) & bit(row) != 0);
            conflicts.check(line_of(batch, row), Verdict::of(seen));
        }
    }
}

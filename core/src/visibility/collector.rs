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
    is_skimming: bool,
}

impl<'a> Collector<'a> {
    /// The most memory that [`Collector::new`] takes.
    pub fn memory_size(transactions: usize) -> usize {
        Memo::memory_size(transactions) + room_for::<Visibility>(1)
    }

    /// A collector that remembers the host's answers about at least `transactions` transactions.
    /// With more than that it forgets them all and asks again, which costs time only.
    pub fn new(snapshot: Snapshot<'a>, transactions: usize, backend: Backend, arena: &mut Arena<'a>) -> Result<Self> {
        let memo = Memo::new(transactions, arena)?;
        Ok(Self { snapshot, backend, memo, found: arena.one(Visibility::EMPTY)?, is_skimming: false })
    }

    /// While skimming, collecting a page asks the host nothing. It finds the rows that are hinted as older than
    /// the snapshot and were never deleted, and leaves all others undecided.
    ///
    /// That suits a host which would have to visit those rows anyway, and would otherwise pay for them twice.
    pub fn set_skimming(&mut self, is_skimming: bool) {
        self.is_skimming = is_skimming;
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
        let collected = if self.trusts_mark(page) {
            with_lanes!(self.backend, |isa| self.collect_page::<_, true, SERIALIZABLE>(isa, page, host, conflicts))
        } else {
            with_lanes!(self.backend, |isa| self.collect_page::<_, false, SERIALIZABLE>(isa, page, host, conflicts))
        };
        if let Err(line) = collected {
            self.found.clear();
            return Err(BAD_LINE.at_line(line));
        }
        Ok(self.found)
    }

    /// The error is the first damaged line.
    #[inline(always)]
    fn collect_page<L: Lanes, const ALL_VISIBLE: bool, const SERIALIZABLE: bool>(
        &mut self,
        isa: L,
        page: Page<'_>,
        host: &mut dyn Transactions,
        conflicts: &mut dyn ConflictCheck,
    ) -> core::result::Result<(), u16> {
        for batch in 0..page.batch_count() {
            let lines = (usize::from(page.line_count()) - batch * BATCH_ROWS).min(BATCH_ROWS);
            let (mut tuples, mut plainly_visible) = (0, 0);
            for first in (0..lines).step_by(L::WIDTH) {
                let pointers = page.line_pointers(isa, batch, first);
                let mut plain = !pointers.fault;
                if !ALL_VISIBLE {
                    let (xmin, flags) = pointers.position.gather_apart::<FLAGS_WORD_AT>(page.bytes);
                    plain = plain & self.snapshot.plainly_sees(xmin, flags);
                }
                tuples |= pointers.normal.negative_rows(first);
                plainly_visible |= plain.negative_rows(first);
            }
            tuples &= page.rows_of(batch);
            let mut visible = tuples & plainly_visible;
            let open = tuples & !plainly_visible;
            if open != 0 && ALL_VISIBLE {
                return Err(first_line(batch, open));
            } else if open != 0 && self.is_skimming {
                self.leave_rows(page, batch, open)?;
            } else if open != 0 {
                visible |= self.judge_rows(page, batch, open, host)?;
            }
            self.found.visible.set_batch(batch, visible);
            self.found.visible_count += visible.count_ones();
            if SERIALIZABLE {
                self.check_conflicts(batch, tuples, conflicts);
            }
        }
        Ok(())
    }

    /// The host is going to read these tuples, so their line pointers must be sound.
    #[inline(never)]
    fn leave_rows(&mut self, page: Page<'_>, batch: usize, open: u64) -> core::result::Result<(), u16> {
        if let Some(row) = rows(open).find(|row| page.sound_position(batch * BATCH_ROWS + row).is_none()) {
            return Err(line_of(batch, row));
        }
        self.found.undecided.set_batch(batch, open);
        self.found.undecided_count += open.count_ones();
        Ok(())
    }

    /// Decides rows one at a time, and returns the visible ones.
    #[inline(never)]
    fn judge_rows(
        &mut self,
        page: Page<'_>,
        batch: usize,
        open: u64,
        host: &mut dyn Transactions,
    ) -> core::result::Result<u64, u16> {
        let mut judge = Judge { snapshot: &self.snapshot, memo: &mut self.memo, host };
        let mut visible = 0;
        let mut last = None;
        for row in rows(open) {
            let position = page.sound_position(batch * BATCH_ROWS + row).ok_or(line_of(batch, row))?;
            let header = page.header_at(position);
            // Neighbours were mostly written by one statement, and then share their verdict.
            let (is_seen, hints) = match last {
                Some((history, verdict)) if history == header.history() => verdict,
                _ => {
                    let mut hints = 0;
                    (judge.sees(&header, &mut hints), hints)
                }
            };
            last = Some((header.history(), (is_seen, hints)));
            match is_seen {
                Some(seen) => visible |= u64::from(seen) << row,
                None => self.found.add_undecided(batch, row),
            }
            self.found.add_hints(batch, row, self.snapshot.settable(hints));
        }
        Ok(visible)
    }

    fn check_conflicts(&self, batch: usize, tuples: u64, conflicts: &mut dyn ConflictCheck) {
        for row in rows(tuples) {
            let is_decided = self.found.undecided.batch(batch) & bit(row) == 0;
            let seen = is_decided.then_some(self.found.visible.batch(batch) & bit(row) != 0);
            conflicts.check(line_of(batch, row), Verdict::of(seen));
        }
    }
}

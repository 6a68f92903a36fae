//! From the lines that an index points at to the visible members of their HOT chains.

use super::dead::CIRCLE;
use super::judge::Judge;
use super::{Collector, ConflictCheck, Transactions, Verdict, Visibility};
use crate::error::{Error, Result};
use crate::mask::{BATCH_ROWS, RowMask, bit, first_rows, line_of, rows};
use crate::page::{Line, Page};
use crate::simd::{Lanes, Portable, groups, with_lanes};
use crate::tidbitmap::BitmapPage;
use crate::tuple::header::{COUNT_WORD_AT, HEAP_ONLY, XMAX_INVALID, XMIN_INVALID};

/// What the snapshot sees of one HOT chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Member {
    /// No member, or the line starts no chain.
    Invisible,
    /// The member at this line.
    Visible(u16),
    /// The host must search the chain itself.
    Undecided,
}

/// How far [`Collector::list_members`] got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub struct Listed {
    /// How many lines it wrote.
    pub count: usize,
    /// The root at which it stopped, if any. The host must search that chain itself, and none after it was searched.
    pub undecided: Option<u16>,
}

impl Collector<'_> {
    /// Searches the HOT chain that starts at line `root`, as the server's `heap_hot_search_buffer` does.
    ///
    /// A line that the page does not have is no error: VACUUM may have removed it since the index was
    /// read. [`Collector::visibility`] then has the hints, as it has after [`Collector::collect_bitmap`].
    #[inline]
    pub fn fetch(&mut self, page: Page<'_>, root: u16, host: &mut dyn Transactions) -> Result<Member> {
        self.fetch_one::<false>(page, root, host, &mut |_, _| ())
    }

    /// Like [`Collector::fetch`], and hands each member that it visits to the host's conflict check. The
    /// host also owes a predicate lock on the visible one.
    pub fn fetch_serializable(
        &mut self,
        page: Page<'_>,
        root: u16,
        host: &mut dyn Transactions,
        conflicts: &mut dyn ConflictCheck,
    ) -> Result<Member> {
        self.fetch_one::<true>(page, root, host, conflicts)
    }

    /// The visible rows that a bitmap has on this page: all if it is lossy, else a member of each chain.
    ///
    /// On an exact page the undecided rows are roots, whose chains the host must search itself.
    pub fn collect_bitmap(
        &mut self,
        page: Page<'_>,
        entry: &BitmapPage,
        host: &mut dyn Transactions,
    ) -> Result<&Visibility> {
        if entry.lossy {
            return self.collect(page, host);
        }
        self.fetch_all::<false>(page, &entry.roots, host, &mut |_, _| ())
    }

    /// Like [`Collector::collect_bitmap`], and hands each tuple that it visits to the host's conflict
    /// check. The host also owes a predicate lock on each visible one.
    pub fn collect_bitmap_serializable(
        &mut self,
        page: Page<'_>,
        entry: &BitmapPage,
        host: &mut dyn Transactions,
        conflicts: &mut dyn ConflictCheck,
    ) -> Result<&Visibility> {
        if entry.lossy {
            return self.collect_serializable(page, host, conflicts);
        }
        self.fetch_all::<true>(page, &entry.roots, host, conflicts)
    }

    /// Writes the line of each chain's visible member, in the order of their `roots`. That is the order of the
    /// server's bitmap heap scan, and what [`Scan::lines`](crate::scan::Scan::lines) takes.
    ///
    /// `lines` needs room for one line a root. [`Collector::visibility`] then has the hints.
    #[inline]
    pub fn list_members(
        &mut self,
        page: Page<'_>,
        roots: &RowMask,
        host: &mut dyn Transactions,
        lines: &mut [u16],
    ) -> Result<Listed> {
        self.found.reset_sparse(page.batch_count());
        let listed = match self.trusts_mark(page) {
            true => self.list::<true>(page, roots, host, lines),
            false => self.list::<false>(page, roots, host, lines),
        };
        listed.inspect_err(|_| self.found.clear())
    }

    #[inline(always)]
    fn list<const ALL_VISIBLE: bool>(
        &mut self,
        page: Page<'_>,
        roots: &RowMask,
        host: &mut dyn Transactions,
        lines: &mut [u16],
    ) -> Result<Listed> {
        const TOO_SMALL: Error = Error::too_small(c"the array is shorter than the number of visible rows");
        let mut count = 0;
        for batch in 0..page.batch_count() {
            let roots = roots.batch(batch) & page.rows_of(batch);
            let mut plain = roots;
            for row in rows(roots) {
                let mut line = line_of(batch, row);
                if self.plain_roots::<_, ALL_VISIBLE>(Portable, page, batch, row, bit(row)) == 0 {
                    plain &= !bit(row);
                    match self.search::<ALL_VISIBLE, false>(page, line, host, &mut |_, _| ())? {
                        Member::Visible(member) => line = member,
                        Member::Invisible => continue,
                        Member::Undecided => {
                            self.found.add_visible(batch, plain & first_rows(row));
                            return Ok(Listed { count, undecided: Some(line) });
                        }
                    }
                }
                *lines.get_mut(count).ok_or(TOO_SMALL)? = line;
                count += 1;
            }
            self.found.add_visible(batch, plain);
        }
        Ok(Listed { count, undecided: None })
    }

    #[inline(always)]
    fn fetch_one<const SERIALIZABLE: bool>(
        &mut self,
        page: Page<'_>,
        root: u16,
        host: &mut dyn Transactions,
        conflicts: &mut dyn ConflictCheck,
    ) -> Result<Member> {
        self.found.reset_sparse(page.batch_count());
        if !SERIALIZABLE && (1..=page.line_count()).contains(&root) {
            let (batch, row) = place(root);
            // This shortcut takes every page as not all-visible, which at worst leaves a root to the search.
            if self.plain_roots::<_, false>(Portable, page, batch, row, bit(row)) != 0 {
                self.found.visible.set_batch(batch, bit(row));
                self.found.visible_count = 1;
                return Ok(Member::Visible(root));
            }
        }
        let member = match self.trusts_mark(page) {
            true => self.search::<true, SERIALIZABLE>(page, root, host, conflicts),
            false => self.search::<false, SERIALIZABLE>(page, root, host, conflicts),
        };
        member.inspect_err(|_| self.found.clear())
    }

    #[inline(always)]
    fn fetch_all<const SERIALIZABLE: bool>(
        &mut self,
        page: Page<'_>,
        roots: &RowMask,
        host: &mut dyn Transactions,
        conflicts: &mut dyn ConflictCheck,
    ) -> Result<&Visibility> {
        self.found.reset_sparse(page.batch_count());
        let searched = if self.trusts_mark(page) {
            with_lanes!(self.backend, |isa| self.search_all::<_, true, SERIALIZABLE>(isa, page, roots, host, conflicts))
        } else {
            with_lanes!(self.backend, |isa| self
                .search_all::<_, false, SERIALIZABLE>(isa, page, roots, host, conflicts))
        };
        searched.inspect_err(|_| self.found.clear())?;
        Ok(self.found)
    }

    /// Most roots are their chain's visible member. Those are settled in lanes, and only the rest searched.
    #[inline(always)]
    fn search_all<L: Lanes, const ALL_VISIBLE: bool, const SERIALIZABLE: bool>(
        &mut self,
        isa: L,
        page: Page<'_>,
        roots: &RowMask,
        host: &mut dyn Transactions,
        conflicts: &mut dyn ConflictCheck,
    ) -> Result<()> {
        for batch in 0..page.batch_count() {
            let (roots, mut settled) = (roots.batch(batch) & page.rows_of(batch), 0);
            for first in groups(isa, roots) {
                settled |= self.plain_roots::<L, ALL_VISIBLE>(isa, page, batch, first, roots);
            }
            self.found.add_visible(batch, settled);
            if SERIALIZABLE {
                rows(settled).for_each(|row| conflicts.check(line_of(batch, row), Verdict::Visible));
            }
            for row in rows(roots & !settled) {
                self.search::<ALL_VISIBLE, SERIALIZABLE>(page, line_of(batch, row), host, conflicts)?;
            }
        }
        Ok(())
    }

    /// Those `roots` of one group that are plainly their chain's visible member.
    #[inline(always)]
    fn plain_roots<L: Lanes, const ALL_VISIBLE: bool>(
        &self,
        isa: L,
        page: Page<'_>,
        batch: usize,
        first: usize,
        roots: u64,
    ) -> u64 {
        let pointers = page.line_pointers(isa, batch, first);
        // Other lanes point at the page header, and so pull in no cache line of their own.
        let position = pointers.position & isa.lanes_of(roots, first);
        let (count_word, flags) = (position + COUNT_WORD_AT).gather_pair(page.bytes);
        let mut plain = pointers.normal & !(pointers.fault | count_word.flag(HEAP_ONLY << 16));
        if !ALL_VISIBLE {
            plain = plain & self.snapshot.plainly_sees(position.gather(page.bytes), flags);
        }
        plain.negative_rows(first) & roots
    }

    /// Notes the visible member, or the root as undecided.
    #[inline(never)]
    fn search<const ALL_VISIBLE: bool, const SERIALIZABLE: bool>(
        &mut self,
        page: Page<'_>,
        root: u16,
        host: &mut dyn Transactions,
        conflicts: &mut dyn ConflictCheck,
    ) -> Result<Member> {
        let mut judge = Judge { snapshot: &self.snapshot, memo: &mut self.memo, host };
        // The transaction that must have made the next member, or 0.
        let (mut line, mut updater) = (root, 0);
        for step in 0..=page.line_count() {
            if !(1..=page.line_count()).contains(&line) {
                return Ok(Member::Invisible);
            }
            let tuple = match page.line(line)? {
                Line::Normal { position, .. } => page.header_at(position.into()),
                Line::Redirect(target) if step == 0 => {
                    line = target;
                    continue;
                }
                _ => return Ok(Member::Invisible),
            };
            if !tuple.continues_chain(step == 0, updater) {
                return Ok(Member::Invisible);
            }
            let ((batch, row), mut hints) = (place(line), 0);
            let seen = if ALL_VISIBLE { Some(true) } else { judge.sees(&tuple, &mut hints) };
            self.found.add_hints(batch, row, self.snapshot.settable(hints));
            if SERIALIZABLE {
                conflicts.check(line, Verdict::of(seen));
            }
            let next_updater = match seen {
                Some(true) => {
                    self.found.add_visible(batch, bit(row));
                    return Ok(Member::Visible(line));
                }
                Some(false) if !tuple.is_hot_updated() || hints & (XMIN_INVALID | XMAX_INVALID) != 0 => {
                    return Ok(Member::Invisible);
                }
                Some(false) if tuple.is_only_locked() => Some(tuple.xmax()),
                Some(false) => judge.deleter(&tuple),
                None => None,
            };
            let Some(next_updater) = next_updater else {
                self.found.add_undecided(place(root).0, place(root).1);
                return Ok(Member::Undecided);
            };
            (line, updater) = (tuple.ctid().1, next_updater);
        }
        Err(CIRCLE.at_line(root))
    }
}

/// The batch and the row of a line, which is not 0.
#[inline(always)]
fn place(line: u16) -> (usize, usize) {
    (usize::from(line - 1) / BATCH_ROWS, usize::from(line - 1) % BATCH_ROWS)
}

//! The tuple headers of one batch, in lanes: where each tuple's data lies, and which columns it lacks.

use crate::error::{Error, Result};
use crate::mask::{BATCH_ROWS, PerRow, bit, first_line, rows};
use crate::page::{LinePointers, Page};
use crate::simd::{Lanes, groups};
use crate::tuple::header::{COLUMN_COUNT, COUNT_WORD_AT, FIXED_SIZE, FLAGS_WORD_AT, HAS_NULLS, MIN_SIZE};
use crate::tuple::varlena::OVERRUN;
use crate::tuple::{BAD_HEADER, Layout};

/// Null bitmaps are read this many columns at a time: one lane's worth.
pub(super) const WINDOW: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(super) struct Headers {
    pub(super) batch: usize,
    /// The rows that were left at the last fetch.
    pub(super) rows: u64,
    pub(super) opened: bool,
    /// No column from this one on will be asked for. The deformer sets it once.
    pub(super) extent: u32,
    /// Rows with a NULL, or with too few columns.
    irregular: u64,
    /// How many leading columns are fixed and present in every row, and so at their cached offsets.
    pub(super) cached: usize,
    /// The least data that any row has: cached columns within it need no check of their own.
    pub(super) shortest: u32,
    /// The window that `absent` holds, and the union of its lanes.
    window: Option<(usize, u32)>,

    /// The line pointer of each row, if the rows are lines that the host has listed.
    listed: PerRow<u32>,
    /// Positions in the page: of the tuple, of its data and of its end. `start` and `shape` are only for
    /// batches with irregular rows.
    start: PerRow<u32>,
    pub(super) data: PerRow<u32>,
    pub(super) end: PerRow<u32>,
    /// The column count, the first byte of the null bitmap from bit 16, and the sign bit if there is a bitmap.
    shape: PerRow<u32>,
    /// A bit for each column of the window that is NULL or past the tuple's count.
    absent: PerRow<u32>,
}

impl Headers {
    pub(super) const EMPTY: Self = Self {
        batch: 0,
        rows: 0,
        opened: false,
        extent: 0,
        irregular: 0,
        cached: 0,
        shortest: 0,
        window: None,
        listed: PerRow::filled(0),
        start: PerRow::filled(0),
        data: PerRow::filled(0),
        end: PerRow::filled(0),
        shape: PerRow::filled(0),
        absent: PerRow::filled(0),
    };

    #[inline]
    pub(super) fn start(&mut self, batch: usize, rows: u64) {
        self.batch = batch;
        self.rows = rows;
        self.opened = false;
    }

    /// Reads and checks the headers. Unless `lines` is empty, it has the line of each row of the page's batches.
    #[inline(always)]
    pub(super) fn open<L: Lanes>(&mut self, isa: L, page: Page<'_>, lines: &[u16], layout: &Layout<'_>) -> Result<()> {
        let is_listed = !lines.is_empty();
        let lines = lines.get(self.batch * BATCH_ROWS..).unwrap_or_default();
        for (pointer, &line) in self.listed.0.iter_mut().zip(lines) {
            *pointer = page.line_word(line);
        }
        // One batch is much like the last.
        let is_plain = self.irregular == 0 && self.read_plain(isa, page, is_listed);
        let faults = if is_plain { 0 } else { self.read(isa, page, is_listed) };
        if faults != 0 {
            let line = first_line(self.batch, faults);
            let stored_line = lines.get(faults.trailing_zeros() as usize).copied().unwrap_or(line);
            return Err(explain(page, stored_line).at_line(line));
        }
        self.opened = true;
        self.window = None;
        // Cached offsets hold up to the first column that some row lacks.
        self.cached = layout.fixed_columns.min(self.extent as usize);
        let mut first = 0;
        while self.irregular != 0 && first < self.cached {
            let gaps = self.gaps(isa, page, first);
            if gaps != 0 {
                self.cached = self.cached.min(first + gaps.trailing_zeros() as usize);
            }
            first += WINDOW;
        }
        Ok(())
    }

    #[inline(always)]
    fn pointers<L: Lanes>(&self, isa: L, page: Page<'_>, is_listed: bool, first: usize) -> LinePointers<L> {
        let words = if is_listed { isa.load(&self.listed, first) } else { page.line_words(isa, self.batch, first) };
        page.split(isa, words)
    }

    /// [`Self::read`] for sound rows that have all columns and no null bitmap. False if one is otherwise.
    #[inline(always)]
    fn read_plain<L: Lanes>(&mut self, isa: L, page: Page<'_>, is_listed: bool) -> bool {
        let least_count = self.extent << 16;
        let mut unusual = isa.splat(0);
        let mut shortest = isa.splat(u32::MAX);
        for first in groups(isa, self.rows) {
            let pointers = self.pointers(isa, page, is_listed, first);
            let live = isa.lanes_of(self.rows, first);
            let start = pointers.position & live;
            let (count_word, flags_word) = (start + COUNT_WORD_AT).gather_pair(page.bytes);
            // A plain tuple has no null bitmap, and its `t_hoff` is that of the shortest header.
            let plain = pointers.normal & (flags_word & (0xff << 16 | HAS_NULLS)).equals(MIN_SIZE << 16);
            // Negative if it stores fewer columns than the extent. The count stays in the upper half of its word.
            let too_few = (count_word & COLUMN_COUNT << 16) - least_count;
            unusual = unusual | ((!plain | pointers.fault | too_few) & live);
            shortest = shortest.min(pointers.length | !live);
            (start + MIN_SIZE).store(&mut self.data, first);
            (start + pointers.length).store(&mut self.end, first);
        }
        self.shortest = shortest.least().wrapping_sub(MIN_SIZE);
        unusual.negative_rows(0) == 0
    }

    /// Reads headers of any kind, and returns the rows whose line pointer or header is damaged.
    #[inline(always)]
    fn read<L: Lanes>(&mut self, isa: L, page: Page<'_>, is_listed: bool) -> u64 {
        let mut faults = 0;
        let mut irregular = 0;
        let mut shortest = isa.splat(u32::MAX);
        for first in groups(isa, self.rows) {
            let pointers = self.pointers(isa, page, is_listed, first);
            // Lanes of other rows point at the page header, and so pull in no cache line of their own.
            let live = isa.lanes_of(self.rows, first);
            let start = pointers.position & live;
            let (count_word, flags_word) = (start + COUNT_WORD_AT).gather_pair(page.bytes);
            let count = (count_word >> 16) & COLUMN_COUNT;
            let data_offset = (flags_word >> 16) & 0xff;
            let has_nulls = flags_word.flag(HAS_NULLS);
            let has_bitmap = isa.splat(0).exceeds(has_nulls);
            let bitmap_size = ((count + 7) >> 3) & has_bitmap;
            // The data starts after the header and its bitmap, within the tuple, at a multiple of 8.
            // Each difference is negative where its rule is broken.
            let in_header = data_offset - FIXED_SIZE as u32 - bitmap_size;
            let past_end = pointers.length - data_offset;
            let misaligned = isa.splat(0) - (data_offset & 7);
            let bad_offset = in_header | past_end | misaligned;
            faults |= (!pointers.normal | pointers.fault | bad_offset).negative_rows(first);
            let too_few = count - self.extent;
            irregular |= (has_nulls | too_few).negative_rows(first);
            shortest = shortest.min((pointers.length - data_offset) | !live);
            start.store(&mut self.start, first);
            (start + data_offset).store(&mut self.data, first);
            (start + pointers.length).store(&mut self.end, first);
            (count | (flags_word >> 24) << 16 | has_nulls).store(&mut self.shape, first);
        }
        self.irregular = irregular & self.rows;
        self.shortest = shortest.least();
        faults & self.rows
    }

    /// A bit for `column` and each one after it in its window, set if some row may lack that column.
    #[inline(always)]
    pub(super) fn gaps<L: Lanes>(&mut self, isa: L, page: Page<'_>, column: usize) -> u32 {
        if self.irregular & self.rows == 0 {
            return 0;
        }
        let union = match self.window {
            Some((window, union)) if window == column / WINDOW => union,
            _ => self.read_window(isa, page, column / WINDOW),
        };
        union >> (column % WINDOW)
    }

    #[inline(always)]
    fn read_window<L: Lanes>(&mut self, isa: L, page: Page<'_>, window: usize) -> u32 {
        let mut union = isa.splat(0);
        for first in groups(isa, self.rows) {
            let shape = isa.load(&self.shape, first);
            // The bitmap starts in the last byte of a word.
            let at = isa.load(&self.start, first) + (FLAGS_WORD_AT + 4 * window as u32);
            let low = if window == 0 { (shape >> 16) & 0xff } else { at.gather(page.bytes) >> 24 };
            let high = if self.extent as usize > window * WINDOW + 8 {
                (at + 4).gather(page.bytes)
            } else {
                isa.splat(u32::MAX)
            };
            let bitmap = low | high << 8;
            // A column is absent if the tuple has a bitmap in which its bit is clear, or ends before it.
            let has_bitmap = isa.splat(0).exceeds(shape);
            // How many columns the tuple stores from the window's first on, and 0 if it ends before that.
            let stored = (shape & COLUMN_COUNT) - (window * WINDOW) as u32;
            let stored = stored & stored.exceeds(isa.splat(0));
            let unstored = isa.splat(u32::MAX) << stored;
            let absent = (!bitmap & has_bitmap) | unstored;
            absent.store(&mut self.absent, first);
            union = union | (absent & isa.lanes_of(self.rows, first));
        }
        let union = union.union();
        self.window = Some((window, union));
        union
    }

    /// The rows that store no value for `column`.
    #[inline(always)]
    pub(super) fn absent_rows<L: Lanes>(&mut self, isa: L, page: Page<'_>, column: usize) -> u64 {
        if self.gaps(isa, page, column) & 1 == 0 {
            return 0;
        }
        let mut absent = 0;
        for first in groups(isa, self.rows) {
            absent |= isa.load(&self.absent, first).flag(1 << (column % WINDOW)).negative_rows(first);
        }
        absent & self.rows
    }

    /// Checks that every row has this much data.
    #[cold]
    pub(super) fn check_reach(&self, reach: u32) -> Result<()> {
        self.check_overruns(rows(self.rows).filter(|&row| self.data[row] + reach > self.end[row]).map(bit).sum())
    }

    #[inline(always)]
    pub(super) fn check_overruns(&self, overruns: u64) -> Result<()> {
        match overruns & self.rows {
            0 => Ok(()),
            rows => Err(OVERRUN.at_line(first_line(self.batch, rows))),
        }
    }

    /// Those of `absent` that were formed before `column` was added.
    pub(super) fn older_rows(&self, absent: u64, column: usize) -> u64 {
        rows(absent).filter(|&row| (self.shape[row] & COLUMN_COUNT) as usize <= column).map(bit).sum()
    }
}

/// The lanes say only that a row is at fault. The scalar view knows why.
#[cold]
fn explain(page: Page<'_>, line: u16) -> Error {
    page.tuple(line).err().unwrap_or(BAD_HEADER)
}

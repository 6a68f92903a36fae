//! A page as an input: fetching a column for up to 64 of its rows at once.

use core::ops::Range;

use super::cursor::Cursor;
use super::headers::Headers;
use super::lookahead::Lookahead;
use crate::error::{Error, Result};
use crate::input::{ColumnScratch, Columns, Input, NOT_CHOSEN};
use crate::invariant::{Invariant, impossible};
use crate::mask::{BATCH_ROWS, PerRow, RowMask, first_line, first_rows, rows};
use crate::memory::{SharedBytes, ValueArea};
use crate::page::{NO_LINE, Page};
use crate::simd::{Lanes, groups, with_lanes};
use crate::tuple::{Attribute, Datum, Storage, Value};

/// Fewer columns than this are quicker one by one.
const LONG_RUN: usize = 8;

/// The visible rows of a page, as an [`Input`].
///
/// Columns may be asked for in any order, and no tuple is walked twice: the walk notes each chosen
/// column that it passes, and resumes where it stopped.
#[derive(Debug)]
pub struct PageInput<'s> {
    pub(super) headers: &'s mut Headers,
    pub(super) cursor: &'s mut Cursor,
    pub(super) lookahead: Lookahead<'s>,
    pub(super) page: Page<'s>,
    pub(crate) rows: &'s mut RowMask,
    /// The line of each row, batch after batch. Empty if the rows are the page's lines as they stand.
    pub(super) lines: &'s [u16],
}

impl Input for PageInput<'_> {
    #[inline]
    fn batch_count(&self) -> usize {
        self.page.batch_count()
    }

    #[inline]
    fn start(&mut self, batch: usize) -> Result<u64> {
        let rows = self.rows.batch(batch);
        self.start_rows(batch, rows).map(|()| rows)
    }

    /// All passes run in one call of the backend, as leaving AVX2 code costs as much as a group of rows.
    #[inline(never)]
    fn fetch(&mut self, column: usize, into: &mut Columns<'_>) -> Result<()> {
        with_lanes!(into.backend, |isa| {
            self.open(isa, into)?;
            self.prefetch_step();
            self.locate(isa, into, column)?;
            self.load(isa, into, column)
        })
    }

    /// This reads the null bitmaps, and no data.
    fn nulls(&mut self, column: usize, columns: &Columns<'_>) -> Result<Option<u64>> {
        let absent = with_lanes!(columns.backend, |isa| {
            self.open(isa, columns)?;
            Ok(self.headers.absent_rows(isa, self.page, column))
        })?;
        Ok(Some(absent & !self.missing_rows(columns, column, absent)))
    }

    #[inline(always)]
    fn prefetch_step(&mut self) {
        self.lookahead.step();
    }

    #[inline]
    fn tuple_ends(&self) -> &[u32; BATCH_ROWS] {
        &self.headers.end.0
    }

    fn note_contents(&mut self, rows: u64, row: usize, start: u32, end: u32) {
        let data = self.headers.data[row];
        self.lookahead.note_data(rows, start.saturating_sub(data), end.saturating_sub(data));
    }
}

impl<'s> PageInput<'s> {
    #[inline]
    pub(super) fn start_rows(&mut self, batch: usize, rows: u64) -> Result<()> {
        let beyond = rows & !self.page.rows_of(batch);
        self.headers.start(batch, if beyond == 0 { rows } else { 0 });
        self.lookahead.start_batch(self.headers.rows);
        match beyond {
            0 => Ok(()),
            _ if batch >= crate::mask::MAX_BATCHES => Err(Error::invalid(c"no page has this batch")),
            _ => Err(NO_LINE.at_line(first_line(batch, beyond))),
        }
    }

    /// Goes on to these rows of another page. No batch has started then.
    #[inline]
    pub(crate) fn move_to(&mut self, columns: &mut Columns<'s>, page: Page<'s>, rows: &RowMask) {
        self.lookahead.move_to(page);
        self.page = page;
        self.lines = &[];
        self.rows.copy_from(rows);
        columns.area = ValueArea::of_page(page.bytes);
        columns.start(0, 0);
    }

    /// Makes these lines its rows, side by side. It has had none.
    #[inline]
    pub(crate) fn list(&mut self, lines: &'s [u16]) -> Result<()> {
        // Line 0 wraps around to the highest index.
        let highest = lines.iter().fold(0, |highest, line| highest.max(line.wrapping_sub(1)));
        if !lines.is_empty() && highest >= self.page.line_count() {
            return Err(NO_LINE.at_line(highest.wrapping_add(1)));
        }
        if lines.len() > self.page.line_count().into() {
            return Err(Error::invalid(c"more lines are listed than the page has"));
        }
        for (batch, lines) in lines.chunks(BATCH_ROWS).enumerate() {
            self.rows.set_batch(batch, first_rows(lines.len()));
        }
        self.lines = lines;
        Ok(())
    }

    /// Starts loading those bytes of a later page's tuples that were read on the page before this one.
    #[inline]
    pub(crate) fn prefetch(&mut self, later: Page<'s>) {
        self.lookahead.aim_at(later);
        self.prefetch_step();
    }

    pub(super) fn fetch_all(&mut self, columns: &mut Columns<'_>) -> Result<()> {
        with_lanes!(columns.backend, |isa| {
            self.open(isa, columns)?;
            let Some(last) = columns.index_of.len().checked_sub(1) else { return Ok(()) };
            self.locate(isa, columns, last)?;
            for (index, &column) in columns.chosen.iter().enumerate() {
                let column = usize::from(column);
                if columns.scratch(column)?.loaded != *columns.epoch && !self.load_run(columns, index, column) {
                    self.load(isa, columns, column)?;
                }
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn open<L: Lanes>(&mut self, isa: L, columns: &Columns<'_>) -> Result<()> {
        self.headers.rows = columns.rows;
        if self.headers.opened {
            return Ok(());
        }
        self.cursor.column = None;
        self.lookahead.note_headers(self.headers.rows);
        self.headers.open(isa, self.page, self.lines, columns.layout)
    }

    #[inline(always)]
    fn missing_rows(&self, columns: &Columns<'_>, column: usize, absent: u64) -> u64 {
        let has_default = absent != 0 && !matches!(columns.layout.missing(column), Value::Null);
        if has_default { self.headers.older_rows(absent, column) } else { 0 }
    }

    #[inline(always)]
    fn locate<L: Lanes>(&mut self, isa: L, columns: &mut Columns<'_>, column: usize) -> Result<()> {
        if column < self.headers.cached || columns.scratch(column)?.located == *columns.epoch {
            return Ok(());
        }
        self.walk_through(isa, columns, column)
    }

    /// Loads a long run of equal cached columns row by row, which spares finding each row for each column.
    /// False if no such run starts at `column`, whose index among the chosen is `first`.
    #[inline(always)]
    fn load_run(&mut self, columns: &mut Columns<'_>, first: usize, column: usize) -> bool {
        let headers = &*self.headers;
        let Some(attribute) = columns.layout.attributes.get(column) else { return impossible(false) };
        let most = usize::from(attribute.run).min(headers.cached.saturating_sub(column));
        // The run ends at the first column that is not chosen.
        let count =
            columns.chosen.iter().skip(first).zip(column..column + most).take_while(|(a, b)| **a == *b as u16).count();
        let span = attribute.offset..attribute.offset + attribute.length * count as u32;
        if count < LONG_RUN || span.end > headers.shortest {
            return false;
        }
        let Some(scratches) = columns.scratches.get_mut(first..first + count) else { return impossible(false) };
        match attribute.length {
            4 => read_run(self.page.bytes, headers, span, scratches, |bytes| i32::from_le_bytes(bytes).into()),
            8 => read_run(self.page.bytes, headers, span, scratches, i64::from_le_bytes),
            _ => return false,
        }
        for scratch in scratches {
            scratch.absent = 0;
            scratch.missing = 0;
            scratch.loaded = *columns.epoch;
        }
        true
    }

    #[inline(always)]
    fn load<L: Lanes>(&mut self, isa: L, columns: &mut Columns<'_>, column: usize) -> Result<()> {
        let page = self.page.bytes;
        let headers = &*self.headers;
        let attribute = columns.layout.attribute(column)?;
        let scratch = columns
            .index_of
            .get(column)
            .and_then(|&index| columns.scratches.get_mut(usize::from(index)))
            .ok_or(NOT_CHOSEN)?;
        let ColumnScratch { positions, datums, .. } = scratch;
        if column < headers.cached {
            if attribute.offset + attribute.length > headers.shortest {
                headers.check_reach(attribute.offset + attribute.length)?;
            }
            scratch.absent = 0;
            read(isa, page, attribute, &headers.data, attribute.offset, headers.rows, datums);
            if attribute.storage != Storage::Word {
                for first in groups(isa, headers.rows) {
                    (isa.load(&headers.data, first) + attribute.offset).store(positions, first);
                }
            }
        } else {
            read(isa, page, attribute, positions, 0, headers.rows & !scratch.absent, datums);
        }
        scratch.missing = 0;
        if scratch.absent != 0
            && let Some(default) = columns.layout.missing.get(column)
            && *default != Value::Null
        {
            scratch.missing = headers.older_rows(scratch.absent & headers.rows, column);
            rows(scratch.missing).for_each(|row| scratch.datums[row] = default.datum());
        }
        scratch.loaded = *columns.epoch;
        if column < headers.cached {
            self.lookahead.note_data(headers.rows, attribute.offset, attribute.offset + attribute.length);
        }
        Ok(())
    }
}

#[inline(never)]
fn read_run<const N: usize>(
    page: SharedBytes<'_>,
    headers: &Headers,
    span: Range<u32>,
    scratches: &mut [ColumnScratch],
    widen: impl Fn([u8; N]) -> i64,
) {
    for row in rows(headers.rows) {
        let bytes = page.slice(headers.data[row] + span.start, headers.data[row] + span.end).or_fallback(&[]);
        for (scratch, &value) in scratches.iter_mut().zip(bytes.as_chunks::<N>().0) {
            scratch.datums[row] = widen(value) as Datum;
        }
    }
}

/// Makes datums of the values that stand `offset` bytes after `positions`.
#[inline(always)]
fn read<L: Lanes>(
    isa: L,
    page: SharedBytes<'_>,
    attribute: &Attribute,
    positions: &PerRow<u32>,
    offset: u32,
    rows: u64,
    datums: &mut PerRow<Datum>,
) {
    macro_rules! words_of {
        ($size:literal) => {
            for first in groups(isa, rows) {
                (isa.load(positions, first) + offset).read_datums::<$size>(page, datums, first);
            }
        };
    }
    match (attribute.storage, attribute.length) {
        (Storage::Word, 4) => words_of!(4),
        (Storage::Word, 8) => words_of!(8),
        (Storage::Word, 2) => words_of!(2),
        (Storage::Word, _) => words_of!(1),
        _ => {
            let base = page.start().expose_provenance() as Datum + Datum::from(offset);
            for first in groups(isa, rows) {
                for lane in 0..L::WIDTH {
                    datums[first + lane] = base + Datum::from(positions[first + lane]);
                }
            }
        }
    }
}

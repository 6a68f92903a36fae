//! Fetching columns for up to 64 rows at once.

use core::ops::Range;

use super::column::{ColumnScratch, ColumnValues};
use super::cursor::Cursor;
use super::headers::Headers;
use super::lookahead::Lookahead;
use crate::error::{Error, Result};
use crate::invariant::{Certain, impossible};
use crate::mask::{PerRow, first_line, rows};
use crate::memory::SharedBytes;
use crate::page::{NO_LINE, Page};
use crate::simd::{Backend, Lanes, groups, with_lanes};
use crate::tuple::{Attribute, Datum, Layout, Storage, Value};

const NOT_CHOSEN: Error = Error::invalid(c"the column is not among those chosen");

/// Fewer columns than this are quicker one by one.
const LONG_RUN: usize = 8;

/// Up to 64 rows of a page, whose columns are fetched when they are first asked for.
///
/// Columns may be asked for in any order, and no tuple is walked twice: the walk notes each chosen
/// column that it passes, and resumes where it stopped.
#[derive(Debug)]
pub struct Batch<'s> {
    pub(crate) layout: &'s Layout<'s>,
    pub(crate) backend: Backend,
    pub(super) chosen: &'s [u16],
    pub(super) index_of: &'s [u16],
    pub(super) scratches: &'s mut [ColumnScratch],
    pub(super) headers: &'s mut Headers,
    pub(super) cursor: &'s mut Cursor,
    pub(super) lookahead: Lookahead<'s>,
    pub(crate) page: Page<'s>,
    /// The line of each row, batch after batch. Empty if the rows are the page's lines as they stand.
    pub(crate) lines: &'s [u16],
}

impl<'s> Batch<'s> {
    #[inline]
    pub(crate) fn start(&mut self, batch: usize, rows: u64) -> Result<()> {
        let beyond = rows & !self.page.rows_of(batch);
        self.headers.start(batch, if beyond == 0 { rows } else { 0 });
        self.lookahead.start_batch(self.headers.rows);
        match beyond {
            0 => Ok(()),
            _ if batch >= crate::mask::MAX_BATCHES => Err(Error::invalid(c"no page has this batch")),
            _ => Err(NO_LINE.at_line(first_line(batch, beyond))),
        }
    }

    /// Makes it a batch without rows of another page, to be started.
    #[inline]
    pub(crate) fn move_to(&mut self, page: Page<'s>) {
        self.headers.start(0, 0);
        self.lookahead.move_to(page);
        self.page = page;
        self.lines = &[];
    }

    /// Which batch of the page this is.
    #[inline]
    pub fn index(&self) -> usize {
        self.headers.batch
    }

    /// The rows that columns are fetched for.
    #[inline]
    pub fn rows(&self) -> u64 {
        self.headers.rows
    }

    /// Drops all rows but these, so that later fetches do less.
    #[inline]
    pub fn retain(&mut self, rows: u64) {
        self.headers.rows &= rows;
    }

    /// Fetches a chosen column, unless that has been done.
    #[inline]
    pub fn column(&mut self, column: usize) -> Result<ColumnValues<'_>> {
        if self.scratch(column)?.loaded != self.headers.epoch {
            self.fetch(column)?;
        }
        self.fetched(column).certain()
    }

    /// Fetches every chosen column, with less work for each than [`Batch::column`] takes.
    pub fn fetch_all(&mut self) -> Result<()> {
        with_lanes!(self.backend, |isa| {
            self.open(isa)?;
            let Some(last) = self.index_of.len().checked_sub(1) else { return Ok(()) };
            self.locate(isa, last)?;
            for (index, &column) in self.chosen.iter().enumerate() {
                if self.scratch(column.into())?.loaded != self.headers.epoch && !self.load_run(index, column.into()) {
                    self.load(isa, column.into())?;
                }
            }
            Ok(())
        })
    }

    /// A column that [`Batch::column`] has fetched. Several can be held at once.
    #[inline]
    pub fn fetched(&self, column: usize) -> Option<ColumnValues<'_>> {
        Some(ColumnValues {
            scratch: self.scratch(column).ok().filter(|scratch| scratch.loaded == self.headers.epoch)?,
            attribute: self.layout.attributes.get(column)?,
            missing: self.layout.missing.get(column)?,
            ends: &self.headers.end,
            rows: self.headers.rows,
            page: self.page.bytes,
        })
    }

    /// What a kernel needs of [`Batch::column`], for less work.
    #[inline(always)]
    pub(crate) fn datums_and_nulls(&mut self, column: usize) -> Result<(&PerRow<Datum>, u64)> {
        if self.scratch(column)?.loaded != self.headers.epoch {
            self.fetch(column)?;
        }
        let scratch = self.scratch(column)?;
        Ok((&scratch.datums, scratch.absent & !scratch.missing))
    }

    /// Where a chosen column's datums are fetched to.
    #[inline(always)]
    pub(crate) fn words(&self, column: usize) -> Option<&PerRow<Datum>> {
        self.scratch(column).ok().map(|scratch| &scratch.datums)
    }

    pub(crate) fn missing(&self, column: usize) -> Value<'s> {
        self.layout.missing(column)
    }

    /// The rows in which a chosen column is NULL. This reads the null bitmaps, and no data.
    pub fn nulls(&mut self, column: usize) -> Result<u64> {
        self.scratch(column)?;
        let absent = with_lanes!(self.backend, |isa| {
            self.open(isa)?;
            Ok(self.headers.absent_rows(isa, self.page, column))
        })?;
        Ok(absent & !self.missing_rows(column, absent))
    }

    /// Starts loading those bytes of a later page's tuples that were read on the page before this one.
    #[inline]
    pub(crate) fn prefetch(&mut self, later: Page<'s>) {
        self.lookahead.aim_at(later);
        self.prefetch_step();
    }

    /// Notes that the contents of a column are read too. In `row` they lie between these positions of the page.
    #[inline(always)]
    pub(crate) fn note_contents(&mut self, row: usize, start: u32, end: u32) {
        let data = self.headers.data[row];
        self.lookahead.note_data(self.headers.rows, start.saturating_sub(data), end.saturating_sub(data));
    }

    #[inline(always)]
    pub(crate) fn prefetch_step(&mut self) {
        self.lookahead.step();
    }

    #[inline(always)]
    fn scratch(&self, column: usize) -> Result<&ColumnScratch> {
        self.index_of.get(column).and_then(|&index| self.scratches.get(usize::from(index))).ok_or(NOT_CHOSEN)
    }

    #[inline(always)]
    fn open<L: Lanes>(&mut self, isa: L) -> Result<()> {
        if self.headers.opened {
            return Ok(());
        }
        self.cursor.column = None;
        self.lookahead.note_headers(self.headers.rows);
        self.headers.open(isa, self.page, self.lines, self.layout)
    }

    #[inline(always)]
    fn missing_rows(&self, column: usize, absent: u64) -> u64 {
        let has_default = absent != 0 && !matches!(self.layout.missing(column), Value::Null);
        if has_default { self.headers.older_rows(absent, column) } else { 0 }
    }

    /// All passes run in one call of the backend, as leaving AVX2 code costs as much as a group of rows.
    #[inline(never)]
    fn fetch(&mut self, column: usize) -> Result<()> {
        with_lanes!(self.backend, |isa| {
            self.open(isa)?;
            self.prefetch_step();
            self.locate(isa, column)?;
            self.load(isa, column)
        })
    }

    #[inline(always)]
    fn locate<L: Lanes>(&mut self, isa: L, column: usize) -> Result<()> {
        if column < self.headers.cached || self.scratch(column)?.located == self.headers.epoch {
            return Ok(());
        }
        self.walk_through(isa, column)
    }

    /// Loads a long run of equal cached columns row by row, which spares finding each row for each column.
    /// False if no such run starts at `column`, whose index among the chosen is `first`.
    #[inline(always)]
    fn load_run(&mut self, first: usize, column: usize) -> bool {
        let headers = &*self.headers;
        let Some(attribute) = self.layout.attributes.get(column) else { return impossible(false) };
        let most = usize::from(attribute.run).min(headers.cached.saturating_sub(column));
        // The run ends at the first column that is not chosen.
        let count =
            self.chosen.iter().skip(first).zip(column..column + most).take_while(|(a, b)| **a == *b as u16).count();
        let span = attribute.offset..attribute.offset + attribute.length * count as u32;
        if count < LONG_RUN || span.end > headers.shortest {
            return false;
        }
        let Some(scratches) = self.scratches.get_mut(first..first + count) else { return impossible(false) };
        match attribute.length {
            4 => read_run(self.page.bytes, headers, span, scratches, |bytes| i32::from_le_bytes(bytes).into()),
            8 => read_run(self.page.bytes, headers, span, scratches, i64::from_le_bytes),
            _ => return false,
        }
        for scratch in scratches {
            scratch.absent = 0;
            scratch.missing = 0;
            scratch.loaded = headers.epoch;
        }
        true
    }

    #[inline(always)]
    fn load<L: Lanes>(&mut self, isa: L, column: usize) -> Result<()> {
        let page = self.page.bytes;
        let headers = &*self.headers;
        let attribute = self.layout.attribute(column)?;
        let scratch = self
            .index_of
            .get(column)
            .and_then(|&index| self.scratches.get_mut(usize::from(index)))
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
            && let Some(default) = self.layout.missing.get(column)
            && *default != Value::Null
        {
            scratch.missing = headers.older_rows(scratch.absent & headers.rows, column);
            rows(scratch.missing).for_each(|row| scratch.datums[row] = default.datum());
        }
        scratch.loaded = headers.epoch;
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
        let bytes = page.slice(headers.data[row] + span.start, headers.data[row] + span.end).certain_or(&[]);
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

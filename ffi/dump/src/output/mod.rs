//! The formats. Each worker gathers [`Rows`] into pieces, and one [`Writer`] puts those in a file.

mod columns;
mod lines;
mod target;
mod writer;

use arrow_array::RecordBatch;
use columns::Columns;
use heapscan::tuple::Value;
use lines::{Lines, Recycled};
pub(crate) use target::{Target, cannot_write};
pub(crate) use writer::Writer;

use crate::arguments::Format;
use crate::failure::Result;
use crate::table::{Constant, Field, Query};

/// A piece ends with the row that makes it so large.
const PIECE_SIZE: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) enum Cell<'v> {
    /// It is neither compressed nor out of line.
    Value(Value<'v>),
    Printed(&'v str),
}

pub(crate) enum Piece {
    Lines(Recycled),
    Columns(RecordBatch),
    /// The values of all rows, one after another.
    Values(Vec<Constant>),
}

pub(crate) enum Rows {
    Lines(Lines),
    Columns(Columns),
    /// For the program's own use, with how many of them are of whole rows.
    Values(Vec<Constant>, usize),
}

impl Rows {
    pub(crate) fn new(format: Format, query: &Query) -> Self {
        match format {
            Format::Text | Format::Csv => Self::Lines(Lines::new(format == Format::Csv, query.fields.len())),
            Format::Parquet | Format::Arrow => Self::Columns(Columns::new(query)),
        }
    }

    /// More of the same kind.
    pub(crate) fn empty(&self) -> Self {
        match self {
            Self::Lines(lines) => Self::Lines(lines.empty()),
            Self::Columns(columns) => Self::Columns(columns.clone()),
            Self::Values(..) => Self::Values(Vec::new(), 0),
        }
    }

    /// A row's fields come in their order.
    #[inline]
    pub(crate) fn add(&mut self, index: usize, field: &Field, cell: Cell<'_>) -> Result<()> {
        match (self, cell) {
            (Self::Lines(lines), _) => lines.add(index, &field.data_type, cell)?,
            (Self::Columns(columns), _) => columns.add(index, cell)?,
            (Self::Values(values, _), Cell::Value(value)) => values.push(Constant::of(value)),
            (Self::Values(values, _), Cell::Printed(text)) => values.push(Constant::Bytes(text.into())),
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn end_row(&mut self) {
        match self {
            Self::Lines(lines) => lines.end_row(),
            Self::Columns(columns) => columns.end_row(),
            Self::Values(values, whole) => *whole = values.len(),
        }
    }

    pub(crate) fn abandon_row(&mut self) {
        match self {
            Self::Lines(lines) => lines.abandon_row(),
            Self::Columns(columns) => columns.abandon_row(),
            Self::Values(values, whole) => values.truncate(*whole),
        }
    }

    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        match self {
            Self::Lines(lines) => lines.size() >= PIECE_SIZE,
            Self::Columns(columns) => columns.size() >= PIECE_SIZE,
            Self::Values(..) => false,
        }
    }

    /// `None` if there is no row.
    pub(crate) fn take(&mut self) -> Result<Option<Piece>> {
        Ok(match self {
            Self::Lines(lines) => lines.take().map(Piece::Lines),
            Self::Columns(columns) => columns.take()?.map(Piece::Columns),
            Self::Values(values, whole) => (std::mem::take(whole) > 0).then(|| Piece::Values(std::mem::take(values))),
        })
    }
}

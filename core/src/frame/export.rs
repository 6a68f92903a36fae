//! Handing the rows of a batch to an exporter.

use super::Frame;
use crate::error::{Error, Result};
use crate::export::{Exporter, Printed};
use crate::invariant::Invariant;
use crate::mask::{BATCH_ROWS, bit};
use crate::tuple::Value;

impl<'s> Frame<'s> {
    /// Prints some of the rows that are left as COPY does, in their order and each one whole.
    ///
    /// It stops before a row that does not fit, is damaged or has a value that only the host can get. The host
    /// takes the last kind from [`Frame::row`] to [`Exporter::print_row`], and offers the rest again. The
    /// other two are errors once they are the first row offered.
    pub fn print(&mut self, exporter: &mut Exporter<'_>, rows: u64, buffer: &mut [u8]) -> Result<Printed> {
        exporter.begin_call();
        exporter.expect_fit(self.evaluator.columns.layout)?;
        self.fetch_fields(exporter, rows)?;
        let ends = self.evaluator.input.tuple_ends();
        exporter.print_batch(self.evaluator.columns.batch, rows, |column, row| self.stored(ends, column, row), buffer)
    }

    /// Appends some of the rows that are left to an Arrow batch, in their order.
    ///
    /// It stops as [`Frame::print`] does. The host [pushes](crate::export::arrow::ArrowBatch::push) a row that
    /// is undecided, or else hands the batch over and starts a new one, and offers the rest again. A row that does
    /// not fit an empty batch is an error.
    #[cfg(target_has_atomic = "ptr")]
    pub fn append_arrow(
        &mut self,
        exporter: &mut Exporter<'_>,
        batch: &mut crate::export::arrow::ArrowBatch<'_>,
        rows: u64,
    ) -> Result<crate::vector::Appended> {
        exporter.begin_call();
        exporter.expect_fit(self.evaluator.columns.layout)?;
        self.fetch_fields(exporter, rows)?;
        let ends = self.evaluator.input.tuple_ends();
        batch.append(exporter, self.evaluator.columns.batch, rows, |column, row| self.stored(ends, column, row))
    }

    /// The value of each field in one of the rows that are left, as it is stored.
    pub fn row<'r, 'e>(
        &'r mut self,
        exporter: &Exporter<'e>,
        row: usize,
    ) -> Result<impl ExactSizeIterator<Item = Value<'r>> + use<'r, 'e, 's>> {
        if row >= BATCH_ROWS {
            return Err(Error::invalid(c"a batch has 64 rows"));
        }
        self.fetch_fields(exporter, bit(row))?;
        let (frame, ends) = (&*self, self.evaluator.input.tuple_ends());
        Ok(exporter.fields().iter().map(move |field| frame.stored(ends, field.column(), row)))
    }

    fn fetch_fields(&mut self, exporter: &Exporter<'_>, rows: u64) -> Result<()> {
        self.begin_call(rows)?;
        exporter.fields().iter().try_for_each(|field| self.column(field.column()).map(drop))
    }

    /// `ends` is the input's, and is asked for once a call.
    #[inline(always)]
    fn stored<'r>(&'r self, ends: &'r [u32; BATCH_ROWS], column: usize, row: usize) -> Value<'r> {
        self.evaluator.columns.fetched(ends, column).map(|values| values.value(row)).or_fallback(Value::Null)
    }
}

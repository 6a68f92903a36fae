//! A record batch: Arrow's buffers for each field, filled row by row.

use bytemuck::Zeroable;

use super::array::{ArrayRoom, ArrowArray};
use super::column::{ArrowColumn, Block, Column};
use super::data_type::ArrowType;
use super::holders::Owner;
use crate::error::{Error, ErrorKind, Result};
use crate::export::exporter::{Exporter, Field, export_rows};
use crate::invariant::Invariant;
use crate::memory::{Arena, room_for};
use crate::tuple::Value;
use crate::vector::Appended;

/// Rows of an [`Exporter`]'s fields in Arrow's layout. It owns their bytes, so the pages can go.
///
/// [`Frame::append_arrow`](crate::frame::Frame::append_arrow) fills it.
#[derive(Debug)]
pub struct ArrowBatch<'a> {
    columns: &'a [Column],
    buffers: &'a mut [u8],
    array: ArrayRoom<'a>,
    capacity: usize,
    length: usize,
}

impl<'a> ArrowBatch<'a> {
    /// The most memory that [`ArrowBatch::new`] takes.
    pub fn memory_size(exporter: &Exporter<'_>, rows: usize, bytes: usize) -> usize {
        let fields = exporter.fields();
        let end = fields.iter().fold(0, |start, field| Column::at(start, field.arrow_type(), rows, bytes).next_start());
        let own = room_for::<Column>(fields.len()).saturating_add(ArrayRoom::memory_size(fields.len()));
        room_for::<Block>(end.div_ceil(size_of::<Block>())).saturating_add(own)
    }

    /// An empty batch for up to `rows` rows, with room for `bytes` bytes in each text or binary column.
    pub fn new(exporter: &Exporter<'_>, rows: usize, bytes: usize, arena: &mut Arena<'a>) -> Result<Self> {
        if rows == 0 || i32::try_from(bytes).is_err() {
            return Err(Error::invalid(c"a batch has room for at least one row, and for less than 2 GB in a column"));
        }
        let fields = exporter.fields();
        let columns = arena.slice(fields.len(), Column::at(0, ArrowType::Bool, 0, 0))?;
        let mut end = 0;
        for (column, field) in columns.iter_mut().zip(fields) {
            *column = Column::at(end, field.arrow_type(), rows, bytes);
            end = column.next_start();
        }
        let blocks = arena.slice(end.div_ceil(size_of::<Block>()), Block::zeroed())?;
        let buffers = bytemuck::must_cast_slice_mut(blocks);
        Ok(Self { columns, buffers, array: ArrayRoom::new(fields.len(), arena)?, capacity: rows, length: 0 })
    }

    /// How many rows it holds.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// The buffers of one field.
    pub fn column(&self, field: usize) -> Result<ArrowColumn<'_>> {
        let column = self.columns.get(field).ok_or(Error::invalid(c"the batch has no such field"))?;
        column.read(self.buffers, self.length).or_internal_error()
    }

    /// Appends a row that the host has got itself: one value for each field. A full batch gives
    /// [`ErrorKind::BatchFull`].
    pub fn push<'v>(
        &mut self,
        exporter: &mut Exporter<'_>,
        row: impl IntoIterator<Item = Value<'v>, IntoIter: ExactSizeIterator>,
    ) -> Result<()> {
        let mut values = row.into_iter();
        exporter.begin_row_of(values.len())?;
        self.expect_fields_of(exporter)?;
        if !self.put_row(exporter, |_| values.next().map_or(Value::Null, Value::as_stored))? {
            return Err(Error::new(ErrorKind::BatchFull, c"the Arrow batch is full"));
        }
        Ok(())
    }

    /// `value_at` takes a column and a row.
    #[inline(always)]
    pub(crate) fn append<'v>(
        &mut self,
        exporter: &mut Exporter<'_>,
        batch: usize,
        offered: u64,
        value_at: impl Fn(usize, usize) -> Value<'v>,
    ) -> Result<Appended> {
        self.expect_fields_of(exporter)?;
        export_rows(batch, offered, |row| self.put_row(exporter, |column| value_at(column, row)))
    }

    fn expect_fields_of(&self, exporter: &Exporter<'_>) -> Result<()> {
        if !self.columns.iter().map(|column| column.ty).eq(exporter.fields().iter().map(Field::arrow_type)) {
            return Err(Error::mismatch(c"the batch was made for an exporter with other fields"));
        }
        Ok(())
    }

    #[inline(always)]
    fn put_row<'v>(
        &mut self,
        exporter: &mut Exporter<'_>,
        mut value_of: impl FnMut(usize) -> Value<'v>,
    ) -> Result<bool> {
        if self.length == self.capacity {
            return Ok(false);
        }
        let encoding = exporter.encoding;
        for (index, (field, column)) in exporter.fields().iter().zip(self.columns).enumerate() {
            let write = |value: Value<'_>| column.write(self.buffers, self.length, field, encoding, value);
            match exporter.with_plain(index, value_of(field.column), write) {
                Err(error) if error.kind() == ErrorKind::BufferTooSmall && self.length > 0 => return Ok(false),
                written => written?,
            }
        }
        self.length += 1;
        Ok(true)
    }
}

impl ArrowBatch<'static> {
    /// Hands the rows over as an array of structs, which is how Arrow passes a record batch. Nothing is copied.
    pub fn into_array(self, owner: Owner) -> Result<ArrowArray> {
        let Self { columns, buffers, array, length, .. } = self;
        let buffers: &'static [u8] = buffers;
        array.into_array(length, columns.iter().map(|column| column.read(buffers, length)), owner)
    }
}

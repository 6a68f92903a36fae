//! The rows that are left of many pages, side by side.
//!
//! A batch stays within one page, and may have a single row left. A [`Chunk`] gathers such rows into full
//! batches, for consumers that want many at once. It owns their bytes, so the pages can go, and none of
//! its rows is undecided. [`Frame::append`](crate::frame::Frame::append) fills it, and a reference to it is an
//! [`Input`] for a scan.

use crate::error::{Error, ErrorKind, Result};
use crate::input::{Columns, Input};
use crate::invariant::Invariant;
use crate::mask::{BATCH_ROWS, bit, first_rows, rows};
use crate::memory::{Arena, room_for};
use crate::numeric::{Numeric, NumericBuffer};
use crate::tuple::Value;
use crate::types::{Class, HAS_NUMERIC, NO_NUMERIC, Type};
use crate::vector::{Bytes, BytesWriter, Outcome, Store, StoreSize, Values, Vector};

const WRONG_COLUMNS: Error = Error::mismatch(c"there must be one value of the right type for each column of the chunk");
const ROW_TOO_LARGE: Error = Error::too_small(c"a row has more bytes than an empty chunk holds");
const NOT_PLAIN: Error = Error::new(ErrorKind::Undecided, c"the value is too long, compressed or out of line");

/// Columns of typed values, in batches of 64 rows of which only the last may be short.
#[derive(Debug)]
pub struct Chunk<'a> {
    columns: &'a [Column],
    /// Column by column, for each batch. They hold NULLs, and the values of booleans.
    outcomes: &'a mut [Outcome],
    store: Store<'a>,
    heap: &'a mut [u8],
    heap_used: usize,
    capacity: usize,
    length: usize,
}

#[derive(Clone, Copy, Debug)]
struct Column {
    ty: Type,
    /// Its vector for the first batch. Those for the others follow.
    first_vector: usize,
}

/// One value on its way into a chunk or a group table.
#[derive(Clone, Copy)]
pub(crate) enum Cell<'c> {
    Null,
    Word(u64),
    Numeric(Numeric),
    Bytes(&'c [u8]),
}

impl<'a> Chunk<'a> {
    /// The most memory that [`Chunk::new`] takes.
    pub fn memory_size(types: impl IntoIterator<Item = Type>, rows: usize, bytes: usize) -> usize {
        let batches = rows.div_ceil(BATCH_ROWS);
        let mut size = StoreSize::default();
        let count = types.into_iter().map(|ty| size.reserve(ty.class(), batches)).count();
        let outcomes = room_for::<Outcome>(count.saturating_mul(batches));
        size.memory_size().saturating_add(room_for::<Column>(count)).saturating_add(outcomes).saturating_add(bytes)
    }

    /// An empty chunk for up to `rows` rows, whose text and other bytes take up to `bytes` together.
    pub fn new(
        types: impl IntoIterator<Item = Type, IntoIter: ExactSizeIterator>,
        rows: usize,
        bytes: usize,
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        if rows == 0 || u32::try_from(bytes).is_err() {
            return Err(Error::invalid(c"a chunk has room for at least one row, and for less than 4 GB of bytes"));
        }
        let types = types.into_iter();
        let batches = rows.div_ceil(BATCH_ROWS);
        let columns = arena.slice(types.len(), Column { ty: Type::Other, first_vector: 0 })?;
        let mut size = StoreSize::default();
        for (column, ty) in columns.iter_mut().zip(types) {
            if ty == Type::Numeric && !HAS_NUMERIC {
                return Err(NO_NUMERIC);
            }
            *column = Column { ty, first_vector: size.reserve(ty.class(), batches) };
        }
        Ok(Self {
            outcomes: arena.slice(columns.len().saturating_mul(batches), Outcome::NONE)?,
            columns,
            store: Store::new(&size, arena)?,
            heap: arena.slice(bytes, 0)?,
            heap_used: 0,
            capacity: rows,
            length: 0,
        })
    }

    /// How many rows it holds.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// How many batches those rows make.
    fn batch_count(&self) -> usize {
        self.length.div_ceil(BATCH_ROWS)
    }

    /// Drops all rows.
    pub fn clear(&mut self) {
        self.outcomes.fill(Outcome::NONE);
        self.heap_used = 0;
        self.length = 0;
    }

    /// A column's values in one batch: row `r` of it is row `64 * batch + r` of the chunk.
    pub fn values(&self, column: usize, batch: usize) -> Result<Values<'_>> {
        let known = self.columns.get(column).filter(|_| batch < self.batch_count());
        let &Column { ty, first_vector } = known.ok_or(Error::invalid(c"the chunk has no such column or batch"))?;
        let outcome = *self.outcomes.get(self.outcome_index(column, batch)).or_internal_error()?;
        let index = first_vector + batch;
        let vector = match ty.class() {
            Class::Opaque => Vector::Opaque,
            Class::Bool => Vector::Bools(outcome.truth),
            Class::Word(_) => Vector::Words(self.store.words.get(index).or_internal_error()?),
            Class::Numeric => Vector::Numerics(self.store.numerics.get(index).or_internal_error()?),
            Class::Bytes(_) => {
                let spans = self.store.spans.get(index).or_internal_error()?;
                Vector::Bytes(Bytes { spans, page: None, buffer: self.heap, shared: &[] })
            }
        };
        Ok(Values { ty, asked: first_rows(self.length - batch * BATCH_ROWS), outcome, vector })
    }

    /// Appends a row that the host has settled itself: one plain value for each column. A full chunk gives
    /// [`ErrorKind::BatchFull`]. A `numeric` that is too long for the kernels needs a column of [`Type::Bytea`].
    pub fn push<'v>(&mut self, row: impl IntoIterator<Item = Value<'v>, IntoIter: Clone>) -> Result<()> {
        let row = row.into_iter();
        let columns = self.columns;
        if row.clone().count() != columns.len() {
            return Err(WRONG_COLUMNS);
        }
        let mut size = 0usize;
        for (column, value) in columns.iter().zip(row.clone()) {
            if let Cell::Bytes(bytes) = Cell::of_value(column.ty, value)? {
                size = size.saturating_add(bytes.len());
            }
        }
        if size > self.heap.len() {
            return Err(ROW_TOO_LARGE);
        }
        if self.length == self.capacity || size > self.heap.len() - self.heap_used {
            return Err(Error::new(ErrorKind::BatchFull, c"the chunk is full"));
        }
        for ((index, column), value) in columns.iter().enumerate().zip(row) {
            let cell = Cell::of_value(column.ty, value)?;
            self.write(index, 1, |_| cell)?;
        }
        self.length += 1;
        Ok(())
    }

    pub(crate) fn expect_types(&self, types: impl ExactSizeIterator<Item = Result<Type>>) -> Result<()> {
        if types.len() != self.columns.len() {
            return Err(WRONG_COLUMNS);
        }
        for (column, ty) in self.columns.iter().zip(types) {
            if column.ty != ty? {
                return Err(WRONG_COLUMNS);
            }
        }
        Ok(())
    }

    /// Appends as many of `offered` as fit, from the first on, and returns those. None is undecided.
    pub(crate) fn append<'v>(&mut self, offered: u64, column: impl Fn(usize) -> Result<Values<'v>>) -> Result<u64> {
        let taken = self.fitting_rows(offered, &column)?;
        for index in 0..self.columns.len() {
            let values = column(index)?;
            let nulls = values.outcome.nulls;
            let or_null = |row, cell| if nulls & bit(row) != 0 { Cell::Null } else { cell };
            // Each kind gets a loop of its own.
            match &values.vector {
                Vector::Opaque => self.write(index, taken, |row| or_null(row, Cell::Word(0))),
                Vector::Bools(truth) => self.write(index, taken, |row| or_null(row, Cell::Word(truth >> row & 1))),
                Vector::Words(words) => self.write(index, taken, |row| or_null(row, Cell::Word(words[row]))),
                Vector::Numerics(numerics) => {
                    self.write(index, taken, |row| or_null(row, Cell::Numeric(numerics.get(row))))
                }
                Vector::Bytes(bytes) => self.write(index, taken, |row| match nulls & bit(row) {
                    0 => Cell::Bytes(bytes.get(row).or_fallback(&[])),
                    _ => Cell::Null,
                }),
            }?;
        }
        self.length += taken.count_ones() as usize;
        Ok(taken)
    }

    fn fitting_rows<'v>(&self, offered: u64, column: impl Fn(usize) -> Result<Values<'v>>) -> Result<u64> {
        let mut sizes = [0usize; BATCH_ROWS];
        for index in 0..self.columns.len() {
            let values = column(index)?;
            if let Vector::Bytes(bytes) = &values.vector {
                for row in rows(offered & values.rows()) {
                    sizes[row % BATCH_ROWS] = sizes[row % BATCH_ROWS].saturating_add(bytes.length(row));
                }
            }
        }
        let mut free = self.heap.len() - self.heap_used;
        let mut taken = 0;
        for row in rows(offered).take(self.capacity - self.length) {
            let Some(left) = free.checked_sub(sizes[row % BATCH_ROWS]) else {
                return if taken == 0 && self.is_empty() { Err(ROW_TOO_LARGE) } else { Ok(taken) };
            };
            free = left;
            taken |= bit(row);
        }
        Ok(taken)
    }

    /// Writes one column's cell of each of `from`, after the chunk's last row. They are known to fit.
    #[inline(always)]
    fn write<'c>(&mut self, column: usize, from: u64, cell_of: impl Fn(usize) -> Cell<'c>) -> Result<()> {
        let &Column { ty, first_vector } = self.columns.get(column).or_internal_error()?;
        let first_outcome = self.outcome_index(column, 0);
        for (at, source) in (self.length..).zip(rows(from)) {
            let (batch, row) = (at / BATCH_ROWS, at % BATCH_ROWS);
            let outcome = self.outcomes.get_mut(first_outcome + batch).or_internal_error()?;
            let index = first_vector + batch;
            match cell_of(source) {
                Cell::Null => outcome.nulls |= bit(row),
                Cell::Word(_) if ty == Type::Other => {}
                Cell::Word(word) if ty == Type::Bool => outcome.truth |= word << row,
                Cell::Word(word) => self.store.words.get_mut(index).or_internal_error()?[row] = word,
                Cell::Numeric(numeric) => {
                    let numerics = self.store.numerics.get_mut(index).or_internal_error()?;
                    if row == 0 {
                        numerics.use_scale_of(numeric);
                    }
                    numerics.set(row, numeric);
                }
                Cell::Bytes(bytes) => {
                    let spans = self.store.spans.get_mut(index).or_internal_error()?;
                    let free = self.heap.get_mut(self.heap_used..).or_internal_error()?;
                    BytesWriter { spans, free, at: &mut self.heap_used }.push(row, bytes).or_internal_error()?;
                }
            }
        }
        Ok(())
    }

    fn outcome_index(&self, column: usize, batch: usize) -> usize {
        column * self.capacity.div_ceil(BATCH_ROWS) + batch
    }
}

impl Input for &Chunk<'_> {
    fn batch_count(&self) -> usize {
        Chunk::batch_count(self)
    }

    fn start(&mut self, batch: usize) -> Result<u64> {
        Ok(first_rows(self.length.saturating_sub(batch.saturating_mul(BATCH_ROWS))))
    }

    fn fetch(&mut self, column: usize, into: &mut Columns<'_>) -> Result<()> {
        let values = self.values(column, into.batch)?;
        let attribute = into.layout.attribute(column)?;
        if values.ty == Type::Other || !values.ty.fits(attribute) {
            return Err(Error::mismatch(c"the chunk's column has no values of the type that the layout gives it"));
        }
        // The rows are asked for in their order, and each takes the next of these.
        let mut buffers = [NumericBuffer::default(); BATCH_ROWS];
        let mut buffers = buffers.iter_mut();
        into.fill(column, |row| {
            Ok(match Cell::of_row(&values, row) {
                Cell::Null => Value::Null,
                Cell::Word(word) => Value::Word(word),
                Cell::Numeric(numeric) => Value::Bytes(numeric.encode(buffers.next().or_internal_error()?)),
                Cell::Bytes(bytes) => Value::Bytes(bytes),
            })
        })
    }

    fn nulls(&mut self, column: usize, columns: &Columns<'_>) -> Result<Option<u64>> {
        Ok(Some(self.values(column, columns.batch)?.outcome.nulls))
    }
}

impl<'c> Cell<'c> {
    /// The row is not undecided.
    #[inline(always)]
    pub(crate) fn of_row(values: &Values<'c>, row: usize) -> Self {
        match &values.vector {
            _ if values.outcome.nulls & bit(row) != 0 => Self::Null,
            Vector::Opaque => Self::Word(0),
            Vector::Bools(truth) => Self::Word(truth >> (row % BATCH_ROWS) & 1),
            Vector::Words(words) => Self::Word(words[row]),
            Vector::Numerics(numerics) => Self::Numeric(numerics.get(row)),
            // Only a damaged page changes under a span.
            Vector::Bytes(bytes) => Self::Bytes(bytes.get(row).unwrap_or_default()),
        }
    }

    pub(crate) fn of_value(ty: Type, value: Value<'c>) -> Result<Self> {
        Ok(match (ty.class(), ty.accept(value)?) {
            (_, Value::Null) => Self::Null,
            (Class::Opaque, _) => Self::Word(0),
            (_, Value::Word(word)) => Self::Word(word),
            (Class::Numeric, value) => {
                Self::Numeric(Numeric::decode(value.bytes().ok_or(NOT_PLAIN)?)?.ok_or(NOT_PLAIN)?)
            }
            (_, value) => Self::Bytes(value.bytes().ok_or(NOT_PLAIN)?),
        })
    }
}

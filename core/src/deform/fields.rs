//! Reading one tuple's columns in any order.

use crate::error::Result;
use crate::tuple::varlena::OVERRUN;
use crate::tuple::{Attribute, Layout, Tuple, Value};

/// The columns of one tuple as safe values, read on demand.
///
/// A column with a cached offset is read directly, even if later ones are NULL. For any other the
/// walk starts at the last cached offset, or resumes where the previous one stopped.
#[derive(Clone, Debug)]
pub struct Fields<'a> {
    layout: Layout<'a>,
    tuple: Tuple<'a>,
    /// How many leading columns stand at their cached offsets in this tuple.
    pub(super) cached: usize,
    /// The first column that the walk has not passed, and where the data before it ends.
    next: usize,
    offset: usize,
}

impl<'a> Fields<'a> {
    /// Reads nothing yet.
    #[inline(always)]
    pub fn new(layout: Layout<'a>, tuple: Tuple<'a>) -> Self {
        let cached = layout.fixed_columns.min(tuple.leading_values());
        Self { layout, tuple, cached, next: cached, offset: layout.end_before(cached) as usize }
    }

    /// One column, counting from 0. A column that the tuple predates gives its missing value.
    #[inline(always)]
    pub fn get(&mut self, column: usize) -> Result<Value<'a>> {
        let attribute = self.layout.attribute(column)?;
        if column < self.cached {
            return Ok(attribute.read(self.tuple.data().get(attribute.offset as usize..).ok_or(OVERRUN)?)?.0);
        }
        if column >= self.tuple.header().column_count() {
            return Ok(self.layout.missing(column));
        }
        if self.tuple.stores_null(column) {
            return Ok(Value::Null);
        }
        if column < self.next {
            *self = Self::new(self.layout, self.tuple);
        }
        for passed in self.layout.attributes.get(self.next..column).unwrap_or_default() {
            self.step(passed)?;
        }
        self.step(attribute)
    }

    /// The next column, which is `attribute` and is within the tuple's column count.
    #[inline(always)]
    pub(super) fn step(&mut self, attribute: &Attribute) -> Result<Value<'a>> {
        let mut value = Value::Null;
        if !self.tuple.stores_null(self.next) {
            (value, self.offset) = attribute.read_after(self.tuple.data(), self.offset)?;
        }
        self.next += 1;
        Ok(value)
    }
}

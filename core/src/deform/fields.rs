//! Reading one tuple's columns in any order.

use crate::error::Result;
use crate::invariant::Invariant;
use crate::tuple::varlena::OVERRUN;
use crate::tuple::{Attribute, Layout, Tuple, Value, marks_null};

/// The columns of one tuple as safe values, read on demand.
///
/// A column with a cached offset is read directly, even if later ones are NULL. For any other the
/// walk starts at the last cached offset, or resumes where the previous one stopped.
#[derive(Clone, Debug)]
pub struct Fields<'a> {
    layout: Layout<'a>,
    bitmap: &'a [u8],
    data: &'a [u8],
    /// How many columns the tuple stores.
    pub(super) count: usize,
    /// How many leading columns stand at their cached offsets in this tuple.
    cached: usize,
    /// The first column that the walk has not passed, and where the data before it ends.
    next: usize,
    offset: usize,
}

impl<'a> Fields<'a> {
    /// Reads nothing yet.
    #[inline(always)]
    pub fn new(layout: Layout<'a>, tuple: &Tuple<'a>) -> Self {
        let cached = layout.fixed_columns.min(tuple.leading_values());
        let count = tuple.header().column_count();
        let offset = layout.end_before(cached) as usize;
        Self { layout, bitmap: tuple.bitmap, data: tuple.data(), count, cached, next: cached, offset }
    }

    /// One column, counting from 0. A column that the tuple predates gives its missing value.
    pub fn get(&mut self, column: usize) -> Result<Value<'a>> {
        let attribute = self.layout.attribute(column)?;
        if column >= self.count {
            return Ok(self.layout.missing(column));
        }
        Ok(self.stored(column, attribute)?.map_or(Value::Null, |stored| attribute.value(stored)))
    }

    /// The bytes of a column within the tuple's count; `None` for a NULL.
    #[inline(always)]
    pub(super) fn stored(&mut self, column: usize, attribute: &Attribute) -> Result<Option<&'a [u8]>> {
        if column < self.cached {
            return attribute.stored(self.data.get(attribute.offset as usize..).ok_or(OVERRUN)?).map(Some);
        }
        if marks_null(self.bitmap, column) {
            return Ok(None);
        }
        if column < self.next {
            self.next = self.cached;
            self.offset = self.layout.end_before(self.cached) as usize;
        }
        for passed in self.layout.attributes.get(self.next..column).or_fallback(&[]) {
            self.step(passed)?;
        }
        self.step(attribute)
    }

    /// The next column, which is `attribute` and is within the tuple's count.
    #[inline(always)]
    fn step(&mut self, attribute: &Attribute) -> Result<Option<&'a [u8]>> {
        let stored = if marks_null(self.bitmap, self.next) {
            None
        } else {
            Some(attribute.stored_after(self.data, &mut self.offset)?)
        };
        self.next += 1;
        Ok(stored)
    }
}

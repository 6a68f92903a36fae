//! Whether a tuple is of the table that a layout describes.

use super::{Layout, Tuple};
use crate::error::{Error, Result};

impl Layout<'_> {
    /// Checks that the columns' widths add up to the tuple's length, for a layout that a person has typed.
    ///
    /// Of a tuple with more columns than the layout, it can only check that the layout's do not run past its end.
    pub fn expect_fit(&self, tuple: &Tuple<'_>) -> Result<()> {
        const MISFIT: Error = Error::mismatch(c"the columns' widths do not add up to the tuple's length");
        let count = tuple.header().column_count();
        let cached = self.fixed_columns.min(tuple.leading_values());
        let mut end = self.end_before(cached) as usize;
        for (column, attribute) in self.attributes.iter().enumerate().take(count).skip(cached) {
            if !tuple.is_null(column) {
                attribute.stored_after(tuple.data(), &mut end).map_err(|_| MISFIT)?;
            }
        }
        let length = tuple.data().len();
        let fits = if count > self.column_count() { end <= length } else { end == length };
        if fits { Ok(()) } else { Err(MISFIT) }
    }
}

//! A scan's side of the functions that the host computes.

use super::Frame;
use crate::error::Result;
use crate::expr::Expr;
use crate::tuple::Value;

impl<'s> Frame<'s> {
    /// The rows that [`Frame::evaluate`] has left undecided for want of this
    /// [`Plan::host_call`](crate::expr::Plan::host_call). All its arguments have a value in them.
    #[inline]
    pub fn wanted(&self, call: Expr) -> Result<u64> {
        self.evaluator.wanted(call)
    }

    /// Gives a call's values for some or all of the rows that it wants. Evaluating again then goes on from there.
    ///
    /// Bytes are copied to the decompression buffer. A row stays undecided if it is left out, or if its value is
    /// not plain, does not fit the buffer, or is too long a `numeric`.
    pub fn supply<'v>(&mut self, call: Expr, rows: u64, value_of: impl FnMut(usize) -> Value<'v>) -> Result<()> {
        self.evaluator.supply(call, rows, value_of)
    }
}

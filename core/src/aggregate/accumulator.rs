//! An aggregate together with one state.

use super::function::Function;
use super::operations::Aggregate;
use super::table::HAS_STATISTICS;
use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::numeric::NumericBuffer;
use crate::tuple::Value;
use crate::types::{Family, Type};

/// The running state of one aggregate. Floats are added in the order given, as the server adds them.
#[derive(Clone, Copy, Debug)]
pub struct Accumulator {
    pub(crate) aggregate: Aggregate,
    pub(crate) state: [u64; Aggregate::MAX_STATE_WORDS],
}

impl Accumulator {
    /// An accumulator that has seen no value. Extremes of text are for an [`Aggregate`] only.
    pub fn new(function: Function, input: Type) -> Result<Self> {
        if HAS_STATISTICS && function != Function::Count && input.family() == Family::Text {
            return Err(Error::mismatch(c"an extreme of text needs a state of the caller's, and no accumulator"));
        }
        Ok(Self { aggregate: Aggregate::new(function, input)?, state: [0; Aggregate::MAX_STATE_WORDS] })
    }

    /// As [`Aggregate::add`].
    pub fn add(&mut self, value: Value<'_>) -> Result<()> {
        self.aggregate.add(&mut self.state, value)
    }

    /// As [`Aggregate::merge`]. Both are of the same function and type.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.aggregate != other.aggregate {
            return Err(Error::mismatch(c"the accumulators are of different functions or types"));
        }
        self.aggregate.merge(&mut self.state, &other.state)
    }

    /// How many values were not NULL.
    pub fn count(&self) -> u64 {
        self.state[0]
    }

    /// The aggregate's result. A `numeric` is made in `buffer`.
    pub fn result<'b>(&self, buffer: &'b mut NumericBuffer) -> Value<'b> {
        self.aggregate.made_result(&self.state, buffer).ok().or_fallback(Value::Null)
    }
}

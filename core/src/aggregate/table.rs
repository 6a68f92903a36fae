//! Which state each aggregate keeps for each type. A new aggregate is a row here, and its state.

use super::extremes::{ExtremeNumeric, ExtremeWord};
use super::floats::{FloatAverage, FloatSum};
use super::integers::{Count, IntegerSum};
use super::numeric_sum::NumericSum;
use super::state::State;
use crate::error::{Error, Result};
use crate::types::{Class, Family, HAS_NUMERIC, NO_NUMERIC, Type};

/// Something to do with a state of any type. A program links only the operations that it uses.
pub(super) trait Operation {
    type Output;

    fn on<S: State>(self) -> Result<Self::Output>;
}

macro_rules! aggregates {
    ($($(#[$documentation:meta])* $name:ident { $($input:pat => $state:ty),* $(,)? })*) => {
        /// An aggregate function.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Function {
            $($(#[$documentation])* $name,)*
        }

        impl Function {
            /// Every function. Its place here, counting from 1, is its number in the C ABI, and never changes.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            #[inline(always)]
            pub(super) fn run<O: Operation>(self, input: Type, operation: O) -> Result<O::Output> {
                let is_left_out = !HAS_NUMERIC && input.class() == Class::Numeric;
                match (self, (input.family(), input.class())) {
                    $($((Self::$name, $input) if !is_left_out || self == Self::Count => operation.on::<$state>(),)*)*
                    _ if is_left_out => Err(NO_NUMERIC),
                    _ => Err(Error::mismatch(c"the aggregate does not take this type")),
                }
            }
        }
    };
}

// Function { (the input's family, its class) => state }
aggregates! {
    /// The values that are not NULL, of any type. Gives `int8`.
    Count { _ => Count }
    /// Gives `int8` for `int2` and `int4`, `numeric` for `int8` and `numeric`, and a float's own type.
    Sum {
        (Family::Integer, _) => IntegerSum<false>,
        (Family::Float, _) => FloatSum,
        (_, Class::Numeric) => NumericSum<false>,
    }
    /// Gives `float8` for floats, and `numeric` for integers and `numeric`.
    Average {
        (Family::Integer, _) => IntegerSum<true>,
        (Family::Float, _) => FloatAverage,
        (_, Class::Numeric) => NumericSum<true>,
    }
    /// Of numbers, oids, dates, times and timestamps. Gives the input's type.
    Min { (_, Class::Word(_)) => ExtremeWord<false>, (_, Class::Numeric) => ExtremeNumeric<false> }
    /// Like [`Function::Min`].
    Max { (_, Class::Word(_)) => ExtremeWord<true>, (_, Class::Numeric) => ExtremeNumeric<true> }
}

//! Which state each aggregate keeps for each type. A new aggregate is a row here, and its state.

use super::bits::{Logic, SeenBits};
use super::extremes::{ExtremeNumeric, ExtremeWord};
use super::floats::{FloatAverage, FloatSum};
use super::function::Function;
use super::integers::{Count, IntegerSum};
use super::numeric_sum::NumericSum;
use super::short_sum::ShortSum;
use super::state::{Element, State};
use super::texts::ExtremeText;
use super::variance::{FloatVariance, IntegerVariance, NumericVariance};
use crate::error::{Error, Result};
use crate::types::{Class, Family, HAS_NUMERIC, NO_NUMERIC, Padding, Type};

/// Something to do with a state of any type. A program links only the operations that it uses.
pub(super) trait Operation {
    type Output;

    fn on<S: State>(self) -> Result<Self::Output>;
}

/// Whether the second part of the table is built. A program that picks its aggregates at run time links all of them.
pub(super) const HAS_STATISTICS: bool = cfg!(feature = "statistics");

macro_rules! aggregates {
    ($(if $is_built:expr => { $($($name:ident)|+ { $($input:pat => $state:ty),* $(,)? })* })*) => {
        impl Function {
            #[inline(always)]
            pub(super) fn run<O: Operation>(self, input: Type, operation: O) -> Result<O::Output> {
                if !HAS_NUMERIC && input.class() == Class::Numeric && self != Self::Count {
                    return Err(NO_NUMERIC);
                }
                $($(if $is_built && matches!(self, $(Self::$name)|+) {
                    $(if matches!((input.family(), input.class()), $input) && is_linked::<$state>() {
                        return operation.on::<$state>();
                    })*
                })*)*
                Err(Error::mismatch(c"the aggregate does not take this type"))
            }
        }
    };
}

/// Keeps the states of numerics out of a library without them.
const fn is_linked<S: State>() -> bool {
    HAS_NUMERIC || !<S::Element<'static> as Element>::IS_NUMERIC
}

// Functions { (the input's family, its class) => state }
aggregates! {
    if true => {
        Count { (_, _) => Count }
        Sum {
            (Family::Integer, _) => IntegerSum<false>,
            (Family::Float, _) => FloatSum,
            (_, Class::Numeric) => NumericSum<false>,
        }
        Average {
            (Family::Integer, _) => IntegerSum<true>,
            (Family::Float, _) => FloatAverage,
            (_, Class::Numeric) => NumericSum<true>,
        }
        Min { (_, Class::Word(_)) => ExtremeWord<false>, (_, Class::Numeric) => ExtremeNumeric<false> }
        Max { (_, Class::Word(_)) => ExtremeWord<true>, (_, Class::Numeric) => ExtremeNumeric<true> }
    }
    if HAS_STATISTICS => {
        ShortSum | ShortAverage { (_, Class::Numeric) => ShortSum }
        Min { (Family::Text, Class::Bytes(Padding::None | Padding::Spaces)) => ExtremeText<false> }
        Max { (Family::Text, Class::Bytes(Padding::None | Padding::Spaces)) => ExtremeText<true> }
        SampleVariance | PopulationVariance | SampleDeviation | PopulationDeviation {
            (Family::Integer, _) => IntegerVariance,
            (Family::Float, _) => FloatVariance,
            (_, Class::Numeric) => NumericVariance,
        }
        And { (Family::Bool, _) => Logic<false>, (Family::Integer, _) => SeenBits<false> }
        Or { (Family::Bool, _) => Logic<true>, (Family::Integer, _) => SeenBits<true> }
    }
}

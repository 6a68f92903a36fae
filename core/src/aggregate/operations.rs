//! What can be done with any aggregate's states: fold, fold by group, merge and emit.

use core::iter;

use super::state::{Element, SoFar, State};
use super::table::{Function, Operation};
use crate::error::{Error, ErrorKind, Result};
use crate::invariant::Certain;
use crate::mask::rows;
use crate::tuple::{NumericBuffer, Value};
use crate::types::{HAS_NUMERIC, NO_NUMERIC, Type};
use crate::vector::{Values, Vector};

const SHORT_STATE: Error = Error::too_small(c"the state has fewer words than its aggregate needs");

/// A function of one type of input. It holds no state, so threads may share it.
///
/// Each method takes a state of [`Aggregate::state_words`] words or more, which was all zeros at first and
/// has been changed by this aggregate only. Floats are added in the order given, as the server adds them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Aggregate {
    function: Function,
    input: Type,
    state_words: u8,
}

/// Runs `$body` with `$state` as the aggregate's type of state. It can use the variables that are listed.
macro_rules! with_state {
    ($function:expr, $input:expr, [$($name:ident: $type:ty),*], |$state:ident| -> $output:ty $body:block) => {{
        struct Given<'a, 'b> {
            $($name: $type,)*
            lifetimes: core::marker::PhantomData<(&'a (), &'b ())>,
        }
        impl<'a, 'b> Operation for Given<'a, 'b> {
            type Output = $output;

            #[inline(always)]
            fn on<$state: State>(self) -> Result<$output> {
                let Self { $($name,)* .. } = self;
                $body
            }
        }
        $function.run($input, Given { $($name,)* lifetimes: core::marker::PhantomData })
    }};
}

/// A state's count, and the rest of it.
#[inline(always)]
fn open<S: State>(state: &[u64]) -> Result<(u64, &S)> {
    let (count, rest) = state.split_first().ok_or(SHORT_STATE)?;
    let words = rest.get(..size_of::<S>() / 8).ok_or(SHORT_STATE)?;
    Ok((*count, bytemuck::try_from_bytes(bytemuck::must_cast_slice(words)).ok().certain()?))
}

#[inline(always)]
fn open_mut<S: State>(state: &mut [u64]) -> Result<(&mut u64, &mut S)> {
    let (count, rest) = state.split_first_mut().ok_or(SHORT_STATE)?;
    let words = rest.get_mut(..size_of::<S>() / 8).ok_or(SHORT_STATE)?;
    Ok((count, bytemuck::try_from_bytes_mut(bytemuck::must_cast_slice_mut(words)).ok().certain()?))
}

#[inline(always)]
fn add<S: State>(state: &mut [u64], input: Type, added: u32, values: impl Iterator<Item = S::Element>) -> Result<()> {
    let (count, state) = open_mut::<S>(state)?;
    state.add(SoFar { input, count: *count }, values)?;
    *count = count.wrapping_add(added.into());
    Ok(())
}

impl Aggregate {
    /// The most words that any aggregate's state has.
    pub const MAX_STATE_WORDS: usize = 7;

    /// Refuses a type that the function does not take.
    pub fn new(function: Function, input: Type) -> Result<Self> {
        let state_words = with_state!(function, input, [input: Type], |S| -> u8 {
            const { assert!(size_of::<S>() / 8 < Aggregate::MAX_STATE_WORDS) };
            if S::gives_numeric(input) && !HAS_NUMERIC {
                return Err(NO_NUMERIC);
            }
            Ok(1 + (size_of::<S>() / 8) as u8)
        })?;
        Ok(Self { function, input, state_words })
    }

    /// One for a count, two for most extremes, three for a sum of integers and seven for one of numerics.
    /// The first is always the count of values that were not NULL.
    pub fn state_words(&self) -> usize {
        self.state_words.into()
    }

    pub(crate) fn is_count(&self) -> bool {
        self.function == Function::Count
    }

    pub(crate) fn expect_input(&self, ty: Type) -> Result<()> {
        if !self.is_count() && self.input != ty {
            return Err(Error::mismatch(c"the argument's type is not the accumulator's"));
        }
        Ok(())
    }

    fn expect_values(&self, values: &Values<'_>) -> Result<()> {
        if values.outcome.undecided != 0 {
            return Err(Error::new(ErrorKind::Undecided, c"only the host can compute the aggregate's argument"));
        }
        self.expect_input(values.ty)
    }

    /// Adds one value; a NULL changes nothing. Neither does an error: [`ErrorKind::Overflow`] where
    /// the server raises one, or [`ErrorKind::Undecided`] for a `numeric` that is too long or not plain.
    pub fn add(&self, state: &mut [u64], value: Value<'_>) -> Result<()> {
        let input = self.input;
        let value = input.accept(value)?;
        if let Value::Null = value {
            return Ok(());
        }
        with_state!(self.function, input, [input: Type, state: &'a mut [u64], value: Value<'b>], |S| -> () {
            add::<S>(state, input, 1, iter::once(S::Element::of(value)?))
        })
    }

    /// Adds all of `values`, none of which may be undecided. After an error the state is as it was.
    pub fn fold(&self, state: &mut [u64], values: &Values<'_>) -> Result<()> {
        self.expect_values(values)?;
        self.fold_vector(state, &values.vector, values.rows())
    }

    /// The vector is of the aggregate's type, and has a value in `wanted`.
    #[inline]
    pub(crate) fn fold_vector(&self, state: &mut [u64], vector: &Vector<'_>, wanted: u64) -> Result<()> {
        if wanted == 0 {
            return Ok(());
        }
        let input = self.input;
        with_state!(
            self.function,
            input,
            [input: Type, state: &'a mut [u64], vector: &'a Vector<'b>, wanted: u64],
            |S| -> () { add::<S>(state, input, wanted.count_ones(), rows(wanted).map(S::Element::reader(vector)?)) }
        )
    }

    /// Adds each row's value to the state of its group, which starts `stride * groups[row]` words into
    /// `states`. After an error, the rows before the one at fault have been added.
    pub fn fold_groups(&self, states: &mut [u64], stride: usize, groups: &[u32], values: &Values<'_>) -> Result<()> {
        self.expect_values(values)?;
        let input = self.input;
        with_state!(
            self.function,
            input,
            [input: Type, states: &'a mut [u64], stride: usize, groups: &'a [u32], values: &'a Values<'b>],
            |S| -> () {
                let read = S::Element::reader(&values.vector)?;
                for row in rows(values.rows()) {
                    let group = *groups.get(row).ok_or(Error::too_small(c"a row has no group"))?;
                    let start = stride.saturating_mul(group as usize);
                    add::<S>(states.get_mut(start..).ok_or(SHORT_STATE)?, input, 1, iter::once(read(row)))?;
                }
                Ok(())
            }
        )
    }

    /// Adds what `other` has seen, as if those values had come later. It is exact but for the rounding of
    /// floats. After an error the state is as it was.
    pub fn merge(&self, state: &mut [u64], other: &[u64]) -> Result<()> {
        let input = self.input;
        with_state!(self.function, input, [input: Type, state: &'a mut [u64], other: &'b [u64]], |S| -> () {
            let (count, state) = open_mut::<S>(state)?;
            let (other_count, other) = open::<S>(other)?;
            if *count == 0 {
                *state = *other;
            } else if other_count != 0 {
                state.merge(SoFar { input, count: *count }, other, other_count)?;
            }
            *count = count.wrapping_add(other_count);
            Ok(())
        })
    }

    /// The aggregate's result. A `numeric` is made in `buffer`.
    pub fn result<'r>(&self, state: &[u64], buffer: &'r mut NumericBuffer) -> Result<Value<'r>> {
        let input = self.input;
        with_state!(self.function, input, [input: Type, state: &'a [u64], buffer: &'b mut NumericBuffer], |S| -> Value<'b> {
            let (count, state) = open::<S>(state)?;
            Ok(state.result(SoFar { input, count }, buffer))
        })
    }

    /// What the server's own partial state holds beside the count: a value, and the squared deviations.
    pub(super) fn partial<'r>(&self, state: &[u64], buffer: &'r mut NumericBuffer) -> Result<(Value<'r>, f64)> {
        let input = self.input;
        with_state!(
            self.function,
            input,
            [input: Type, state: &'a [u64], buffer: &'b mut NumericBuffer],
            |S| -> (Value<'b>, f64) {
                let (count, state) = open::<S>(state)?;
                Ok((state.partial(SoFar { input, count }, buffer), state.squared_deviations()))
            }
        )
    }
}

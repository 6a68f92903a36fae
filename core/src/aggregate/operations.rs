//! What can be done with any aggregate's states: fold, fold by group, merge and emit.

use core::iter;

use super::function::Function;
use super::state::{Element, State, StateContext};
use super::table::{HAS_STATISTICS, Operation};
use super::texts::TEXT_CAPACITY;
use crate::error::{Error, ErrorKind, Result};
use crate::invariant::Invariant;
use crate::mask::{BATCH_ROWS, bit, first_rows, rows};
use crate::numeric::NumericBuffer;
use crate::tuple::Value;
use crate::types::{Family, HAS_NUMERIC, NO_NUMERIC, Type};
use crate::vector::{Values, Vector};

const SHORT_STATE: Error = Error::too_small(c"the state has fewer words than its aggregate needs");
const UNDECIDED_ARGUMENT: Error =
    Error::new(ErrorKind::Undecided, c"only the host can compute the aggregate's argument");

/// A function of one type of input. It holds no state, so threads may share it.
///
/// Each method takes a state of [`Aggregate::state_words`] words or more, which was all zeros at first and
/// has been changed by this aggregate only. Floats are added in the order given, as the server adds them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Aggregate {
    function: Function,
    input: Type,
    state_words: u8,
    is_distinct: bool,
}

/// Runs `$body` with `$state` as the aggregate's type of state. It can use the variables that are listed.
macro_rules! with_state {
    ($of:expr, [$($name:ident: $type:ty),*], |$aggregate:ident, $state:ident| -> $output:ty $body:block) => {{
        struct Given<'a, 'b> {
            aggregate: Aggregate,
            $($name: $type,)*
            lifetimes: core::marker::PhantomData<(&'a (), &'b ())>,
        }
        impl<'a, 'b> Operation for Given<'a, 'b> {
            type Output = $output;

            #[inline(always)]
            fn on<$state: State>(self) -> Result<$output> {
                let Self { aggregate: $aggregate, $($name,)* .. } = self;
                $body
            }
        }
        let aggregate: Aggregate = *$of;
        aggregate.function.run(aggregate.input, Given { aggregate, $($name,)* lifetimes: core::marker::PhantomData })
    }};
}

/// A state's count, and the rest of it.
#[inline(always)]
fn open<S: State>(state: &[u64]) -> Result<(u64, &S)> {
    let (count, rest) = state.split_first().ok_or(SHORT_STATE)?;
    let words = rest.get(..size_of::<S>() / 8).ok_or(SHORT_STATE)?;
    Ok((*count, bytemuck::try_from_bytes(bytemuck::must_cast_slice(words)).ok().or_internal_error()?))
}

#[inline(always)]
fn open_mut<S: State>(state: &mut [u64]) -> Result<(&mut u64, &mut S)> {
    let (count, rest) = state.split_first_mut().ok_or(SHORT_STATE)?;
    let words = rest.get_mut(..size_of::<S>() / 8).ok_or(SHORT_STATE)?;
    Ok((count, bytemuck::try_from_bytes_mut(bytemuck::must_cast_slice_mut(words)).ok().or_internal_error()?))
}

/// For each row of a batch, its group: the number of the word at which that group's states start.
pub type Groups = [u32; BATCH_ROWS];

/// What [`Aggregate::fold_rows`] has not taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "these rows are in no state until the host adds them"]
pub struct Unfolded {
    /// The row at which it stopped, and the later ones with a value.
    pub rows: u64,
}

impl Unfolded {
    /// All rows were taken.
    pub const NONE: Self = Self { rows: 0 };

    /// Makes any such row an error, for a host that cannot add them itself.
    #[inline]
    pub fn expect_none(self) -> Result<()> {
        if self.rows != 0 {
            return Err(Error::new(ErrorKind::Undecided, c"a value is too long for the aggregate, or overflows it"));
        }
        Ok(())
    }
}

/// What the server's own partial state holds beside the count.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Partial<'r> {
    /// The result, or for an average or a variance the sum. That of floats is then a `float8`.
    pub value: Value<'r>,
    /// For a variance of integers or numerics, the sum of their squares as a `numeric`; else NULL.
    pub squares: Value<'r>,
    /// For an average or a variance of floats, the sum of their squared deviations; else 0.
    pub squared_deviations: f64,
}

#[inline(always)]
fn add_one<S: State>(aggregate: Aggregate, state: &mut [u64], value: S::Element<'_>) -> Result<()> {
    let (count, state) = open_mut::<S>(state)?;
    state.add(aggregate.context(*count), iter::once(value))?;
    *count = count.wrapping_add(1);
    Ok(())
}

/// Adds the rows of `left` one by one, each to the state at `start_of` it, and takes them out of `left`.
#[inline(always)]
fn add_each<S: State>(
    aggregate: Aggregate,
    states: &mut [u64],
    start_of: &Groups,
    vector: &Vector<'_>,
    left: &mut u64,
) -> Result<()> {
    let read = S::Element::reader(vector)?;
    let numerics = if S::Element::IS_NUMERIC { Some(vector.numerics()?) } else { None };
    let wanted = *left;
    for row in rows(wanted) {
        let state = states.get_mut(start_of[row % BATCH_ROWS] as usize..).ok_or(SHORT_STATE)?;
        if let Some(numerics) = numerics.filter(|numerics| numerics.narrow & bit(row) != 0) {
            let (count, state) = open_mut::<S>(state)?;
            if state.add_narrow(numerics.units[row] as i64, numerics.scale()) {
                *count = count.wrapping_add(1);
                continue;
            }
        }
        add_one::<S>(aggregate, state, read(row)).inspect_err(|_| *left = wanted & !first_rows(row))?;
    }
    *left = 0;
    Ok(())
}

impl Aggregate {
    /// The most words that any aggregate's state has.
    pub const MAX_STATE_WORDS: usize = if HAS_STATISTICS { 2 + TEXT_CAPACITY / 8 } else { 7 };

    /// Refuses a type that the function does not take.
    pub fn new(function: Function, input: Type) -> Result<Self> {
        let state_words =
            with_state!(&Self { function, input, state_words: 0, is_distinct: false }, [], |aggregate, S| -> u8 {
                debug_assert!(size_of::<S>() / 8 < Aggregate::MAX_STATE_WORDS);
                if S::gives_numeric(aggregate.input) && !HAS_NUMERIC {
                    return Err(NO_NUMERIC);
                }
                Ok(1 + (size_of::<S>() / 8) as u8)
            })?;
        Ok(Self { function, input, state_words, is_distinct: false })
    }

    /// Marks it as a DISTINCT call, to which the host gives each value once. Two states may have seen the same
    /// value, so they cannot be merged.
    pub fn distinct(self) -> Self {
        Self { is_distinct: true, ..self }
    }

    pub(crate) fn expect_mergeable(&self) -> Result<()> {
        if self.is_distinct {
            return Err(Error::invalid(c"merging a DISTINCT aggregate would count values twice"));
        }
        Ok(())
    }

    /// One for a count, two for most extremes, three for a sum of integers and seven for one of numerics.
    /// The first is always the count of values that were not NULL.
    pub fn state_words(&self) -> usize {
        self.state_words.into()
    }

    pub(crate) fn is_count(&self) -> bool {
        self.function == Function::Count
    }

    #[inline(always)]
    pub(crate) fn reads_bytes(&self) -> bool {
        HAS_STATISTICS && self.input.family() == Family::Text
    }

    pub(crate) fn expect_input(&self, ty: Type) -> Result<()> {
        if !self.is_count() && self.input != ty {
            return Err(Error::mismatch(c"the argument's type is not the accumulator's"));
        }
        Ok(())
    }

    /// Adds one value; a NULL changes nothing. Neither does an error: [`ErrorKind::Overflow`] where
    /// the server raises one, or [`ErrorKind::Undecided`] for a value that is too long or not plain.
    pub fn add(&self, state: &mut [u64], value: Value<'_>) -> Result<()> {
        let value = self.input.accept(value)?;
        if let Value::Null = value {
            return Ok(());
        }
        with_state!(self, [state: &'a mut [u64], value: Value<'b>], |aggregate, S| -> () {
            add_one::<S>(aggregate, state, S::Element::of(value)?)
        })
    }

    /// The vector is of the aggregate's type, and has a value in `wanted`.
    #[inline]
    pub(crate) fn fold_vector(&self, state: &mut [u64], vector: &Vector<'_>, wanted: u64) -> Result<()> {
        if wanted == 0 {
            return Ok(());
        }
        with_state!(self, [state: &'a mut [u64], vector: &'a Vector<'b>, wanted: u64], |aggregate, S| -> () {
            let (count, state) = open_mut::<S>(state)?;
            state.add_vector(aggregate.context(*count), vector, wanted)?;
            *count = count.wrapping_add(wanted.count_ones().into());
            Ok(())
        })
    }

    /// Adds the values of `wanted`, each to the state that starts `groups[row]` words into `states`, or without
    /// `groups` all to the first. That is how a [`GroupTable`](crate::group::GroupTable) numbers its groups.
    ///
    /// It stops before a value that is undecided for the aggregate or would overflow, and returns the rows with a
    /// value from that one on. [`Aggregate::add`] tells which of the two it is.
    pub fn fold_rows(
        &self,
        states: &mut [u64],
        groups: Option<&Groups>,
        values: &Values<'_>,
        wanted: u64,
    ) -> Result<Unfolded> {
        if values.outcome.undecided & wanted != 0 {
            return Err(UNDECIDED_ARGUMENT);
        }
        self.expect_input(values.ty)?;
        let mut left = values.rows() & wanted;
        if left == 0 || groups.is_none() && self.fold_vector(states, &values.vector, left).is_ok() {
            return Ok(Unfolded::NONE);
        }
        match self.fold_each(states, groups.unwrap_or(&[0; BATCH_ROWS]), &values.vector, &mut left) {
            Err(error) if !matches!(error.kind(), ErrorKind::Undecided | ErrorKind::Overflow) => Err(error),
            _ => Ok(Unfolded { rows: left }),
        }
    }

    fn fold_each(&self, states: &mut [u64], starts: &Groups, vector: &Vector<'_>, left: &mut u64) -> Result<()> {
        with_state!(
            self,
            [states: &'a mut [u64], starts: &'a Groups, vector: &'a Vector<'b>, left: &'a mut u64],
            |aggregate, S| -> () { add_each::<S>(aggregate, states, starts, vector, left) }
        )
    }

    /// Adds what `other` has seen, as if those values had come later. It is exact but for the rounding of
    /// floats. After an error the state is as it was. A [DISTINCT](Aggregate::distinct) call is refused.
    pub fn merge(&self, state: &mut [u64], other: &[u64]) -> Result<()> {
        self.expect_mergeable()?;
        with_state!(self, [state: &'a mut [u64], other: &'b [u64]], |aggregate, S| -> () {
            let (count, state) = open_mut::<S>(state)?;
            let (other_count, other) = open::<S>(other)?;
            if *count == 0 {
                *state = *other;
            } else if other_count != 0 {
                state.merge(aggregate.context(*count), other, other_count)?;
            }
            *count = count.wrapping_add(other_count);
            Ok(())
        })
    }

    /// The aggregate's result. A `numeric` is made in `buffer`, and a text lies in the state.
    pub fn result<'r>(&self, state: &'r [u64], buffer: &'r mut NumericBuffer) -> Result<Value<'r>> {
        with_state!(self, [state: &'b [u64], buffer: &'b mut NumericBuffer], |aggregate, S| -> Value<'b> {
            let (count, state) = open::<S>(state)?;
            let is_held = S::RESULT_IS_HELD && count != 0;
            Ok(if is_held { Value::Bytes(state.held()) } else { state.result(aggregate.context(count), buffer) })
        })
    }

    /// The result of any aggregate but an extreme of text.
    pub(super) fn made_result<'r>(&self, state: &[u64], buffer: &'r mut NumericBuffer) -> Result<Value<'r>> {
        with_state!(self, [state: &'a [u64], buffer: &'b mut NumericBuffer], |aggregate, S| -> Value<'b> {
            let (count, state) = open::<S>(state)?;
            Ok(state.result(aggregate.context(count), buffer))
        })
    }

    /// What the server's own partial state holds beside the count. Numerics are made in `buffers`.
    pub fn partial<'r>(&self, state: &'r [u64], buffers: &'r mut [NumericBuffer; 2]) -> Result<Partial<'r>> {
        with_state!(self, [state: &'b [u64], buffers: &'b mut [NumericBuffer; 2]], |aggregate, S| -> Partial<'b> {
            let (count, state) = open::<S>(state)?;
            let [first, second] = buffers;
            let is_held = S::RESULT_IS_HELD && count != 0;
            let value = if is_held { Value::Bytes(state.held()) } else { state.partial(aggregate.context(count), first) };
            Ok(Partial { value, squares: state.squares(second), squared_deviations: state.squared_deviations() })
        })
    }

    #[inline(always)]
    fn context(self, count: u64) -> StateContext {
        StateContext { function: self.function, input: self.input, count }
    }
}

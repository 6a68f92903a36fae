//! What an aggregate's state must be able to do.

use bytemuck::Pod;

use super::function::Function;
use crate::error::{Error, ErrorKind, Result};
use crate::invariant::Invariant;
use crate::mask::{BATCH_ROWS, PerRow, bit, rows};
use crate::numeric::{Numeric, NumericBuffer};
use crate::tuple::{Datum, Value};
use crate::types::Type;
use crate::vector::Vector;

/// A state is the count of its values, and then this. With no value yet it is all zeros.
pub(super) trait State: Pod {
    type Element<'v>: Element<'v>;
    /// Whether the result is [`State::held`], and not [`State::result`].
    const RESULT_IS_HELD: bool = false;

    /// Adds one or more values. After an error the state is as it was.
    fn add<'v>(&mut self, context: StateContext, values: impl Iterator<Item = Self::Element<'v>>) -> Result<()>;

    /// Likewise for one or more rows of a vector.
    #[inline(always)]
    fn add_vector(&mut self, context: StateContext, vector: &Vector<'_>, wanted: u64) -> Result<()> {
        self.add(context, rows(wanted).map(Self::Element::reader(vector)?))
    }

    /// A shorter way to add a narrow row of numerics. False if the value must go the ordinary way.
    #[inline(always)]
    fn add_narrow(&mut self, _units: i64, _scale: u8) -> bool {
        false
    }

    /// Adds a state of `count` later values. Neither is empty.
    fn merge(&mut self, context: StateContext, other: &Self, count: u64) -> Result<()>;

    fn result<'b>(&self, context: StateContext, buffer: &'b mut NumericBuffer) -> Value<'b>;

    /// What the server's own partial state holds, where that is not the result.
    fn partial<'b>(&self, context: StateContext, buffer: &'b mut NumericBuffer) -> Value<'b> {
        self.result(context, buffer)
    }

    fn gives_numeric(input: Type) -> bool {
        input == Type::Numeric
    }

    fn squared_deviations(&self) -> f64 {
        0.0
    }

    /// The exact sum of squares, if the state has one.
    fn squares<'b>(&self, _: &'b mut NumericBuffer) -> Value<'b> {
        Value::Null
    }

    /// The bytes of a result that lies in the state.
    fn held(&self) -> &[u8] {
        &[]
    }
}

/// What a state does not hold itself.
#[derive(Clone, Copy)]
pub(super) struct StateContext {
    pub(super) function: Function,
    pub(super) input: Type,
    pub(super) count: u64,
}

/// One value, as a state takes it.
pub(super) trait Element<'v>: Copy {
    const IS_NUMERIC: bool = false;

    /// A function from a row to its value.
    fn reader(vector: &Vector<'v>) -> Result<impl Fn(usize) -> Self>;

    /// From a value of the right type that is not NULL.
    fn of(value: Value<'v>) -> Result<Self>;
}

/// For a state that only needs to know that there is a value.
impl<'v> Element<'v> for () {
    #[inline(always)]
    fn reader(_: &Vector<'v>) -> Result<impl Fn(usize)> {
        Ok(|_| ())
    }

    fn of(_: Value<'_>) -> Result<Self> {
        Ok(())
    }
}

impl<'v> Element<'v> for Datum {
    #[inline(always)]
    fn reader(vector: &Vector<'v>) -> Result<impl Fn(usize) -> Self> {
        let words = vector.words()?;
        Ok(|row| words[row])
    }

    fn of(value: Value<'_>) -> Result<Self> {
        value.word().or_internal_error()
    }
}

impl<'v> Element<'v> for Numeric {
    const IS_NUMERIC: bool = true;

    #[inline(always)]
    fn reader(vector: &Vector<'v>) -> Result<impl Fn(usize) -> Self> {
        let numerics = vector.numerics()?;
        Ok(|row| numerics.get(row))
    }

    fn of(value: Value<'_>) -> Result<Self> {
        let numeric = value.bytes().map_or(Ok(None), Self::decode)?;
        numeric.ok_or(Error::new(ErrorKind::Undecided, c"the numeric is too long, or not plain"))
    }
}

impl<'v> Element<'v> for bool {
    #[inline(always)]
    fn reader(vector: &Vector<'v>) -> Result<impl Fn(usize) -> Self> {
        let truth = vector.bools()?;
        Ok(move |row| truth & bit(row) != 0)
    }

    fn of(value: Value<'_>) -> Result<Self> {
        Ok(value.word().or_internal_error()? != 0)
    }
}

impl<'v> Element<'v> for &'v [u8] {
    #[inline(always)]
    fn reader(vector: &Vector<'v>) -> Result<impl Fn(usize) -> Self> {
        let bytes = *vector.bytes()?;
        // Only a damaged page changes under a span.
        Ok(move |row| bytes.get(row).unwrap_or_default())
    }

    fn of(value: Value<'v>) -> Result<Self> {
        value.bytes().ok_or(Error::new(ErrorKind::Undecided, c"the text is compressed or out of line"))
    }
}

/// `i128` in a state, which is only aligned for words.
#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct Int128([u64; 2]);

impl Int128 {
    #[inline(always)]
    pub(super) fn get(self) -> i128 {
        bytemuck::must_cast(self)
    }

    #[inline(always)]
    pub(super) fn set(&mut self, value: i128) {
        *self = bytemuck::must_cast(value);
    }
}

/// Whether adding all rows in lanes, and taking the others off again, is quicker than adding these one by one.
#[inline(always)]
pub(super) fn are_most(wanted: u64) -> bool {
    wanted.count_ones() as usize >= BATCH_ROWS * 5 / 8
}

/// The sum of a part of each wanted word, which must fit 64 bits. The other words may hold anything: they are added
/// and taken off again with wrapping.
#[inline(always)]
pub(super) fn sum_rows(words: &PerRow<u64>, wanted: u64, part: impl Fn(i64) -> i64) -> i64 {
    let add = |sum: i64, word: u64| sum.wrapping_add(part(word as i64));
    let sum_of = |wanted| rows(wanted).map(|row| words[row]).fold(0, add);
    if !are_most(wanted) {
        return sum_of(wanted);
    }
    words.0.iter().copied().fold(0, add).wrapping_sub(sum_of(!wanted))
}

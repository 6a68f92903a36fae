//! What an aggregate's state must be able to do.

use bytemuck::Pod;

use crate::error::{Error, ErrorKind, Result};
use crate::invariant::Certain;
use crate::tuple::{Datum, Numeric, NumericBuffer, Value};
use crate::types::Type;
use crate::vector::Vector;

/// A state is the count of its values, and then this. With no value yet it is all zeros.
pub(super) trait State: Pod {
    type Element: Element;

    /// Adds one or more values. After an error the state is as it was.
    fn add(&mut self, so_far: SoFar, values: impl Iterator<Item = Self::Element>) -> Result<()>;

    /// Adds a state of `count` later values. Neither is empty.
    fn merge(&mut self, so_far: SoFar, other: &Self, count: u64) -> Result<()>;

    fn result<'b>(&self, so_far: SoFar, buffer: &'b mut NumericBuffer) -> Value<'b>;

    /// What the server's own partial state holds, where that is not the result.
    fn partial<'b>(&self, so_far: SoFar, buffer: &'b mut NumericBuffer) -> Value<'b> {
        self.result(so_far, buffer)
    }

    fn gives_numeric(input: Type) -> bool {
        input == Type::Numeric
    }

    fn squared_deviations(&self) -> f64 {
        0.0
    }
}

/// What a state does not hold itself.
#[derive(Clone, Copy)]
pub(super) struct SoFar {
    pub(super) input: Type,
    pub(super) count: u64,
}

/// One value, as a state takes it.
pub(super) trait Element: Copy {
    /// A function from a row to its value.
    fn reader(vector: &Vector<'_>) -> Result<impl Fn(usize) -> Self>;

    /// From a value of the right type that is not NULL.
    fn of(value: Value<'_>) -> Result<Self>;
}

/// For a state that only needs to know that there is a value.
impl Element for () {
    #[inline(always)]
    fn reader(_: &Vector<'_>) -> Result<impl Fn(usize)> {
        Ok(|_| ())
    }

    fn of(_: Value<'_>) -> Result<Self> {
        Ok(())
    }
}

impl Element for Datum {
    #[inline(always)]
    fn reader(vector: &Vector<'_>) -> Result<impl Fn(usize) -> Self> {
        let words = vector.words()?;
        Ok(|row| words[row])
    }

    fn of(value: Value<'_>) -> Result<Self> {
        value.word().certain()
    }
}

impl Element for Numeric {
    #[inline(always)]
    fn reader(vector: &Vector<'_>) -> Result<impl Fn(usize) -> Self> {
        let numerics = vector.numerics()?;
        Ok(|row| numerics.get(row))
    }

    fn of(value: Value<'_>) -> Result<Self> {
        let numeric = value.bytes().map_or(Ok(None), Self::decode)?;
        numeric.ok_or(Error::new(ErrorKind::Undecided, c"the numeric is too long, or not plain"))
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

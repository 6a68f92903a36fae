//! AND, OR and XOR, of booleans and of the bits of integers.

use bytemuck::{Pod, Zeroable};

use super::state::{State, StateContext};
use crate::error::Result;
use crate::numeric::NumericBuffer;
use crate::tuple::{Datum, Value};
use crate::vector::Vector;

/// Whether a value has been seen that decides the result: a true one for OR, a false one for AND.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Logic<const DECIDING: bool>(u64);

impl<const DECIDING: bool> State for Logic<DECIDING> {
    type Element<'v> = bool;

    #[inline(always)]
    fn add<'v>(&mut self, _: StateContext, values: impl Iterator<Item = Self::Element<'v>>) -> Result<()> {
        values.for_each(|value| self.0 |= u64::from(value == DECIDING));
        Ok(())
    }

    #[inline(always)]
    fn add_vector(&mut self, _: StateContext, vector: &Vector<'_>, wanted: u64) -> Result<()> {
        let deciding = if DECIDING { vector.bools()? } else { !vector.bools()? };
        self.0 |= u64::from(deciding & wanted != 0);
        Ok(())
    }

    fn merge(&mut self, _: StateContext, other: &Self, _: u64) -> Result<()> {
        self.0 |= other.0;
        Ok(())
    }

    fn result<'b>(&self, context: StateContext, _: &'b mut NumericBuffer) -> Value<'b> {
        (context.count != 0).then_some((self.0 != 0) == DECIDING).into()
    }
}

/// The bits that have been seen set, for OR, or those that have been seen clear, for AND.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct SeenBits<const SET: bool>(u64);

impl<const SET: bool> State for SeenBits<SET> {
    type Element<'v> = Datum;

    #[inline(always)]
    fn add<'v>(&mut self, _: StateContext, values: impl Iterator<Item = Self::Element<'v>>) -> Result<()> {
        self.0 = values.fold(self.0, |seen, word| seen | if SET { word } else { !word });
        Ok(())
    }

    fn merge(&mut self, _: StateContext, other: &Self, _: u64) -> Result<()> {
        self.0 |= other.0;
        Ok(())
    }

    fn result<'b>(&self, context: StateContext, _: &'b mut NumericBuffer) -> Value<'b> {
        if context.count == 0 { Value::Null } else { Value::Word(if SET { self.0 } else { !self.0 }) }
    }
}

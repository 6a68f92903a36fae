//! Counts, and sums of integers.

use core::num::NonZeroU64;

use bytemuck::{Pod, Zeroable};

use super::state::{Int128, State, StateContext, are_most, sum_rows};
use crate::error::Result;
use crate::mask::rows;
use crate::numeric::{Decimal, NumericBuffer};
use crate::tuple::{Datum, Value};
use crate::types::{HAS_NUMERIC, Type};
use crate::vector::Vector;

/// Every state counts its values, so this one has nothing to add.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Count;

impl State for Count {
    type Element<'v> = ();

    #[inline(always)]
    fn add<'v>(&mut self, _: StateContext, _: impl Iterator<Item = Self::Element<'v>>) -> Result<()> {
        Ok(())
    }

    fn merge(&mut self, _: StateContext, _: &Self, _: u64) -> Result<()> {
        Ok(())
    }

    fn result<'b>(&self, context: StateContext, _: &'b mut NumericBuffer) -> Value<'b> {
        Value::Word(context.count)
    }

    fn gives_numeric(_: Type) -> bool {
        false
    }
}

/// 128 bits hold the sum of any count of values.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct IntegerSum<const AVERAGE: bool>(Int128);

impl<const AVERAGE: bool> State for IntegerSum<AVERAGE> {
    type Element<'v> = Datum;

    #[inline(always)]
    fn add<'v>(&mut self, _: StateContext, values: impl Iterator<Item = Self::Element<'v>>) -> Result<()> {
        self.0.set(values.fold(self.0.get(), |sum, word| sum.wrapping_add((word as i64).into())));
        Ok(())
    }

    #[inline(always)]
    fn add_vector(&mut self, context: StateContext, vector: &Vector<'_>, wanted: u64) -> Result<()> {
        let words = vector.words()?;
        let sum = if context.input != Type::Int8 {
            sum_rows(words, wanted, |word| word).into()
        } else if are_most(wanted) {
            // The words' upper and lower halves are added apart, since neither sum can overflow.
            let upper = i128::from(sum_rows(words, wanted, |word| word >> 32));
            let lower = i128::from(sum_rows(words, wanted, |word| word & 0xffff_ffff));
            (upper << 32) + lower
        } else {
            return self.add(context, rows(wanted).map(|row| words[row]));
        };
        self.0.set(self.0.get().wrapping_add(sum));
        Ok(())
    }

    fn merge(&mut self, _: StateContext, other: &Self, _: u64) -> Result<()> {
        self.0.set(self.0.get().wrapping_add(other.0.get()));
        Ok(())
    }

    fn result<'b>(&self, context: StateContext, buffer: &'b mut NumericBuffer) -> Value<'b> {
        match NonZeroU64::new(context.count) {
            Some(count) if AVERAGE && HAS_NUMERIC => {
                Value::Bytes(Decimal::new(self.0.get(), 0).divided_by(&[count]).encode(buffer))
            }
            _ => self.partial(context, buffer),
        }
    }

    fn partial<'b>(&self, context: StateContext, buffer: &'b mut NumericBuffer) -> Value<'b> {
        if context.count == 0 {
            Value::Null
        } else if HAS_NUMERIC && context.input == Type::Int8 {
            Value::Bytes(Decimal::new(self.0.get(), 0).encode(buffer))
        } else {
            // The server lets this sum wrap.
            Value::Word(self.0.get() as Datum)
        }
    }

    fn gives_numeric(input: Type) -> bool {
        AVERAGE || input == Type::Int8
    }
}

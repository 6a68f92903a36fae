//! Sums of numerics in 128 bits, for where there are many states and a host to take what does not fit.

use core::iter;
use core::num::NonZeroU64;

use bytemuck::{Pod, Zeroable};

use super::function::Function;
use super::state::{Int128, State, StateContext};
use crate::error::{Error, ErrorKind, Result};
use crate::numeric::{Decimal, Numeric, NumericBuffer};
use crate::tuple::Value;

const NO_ROOM: Error = Error::new(ErrorKind::Undecided, c"the value is not finite, or the sum would pass 128 bits");

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ShortSum {
    units: Int128,
    scale: u64,
}

impl ShortSum {
    #[inline(always)]
    fn get(&self) -> Numeric {
        Numeric::from_parts(self.units.get(), self.scale as u8)
    }

    fn decimal(&self) -> Decimal {
        Decimal::new(self.units.get(), self.scale as u32)
    }
}

impl State for ShortSum {
    type Element<'v> = Numeric;

    #[inline(always)]
    fn add<'v>(&mut self, _: StateContext, mut values: impl Iterator<Item = Self::Element<'v>>) -> Result<()> {
        let (units, scale) = values.try_fold(self.get(), Numeric::plus).ok_or(NO_ROOM)?.parts();
        self.units.set(units);
        self.scale = scale.into();
        Ok(())
    }

    #[inline(always)]
    fn add_narrow(&mut self, units: i64, scale: u8) -> bool {
        match self.units.get().checked_add(units.into()) {
            Some(sum) if self.scale == u64::from(scale) => self.units.set(sum),
            _ => return false,
        }
        true
    }

    fn merge(&mut self, context: StateContext, other: &Self, _: u64) -> Result<()> {
        self.add(context, iter::once(other.get()))
    }

    fn result<'b>(&self, context: StateContext, buffer: &'b mut NumericBuffer) -> Value<'b> {
        match NonZeroU64::new(context.count) {
            Some(count) if context.function == Function::ShortAverage => {
                Value::Bytes(self.decimal().divided_by(&[count]).encode(buffer))
            }
            _ => self.partial(context, buffer),
        }
    }

    fn partial<'b>(&self, context: StateContext, buffer: &'b mut NumericBuffer) -> Value<'b> {
        if context.count == 0 { Value::Null } else { Value::Bytes(self.decimal().encode(buffer)) }
    }
}

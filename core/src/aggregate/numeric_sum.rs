//! Exact sums of numerics.

use core::num::NonZeroU64;

use bytemuck::{Pod, Zeroable};

use super::state::{State, StateContext, sum_rows};
use crate::error::Result;
use crate::mask::rows;
use crate::numeric::{Decimal, Numeric, NumericBuffer, Wide};
use crate::tuple::Value;
use crate::vector::Vector;

const SEEN_INFINITY: u32 = 1;
const SEEN_NEGATIVE_INFINITY: u32 = 2;
/// Infinities of both signs make NaN too.
const SEEN_NAN: u32 = SEEN_INFINITY | SEEN_NEGATIVE_INFINITY;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct NumericSum<const AVERAGE: bool>(Total);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Total {
    /// The finite values' sum, at the largest of their scales.
    units: Wide,
    scale: u32,
    /// The values that are no numbers.
    seen: u32,
}

impl Total {
    #[inline(always)]
    fn add_units(&mut self, units: Wide, scale: u32) {
        let common = self.scale.max(scale);
        self.units = self.units.times_power_of_ten(common - self.scale).plus(units.times_power_of_ten(common - scale));
        self.scale = common;
    }

    fn add(&mut self, value: Numeric) {
        match value.finite() {
            Some((units, scale)) => self.add_units(units.into(), scale.into()),
            None if value == Numeric::INFINITY => self.seen |= SEEN_INFINITY,
            None if value == Numeric::NEGATIVE_INFINITY => self.seen |= SEEN_NEGATIVE_INFINITY,
            None => self.seen |= SEEN_NAN,
        }
    }

    fn encode<'b>(&self, divisor: Option<NonZeroU64>, buffer: &'b mut NumericBuffer) -> &'b [u8] {
        let sum = Decimal::of_wide(self.units, self.scale);
        match (self.seen, divisor) {
            (0, Some(divisor)) => sum.divided_by(&[divisor]).encode(buffer),
            (0, None) => sum.encode(buffer),
            (SEEN_INFINITY, _) => Numeric::INFINITY.encode(buffer),
            (SEEN_NEGATIVE_INFINITY, _) => Numeric::NEGATIVE_INFINITY.encode(buffer),
            _ => Numeric::NAN.encode(buffer),
        }
    }
}

impl<const AVERAGE: bool> State for NumericSum<AVERAGE> {
    type Element<'v> = Numeric;

    /// Values add up in 128 bits until those overflow, and only then in the wide total.
    #[inline(always)]
    fn add<'v>(&mut self, _: StateContext, mut values: impl Iterator<Item = Self::Element<'v>>) -> Result<()> {
        let Some(mut recent) = values.next() else { return Ok(()) };
        for value in values {
            recent = recent.plus(value).unwrap_or_else(|| {
                self.0.add(recent);
                value
            });
        }
        self.0.add(recent);
        Ok(())
    }

    #[inline(always)]
    fn add_vector(&mut self, context: StateContext, vector: &Vector<'_>, wanted: u64) -> Result<()> {
        let numerics = vector.numerics()?;
        let narrow = wanted & numerics.narrow;
        if narrow != 0 {
            let units = sum_rows(&numerics.units, narrow, |units| units);
            self.0.add_units(i128::from(units).into(), numerics.scale().into());
        }
        self.add(context, rows(wanted & !narrow).map(|row| numerics.get(row)))
    }

    fn merge(&mut self, _: StateContext, other: &Self, _: u64) -> Result<()> {
        self.0.add_units(other.0.units, other.0.scale);
        self.0.seen |= other.0.seen;
        Ok(())
    }

    fn result<'b>(&self, context: StateContext, buffer: &'b mut NumericBuffer) -> Value<'b> {
        let Some(count) = NonZeroU64::new(context.count) else { return Value::Null };
        Value::Bytes(self.0.encode(AVERAGE.then_some(count), buffer))
    }

    fn partial<'b>(&self, context: StateContext, buffer: &'b mut NumericBuffer) -> Value<'b> {
        if context.count == 0 { Value::Null } else { Value::Bytes(self.0.encode(None, buffer)) }
    }
}

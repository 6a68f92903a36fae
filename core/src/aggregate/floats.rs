//! Sums of floats: one value after another, as any other order would round differently.

use core::iter;
use core::ops::Add;

use bytemuck::{Pod, Zeroable};

use super::state::{State, StateContext};
use crate::error::{Error, ErrorKind, Result};
use crate::numeric::NumericBuffer;
use crate::tuple::{Datum, Value};
use crate::types::Type;

const OVERFLOW: Error = Error::new(ErrorKind::Overflow, c"value out of range: overflow");

/// A datum of the input's type, in which the server adds too.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct FloatSum(Datum);

impl State for FloatSum {
    type Element<'v> = Datum;

    #[inline(always)]
    fn add<'v>(&mut self, context: StateContext, mut values: impl Iterator<Item = Self::Element<'v>>) -> Result<()> {
        // The sum starts as its first value, and not from zero, so a lone -0 stays.
        let start = if context.count == 0 { values.next().unwrap_or(self.0) } else { self.0 };
        self.0 = if context.input == Type::Float4 {
            let single = |datum| f32::from_bits(datum as u32);
            sum(single(start), values.map(single), f32::is_infinite)?.to_bits() as i32 as Datum
        } else {
            sum(f64::from_bits(start), values.map(f64::from_bits), f64::is_infinite)?.to_bits()
        };
        Ok(())
    }

    fn merge(&mut self, context: StateContext, other: &Self, _: u64) -> Result<()> {
        self.add(context, iter::once(other.0))
    }

    fn result<'b>(&self, context: StateContext, _: &'b mut NumericBuffer) -> Value<'b> {
        if context.count == 0 { Value::Null } else { Value::Word(self.0) }
    }
}

#[inline(always)]
fn sum<F: Copy + Add<Output = F>>(
    mut total: F,
    values: impl Iterator<Item = F>,
    is_infinite: impl Fn(F) -> bool,
) -> Result<F> {
    for value in values {
        let next = total + value;
        if is_infinite(next) && !is_infinite(total) && !is_infinite(value) {
            return Err(OVERFLOW);
        }
        total = next;
    }
    Ok(total)
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FloatAverage {
    total: f64,
    /// The average does not need these, but the server raises an error when they overflow.
    squared_deviations: f64,
}

impl State for FloatAverage {
    type Element<'v> = Datum;

    /// The update of Youngs and Cramer, which the server uses.
    #[inline(always)]
    fn add<'v>(&mut self, context: StateContext, values: impl Iterator<Item = Self::Element<'v>>) -> Result<()> {
        let Self { mut total, squared_deviations: mut squares } = *self;
        let mut count = context.count as f64;
        for value in values.map(|datum| context.input.float(datum)) {
            let next_total = total + value;
            let next_count = count + 1.0;
            if count > 0.0 {
                let deviation = value * next_count - next_total;
                squares += deviation * deviation / (next_count * count);
                if next_total.is_infinite() || squares.is_infinite() {
                    if !total.is_infinite() && !value.is_infinite() {
                        return Err(OVERFLOW);
                    }
                    squares = f64::NAN;
                }
            } else if !value.is_finite() {
                squares = f64::NAN;
            }
            total = next_total;
            count = next_count;
        }
        *self = Self { total, squared_deviations: squares };
        Ok(())
    }

    /// The deviations of both parts, and those that come from the distance between their means.
    fn merge(&mut self, context: StateContext, other: &Self, count: u64) -> Result<()> {
        let (own_count, other_count) = (context.count as f64, count as f64);
        let total = sum(self.total, iter::once(other.total), f64::is_infinite)?;
        let distance = self.total / own_count - other.total / other_count;
        let between = own_count * other_count * distance * distance / (own_count + other_count);
        let squared_deviations = self.squared_deviations + other.squared_deviations + between;
        let was_infinite = self.squared_deviations.is_infinite() || other.squared_deviations.is_infinite();
        if squared_deviations.is_infinite() && !was_infinite {
            return Err(OVERFLOW);
        }
        *self = Self { total, squared_deviations };
        Ok(())
    }

    fn result<'b>(&self, context: StateContext, _: &'b mut NumericBuffer) -> Value<'b> {
        Value::of_float8((context.count != 0).then(|| self.total / context.count as f64))
    }

    fn partial<'b>(&self, context: StateContext, _: &'b mut NumericBuffer) -> Value<'b> {
        Value::of_float8((context.count != 0).then_some(self.total))
    }

    fn squared_deviations(&self) -> f64 {
        self.squared_deviations
    }
}

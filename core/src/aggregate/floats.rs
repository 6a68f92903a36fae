//! Sums of floats: one value after another, as any other order would round differently.

use crate::error::{Error, ErrorKind, Result};
use crate::qual::Type;
use crate::tuple::Datum;

const OVERFLOW: Error = Error::new(ErrorKind::Overflow, c"value out of range: overflow");

#[derive(Clone, Copy, Debug)]
pub(super) struct FloatSum {
    pub(super) total: f64,
    /// Kept for an average only, and only because the server raises an error when it overflows.
    pub(super) squared_deviations: Option<f64>,
}

impl FloatSum {
    /// A sum starts from its first value, which adding to -0 gives. An average starts from +0.
    pub(super) fn new(average: bool) -> Self {
        Self { total: if average { 0.0 } else { -0.0 }, squared_deviations: average.then_some(0.0) }
    }

    /// Adds datums of type `input` to a sum that holds `count` values.
    #[inline(always)]
    pub(super) fn plus(self, datums: impl Iterator<Item = Datum>, input: Type, count: u64) -> Result<Self> {
        let values = datums.map(|datum| input.float(datum));
        let total = match (self.squared_deviations, input) {
            (Some(squares), _) => return average(self.total, squares, count as f64, values),
            (None, Type::Float4) => sum(self.total as f32, values.map(|value| value as f32))?.into(),
            (None, _) => sum(self.total, values)?,
        };
        Ok(Self { total, ..self })
    }
}

#[inline(always)]
fn sum<F: Copy + Into<f64> + core::ops::Add<Output = F>>(mut total: F, values: impl Iterator<Item = F>) -> Result<F> {
    let infinite = |value: F| value.into().is_infinite();
    for value in values {
        let next = total + value;
        if infinite(next) && !infinite(total) && !infinite(value) {
            return Err(OVERFLOW);
        }
        total = next;
    }
    Ok(total)
}

/// The update of Youngs and Cramer, which the server uses.
#[inline(always)]
fn average(mut total: f64, mut squares: f64, mut count: f64, values: impl Iterator<Item = f64>) -> Result<FloatSum> {
    for value in values {
        let (next_total, next_count) = (total + value, count + 1.0);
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
        (total, count) = (next_total, next_count);
    }
    Ok(FloatSum { total, squared_deviations: Some(squares) })
}

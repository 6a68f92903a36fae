//! Variances and standard deviations: exact for integers and numerics, and in the server's steps for floats.

use core::num::NonZeroU64;

use bytemuck::{Pod, Zeroable};

use super::floats::FloatAverage;
use super::function::Function;
use super::state::{State, StateContext};
use crate::error::{Error, ErrorKind, Result};
use crate::mask::rows;
use crate::numeric::{Decimal, Numeric, NumericBuffer, Wide};
use crate::tuple::{Datum, Value};
use crate::types::Type;
use crate::vector::Vector;

/// At this scale a value of 64 bits has 123, and the sum of 2^64 squares of those has 310.
const FINEST_SCALE: u8 = 18;
const TOO_LONG: Error = Error::new(ErrorKind::Undecided, c"a variance takes numerics of 64 bits and 18 decimals");

/// What the squared deviations are divided by. `None` if the result is NULL.
fn degrees_of_freedom(context: StateContext) -> Option<NonZeroU64> {
    let is_sample = matches!(context.function, Function::SampleVariance | Function::SampleDeviation);
    NonZeroU64::new(context.count.saturating_sub(is_sample.into()))
}

fn is_deviation(context: StateContext) -> bool {
    matches!(context.function, Function::SampleDeviation | Function::PopulationDeviation)
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct FloatVariance(FloatAverage);

impl State for FloatVariance {
    type Element<'v> = Datum;

    #[inline(always)]
    fn add<'v>(&mut self, context: StateContext, values: impl Iterator<Item = Self::Element<'v>>) -> Result<()> {
        self.0.add(context, values)
    }

    fn merge(&mut self, context: StateContext, other: &Self, count: u64) -> Result<()> {
        self.0.merge(context, &other.0, count)
    }

    fn result<'b>(&self, context: StateContext, _: &'b mut NumericBuffer) -> Value<'b> {
        let variance = degrees_of_freedom(context).map(|degrees| self.squared_deviations() / degrees.get() as f64);
        Value::of_float8(variance.map(|variance| if is_deviation(context) { libm::sqrt(variance) } else { variance }))
    }

    fn partial<'b>(&self, context: StateContext, buffer: &'b mut NumericBuffer) -> Value<'b> {
        self.0.partial(context, buffer)
    }

    fn squared_deviations(&self) -> f64 {
        self.0.squared_deviations()
    }
}

/// The sum of the values at `scale`, and that of their squares at twice that.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Moments {
    sum: Wide,
    squares: Wide,
    scale: u32,
    /// Nonzero once there has been a NaN or an infinity.
    not_finite: u32,
}

impl Moments {
    #[inline(always)]
    fn of(sum: i128, squares: i128, scale: u8) -> Self {
        Self { sum: sum.into(), squares: squares.into(), scale: scale.into(), not_finite: 0 }
    }

    #[inline(always)]
    fn of_one(units: i64, scale: u8) -> Self {
        Self::of(units.into(), i128::from(units) * i128::from(units), scale)
    }

    #[cold]
    fn at_scale(self, scale: u32) -> Self {
        let places = scale - self.scale;
        Self {
            sum: self.sum.times_power_of_ten(places),
            squares: self.squares.times_power_of_ten(2 * places),
            scale,
            ..self
        }
    }

    #[inline(always)]
    fn add(&mut self, mut other: Self) {
        if self.scale < other.scale {
            *self = self.at_scale(other.scale);
        } else if self.scale > other.scale {
            other = other.at_scale(self.scale);
        }
        self.sum = self.sum.plus(other.sum);
        self.squares = self.squares.plus(other.squares);
        self.not_finite |= other.not_finite;
    }

    /// `(count * squares - sum^2) / (count * degrees of freedom)`, and for a deviation the root of that.
    fn result<'b>(&self, context: StateContext, buffer: &'b mut NumericBuffer) -> Value<'b> {
        let (Some(count), Some(degrees)) = (NonZeroU64::new(context.count), degrees_of_freedom(context)) else {
            return Value::Null;
        };
        if self.not_finite != 0 {
            return Value::Bytes(Numeric::NAN.encode(buffer));
        }
        let squares = Decimal::of_wide(self.squares, 2 * self.scale);
        let spread =
            squares.units.multiply_add(count.get(), 0).minus(Decimal::of_wide(self.sum, self.scale).units.squared());
        // The server's zero has no decimals here.
        let Some(units) = spread.filter(|&units| units != 0.into()) else {
            return Value::Bytes(Decimal::new(0, 0).encode(buffer));
        };
        let variance = Decimal { units, ..squares }.divided_by(&[count, degrees]);
        Value::Bytes(if is_deviation(context) { variance.square_root() } else { variance }.encode(buffer))
    }

    fn sum<'b>(&self, context: StateContext, buffer: &'b mut NumericBuffer) -> Value<'b> {
        match (context.count, self.not_finite) {
            (0, _) => Value::Null,
            (_, 0) => Value::Bytes(Decimal::of_wide(self.sum, self.scale).encode(buffer)),
            _ => Value::Bytes(Numeric::NAN.encode(buffer)),
        }
    }
}

/// What the states of integers and of numerics do alike.
macro_rules! exact_results {
    () => {
        fn merge(&mut self, _: StateContext, other: &Self, _: u64) -> Result<()> {
            self.0.add(other.0);
            Ok(())
        }

        fn result<'b>(&self, context: StateContext, buffer: &'b mut NumericBuffer) -> Value<'b> {
            self.0.result(context, buffer)
        }

        fn partial<'b>(&self, context: StateContext, buffer: &'b mut NumericBuffer) -> Value<'b> {
            self.0.sum(context, buffer)
        }

        fn squares<'b>(&self, buffer: &'b mut NumericBuffer) -> Value<'b> {
            Value::Bytes(Decimal::of_wide(self.0.squares, 2 * self.0.scale).encode(buffer))
        }

        fn gives_numeric(_: Type) -> bool {
            true
        }
    };
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct IntegerVariance(Moments);

impl State for IntegerVariance {
    type Element<'v> = Datum;

    #[inline(always)]
    fn add<'v>(&mut self, _: StateContext, values: impl Iterator<Item = Self::Element<'v>>) -> Result<()> {
        values.for_each(|word| self.0.add(Moments::of_one(word as i64, 0)));
        Ok(())
    }

    exact_results!();
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct NumericVariance(Moments);

impl State for NumericVariance {
    type Element<'v> = Numeric;

    #[inline(always)]
    fn add<'v>(&mut self, _: StateContext, values: impl Iterator<Item = Self::Element<'v>>) -> Result<()> {
        let mut moments = self.0;
        for value in values {
            match value.finite().map(|(units, scale)| (i64::try_from(units), scale)) {
                Some((Ok(units), scale @ ..=FINEST_SCALE)) => moments.add(Moments::of_one(units, scale)),
                Some(_) => return Err(TOO_LONG),
                None => moments.not_finite = 1,
            }
        }
        self.0 = moments;
        Ok(())
    }

    /// A batch's narrow values add up in 64 bits, and their squares in 128.
    #[inline(always)]
    fn add_vector(&mut self, context: StateContext, vector: &Vector<'_>, wanted: u64) -> Result<()> {
        let numerics = vector.numerics()?;
        let narrow = if numerics.scale() <= FINEST_SCALE { wanted & numerics.narrow } else { 0 };
        if narrow != wanted {
            self.add(context, rows(wanted & !narrow).map(|row| numerics.get(row)))?;
        }
        if narrow != 0 {
            let units = rows(narrow).map(|row| numerics.units[row] as i64);
            let (sum, squares) =
                units.fold((0, 0), |(sum, squares), units| (sum + units, squares + i128::from(units).pow(2)));
            self.0.add(Moments::of(sum.into(), squares, numerics.scale()));
        }
        Ok(())
    }

    #[inline(always)]
    fn add_narrow(&mut self, units: i64, scale: u8) -> bool {
        let fits = self.0.scale == u32::from(scale);
        if fits {
            self.0.add(Moments::of_one(units, scale));
        }
        fits
    }

    exact_results!();
}

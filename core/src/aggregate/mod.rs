//! count, sum, avg, min and max, with the server's result types, NULLs and overflow.
//!
//! A scan folds whole batches into an [`Accumulator`]; the host adds the rows that it had to settle.
//!
//! ```
//! use heapscan::aggregate::{Accumulator, Function};
//! use heapscan::qual::Type;
//! use heapscan::tuple::{Numeric, NumericBuffer, Value};
//!
//! let mut average = Accumulator::new(Function::Average, Type::Int4)?;
//! for value in [1.into(), Value::Null, 2.into()] {
//!     average.add(value)?;
//! }
//! let mut buffer = NumericBuffer::default();
//! let result = average.result(&mut buffer).bytes().unwrap();
//! assert_eq!(Numeric::decode(result)?, Numeric::new(15_000_000_000_000_000, 16));
//! # Ok::<(), heapscan::Error>(())
//! ```

mod floats;
mod numerics;

use core::cmp::Ordering;
use core::num::NonZeroU64;

use crate::error::{Error, ErrorKind, Result};
use crate::mask::rows;
use crate::qual::{Family, HAS_NUMERIC, Key, NO_NUMERIC, Type, Values};
use crate::tuple::{Datum, Digits, Numeric, NumericBuffer, Value};
use floats::FloatSum;
use numerics::NumericSum;

/// An aggregate function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Function {
    /// The values that are not NULL, of any type. Gives `int8`.
    Count,
    /// Gives `int8` for `int2` and `int4`, `numeric` for `int8` and `numeric`, and a float's own type.
    Sum,
    /// Gives `float8` for floats, and `numeric` for integers and `numeric`.
    Average,
    /// Of numbers, oids, dates, times and timestamps. Gives the input's type.
    Min,
    /// Like [`Function::Min`].
    Max,
}

/// The running state of one aggregate. Floats are added in the order given, as the server adds them.
#[derive(Clone, Copy, Debug)]
pub struct Accumulator {
    function: Function,
    input: Type,
    count: u64,
    state: State,
}

#[derive(Clone, Copy, Debug)]
enum State {
    Count,
    Integers(i128),
    Floats(FloatSum),
    Numerics(NumericSum),
    ExtremeWord(Option<Datum>, Key),
    ExtremeNumeric(Option<Numeric>),
}

impl Accumulator {
    /// An accumulator that has seen no value.
    pub fn new(function: Function, input: Type) -> Result<Self> {
        use Function::{Average, Count, Max, Min, Sum};
        let state = match (function, input.family(), input.key_against(input)) {
            (Count, ..) => State::Count,
            (Sum | Average, Family::Integer, _) => State::Integers(0),
            (Sum | Average, Family::Float, _) => State::Floats(FloatSum::new(function == Average)),
            (Sum | Average, Family::Numeric, _) => State::Numerics(NumericSum::ZERO),
            (Min | Max, Family::Numeric, _) => State::ExtremeNumeric(None),
            (Min | Max, family, Some(key)) if family != Family::Bool => State::ExtremeWord(None, key),
            _ => return Err(Error::mismatch(c"the aggregate does not take this type")),
        };
        let gives_numeric = match state {
            State::Integers(_) => function == Average || input == Type::Int8,
            _ => matches!(state, State::Numerics(_) | State::ExtremeNumeric(_)),
        };
        if gives_numeric && !HAS_NUMERIC {
            return Err(NO_NUMERIC);
        }
        Ok(Self { function, input, count: 0, state })
    }

    /// Adds one value; a NULL changes nothing. Neither does an error: [`ErrorKind::Overflow`] where
    /// the server raises one, or [`ErrorKind::Undecided`] for a `numeric` that is too long or not plain.
    pub fn add(&mut self, value: Value<'_>) -> Result<()> {
        match (self.input.accept(value)?, self.function) {
            (Value::Null, _) => Ok(()),
            (_, Function::Count) => self.fold(Values::None, 1),
            (Value::Word(word), _) => self.fold_with(1, |_| word, |_| Numeric::ZERO),
            _ if !HAS_NUMERIC => Err(NO_NUMERIC),
            (value, _) => {
                let numeric = value.bytes().map_or(Ok(None), Numeric::decode)?;
                let numeric =
                    numeric.ok_or(Error::new(ErrorKind::Undecided, c"the numeric is too long, or not plain"))?;
                self.fold_with(1, |_| 0, |_| numeric)
            }
        }
    }

    /// How many values were not NULL.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The aggregate's result. A `numeric` is made in `buffer`.
    pub fn result<'b>(&self, buffer: &'b mut NumericBuffer) -> Value<'b> {
        let Some(count) = NonZeroU64::new(self.count).filter(|_| self.function == Function::Average) else {
            return self.partial(buffer);
        };
        match self.state {
            State::Integers(sum) if HAS_NUMERIC => {
                Value::Bytes(Digits::ZERO.plus(sum, 0).divided_by(count).encode(buffer))
            }
            State::Floats(sum) => (sum.total / count.get() as f64).into(),
            State::Numerics(sum) if HAS_NUMERIC => Value::Bytes(sum.encode(Some(count), buffer)),
            _ => Value::Null,
        }
    }

    /// What a host needs beside [`Accumulator::count`] to merge several accumulators: the result,
    /// or for an average the sum. That of floats is then a `float8`.
    pub fn partial<'b>(&self, buffer: &'b mut NumericBuffer) -> Value<'b> {
        match self.state {
            State::Count => Value::Word(self.count),
            _ if self.count == 0 => Value::Null,
            State::Integers(sum) if HAS_NUMERIC && self.input == Type::Int8 => {
                Value::Bytes(Digits::ZERO.plus(sum, 0).encode(buffer))
            }
            // The server lets this sum wrap.
            State::Integers(sum) => Value::Word(sum as Datum),
            State::Floats(sum) if self.function == Function::Sum => Value::Word(self.input.float_datum(sum.total)),
            State::Floats(sum) => sum.total.into(),
            State::ExtremeWord(best, _) => best.map_or(Value::Null, Value::Word),
            _ if !HAS_NUMERIC => Value::Null,
            State::Numerics(sum) => Value::Bytes(sum.encode(None, buffer)),
            State::ExtremeNumeric(best) => best.map_or(Value::Null, |best| Value::Bytes(best.encode(buffer))),
        }
    }

    /// For an average of floats, the sum of squared deviations that the server keeps beside it; else 0.
    pub fn squared_deviations(&self) -> f64 {
        match self.state {
            State::Floats(sum) => sum.squared_deviations.unwrap_or(0.0),
            _ => 0.0,
        }
    }

    pub(crate) fn is_count(&self) -> bool {
        self.function == Function::Count
    }

    pub(crate) fn takes(&self, ty: Type) -> bool {
        self.is_count() || self.input == ty
    }

    /// Adds the values of `rows`, none of which is NULL.
    #[inline]
    pub(crate) fn fold(&mut self, values: Values<'_>, rows: u64) -> Result<()> {
        match values {
            _ if rows == 0 => Ok(()),
            Values::Words(words) if !self.is_count() => self.fold_with(rows, |row| words[row], |_| Numeric::ZERO),
            Values::Numerics(numerics) if HAS_NUMERIC && !self.is_count() => {
                self.fold_with(rows, |_| 0, |row| numerics[row])
            }
            _ => {
                self.count += u64::from(rows.count_ones());
                Ok(())
            }
        }
    }

    #[inline(always)]
    fn fold_with(
        &mut self,
        wanted: u64,
        word: impl Fn(usize) -> Datum,
        numeric: impl Fn(usize) -> Numeric,
    ) -> Result<()> {
        let (words, numerics) = (rows(wanted).map(word), rows(wanted).map(numeric));
        // On a tie the later value wins, which shows in -0 and 0, or 1.0 and 1.00.
        let loses = if self.function == Function::Min { Ordering::Greater } else { Ordering::Less };
        match &mut self.state {
            State::Count => {}
            State::Integers(sum) => *sum += words.map(|word| i128::from(word as i64)).sum::<i128>(),
            State::Floats(sum) => *sum = sum.plus(words, self.input, self.count)?,
            State::ExtremeWord(best, Key::Signed) => {
                let keys = best.iter().copied().chain(words).map(|word| word as i64);
                *best = if loses.is_gt() { keys.min() } else { keys.max() }.map(|key| key as Datum);
            }
            State::ExtremeWord(best, key) => {
                let candidates = best.iter().copied().chain(words).map(|word| (key.of(word), word));
                *best = candidates
                    .reduce(|best, next| if next.0.cmp(&best.0) == loses { best } else { next })
                    .map(|best| best.1);
            }
            _ if !HAS_NUMERIC => {}
            State::Numerics(sum) => sum.add(numerics),
            State::ExtremeNumeric(best) => {
                *best = best
                    .iter()
                    .copied()
                    .chain(numerics)
                    .reduce(|best, next| if next.compare(best) == loses { best } else { next });
            }
        }
        self.count += u64::from(wanted.count_ones());
        Ok(())
    }
}

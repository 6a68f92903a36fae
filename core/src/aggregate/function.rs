//! The aggregate functions.

/// An aggregate function. All after the first five need the feature `statistics`, as do extremes of text.
///
/// These keep the same state for the same input, so that one fold serves them all: a sum and an average that are
/// not of floats; their short forms; the four variances and deviations, and with them an average of floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Function {
    /// The values that are not NULL, of any type. Gives `int8`.
    Count,
    /// Gives `int8` for `int2` and `int4`, `numeric` for `int8` and `numeric`, and a float's own type.
    Sum,
    /// Gives `float8` for floats, and `numeric` for integers and `numeric`.
    Average,
    /// Of numbers, oids, dates, times and timestamps, and of text in the order of its bytes. Gives the input's type.
    /// A text of more than 96 bytes is undecided if it is the best so far.
    Min,
    /// Like [`Function::Min`].
    Max,
    /// `var_samp`. Gives `float8` for floats, and `numeric` for integers and `numeric`. A `numeric` of more than
    /// 64 bits or 18 decimals is undecided.
    SampleVariance,
    /// `var_pop`, likewise.
    PopulationVariance,
    /// `stddev_samp`, likewise.
    SampleDeviation,
    /// `stddev_pop`, likewise.
    PopulationDeviation,
    /// `bool_and` of booleans, and `bit_and` of integers.
    And,
    /// `bool_or` and `bit_or`.
    Or,
    /// The sum of numerics in four words, and not seven. A value is undecided if it is not finite, or if the sum
    /// would pass 128 bits.
    ShortSum,
    /// Their average, likewise.
    ShortAverage,
}

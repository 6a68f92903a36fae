//! Aggregates, on states that the caller keeps.

use core::ffi::c_void;

use heapscan_core::aggregate::{Aggregate, Function};
use heapscan_core::expr::Expr;
use heapscan_core::tuple::{NumericBuffer, Value};

use crate::handle::{build_in, size_of_handle};
use crate::numeric::copy_to;
use crate::plan::heapscan_expr;
use crate::scan::heapscan_scan;
use crate::status::{Result, call, heapscan_error, heapscan_status, variant};
use crate::value::{heapscan_type, heapscan_value, type_from};

/// An aggregate function: HEAPSCAN_FUNCTION_*. All after the first five need the library's feature `statistics`, as do
/// extremes of text.
///
/// These keep the same state for the same input, so that one fold serves them all: a sum and an average that are not
/// of floats; their short forms; the four variances and deviations, and with them an average of floats.
pub type heapscan_function = u32;
/// Counts the values that are not NULL, of any type. Gives int8.
pub const HEAPSCAN_FUNCTION_COUNT: heapscan_function = 1;
/// Gives int8 for int2 and int4, numeric for int8 and numeric, and a float's own type.
pub const HEAPSCAN_FUNCTION_SUM: heapscan_function = 2;
/// Gives float8 for floats, and numeric for integers and numeric.
pub const HEAPSCAN_FUNCTION_AVERAGE: heapscan_function = 3;
/// Of numbers, oids, dates, times and timestamps. Gives the input's type. A heapscan_aggregate also takes text and
/// char(n), in the order of their bytes. One of more than 96 bytes is undecided if it is the best so far.
pub const HEAPSCAN_FUNCTION_MIN: heapscan_function = 4;
/// Like HEAPSCAN_FUNCTION_MIN.
pub const HEAPSCAN_FUNCTION_MAX: heapscan_function = 5;
/// var_samp. Gives float8 for floats, and numeric for integers and numeric. A numeric of more than 64 bits or 18
/// decimals is undecided.
pub const HEAPSCAN_FUNCTION_SAMPLE_VARIANCE: heapscan_function = 6;
/// var_pop, likewise.
pub const HEAPSCAN_FUNCTION_POPULATION_VARIANCE: heapscan_function = 7;
/// stddev_samp, likewise.
pub const HEAPSCAN_FUNCTION_SAMPLE_DEVIATION: heapscan_function = 8;
/// stddev_pop, likewise.
pub const HEAPSCAN_FUNCTION_POPULATION_DEVIATION: heapscan_function = 9;
/// bool_and of bool, and bit_and of integers.
pub const HEAPSCAN_FUNCTION_AND: heapscan_function = 10;
/// bool_or and bit_or.
pub const HEAPSCAN_FUNCTION_OR: heapscan_function = 11;
/// The sum of numerics in four words, and not seven. A value is undecided if it is not finite, or if the sum would
/// pass 128 bits.
pub const HEAPSCAN_FUNCTION_SHORT_SUM: heapscan_function = 12;
/// Their average, likewise.
pub const HEAPSCAN_FUNCTION_SHORT_AVERAGE: heapscan_function = 13;

const FUNCTIONS: &[(heapscan_function, Function)] = &[
    (HEAPSCAN_FUNCTION_COUNT, Function::Count),
    (HEAPSCAN_FUNCTION_SUM, Function::Sum),
    (HEAPSCAN_FUNCTION_AVERAGE, Function::Average),
    (HEAPSCAN_FUNCTION_MIN, Function::Min),
    (HEAPSCAN_FUNCTION_MAX, Function::Max),
];

const STATISTICS: &[(heapscan_function, Function)] = &[
    (HEAPSCAN_FUNCTION_SAMPLE_VARIANCE, Function::SampleVariance),
    (HEAPSCAN_FUNCTION_POPULATION_VARIANCE, Function::PopulationVariance),
    (HEAPSCAN_FUNCTION_SAMPLE_DEVIATION, Function::SampleDeviation),
    (HEAPSCAN_FUNCTION_POPULATION_DEVIATION, Function::PopulationDeviation),
    (HEAPSCAN_FUNCTION_AND, Function::And),
    (HEAPSCAN_FUNCTION_OR, Function::Or),
    (HEAPSCAN_FUNCTION_SHORT_SUM, Function::ShortSum),
    (HEAPSCAN_FUNCTION_SHORT_AVERAGE, Function::ShortAverage),
];

pub(crate) fn function_from(number: heapscan_function) -> Result<Function> {
    let is_statistic = cfg!(feature = "statistics") && number > HEAPSCAN_FUNCTION_MAX;
    variant(if is_statistic { STATISTICS } else { FUNCTIONS }, number, c"unknown aggregate function")
}

/// For heapscan_scan_fold: the argument of count(*).
pub const HEAPSCAN_NO_ARGUMENT: heapscan_expr = 0xffff_ffff;

pub(crate) fn argument_from(argument: heapscan_expr) -> Option<Expr> {
    (argument != HEAPSCAN_NO_ARGUMENT).then_some(Expr::from_number(argument))
}

/// A function of one type of input. It holds no state, so threads may share it.
///
/// A state is heapscan_aggregate_state_words words of the caller's, all zero at first. It may be copied
/// and moved. Its first word is the count of values that were not NULL.
pub struct heapscan_aggregate(pub(crate) Aggregate);

/// The memory that heapscan_aggregate_init needs.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_aggregate_size() -> usize {
    size_of_handle::<heapscan_aggregate>(0)
}

/// Makes an aggregate, or refuses a type that the function does not take.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_aggregate_init(
    memory: *mut c_void,
    size: usize,
    function: heapscan_function,
    input_type: heapscan_type,
    aggregate: *mut *mut heapscan_aggregate,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let made = heapscan_aggregate(Aggregate::new(function_from(function)?, type_from(input_type)?)?);
            Ok(arg!(output, aggregate).write(build_in(memory, size, heapscan_aggregate_size(), |_| Ok(made))?))
        })
    }
}

/// Marks an aggregate as a DISTINCT call, to which the host gives each value once. Two states may have seen the same
/// value, so heapscan_aggregate_merge and heapscan_groups_merge then refuse it. Call this before threads share it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_aggregate_set_distinct(
    aggregate: *mut heapscan_aggregate,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let aggregate = &mut arg!(object, aggregate).0;
            *aggregate = aggregate.distinct();
            Ok(())
        })
    }
}

/// How many words a state has: one for a count, three for a sum of integers, seven for one of numerics.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_aggregate_state_words(aggregate: *const heapscan_aggregate) -> usize {
    let words = || -> Result<usize> { Ok(unsafe { arg!(input, aggregate) }.0.state_words()) };
    words().unwrap_or(0)
}

/// Like heapscan_scan_fold, for a state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_fold_state(
    scan: *mut heapscan_scan,
    aggregate: *const heapscan_aggregate,
    state: *mut u64,
    argument: heapscan_expr,
    rows: u64,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (frame, operator) = arg!(object, scan).frame()?;
            let aggregate = &arg!(input, aggregate).0;
            let state = arg!(outputs, state, aggregate.state_words());
            Ok(frame.fold_state(aggregate, state, argument_from(argument), rows, operator)?)
        })
    }
}

/// Like heapscan_accumulator_add, for a state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_aggregate_add(
    aggregate: *const heapscan_aggregate,
    state: *mut u64,
    value: *const heapscan_value,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let aggregate = &arg!(input, aggregate).0;
            Ok(aggregate.add(arg!(outputs, state, aggregate.state_words()), arg!(input, value).read()?)?)
        })
    }
}

/// Adds what `other` has seen to `state`, as if those values had come later. It is exact but for the
/// rounding of floats. After HEAPSCAN_OVERFLOW the state is as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_aggregate_merge(
    aggregate: *const heapscan_aggregate,
    state: *mut u64,
    other: *const u64,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let aggregate = &arg!(input, aggregate).0;
            let words = aggregate.state_words();
            Ok(aggregate.merge(arg!(outputs, state, words), arg!(inputs, other, words))?)
        })
    }
}

/// Gives a state's result. A numeric comes as its contents in `buffer`, for which HEAPSCAN_NUMERIC_SIZE
/// bytes are always enough. A text points into the state. Other results need no buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_aggregate_result(
    aggregate: *const heapscan_aggregate,
    state: *const u64,
    buffer: *mut c_void,
    capacity: usize,
    value: *mut heapscan_value,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (aggregate, value) = (&arg!(input, aggregate).0, arg!(output, value));
            let mut room = NumericBuffer::default();
            let state = arg!(inputs, state, aggregate.state_words());
            Ok(value.write(kept(aggregate.result(state, &mut room)?, state, arg!(buffer, buffer, capacity))?))
        })
    }
}

/// Copies bytes that do not lie in the state to the caller's buffer.
#[inline(always)]
fn kept(value: Value<'_>, state: &[u64], buffer: &mut [u8]) -> Result<heapscan_value> {
    Ok(heapscan_value::of(match value {
        Value::Bytes(contents) if !state.as_ptr_range().contains(&contents.as_ptr().cast()) => {
            copy_to(buffer, contents)?
        }
        other => other,
    }))
}

/// What the server's own partial state holds beside the count.
#[repr(C)]
pub struct heapscan_sums {
    /// The result, or for an average or a variance the sum. That of floats is then a float8.
    pub value: heapscan_value,
    /// For a variance of integers or numerics, the sum of their squares as a numeric; else NULL.
    pub squares: heapscan_value,
    /// For an average or a variance of floats, the sum of their squared deviations; else 0.
    pub squared_deviations: f64,
}

/// Like heapscan_aggregate_result, but gives what the server's own partial state holds. Twice HEAPSCAN_NUMERIC_SIZE
/// bytes are always enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_aggregate_partial(
    aggregate: *const heapscan_aggregate,
    state: *const u64,
    buffer: *mut c_void,
    capacity: usize,
    sums: *mut heapscan_sums,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (aggregate, sums) = (&arg!(input, aggregate).0, arg!(output, sums));
            let state = arg!(inputs, state, aggregate.state_words());
            let mut rooms = [NumericBuffer::default(); 2];
            let partial = aggregate.partial(state, &mut rooms)?;
            let (first, second) = arg!(buffer, buffer, capacity).split_at_mut_checked(capacity / 2).unwrap_or_default();
            Ok(sums.write(heapscan_sums {
                value: kept(partial.value, state, first)?,
                squares: kept(partial.squares, state, second)?,
                squared_deviations: partial.squared_deviations,
            }))
        })
    }
}

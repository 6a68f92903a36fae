//! Aggregates, on states that the caller keeps.

use core::ffi::c_void;

use heapscan_core::aggregate::{Aggregate, Function};
use heapscan_core::expr::Expr;
use heapscan_core::tuple::{NumericBuffer, Value};

use crate::handle::{build_in, size_of_handle};
use crate::numeric::copy_to;
use crate::plan::heapscan_expr;
use crate::scan::heapscan_scan;
use crate::status::{Failure, Result, call, heapscan_error, heapscan_status};
use crate::value::{heapscan_type, heapscan_value, type_from};

/// An aggregate function, from HEAPSCAN_FUNCTION_COUNT to HEAPSCAN_FUNCTION_MAX.
pub type heapscan_function = u32;
/// Counts the values that are not NULL, of any type. Gives int8.
pub const HEAPSCAN_FUNCTION_COUNT: heapscan_function = 1;
/// Gives int8 for int2 and int4, numeric for int8 and numeric, and a float's own type.
pub const HEAPSCAN_FUNCTION_SUM: heapscan_function = 2;
/// Gives float8 for floats, and numeric for integers and numeric.
pub const HEAPSCAN_FUNCTION_AVERAGE: heapscan_function = 3;
/// Of numbers, oids, dates, times and timestamps. Gives the input's type.
pub const HEAPSCAN_FUNCTION_MIN: heapscan_function = 4;
/// Like HEAPSCAN_FUNCTION_MIN.
pub const HEAPSCAN_FUNCTION_MAX: heapscan_function = 5;

pub(crate) fn function_from(number: heapscan_function) -> Result<Function> {
    let function = Function::ALL.get((number as usize).wrapping_sub(1));
    function.copied().ok_or(Failure::invalid(c"unknown aggregate function"))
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
            let (page, operator) = arg!(object, scan).on_page()?;
            let aggregate = &arg!(input, aggregate).0;
            let state = arg!(outputs, state, aggregate.state_words());
            Ok(page.fold_state(aggregate, state, argument_from(argument), rows, operator)?)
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
/// bytes are always enough. Other results need no buffer.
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
            let result = match aggregate.result(arg!(inputs, state, aggregate.state_words()), &mut room)? {
                Value::Bytes(contents) => copy_to(arg!(buffer, buffer, capacity), contents)?,
                other => other,
            };
            Ok(value.write(heapscan_value::of(result)))
        })
    }
}

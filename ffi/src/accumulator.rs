//! Accumulators: an aggregate together with one state.

use core::ffi::c_void;

use heapscan_core::aggregate::Accumulator;
use heapscan_core::tuple::NumericBuffer;

use crate::aggregate::{argument_from, function_from, heapscan_function};
use crate::handle::{build_in, size_of_handle};
use crate::plan::heapscan_expr;
use crate::scan::heapscan_scan;
use crate::status::{call, heapscan_error, heapscan_status};
use crate::value::{heapscan_type, heapscan_value, type_from};

/// The running state of one aggregate. Floats are added in the order given, as the server adds them.
pub struct heapscan_accumulator {
    accumulator: Accumulator,
    result: NumericBuffer,
}

/// The memory that heapscan_accumulator_init needs.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_accumulator_size() -> usize {
    size_of_handle::<heapscan_accumulator>(0)
}

/// Makes an accumulator that has seen no value. To start over, call it again on the same memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_accumulator_init(
    memory: *mut c_void,
    size: usize,
    function: heapscan_function,
    input_type: heapscan_type,
    accumulator: *mut *mut heapscan_accumulator,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let function = function_from(function)?;
            let made = heapscan_accumulator {
                accumulator: Accumulator::new(function, type_from(input_type)?)?,
                result: NumericBuffer::default(),
            };
            Ok(arg!(output, accumulator).write(build_in(memory, size, heapscan_accumulator_size(), |_| Ok(made))?))
        })
    }
}

/// Folds an expression of the plan into an accumulator, for some of the rows left in the scan's batch.
///
/// If the argument is undecided for one of them, nothing is folded and HEAPSCAN_UNDECIDED names it. A
/// host that settles such rows finds them by heapscan_scan_evaluate, folds the rows around them, and
/// gives its own values to heapscan_accumulator_add in between.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_fold(
    scan: *mut heapscan_scan,
    accumulator: *mut heapscan_accumulator,
    argument: heapscan_expr,
    rows: u64,
    error: *mut heapscan_error,
) -> heapscan_status {
    let argument = argument_from(argument);
    unsafe {
        call(error, || {
            let (frame, operator) = arg!(object, scan).frame()?;
            Ok(frame.fold(&mut arg!(object, accumulator).accumulator, argument, rows, operator)?)
        })
    }
}

/// Adds one value; a NULL changes nothing. Neither does a failure: HEAPSCAN_OVERFLOW where the server
/// raises an error, or HEAPSCAN_UNDECIDED for a numeric that is too long, compressed or out of line.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_accumulator_add(
    accumulator: *mut heapscan_accumulator,
    value: *const heapscan_value,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(object, accumulator).accumulator.add(arg!(input, value).read()?)?)) }
}

/// Adds what another accumulator of the same function and type has seen, as heapscan_aggregate_merge does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_accumulator_merge(
    accumulator: *mut heapscan_accumulator,
    other: *const heapscan_accumulator,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let other = arg!(input, other).accumulator;
            Ok(arg!(object, accumulator).accumulator.merge(&other)?)
        })
    }
}

/// Gives the aggregate's result so far. A numeric comes as its contents, which lie in the accumulator
/// and are valid until the next call on it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_accumulator_result(
    accumulator: *mut heapscan_accumulator,
    value: *mut heapscan_value,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let heapscan_accumulator { accumulator, result } = arg!(object, accumulator);
            Ok(arg!(output, value).write(heapscan_value::of(accumulator.result(result))))
        })
    }
}

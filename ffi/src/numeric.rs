//! Constants from text, and numerics as text and as scaled integers.

use core::ffi::{c_char, c_void};

use heapscan_core::tuple::{Numeric, NumericBuffer, Value};
use heapscan_core::types::parse_constant;

use crate::status::{Failure, HEAPSCAN_UNDECIDED, Result, call, heapscan_error, heapscan_status, variant};
use crate::value::heapscan_value;

/// Whether a heapscan_numeric is a number, from HEAPSCAN_NUMERIC_FINITE to HEAPSCAN_NUMERIC_NEGATIVE_INFINITY.
pub type heapscan_numeric_kind = u32;
/// A number.
pub const HEAPSCAN_NUMERIC_FINITE: heapscan_numeric_kind = 0;
/// NaN.
pub const HEAPSCAN_NUMERIC_NAN: heapscan_numeric_kind = 1;
/// Infinity.
pub const HEAPSCAN_NUMERIC_INFINITY: heapscan_numeric_kind = 2;
/// Minus infinity.
pub const HEAPSCAN_NUMERIC_NEGATIVE_INFINITY: heapscan_numeric_kind = 3;

const SPECIALS: &[(heapscan_numeric_kind, Numeric)] = &[
    (HEAPSCAN_NUMERIC_NAN, Numeric::NAN),
    (HEAPSCAN_NUMERIC_INFINITY, Numeric::INFINITY),
    (HEAPSCAN_NUMERIC_NEGATIVE_INFINITY, Numeric::NEGATIVE_INFINITY),
];

/// A signed 128-bit integer divided by 10^`scale`. For a value that is no number, all but `kind` is zero.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct heapscan_numeric {
    /// The integer's low half.
    pub low: u64,
    /// Its high half.
    pub high: i64,
    /// How many decimals it is shown with: at most 36.
    pub scale: u32,
    /// Whether it is a number.
    pub kind: heapscan_numeric_kind,
}

impl heapscan_numeric {
    pub(crate) fn of(numeric: Numeric) -> Self {
        let (units, scale) = numeric.finite().unwrap_or((0, 0));
        let special = SPECIALS.iter().find(|(_, special)| *special == numeric);
        let kind = special.map_or(HEAPSCAN_NUMERIC_FINITE, |&(kind, _)| kind);
        Self { low: units as u64, high: (units >> 64) as i64, scale: scale.into(), kind }
    }

    fn read(&self) -> Result<Numeric> {
        if self.kind != HEAPSCAN_NUMERIC_FINITE {
            return variant(SPECIALS, self.kind, c"unknown kind of numeric");
        }
        let units = i128::from(self.high) << 64 | i128::from(self.low);
        let numeric = self.scale.try_into().ok().and_then(|scale| Numeric::new(units, scale));
        numeric.ok_or(Failure::limit(c"the scale is at most 36"))
    }
}

/// Prints a numeric's contents, of any length, as the server does, with a NUL after them. `text_length`
/// gets their length without the NUL, even when the status is HEAPSCAN_BUFFER_TOO_SMALL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_numeric_print(
    contents: *const c_void,
    length: usize,
    text: *mut c_char,
    capacity: usize,
    text_length: *mut usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (contents, text) = (arg!(bytes, contents, length), arg!(outputs, text, capacity));
            let mut needed = 0;
            Numeric::print(contents, |_| needed += 1)?;
            arg!(output, text_length).write(needed);
            *text.get_mut(needed).ok_or(Failure::too_small(c"the buffer is shorter than the text"))? = 0;
            let mut places = text.iter_mut();
            Ok(Numeric::print(contents, |byte| places.next().into_iter().for_each(|place| *place = byte as c_char))?)
        })
    }
}

/// Turns `length` bytes of text into a constant of the built-in type with this OID: bool, an integer, oid, numeric,
/// date, time, either timestamp, uuid, bytea or any kind of text. `value` may point into `buffer`, for which the text's
/// length and 64 bytes are always enough.
///
/// Dates are in ISO style, and a timestamptz needs its offset. Other text gives HEAPSCAN_TYPE_MISMATCH, with a message
/// that says how to write it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_value_parse(
    type_oid: u32,
    text: *const c_char,
    length: usize,
    buffer: *mut c_void,
    capacity: usize,
    value: *mut heapscan_value,
    error: *mut heapscan_error,
) -> heapscan_status {
    let text = text.cast::<c_void>();
    unsafe {
        call(error, || {
            let parsed = parse_constant(type_oid, arg!(bytes, text, length), arg!(buffer, buffer, capacity))?;
            Ok(arg!(output, value).write(heapscan_value::of(parsed)))
        })
    }
}

/// Room for the contents of any numeric that the library computes.
pub const HEAPSCAN_NUMERIC_SIZE: usize = 80;
static_assertions::const_assert!(size_of::<NumericBuffer>() <= HEAPSCAN_NUMERIC_SIZE);

/// Makes the numeric `units` / 10^`scale`, shown with `scale` decimals, of which there are at most 36.
/// `value` points into `buffer`, for which HEAPSCAN_NUMERIC_SIZE bytes are always enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_numeric_make(
    units: i64,
    scale: u32,
    buffer: *mut c_void,
    capacity: usize,
    value: *mut heapscan_value,
    error: *mut heapscan_error,
) -> heapscan_status {
    let numeric = heapscan_numeric { low: units as u64, high: units >> 63, scale, kind: HEAPSCAN_NUMERIC_FINITE };
    unsafe { heapscan_numeric_write(&numeric, buffer, capacity, value, error) }
}

/// Like heapscan_numeric_make for any heapscan_numeric.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_numeric_write(
    numeric: *const heapscan_numeric,
    buffer: *mut c_void,
    capacity: usize,
    value: *mut heapscan_value,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (value, buffer) = (arg!(output, value), arg!(buffer, buffer, capacity));
            let mut room = NumericBuffer::default();
            let contents = arg!(input, numeric).read()?.encode(&mut room);
            Ok(value.write(heapscan_value::of(copy_to(buffer, contents)?)))
        })
    }
}

/// Copies a numeric's contents to the caller's buffer.
pub(crate) fn copy_to<'b>(buffer: &'b mut [u8], contents: &[u8]) -> Result<Value<'b>> {
    let copy = buffer.get_mut(..contents.len()).ok_or(Failure::too_small(c"the buffer is shorter than the numeric"))?;
    copy.iter_mut().zip(contents).for_each(|(to, from)| *to = *from);
    Ok(Value::Bytes(copy))
}

/// Reads a numeric's contents. One that is too long gives HEAPSCAN_UNDECIDED; heapscan_numeric_print takes that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_numeric_read(
    contents: *const c_void,
    length: usize,
    numeric: *mut heapscan_numeric,
    error: *mut heapscan_error,
) -> heapscan_status {
    const TOO_LONG: Failure = Failure::new(HEAPSCAN_UNDECIDED, c"the numeric does not fit 128 bits and a scale of 36");
    unsafe {
        call(error, || {
            let read = Numeric::decode(arg!(bytes, contents, length))?.ok_or(TOO_LONG)?;
            Ok(arg!(output, numeric).write(heapscan_numeric::of(read)))
        })
    }
}

//! Values and types.

use core::ffi::c_void;
use core::ptr;

use heapscan_core::tuple::{Value, Varlena};
use heapscan_core::types::Type;

use crate::status::{Failure, Result};

/// A value as the server passes it, 64 bits wide on every target: a by-value type sign-extended from
/// its width (floats are their bits), or else the address of the stored bytes.
pub type heapscan_datum = u64;

/// What a heapscan_value holds: HEAPSCAN_VALUE_*.
pub type heapscan_value_kind = u32;
/// SQL's NULL. A zeroed heapscan_value is one.
pub const HEAPSCAN_VALUE_NULL: heapscan_value_kind = 0;
/// A by-value type, in `word`. For a constant of a float type it is refused, as it could be an integer.
pub const HEAPSCAN_VALUE_WORD: heapscan_value_kind = 1;
/// `length` bytes without a header: a fixed-length type, a C string with its NUL, or a varlena's contents.
pub const HEAPSCAN_VALUE_BYTES: heapscan_value_kind = 2;
/// A varlena in any stored form, header included, of which `length` bytes may be read.
pub const HEAPSCAN_VALUE_VARLENA: heapscan_value_kind = 3;
/// What heapscan_value_float4 makes: a float's bits in `word`. The library gives floats back as HEAPSCAN_VALUE_WORD.
pub const HEAPSCAN_VALUE_FLOAT4: heapscan_value_kind = 4;
/// What heapscan_value_float8 makes, likewise.
pub const HEAPSCAN_VALUE_FLOAT8: heapscan_value_kind = 5;

/// One value, for constants, for forming tuples and for results.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct heapscan_value {
    /// Which of the other fields count.
    pub kind: heapscan_value_kind,
    /// The bits of a by-value type. Signed integers are sign-extended.
    pub word: u64,
    /// The bytes of any other type.
    pub bytes: *const c_void,
    /// How many there are.
    pub length: usize,
}

impl heapscan_value {
    #[inline]
    pub(crate) unsafe fn read<'a>(&self) -> Result<Value<'a>> {
        let (bytes, length) = (self.bytes, self.length);
        Ok(match self.kind {
            HEAPSCAN_VALUE_NULL => Value::Null,
            HEAPSCAN_VALUE_WORD => Value::Word(self.word),
            HEAPSCAN_VALUE_BYTES => Value::Bytes(unsafe { arg!(bytes, bytes, length) }),
            HEAPSCAN_VALUE_VARLENA => Value::Varlena(Varlena::new(unsafe { arg!(bytes, bytes, length) })?),
            HEAPSCAN_VALUE_FLOAT4 => Value::Float4(self.word as u32),
            HEAPSCAN_VALUE_FLOAT8 => Value::Float8(self.word),
            _ => return Err(Failure::invalid(c"unknown kind of value")),
        })
    }

    /// For a closure that the core calls.
    #[inline(always)]
    pub(crate) unsafe fn read_for_core<'a>(&self) -> heapscan_core::Result<Value<'a>> {
        unsafe { self.read() }.map_err(|_| heapscan_core::Error::invalid(c"a value has an unknown kind, or bad bytes"))
    }

    /// Checks all values first, so that the core can take them as a plain iterator.
    pub(crate) unsafe fn read_all<'a>(values: &[Self]) -> Result<impl ExactSizeIterator<Item = Value<'a>> + Clone> {
        values.iter().try_for_each(|value| unsafe { value.read() }.map(drop))?;
        Ok(values.iter().map(|value| unsafe { value.read() }.unwrap_or(Value::Null)))
    }

    pub(crate) fn of(value: Value<'_>) -> Self {
        let null = Self { kind: HEAPSCAN_VALUE_NULL, word: 0, bytes: ptr::null(), length: 0 };
        let pointing = |kind, bytes: &[u8]| Self { kind, bytes: bytes.as_ptr().cast(), length: bytes.len(), ..null };
        match value {
            Value::Word(word) => Self { kind: HEAPSCAN_VALUE_WORD, word, ..null },
            Value::Bytes(bytes) => pointing(HEAPSCAN_VALUE_BYTES, bytes),
            Value::Varlena(varlena) => pointing(HEAPSCAN_VALUE_VARLENA, varlena.stored()),
            Value::Float4(_) => Self { kind: HEAPSCAN_VALUE_FLOAT4, word: value.datum(), ..null },
            Value::Float8(word) => Self { kind: HEAPSCAN_VALUE_FLOAT8, word, ..null },
            _ => null,
        }
    }
}

/// A value of float4.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_value_float4(number: f32) -> heapscan_value {
    heapscan_value::of(number.into())
}

/// A value of float8.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_value_float8(number: f64) -> heapscan_value {
    heapscan_value::of(number.into())
}

/// How an expression's values are read and compared: HEAPSCAN_TYPE_*. A domain has its base's type.
pub type heapscan_type = u32;
/// Any type at all, for an expression that is only tested for NULL or counted.
pub const HEAPSCAN_TYPE_OTHER: heapscan_type = 0;
/// bool.
pub const HEAPSCAN_TYPE_BOOL: heapscan_type = 1;
/// "char".
pub const HEAPSCAN_TYPE_CHAR: heapscan_type = 2;
/// int2.
pub const HEAPSCAN_TYPE_INT2: heapscan_type = 3;
/// int4.
pub const HEAPSCAN_TYPE_INT4: heapscan_type = 4;
/// int8.
pub const HEAPSCAN_TYPE_INT8: heapscan_type = 5;
/// oid, and enums where only equality is asked.
pub const HEAPSCAN_TYPE_OID: heapscan_type = 6;
/// float4.
pub const HEAPSCAN_TYPE_FLOAT4: heapscan_type = 7;
/// float8.
pub const HEAPSCAN_TYPE_FLOAT8: heapscan_type = 8;
/// date: days since 2000-01-01.
pub const HEAPSCAN_TYPE_DATE: heapscan_type = 9;
/// time: microseconds since midnight.
pub const HEAPSCAN_TYPE_TIME: heapscan_type = 10;
/// timestamp and timestamptz: microseconds since 2000-01-01. A date that meets one means midnight without
/// a time zone, so comparing a date with a timestamptz is the host's job.
pub const HEAPSCAN_TYPE_TIMESTAMP: heapscan_type = 11;
/// numeric.
pub const HEAPSCAN_TYPE_NUMERIC: heapscan_type = 12;
/// text and varchar, compared by their bytes. That is the server's equality under any deterministic
/// collation, and its order under the C collation.
pub const HEAPSCAN_TYPE_TEXT: heapscan_type = 13;
/// char(n): as text, but comparisons ignore trailing spaces.
pub const HEAPSCAN_TYPE_BPCHAR: heapscan_type = 14;
/// name: as text, up to its NUL.
pub const HEAPSCAN_TYPE_NAME: heapscan_type = 15;
/// bytea.
pub const HEAPSCAN_TYPE_BYTEA: heapscan_type = 16;
/// uuid.
pub const HEAPSCAN_TYPE_UUID: heapscan_type = 17;
/// jsonb, as an argument or a result of functions. Equal values can differ in their bytes, so it cannot be compared.
pub const HEAPSCAN_TYPE_JSONB: heapscan_type = 18;
/// interval, as an argument of functions. It cannot be compared either.
pub const HEAPSCAN_TYPE_INTERVAL: heapscan_type = 19;

/// The type for a built-in type's OID, and HEAPSCAN_TYPE_OTHER for any other. Give a domain as its base type.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_type_of_oid(oid: u32) -> heapscan_type {
    Type::of_oid(oid) as heapscan_type
}

pub(crate) fn type_from(number: heapscan_type) -> Result<Type> {
    Type::ALL.get(number as usize).copied().ok_or(Failure::invalid(c"unknown type"))
}

// A table of pairs would cost a firmware its size, so the build checks that each number still has its type.
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_OTHER as usize], Type::Other));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_BOOL as usize], Type::Bool));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_CHAR as usize], Type::Char));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_INT2 as usize], Type::Int2));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_INT4 as usize], Type::Int4));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_INT8 as usize], Type::Int8));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_OID as usize], Type::Oid));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_FLOAT4 as usize], Type::Float4));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_FLOAT8 as usize], Type::Float8));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_DATE as usize], Type::Date));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_TIME as usize], Type::Time));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_TIMESTAMP as usize], Type::Timestamp));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_NUMERIC as usize], Type::Numeric));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_TEXT as usize], Type::Text));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_BPCHAR as usize], Type::Bpchar));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_NAME as usize], Type::Name));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_BYTEA as usize], Type::Bytea));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_UUID as usize], Type::Uuid));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_JSONB as usize], Type::Jsonb));
static_assertions::const_assert!(matches!(Type::ALL[HEAPSCAN_TYPE_INTERVAL as usize], Type::Interval));

//! The Arrow type of each field, and the conversion of values of a fixed width.

use crate::error::{Error, Result};
use crate::export::exporter::Field;
use crate::export::sql_type::{Scalar, WRONG_VALUE, bytes_of, fixed_of, word_of};
use crate::numeric::Numeric;
use crate::tuple::Value;
use crate::types::calendar::Interval;

/// From Arrow's epoch, 1970-01-01, to the server's, 2000-01-01.
const EPOCH_DAYS: i32 = 10_957;
const DAY: i64 = 86_400_000_000;
const MAX_PRECISION: u32 = 38;

/// The types of Arrow that an export uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArrowType {
    /// A bit for each row.
    Bool,
    /// `int2`.
    Int16,
    /// `int4`.
    Int32,
    /// `int8`.
    Int64,
    /// `oid`.
    UInt32,
    /// `float4`, with its NaN and infinities.
    Float32,
    /// `float8`, with its NaN and infinities.
    Float64,
    /// `numeric(p,s)` with `p` up to 38, and `s` from 0 to `p` and up to 36.
    Decimal128 {
        /// How many digits a value has at most.
        precision: u8,
        /// How many of them are decimals.
        scale: u8,
    },
    /// Days since 1970.
    Date32,
    /// Microseconds since midnight.
    Time64,
    /// Microseconds since 1970, without a zone.
    Timestamp,
    /// Microseconds since 1970 in UTC.
    TimestampUtc,
    /// Months, days and nanoseconds.
    Interval,
    /// 16 bytes, marked as the extension type `arrow.uuid`.
    Uuid,
    /// `bytea`, and the stored bytes of a type that is exported as hex.
    Binary,
    /// The server's text, for every other type.
    Utf8,
}

impl Field<'_> {
    /// What its values become in Arrow.
    pub fn arrow_type(&self) -> ArrowType {
        if self.ty.is_array || self.as_text {
            return ArrowType::Utf8;
        }
        match self.ty.scalar {
            Scalar::Bool => ArrowType::Bool,
            Scalar::Int2 => ArrowType::Int16,
            Scalar::Int4 => ArrowType::Int32,
            Scalar::Int8 => ArrowType::Int64,
            Scalar::Oid => ArrowType::UInt32,
            Scalar::Float4 => ArrowType::Float32,
            Scalar::Float8 => ArrowType::Float64,
            Scalar::Numeric => decimal_of(self.ty.modifier).unwrap_or(ArrowType::Utf8),
            Scalar::Date => ArrowType::Date32,
            Scalar::Time => ArrowType::Time64,
            Scalar::Timestamp => ArrowType::Timestamp,
            Scalar::TimestampTz => ArrowType::TimestampUtc,
            Scalar::Interval => ArrowType::Interval,
            Scalar::Uuid => ArrowType::Uuid,
            Scalar::Bytea | Scalar::Hex => ArrowType::Binary,
            _ => ArrowType::Utf8,
        }
    }
}

/// A numeric's modifier is 4 more than a word with the precision in its upper half and the scale in its lower.
/// A negative scale reads as a large one here, and is refused with those.
fn decimal_of(modifier: i32) -> Option<ArrowType> {
    let word = u32::try_from(modifier).ok()?.checked_sub(4)?;
    let precision = word >> 16;
    let scale = u8::try_from(word as u16).ok()?;
    let fits = (1..=MAX_PRECISION).contains(&precision) && u32::from(scale) <= precision;
    (fits && Numeric::new(0, scale).is_some()).then_some(ArrowType::Decimal128 { precision: precision as u8, scale })
}

impl ArrowType {
    /// Whether its values are offsets into a buffer of bytes.
    pub(super) fn has_offsets(self) -> bool {
        matches!(self, Self::Binary | Self::Utf8)
    }

    /// The bytes that the values or offsets of so many rows take.
    pub(super) fn values_size(self, rows: usize) -> usize {
        match self {
            Self::Bool => rows.div_ceil(8),
            Self::Binary | Self::Utf8 => rows.saturating_add(1).saturating_mul(4),
            Self::Int16 => rows.saturating_mul(2),
            Self::Int32 | Self::UInt32 | Self::Float32 | Self::Date32 => rows.saturating_mul(4),
            Self::Int64 | Self::Float64 | Self::Time64 | Self::Timestamp | Self::TimestampUtc => rows.saturating_mul(8),
            Self::Decimal128 { .. } | Self::Interval | Self::Uuid => rows.saturating_mul(16),
        }
    }

    /// A value of a fixed width, in the low bytes of the result. `None` if this type has no such value.
    #[inline(always)]
    pub fn convert(self, value: Value<'_>) -> Result<Option<i128>> {
        Ok(match self {
            Self::Bool => Some((word_of(value)? as u8 != 0).into()),
            Self::Int16 | Self::Int32 | Self::Int64 | Self::UInt32 | Self::Float32 | Self::Float64 => {
                Some(word_of(value)?.into())
            }
            // The largest number is infinity, and overflows. The smallest is the other infinity.
            Self::Date32 => {
                let days = word_of(value)? as i32;
                days.checked_add(EPOCH_DAYS).filter(|_| days != i32::MIN).map(i128::from)
            }
            Self::Timestamp | Self::TimestampUtc => {
                let moment = word_of(value)? as i64;
                moment.checked_add(i64::from(EPOCH_DAYS) * DAY).filter(|_| moment != i64::MIN).map(i128::from)
            }
            Self::Time64 => Some(word_of(value)?).filter(|&time| time < DAY as u64).map(i128::from),
            Self::Interval => {
                let Interval { microseconds, days, months } = Interval::read(fixed_of(value)?);
                let months_and_days = u64::from(months as u32) | u64::from(days as u32) << 32;
                let nanoseconds = microseconds.checked_mul(1000);
                nanoseconds.map(|nanoseconds| i128::from(nanoseconds) << 64 | i128::from(months_and_days))
            }
            Self::Uuid => Some(i128::from_le_bytes(*fixed_of(value)?)),
            Self::Decimal128 { precision, scale } => units_of(bytes_of(value)?, precision, scale)?,
            Self::Binary | Self::Utf8 => return Err(WRONG_VALUE),
        })
    }
}

fn units_of(contents: &[u8], precision: u8, scale: u8) -> Result<Option<i128>> {
    const TOO_LONG: Error = Error::mismatch(c"a numeric has more digits than its type's modifier allows");
    let number = Numeric::decode(contents)?.ok_or(TOO_LONG)?;
    if number.finite().is_none() {
        return Ok(None);
    }
    let (units, _) = number.widened_like(Numeric::new(0, scale).ok_or(WRONG_VALUE)?).ok_or(TOO_LONG)?.parts();
    if units.unsigned_abs() >= 10u128.pow(precision.into()) {
        return Err(TOO_LONG);
    }
    Ok(Some(units))
}

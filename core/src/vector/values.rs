//! A vector as programs see it, and its values as Rust's types.

use super::outcome::Outcome;
use super::store::Vector;
use crate::error::{Error, ErrorKind, Result};
use crate::invariant::Invariant;
use crate::mask::{BATCH_ROWS, bit};
use crate::numeric::Numeric;
use crate::tuple::{Datum, Value};
use crate::types::Type;

const WRONG_TYPE: Error = Error::mismatch(c"the values do not fit the type that they are read as");
const UNDECIDED: Error = Error::new(ErrorKind::Undecided, c"only the host can get this value");

/// How [`Values`] are held, which follows from their [`Type`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// [`Type::Other`]: only NULLs are known.
    Opaque,
    /// In the outcome's mask of true rows.
    Bools,
    /// Every other by-value type.
    Words,
    /// `numeric`.
    Numerics,
    /// Text of all kinds, `bytea` and `uuid`.
    Bytes,
}

/// The values of an expression for some rows of a batch, or of a column of a [`Chunk`](crate::chunk::Chunk).
#[derive(Clone, Copy, Debug)]
pub struct Values<'v> {
    pub(crate) ty: Type,
    /// The rows that were asked for.
    pub(crate) asked: u64,
    pub(crate) outcome: Outcome,
    pub(crate) vector: Vector<'v>,
}

impl<'v> Values<'v> {
    /// Their type.
    pub fn ty(&self) -> Type {
        self.ty
    }

    /// How they are held.
    pub fn kind(&self) -> Kind {
        match self.vector {
            Vector::Opaque => Kind::Opaque,
            Vector::Bools(_) => Kind::Bools,
            Vector::Words(_) => Kind::Words,
            Vector::Numerics(_) => Kind::Numerics,
            Vector::Bytes(_) => Kind::Bytes,
        }
    }

    /// The rows that have a value.
    #[inline]
    pub fn rows(&self) -> u64 {
        self.outcome.valued(self.asked)
    }

    /// The rows that are NULL or undecided, and for a boolean those that are true.
    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// All datums at once, if they are [`Kind::Words`]. Those of rows without a value mean nothing.
    #[inline]
    pub fn words(&self) -> Option<&'v [Datum; BATCH_ROWS]> {
        if let Vector::Words(words) = self.vector { Some(&words.0) } else { None }
    }

    /// One row's value: `None` for a NULL and for a row that was not asked for, and an error for one
    /// that is undecided. A `char(n)` keeps its trailing spaces.
    #[inline]
    pub fn get<T: FromValue<'v>>(&self, row: usize) -> Result<Option<T>> {
        if row >= BATCH_ROWS || (self.asked & !self.outcome.nulls) & bit(row) == 0 {
            return Ok(None);
        }
        if self.outcome.undecided & bit(row) != 0 {
            return Err(UNDECIDED);
        }
        if !T::reads(self.ty) {
            return Err(WRONG_TYPE);
        }
        let value = match &self.vector {
            Vector::Opaque => return Err(WRONG_TYPE),
            Vector::Bools(truth) => Value::Word(truth >> row & 1),
            Vector::Words(words) => Value::Word(words[row]),
            Vector::Numerics(numerics) => return T::from_numeric(numerics.get(row)).map(Some),
            Vector::Bytes(bytes) => Value::Bytes(self.ty.padding().hidden().strip(bytes.get(row).or_internal_error()?)),
        };
        T::from_value(value, self.ty.length()).map(Some)
    }
}

/// The Rust types that a value can be read as.
///
/// | Type | Reads |
/// |---|---|
/// | `bool`, `i16`, `i32`, `f32`, `f64`, `u32` | the SQL type of that name; `i32` a `date` too, and `u32` an `oid` |
/// | `i64` | any integer, `date`, `time` or `timestamp` |
/// | [`Numeric`] | `numeric` |
/// | `&[u8]`, `&str` | the contents of any other type; `&str` if they are UTF-8 |
pub trait FromValue<'v>: sealed::Convert<'v> {}

impl<'v, T: sealed::Convert<'v>> FromValue<'v> for T {}

pub(crate) mod sealed {
    use super::{Numeric, Result, Type, Value, WRONG_TYPE};

    #[allow(unreachable_pub, reason = "it seals a public trait")]
    pub trait Convert<'v>: Sized {
        fn reads(ty: Type) -> bool;

        /// `length` is the stored length of the value's type or column, and 0 where that varies.
        fn from_value(value: Value<'v>, length: u32) -> Result<Self>;

        fn from_numeric(_: Numeric) -> Result<Self> {
            Err(WRONG_TYPE)
        }
    }
}

macro_rules! from_words {
    ($($type:ty: $types:pat, $lengths:pat, |$word:ident| $converted:expr;)*) => {$(
        impl sealed::Convert<'_> for $type {
            #[inline]
            fn reads(ty: Type) -> bool {
                matches!(ty, $types)
            }

            #[inline]
            fn from_value(value: Value<'_>, length: u32) -> Result<Self> {
                match (value, length) {
                    (Value::Word($word), $lengths) => Ok($converted),
                    _ => Err(WRONG_TYPE),
                }
            }
        }
    )*};
}

from_words! {
    bool: Type::Bool, 1, |word| word != 0;
    i16: Type::Int2, 2, |word| word as i16;
    i32: Type::Int2 | Type::Int4 | Type::Date, 2 | 4, |word| word as i32;
    i64: Type::Char | Type::Int2 | Type::Int4 | Type::Int8 | Type::Date | Type::Time | Type::Timestamp, _, |word| word as i64;
    u32: Type::Oid, 4, |word| word as u32;
    f32: Type::Float4, 4, |word| f32::from_bits(word as u32);
    f64: Type::Float8, 8, |word| f64::from_bits(word);
}

impl<'v> sealed::Convert<'v> for &'v [u8] {
    fn reads(_: Type) -> bool {
        true
    }

    #[inline]
    fn from_value(value: Value<'v>, _: u32) -> Result<Self> {
        value.bytes().ok_or(if matches!(value, Value::Varlena(_)) { UNDECIDED } else { WRONG_TYPE })
    }
}

impl<'v> sealed::Convert<'v> for &'v str {
    fn reads(_: Type) -> bool {
        true
    }

    fn from_value(value: Value<'v>, length: u32) -> Result<Self> {
        // Only a `name` is text of a fixed length, and it ends at its NUL.
        let padding = if length == Type::Name.length() { Type::Name.padding() } else { Type::Text.padding() };
        let contents = padding.strip(<&[u8]>::from_value(value, length)?);
        str::from_utf8(contents).map_err(|_| Error::mismatch(c"the text is not UTF-8"))
    }
}

impl sealed::Convert<'_> for Numeric {
    fn reads(ty: Type) -> bool {
        ty == Type::Numeric
    }

    fn from_value(value: Value<'_>, length: u32) -> Result<Self> {
        Self::decode(<&[u8]>::from_value(value, length)?)?.ok_or(UNDECIDED)
    }

    #[inline]
    fn from_numeric(numeric: Numeric) -> Result<Self> {
        Ok(numeric)
    }
}

//! The types with native kernels. A new one is a variant and a row of [`Type::traits`].

use super::Key;
use crate::error::{Error, Result};
use crate::tuple::{Attribute, Storage, Value, sign_extend};

/// Whether the kernels for `numeric` are built. Code that only they reach is behind this.
pub(crate) const HAS_NUMERIC: bool = cfg!(feature = "numeric");
pub(crate) const NO_NUMERIC: Error = Error::mismatch(c"the library was built without its `numeric` feature");

/// How an expression's values are read and compared. A domain has the type of its base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    /// Any type at all, for an expression that is only tested for NULL or counted.
    Other,
    /// `bool`.
    Bool,
    /// `"char"`.
    Char,
    /// `int2`.
    Int2,
    /// `int4`.
    Int4,
    /// `int8`.
    Int8,
    /// `oid`, and enums where only equality is asked.
    Oid,
    /// `float4`.
    Float4,
    /// `float8`.
    Float8,
    /// `date`: days since 2000-01-01.
    Date,
    /// `time`: microseconds since midnight.
    Time,
    /// `timestamp` and `timestamptz`: microseconds since 2000-01-01. A date that meets one means
    /// midnight without a time zone, so comparing a date with a `timestamptz` is the host's job.
    Timestamp,
    /// `numeric`.
    Numeric,
    /// `text` and `varchar`, compared by their bytes. That is the server's equality under any
    /// deterministic collation, and its order under the C collation.
    Text,
    /// `char(n)`: as text, but comparisons ignore trailing spaces.
    Bpchar,
    /// `name`: as text, up to its NUL.
    Name,
    /// `bytea`.
    Bytea,
    /// `uuid`.
    Uuid,
}

/// Types of one family can be compared with each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    None,
    Bool,
    Char,
    Integer,
    Oid,
    Float,
    Moment,
    Time,
    Numeric,
    Text,
    Bytea,
    Uuid,
}

/// What follows a value's significant bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Padding {
    None,
    Spaces,
    Nul,
}

/// Which kernel compares a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Opaque,
    Word(Key),
    Numeric,
    Bytes(Padding),
}

#[derive(Clone, Copy)]
pub(super) struct Traits {
    pub(super) family: Family,
    pub(super) class: Class,
    /// The stored length; 0 for a varlena.
    pub(super) length: u32,
}

impl Type {
    #[inline]
    pub(super) const fn traits(self) -> Traits {
        let (family, class, length) = match self {
            Self::Other => (Family::None, Class::Opaque, 0),
            Self::Bool => (Family::Bool, Class::Word(Key::Nonzero), 1),
            Self::Char => (Family::Char, Class::Word(Key::Unsigned), 1),
            Self::Int2 => (Family::Integer, Class::Word(Key::Signed), 2),
            Self::Int4 => (Family::Integer, Class::Word(Key::Signed), 4),
            Self::Int8 => (Family::Integer, Class::Word(Key::Signed), 8),
            Self::Oid => (Family::Oid, Class::Word(Key::Unsigned), 4),
            Self::Float4 => (Family::Float, Class::Word(Key::Float4), 4),
            Self::Float8 => (Family::Float, Class::Word(Key::Float8), 8),
            Self::Date => (Family::Moment, Class::Word(Key::Signed), 4),
            Self::Time => (Family::Time, Class::Word(Key::Signed), 8),
            Self::Timestamp => (Family::Moment, Class::Word(Key::Signed), 8),
            Self::Numeric => (Family::Numeric, Class::Numeric, 0),
            Self::Text => (Family::Text, Class::Bytes(Padding::None), 0),
            Self::Bpchar => (Family::Text, Class::Bytes(Padding::Spaces), 0),
            Self::Name => (Family::Text, Class::Bytes(Padding::Nul), 64),
            Self::Bytea => (Family::Bytea, Class::Bytes(Padding::None), 0),
            Self::Uuid => (Family::Uuid, Class::Bytes(Padding::None), 16),
        };
        Traits { family, class, length }
    }

    pub(crate) const fn family(self) -> Family {
        self.traits().family
    }

    /// How this type's words are put in order when they meet those of `other`.
    #[inline]
    pub(crate) fn key_against(self, other: Self) -> Option<Key> {
        match (self.traits().class, self, other) {
            (_, Self::Date, Self::Timestamp) => Some(Key::Midnight),
            (Class::Word(key), ..) => Some(key),
            _ => None,
        }
    }

    pub(super) fn fits(self, column: &Attribute) -> bool {
        let Traits { class, length, .. } = self.traits();
        let storage = match (class, length) {
            (Class::Opaque, _) => return true,
            (Class::Word(_), _) => Storage::Word,
            (_, 0) => Storage::Varlena,
            _ => Storage::Fixed,
        };
        (column.storage, column.length) == (storage, length)
    }

    /// The value as a deformer would give it, if it is one of this type.
    pub(crate) fn accept(self, value: Value<'_>) -> Result<Value<'_>> {
        let Traits { class, length, .. } = self.traits();
        let fits = match (class, value) {
            (_, Value::Null) | (Class::Opaque, _) => true,
            (Class::Word(key), Value::Word(word)) => {
                let extended = sign_extend(word, length);
                let unsigned = word.unbounded_shr(length * 8) == 0;
                let fits = match key {
                    Key::Nonzero => word <= 1,
                    Key::Signed => extended == word,
                    _ => extended == word || unsigned,
                };
                if fits {
                    return Ok(Value::Word(extended));
                }
                false
            }
            (Class::Word(_), _) | (_, Value::Word(_)) => false,
            (_, Value::Bytes(bytes)) => length == 0 || bytes.len() == length as usize || self == Self::Name,
            (_, Value::Varlena(_)) => length == 0,
        };
        if fits { Ok(value) } else { Err(Error::mismatch(c"a value does not fit its type")) }
    }
}

impl Padding {
    #[inline(always)]
    pub(super) fn strip(self, mut bytes: &[u8]) -> &[u8] {
        match self {
            Self::None => bytes,
            Self::Nul => bytes.split(|&byte| byte == 0).next().unwrap_or_default(),
            Self::Spaces => {
                while let [rest @ .., b' ', b' ', b' ', b' ', b' ', b' ', b' ', b' '] = bytes {
                    bytes = rest;
                }
                while let [rest @ .., b' '] = bytes {
                    bytes = rest;
                }
                bytes
            }
        }
    }
}

//! One column's value.

use super::Varlena;

/// A value as the server passes it, 64 bits wide on every target: a by-value type sign-extended from
/// its width, or else the address of the stored bytes.
pub type Datum = u64;

/// Makes a datum of the low `length` bytes of `word`.
#[inline(always)]
pub(crate) fn sign_extend(word: u64, length: u32) -> Datum {
    let unused = 64u32.wrapping_sub(length * 8) % 64;
    ((word << unused) as i64 >> unused) as u64
}

/// A value that safe code can read.
#[derive(Clone, Copy, Debug, Eq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// SQL's NULL.
    Null,
    /// A by-value type. Floats are their bits. It is sign-extended from its width; on input, zero-extended will do.
    Word(u64),
    /// Bytes without a header: a fixed-length type, or a C string with its NUL. On input it also
    /// serves for the contents of a varlena.
    Bytes(&'a [u8]),
    /// A variable-length value in one of its stored forms.
    Varlena(Varlena<'a>),
    /// The bits of an `f32`, as `into()` gives them. A constant of `float4` must be this, since a word could be an
    /// integer. Elsewhere it stands for its word, which is what the library gives back.
    Float4(u32),
    /// Likewise for an `f64` and `float8`.
    Float8(u64),
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Null, Self::Null) => true,
            (Self::Bytes(own), Self::Bytes(other)) => own == other,
            (Self::Varlena(own), Self::Varlena(other)) => own == other,
            (own, other) => own.word().is_some() && own.word() == other.word(),
        }
    }
}

impl<'a> Value<'a> {
    /// A result of `float8`. It is a word, like a value that is read from a row.
    pub(crate) fn of_float8(number: Option<f64>) -> Self {
        number.map_or(Self::Null, |number| Self::Word(number.to_bits()))
    }

    /// The value as a row holds it: a float is a word there.
    pub(crate) fn as_stored(self) -> Self {
        self.word().map_or(self, Self::Word)
    }

    /// The bits of a by-value type.
    #[inline]
    pub fn word(self) -> Option<u64> {
        match self {
            Self::Word(word) | Self::Float8(word) => Some(word),
            Self::Float4(bits) => Some(bits as i32 as Datum),
            _ => None,
        }
    }

    /// The contents of a by-reference type, unless they are compressed or stored out of line.
    #[inline]
    pub fn bytes(self) -> Option<&'a [u8]> {
        match self {
            Self::Bytes(bytes) => Some(bytes),
            Self::Varlena(varlena) => varlena.contents(),
            Self::Null | Self::Word(_) | Self::Float4(_) | Self::Float8(_) => None,
        }
    }

    /// The value as the server would pass it; 0 for NULL.
    #[inline]
    pub fn datum(self) -> Datum {
        match self {
            Self::Null => 0,
            Self::Word(word) | Self::Float8(word) => word,
            Self::Float4(bits) => bits as i32 as Datum,
            Self::Bytes(bytes) => bytes.as_ptr().expose_provenance() as Datum,
            Self::Varlena(varlena) => varlena.stored().as_ptr().expose_provenance() as Datum,
        }
    }
}

macro_rules! words_from {
    ($($type:ty => |$value:ident| $signed:expr,)*) => {$(
        impl From<$type> for Value<'_> {
            fn from($value: $type) -> Self {
                Self::Word(i64::from($signed) as u64)
            }
        }
    )*};
}

words_from! {
    bool => |value| value,
    i16 => |value| value,
    i32 => |value| value,
    i64 => |value| value,
    u32 => |value| value as i32,
}

impl From<f32> for Value<'_> {
    fn from(number: f32) -> Self {
        Self::Float4(number.to_bits())
    }
}

impl From<f64> for Value<'_> {
    fn from(number: f64) -> Self {
        Self::Float8(number.to_bits())
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Bytes(text.as_bytes())
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

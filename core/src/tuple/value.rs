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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

impl<'a> Value<'a> {
    /// The bits of a by-value type.
    pub fn word(self) -> Option<u64> {
        match self {
            Self::Word(word) => Some(word),
            _ => None,
        }
    }

    /// The contents of a by-reference type, unless they are compressed or stored out of line.
    #[inline]
    pub fn bytes(self) -> Option<&'a [u8]> {
        match self {
            Self::Bytes(bytes) => Some(bytes),
            Self::Varlena(varlena) => varlena.contents(),
            Self::Null | Self::Word(_) => None,
        }
    }

    /// The value as the server would pass it; 0 for NULL.
    #[inline]
    pub fn datum(self) -> Datum {
        match self {
            Self::Null => 0,
            Self::Word(word) => word,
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
    f32 => |value| value.to_bits() as i32,
    f64 => |value| value.to_bits() as i64,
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

//! The types with native kernels. A new one is a row of the table below.

pub(crate) mod calendar;
mod constant;
mod key;
mod padding;
mod zone;

pub use constant::parse_constant;
pub(crate) use key::SortKey;
pub(crate) use padding::Padding;
pub(crate) use zone::Zone;
pub use zone::ZoneSpan;

use crate::error::{Error, Result};
use crate::tuple::varlena::LONG_CAPACITY;
use crate::tuple::{Attribute, Datum, Storage, Value, sign_extend};

/// Whether the kernels for `numeric` are built. Code that only they reach is behind this.
pub(crate) const HAS_NUMERIC: bool = cfg!(feature = "numeric");
pub(crate) const NO_NUMERIC: Error = Error::mismatch(c"the library was built without its `numeric` feature");

macro_rules! types {
    ($($(#[$documentation:meta])* $name:ident: $family:ident, $class:expr, $length:literal;)*) => {
        /// How an expression's values are read and compared. A domain has the type of its base.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Type {
            $($(#[$documentation])* $name,)*
        }

        impl Type {
            /// Every type. Its place here is its number in the C ABI, and never changes.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            #[inline]
            const fn traits(self) -> &'static Traits {
                match self {
                    $(Self::$name => &Traits { family: Family::$family, class: $class, length: $length },)*
                }
            }
        }
    };
}

// Name: family, class, and the stored length or 0 for a varlena.
types! {
    /// Any type at all, for an expression that is only tested for NULL or counted.
    Other: None, Class::Opaque, 0;
    /// `bool`.
    Bool: Bool, Class::Bool, 1;
    /// `"char"`.
    Char: Char, Class::Word(SortKey::Unsigned), 1;
    /// `int2`.
    Int2: Integer, Class::Word(SortKey::Signed), 2;
    /// `int4`.
    Int4: Integer, Class::Word(SortKey::Signed), 4;
    /// `int8`.
    Int8: Integer, Class::Word(SortKey::Signed), 8;
    /// `oid`, and enums where only equality is asked.
    Oid: Oid, Class::Word(SortKey::Unsigned), 4;
    /// `float4`.
    Float4: Float, Class::Word(SortKey::Float4), 4;
    /// `float8`.
    Float8: Float, Class::Word(SortKey::Float8), 8;
    /// `date`: days since 2000-01-01.
    Date: Moment, Class::Word(SortKey::Signed), 4;
    /// `time`: microseconds since midnight.
    Time: Time, Class::Word(SortKey::Signed), 8;
    /// `timestamp` and `timestamptz`: microseconds since 2000-01-01. A date that meets one means
    /// midnight without a time zone, so comparing a date with a `timestamptz` is the host's job.
    Timestamp: Moment, Class::Word(SortKey::Signed), 8;
    /// `numeric`.
    Numeric: Numeric, Class::Numeric, 0;
    /// `text` and `varchar`, compared by their bytes. That is the server's equality under any
    /// deterministic collation, and its order under the C collation.
    Text: Text, Class::Bytes(Padding::None), 0;
    /// `char(n)`: as text, but comparisons ignore trailing spaces.
    Bpchar: Text, Class::Bytes(Padding::Spaces), 0;
    /// `name`: as text, up to its NUL.
    Name: Text, Class::Bytes(Padding::Nul), 64;
    /// `bytea`.
    Bytea: Bytea, Class::Bytes(Padding::None), 0;
    /// `uuid`.
    Uuid: Uuid, Class::Bytes(Padding::None), 16;
    /// `jsonb`, as an argument or a result of functions. Equal values can differ in their bytes, so it
    /// is no key, and has an equality of its own.
    Jsonb: None, Class::Bytes(Padding::None), 0;
    /// `interval`, as an argument or a result of functions. It cannot be compared.
    Interval: None, Class::Bytes(Padding::None), 16;
}

struct Traits {
    family: Family,
    class: Class,
    length: u8,
}

/// Types of one family can be compared with each other, and those of none with nothing.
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

/// Which kind of vector holds a type's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Opaque,
    Bool,
    Word(SortKey),
    Numeric,
    Bytes(Padding),
}

impl Type {
    /// The type for a built-in type's OID, and [`Type::Other`] for any other. Give a domain as its base type.
    pub const fn of_oid(oid: u32) -> Self {
        match oid {
            16 => Self::Bool,
            17 => Self::Bytea,
            18 => Self::Char,
            19 => Self::Name,
            20 => Self::Int8,
            21 => Self::Int2,
            23 => Self::Int4,
            25 | 1043 => Self::Text,
            26 => Self::Oid,
            700 => Self::Float4,
            701 => Self::Float8,
            1042 => Self::Bpchar,
            1082 => Self::Date,
            1083 => Self::Time,
            1114 | 1184 => Self::Timestamp,
            1186 => Self::Interval,
            1700 => Self::Numeric,
            2950 => Self::Uuid,
            3802 => Self::Jsonb,
            _ => Self::Other,
        }
    }

    /// Whether a column of type `declared` may be read as this one. As `bytea`, any value that is passed by
    /// reference gives its stored bytes.
    pub(crate) fn may_read(self, declared: Self) -> bool {
        self == declared || declared == Self::Other || matches!(self, Self::Other | Self::Bytea)
    }

    pub(crate) const fn family(self) -> Family {
        self.traits().family
    }

    #[inline]
    pub(crate) const fn class(self) -> Class {
        self.traits().class
    }

    /// The stored length; 0 for a varlena.
    #[inline]
    pub(crate) const fn length(self) -> u32 {
        self.traits().length as u32
    }

    pub(crate) fn padding(self) -> Padding {
        if let Class::Bytes(padding) = self.class() { padding } else { Padding::None }
    }

    /// How this type's words are put in order when they meet those of `other`.
    #[inline]
    pub(crate) fn key_against(self, other: Self) -> SortKey {
        if self == Self::Date && other == Self::Timestamp {
            return SortKey::Midnight;
        }
        if let Class::Word(key) = self.class() { key } else { SortKey::Signed }
    }

    pub(crate) fn expect_comparable(self, other: Self) -> Result<()> {
        if self.family() != other.family() || self.family() == Family::None {
            return Err(Error::mismatch(c"these two types cannot be compared natively"));
        }
        Ok(())
    }

    pub(crate) fn fits(self, column: &Attribute) -> bool {
        let storage = match self.class() {
            Class::Opaque => return true,
            _ if self == Self::Bytea => return column.storage != Storage::Word,
            Class::Bool | Class::Word(_) => Storage::Word,
            Class::Numeric | Class::Bytes(_) if self.length() == 0 => Storage::Varlena,
            Class::Numeric | Class::Bytes(_) => Storage::Fixed,
        };
        column.storage == storage && column.length == self.length()
    }

    /// The value as a deformer would give it, if it is one of this type.
    pub(crate) fn accept(self, value: Value<'_>) -> Result<Value<'_>> {
        let length = self.length();
        let accepted = match (self.class(), value) {
            (_, Value::Null) | (Class::Opaque, _) => Some(value),
            (_, Value::Float4(_)) => (self == Self::Float4).then_some(Value::Word(value.datum())),
            (_, Value::Float8(bits)) => (self == Self::Float8).then_some(Value::Word(bits)),
            (Class::Bool, Value::Word(word)) => (word <= 1).then_some(value),
            (Class::Word(key), Value::Word(word)) => {
                let extended = sign_extend(word, length);
                let is_zero_extended = key != SortKey::Signed && word.unbounded_shr(length * 8) == 0;
                (extended == word || is_zero_extended).then_some(Value::Word(extended))
            }
            (Class::Bool | Class::Word(_), _) | (_, Value::Word(_)) => None,
            (_, Value::Bytes(bytes)) => {
                let varies = length == 0 || self == Self::Name;
                let fits = if varies { bytes.len() <= LONG_CAPACITY } else { bytes.len() == length as usize };
                fits.then_some(value)
            }
            (_, Value::Varlena(_)) => (length == 0).then_some(value),
        };
        accepted.ok_or(Error::mismatch(c"a value does not fit its type"))
    }

    /// Like [`Type::accept`] for a value that the host has written, and not read from a row. A bare word is no float
    /// here: the integer 50 would pass for 2.5e-322.
    pub(crate) fn accept_constant(self, value: Value<'_>) -> Result<Value<'_>> {
        if self.family() == Family::Float && matches!(value, Value::Word(_)) {
            return Err(Error::mismatch(c"a constant of a float type must be given as a float, and not as a word"));
        }
        self.accept(value)
    }

    /// An integer as a datum of this type; `None` if it is out of the type's range.
    #[inline(always)]
    pub(crate) fn integer_datum(self, integer: i64) -> Option<Datum> {
        let word = integer as Datum;
        (sign_extend(word, self.length()) == word).then_some(word)
    }

    /// The value of a datum of this float type.
    #[inline(always)]
    pub(crate) fn float(self, datum: Datum) -> f64 {
        if self == Self::Float4 { f32::from_bits(datum as u32).into() } else { f64::from_bits(datum) }
    }

    /// Rounds to this float type.
    #[inline(always)]
    pub(crate) fn float_datum(self, value: f64) -> Datum {
        if self == Self::Float4 { (value as f32).to_bits() as i32 as Datum } else { value.to_bits() }
    }
}

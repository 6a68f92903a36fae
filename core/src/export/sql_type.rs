//! The types that can be exported, by their OIDs.

use crate::error::{Error, Result};
use crate::tuple::{Attribute, Storage, Value};

pub(super) const WRONG_VALUE: Error = Error::mismatch(c"the value does not fit the type that it is exported as");

/// The size of a `name`, with the NUL that ends it.
const NAME_SIZE: usize = 64;

/// A type that is no array. Types that are stored and printed alike share a variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    Bool,
    Char,
    Int2,
    Int4,
    Int8,
    Oid,
    Float4,
    Float8,
    Numeric,
    Text,
    Name,
    Bytea,
    Uuid,
    Date,
    Time,
    TimeTz,
    Timestamp,
    TimestampTz,
    Interval,
    Inet,
    Cidr,
    Jsonb,
    Enum,
    /// The stored bytes of any type.
    Hex,
}

/// Each type's OID, and that of its arrays. They are the same in every version.
const BUILT_IN: [(u16, u16, Scalar); 25] = [
    (16, 1000, Scalar::Bool),
    (17, 1001, Scalar::Bytea),
    (18, 1002, Scalar::Char),
    (19, 1003, Scalar::Name),
    (20, 1016, Scalar::Int8),
    (21, 1005, Scalar::Int2),
    (23, 1007, Scalar::Int4),
    (25, 1009, Scalar::Text),
    (26, 1028, Scalar::Oid),
    (114, 199, Scalar::Text), // json keeps the text that it was given.
    (650, 651, Scalar::Cidr),
    (700, 1021, Scalar::Float4),
    (701, 1022, Scalar::Float8),
    (869, 1041, Scalar::Inet),
    (1042, 1014, Scalar::Text), // char(n)
    (1043, 1015, Scalar::Text), // varchar
    (1082, 1182, Scalar::Date),
    (1083, 1183, Scalar::Time),
    (1114, 1115, Scalar::Timestamp),
    (1184, 1185, Scalar::TimestampTz),
    (1186, 1187, Scalar::Interval),
    (1266, 1270, Scalar::TimeTz),
    (1700, 1231, Scalar::Numeric),
    (2950, 2951, Scalar::Uuid),
    (3802, 3807, Scalar::Jsonb),
];

/// How an element lies in an array.
#[derive(Clone, Copy, Debug)]
pub(super) enum Element {
    /// Of this many bytes.
    Word(usize),
    /// The next starts `padded` bytes on.
    Fixed { length: usize, padded: usize },
    /// Padded to a multiple of 4 bytes.
    Varlena,
}

impl Scalar {
    pub(super) fn element(self) -> Element {
        match self {
            Self::Bool | Self::Char => Element::Word(1),
            Self::Int2 => Element::Word(2),
            Self::Int4 | Self::Oid | Self::Float4 | Self::Date | Self::Enum => Element::Word(4),
            Self::Int8 | Self::Float8 | Self::Time | Self::Timestamp | Self::TimestampTz => Element::Word(8),
            Self::Name => Element::Fixed { length: NAME_SIZE, padded: NAME_SIZE },
            Self::Uuid | Self::Interval => Element::Fixed { length: 16, padded: 16 },
            Self::TimeTz => Element::Fixed { length: 12, padded: 16 },
            Self::Numeric | Self::Text | Self::Bytea | Self::Inet | Self::Cidr | Self::Jsonb | Self::Hex => {
                Element::Varlena
            }
        }
    }
}

/// One value of an enum: a row of `pg_enum`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Label {
    /// What a column stores for it.
    pub oid: u32,
    /// Its text, up to the first NUL.
    pub text: [u8; NAME_SIZE],
}

/// What the export must know of a column's type. A domain has its base's type.
#[derive(Clone, Copy, Debug)]
pub struct SqlType<'a> {
    pub(super) scalar: Scalar,
    pub(super) is_array: bool,
    pub(super) has_infinite_intervals: bool,
    pub(super) modifier: i32,
    /// For [`Scalar::Hex`]: how many bytes of a word are stored.
    word_length: u8,
    labels: &'a [Label],
}

impl<'a> SqlType<'a> {
    const fn plain(scalar: Scalar) -> Self {
        Self { scalar, is_array: false, has_infinite_intervals: true, modifier: -1, word_length: 0, labels: &[] }
    }

    /// A built-in type, or an array of one. Any other OID is refused.
    pub fn of(oid: u32) -> Result<Self> {
        for &(own, of_array, scalar) in &BUILT_IN {
            if oid == own.into() || oid == of_array.into() {
                return Ok(Self { is_array: oid == of_array.into(), ..Self::plain(scalar) });
            }
        }
        Err(Error::mismatch(c"values of this type can only be exported as hex"))
    }

    /// An enum. The labels are in the order of their OIDs, and may include those of other enums.
    pub fn enumeration(labels: &'a [Label]) -> Result<Self> {
        if !labels.is_sorted_by(|left, right| left.oid < right.oid) {
            return Err(Error::invalid(c"the labels are not in the order of their OIDs"));
        }
        Ok(Self { labels, ..Self::plain(Scalar::Enum) })
    }

    /// Any type, whose stored bytes are exported as a `bytea`. `length` is its `typlen`.
    pub fn hex(length: i16) -> Self {
        Self { word_length: length.clamp(0, 8) as u8, ..Self::plain(Scalar::Hex) }
    }

    /// An array of this type, for elements that are enums or domains.
    pub fn array(self) -> Result<Self> {
        if self.is_array || self.scalar == Scalar::Hex {
            return Err(Error::mismatch(c"an array of arrays or of unknown elements can only be exported as hex"));
        }
        Ok(Self { is_array: true, ..self })
    }

    /// The type with a column's `atttypmod`, which makes a `numeric(p,s)` a decimal in Arrow.
    pub fn with_modifier(self, modifier: i32) -> Self {
        Self { modifier, ..self }
    }

    /// The type as servers before version 17 have it: their largest and smallest interval are no infinities.
    pub fn before_17(self) -> Self {
        Self { has_infinite_intervals: false, ..self }
    }

    /// Whether a column is stored as values of this type are, and is not known to be of another.
    #[inline]
    pub(super) fn fits(&self, column: &Attribute) -> bool {
        if self.scalar == Scalar::Hex {
            return column.storage != Storage::Word || column.length == self.word_length.into();
        }
        if Self::of(column.type_oid.into()).is_ok_and(|own| (own.scalar, own.is_array) != (self.scalar, self.is_array))
        {
            return false;
        }
        let length = column.length as usize;
        match if self.is_array { Element::Varlena } else { self.scalar.element() } {
            Element::Word(own) => column.storage == Storage::Word && length == own,
            Element::Fixed { length: own, .. } => column.storage == Storage::Fixed && length == own,
            Element::Varlena => column.storage == Storage::Varlena,
        }
    }

    /// The bytes of a word that a column of this type stores, for [`Scalar::Hex`].
    pub(super) fn stored_word<'w>(&self, word: &'w [u8; 8]) -> Result<&'w [u8]> {
        word.get(..self.word_length.into()).filter(|stored| !stored.is_empty()).ok_or(WRONG_VALUE)
    }

    pub(super) fn label(&self, oid: u32) -> Result<&'a [u8]> {
        let index = self.labels.binary_search_by_key(&oid, |label| label.oid).ok();
        let label = index.and_then(|index| self.labels.get(index));
        Ok(up_to_nul(&label.ok_or(Error::damaged(c"an enum's value has no label"))?.text))
    }
}

pub(super) fn up_to_nul(name: &[u8]) -> &[u8] {
    name.split(|&byte| byte == 0).next().unwrap_or(name)
}

/// A host's floats are made words where they come in, so that the loops over a page have one kind to test for.
#[inline(always)]
pub(super) fn word_of(value: Value<'_>) -> Result<u64> {
    if let Value::Word(word) = value { Ok(word) } else { Err(WRONG_VALUE) }
}

#[inline(always)]
pub(super) fn bytes_of(value: Value<'_>) -> Result<&[u8]> {
    const NOT_PLAIN: Error = Error::new(crate::ErrorKind::Undecided, c"the value is compressed or out of line");
    value.bytes().ok_or(if matches!(value, Value::Varlena(_)) { NOT_PLAIN } else { WRONG_VALUE })
}

#[inline(always)]
pub(super) fn fixed_of<const N: usize>(value: Value<'_>) -> Result<&[u8; N]> {
    bytes_of(value)?.try_into().map_err(|_| WRONG_VALUE)
}

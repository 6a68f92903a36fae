//! Keys in the one form that equal values of a whole family of types share.

use core::hash::Hasher;

use foldhash::SharedSeed;
use foldhash::quality::FoldHasher;

use super::field::Field;
use crate::chunk::Cell;
use crate::error::{Error, Result};
use crate::keys::{Key, add_bytes, hash_of_bytes, hash_of_numeric, without_trailing_zeros};
use crate::mask::rows;
use crate::numeric::Numeric;
use crate::types::{Class, Family, HAS_NUMERIC, SortKey, Type};
use crate::vector::{Values, Vector};

/// Where a record has one key: a word, the two halves of a numeric's units and its scale, or the start and the length
/// of its bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct JoinKey {
    pub(super) ty: Type,
    pub(super) fields: [Field; 3],
}

/// Words become their sort keys, numerics lose their trailing zeros, and bytes their padding.
#[inline(always)]
pub(super) fn canonical(ty: Type, cell: Cell<'_>) -> Cell<'_> {
    match cell {
        Cell::Word(word) => Cell::Word(ty.key_against(ty).of(word) as u64),
        Cell::Numeric(numeric) if HAS_NUMERIC => {
            let (units, scale) = without_trailing_zeros(numeric);
            Cell::Numeric(Numeric::from_parts(units, scale))
        }
        Cell::Bytes(bytes) => Cell::Bytes(ty.padding().strip(bytes)),
        other => other,
    }
}

/// Visits some rows that have a value, with their canonical keys. Each kind of vector gets a loop of its own.
#[inline(always)]
pub(super) fn each_key<'v>(values: &Values<'v>, valued: u64, mut visit: impl FnMut(usize, Cell<'v>)) {
    let ty = values.ty;
    match &values.vector {
        Vector::Words(words) => rows(valued).for_each(
            #[inline(always)]
            |row| visit(row, canonical(ty, Cell::Word(words[row]))),
        ),
        Vector::Bytes(bytes) => {
            // Only a damaged page changes under a span.
            for row in rows(valued) {
                visit(row, canonical(ty, Cell::Bytes(bytes.get(row).unwrap_or_default())));
            }
        }
        _ => rows(valued).for_each(|row| visit(row, canonical(ty, Cell::of_row(values, row)))),
    }
}

/// Up to 16 bytes are two words that may overlap, and need no call.
#[inline(always)]
pub(super) fn have_same_bytes(one: &[u8], other: &[u8]) -> bool {
    if one.len() == other.len() && (8..=16).contains(&one.len()) {
        return (one.first_chunk::<8>() == other.first_chunk()) & (one.last_chunk::<8>() == other.last_chunk());
    }
    one == other
}

/// Adds a canonical key to the hash of those before it. With only the first seed secret, one word of a key could cancel
/// all that came before it.
#[inline(always)]
pub(super) fn hash(earlier: u64, cell: Cell<'_>, seeds: &SharedSeed) -> u64 {
    let mut hasher = FoldHasher::with_seed(earlier, seeds);
    match cell {
        Cell::Null => {}
        Cell::Word(word) => hasher.write_u64(word),
        Cell::Numeric(numeric) => {
            hasher.write_u128(numeric.parts().0 as u128);
            hasher.write_u8(numeric.parts().1);
        }
        Cell::Bytes(bytes) => {
            hasher.write_u64(bytes.len() as u64);
            add_bytes(&mut hasher, bytes);
        }
    }
    hasher.finish()
}

/// A canonical key's part of a [fingerprint](crate::prune::fingerprint).
#[inline(always)]
pub(super) fn fingerprint_of(cell: Cell<'_>) -> u64 {
    match cell {
        Cell::Word(word) => word,
        Cell::Numeric(numeric) if HAS_NUMERIC => hash_of_numeric(numeric),
        Cell::Bytes(bytes) => hash_of_bytes(bytes),
        Cell::Null | Cell::Numeric(_) => 0,
    }
}

impl JoinKey {
    pub(super) fn new(ty: Type) -> Result<Self> {
        Key::expect_groupable(ty)?;
        let bits = match ty.class() {
            Class::Numeric => [64, 64, 8],
            Class::Bytes(_) => [16, 16, 0],
            Class::Word(SortKey::Signed) => [8 * ty.length(), 0, 0],
            _ => [64, 0, 0],
        };
        Ok(Self { ty, fields: bits.map(Field::of) })
    }

    #[inline(always)]
    pub(super) fn is_word(&self) -> bool {
        matches!(self.ty.class(), Class::Bool | Class::Word(_))
    }

    #[inline(always)]
    pub(super) fn is_bytes(&self) -> bool {
        matches!(self.ty.class(), Class::Bytes(_))
    }

    /// A date and a timestamp are of one family, but their words mean different things.
    #[inline(always)]
    pub(super) fn expect_partner(&self, other: Type) -> Result<()> {
        if self.ty == other || (self.ty.family() == other.family() && other.family() != Family::Moment) {
            return Ok(());
        }
        Err(Error::mismatch(c"keys of these two types cannot be joined"))
    }

    #[inline(always)]
    fn numeric_in(&self, record: &[u64]) -> Numeric {
        let [low, high, scale] = self.fields.map(|field| field.unsigned(record));
        Numeric::from_parts((u128::from(high) << 64 | u128::from(low)) as i128, scale as u8)
    }

    #[inline(always)]
    fn bytes_in<'r>(&self, record: &'r [u64]) -> &'r [u8] {
        let (start, length) = (self.fields[0].unsigned(record) as usize, self.fields[1].unsigned(record) as usize);
        bytemuck::must_cast_slice(record).get(start..start + length).unwrap_or_default()
    }

    /// Its canonical value, in a record that has no NULL key.
    #[inline(always)]
    pub(super) fn read<'r>(&self, record: &'r [u64]) -> Cell<'r> {
        match self.ty.class() {
            Class::Numeric => Cell::Numeric(self.numeric_in(record)),
            Class::Bytes(_) => Cell::Bytes(self.bytes_in(record)),
            _ => Cell::Word(self.fields[0].signed(record)),
        }
    }

    /// Whether that is this canonical value of its family.
    #[inline(always)]
    pub(super) fn equals(&self, record: &[u64], other: Cell<'_>) -> bool {
        match other {
            Cell::Null => false,
            Cell::Word(word) => self.fields[0].signed(record) == word,
            Cell::Numeric(numeric) => self.numeric_in(record).parts() == numeric.parts(),
            Cell::Bytes(bytes) => have_same_bytes(self.bytes_in(record), bytes),
        }
    }

    /// For a canonical word or numeric. Bytes are placed with the record's other values.
    #[inline(always)]
    pub(super) fn write(&self, record: &mut [u64], cell: Cell<'_>) {
        let [first, second, third] = self.fields;
        match cell {
            Cell::Word(word) => first.set(record, word),
            Cell::Numeric(numeric) => {
                let (units, scale) = numeric.parts();
                first.set(record, units as u64);
                second.set(record, (units >> 64) as u64);
                third.set(record, scale.into());
            }
            Cell::Null | Cell::Bytes(_) => {}
        }
    }
}

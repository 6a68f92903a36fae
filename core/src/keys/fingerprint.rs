//! One word for a row's keys, which is the same for keys that are equal in SQL.

use super::hash::{combine, hash_of_bytes, hash_of_numeric};
use crate::error::{Error, ErrorKind, Result};
use crate::mask::{PerRow, bit, rows};
use crate::numeric::Numeric;
use crate::tuple::Value;
use crate::types::{Class, HAS_NUMERIC, Type};
use crate::vector::{Values, Vector};
use crate::work::Work;

const NO_EQUALITY: Error = Error::mismatch(c"a key must have a type that can be compared");

/// The fingerprint of one row's keys, or `None` if one is NULL. Integers of any width agree, as do floats and kinds of
/// text. For a single integer, date or time it is that number.
///
/// A value that is not plain, or too long a `numeric`, is [`ErrorKind::Undecided`].
pub fn fingerprint<'v>(keys: impl IntoIterator<Item = (Type, Value<'v>)>) -> Result<Option<i64>> {
    const UNREADABLE: Error = Error::new(ErrorKind::Undecided, c"the key is too long, compressed or out of line");
    let mut combined = None;
    for (ty, value) in keys {
        let own = match (ty.class(), ty.accept(value)?) {
            (_, Value::Null) => return Ok(None),
            (Class::Opaque, _) => return Err(NO_EQUALITY),
            (_, Value::Word(word)) => ty.key_against(ty).of(word) as u64,
            (Class::Numeric, value) => {
                hash_of_numeric(Numeric::decode(value.bytes().ok_or(UNREADABLE)?)?.ok_or(UNREADABLE)?)
            }
            (_, value) => hash_of_bytes(ty.padding().strip(value.bytes().ok_or(UNREADABLE)?)),
        };
        combined = Some(combined.map_or(own, |earlier| combine(earlier, own)));
    }
    Ok(Some(combined.ok_or(Error::invalid(c"there must be at least one key"))? as i64))
}

/// [`fingerprint`] for a batch, key by key.
pub(crate) struct Fingerprints {
    pub(crate) words: PerRow<u64>,
    /// The rows that have one. Of the others, those that are not `unknown` have a NULL.
    pub(crate) rows: u64,
    pub(crate) unknown: u64,
    is_first: bool,
}

impl Fingerprints {
    #[inline(always)]
    pub(crate) fn of(rows: u64) -> Self {
        Self { words: PerRow::filled(0), rows, unknown: 0, is_first: true }
    }

    #[inline(always)]
    pub(crate) fn add_key(&mut self, values: &Values<'_>, work: &mut Work) -> Result<()> {
        self.unknown |= self.rows & values.outcome.undecided;
        self.rows &= values.rows();
        let (key, padding) = (values.ty.key_against(values.ty), values.ty.padding());
        match &values.vector {
            Vector::Bools(truth) => self.add(|row| Some(truth >> row & 1)),
            Vector::Words(words) => self.add(|row| Some(key.of(words[row]) as u64)),
            Vector::Numerics(numerics) if HAS_NUMERIC => self.add(|row| Some(hash_of_numeric(numerics.get(row)))),
            Vector::Bytes(bytes) => self.add(|row| {
                let contents = bytes.get(row)?;
                work.spend(contents.len())?;
                Some(hash_of_bytes(padding.strip(contents)))
            }),
            Vector::Numerics(_) | Vector::Opaque => return Err(NO_EQUALITY),
        }
        self.is_first = false;
        Ok(())
    }

    #[inline(always)]
    fn add(&mut self, mut own_of: impl FnMut(usize) -> Option<u64>) {
        for row in rows(self.rows) {
            match own_of(row) {
                Some(own) if self.is_first => self.words[row] = own,
                Some(own) => self.words[row] = combine(self.words[row], own),
                None => self.unknown |= bit(row),
            }
        }
        self.rows &= !self.unknown;
    }
}

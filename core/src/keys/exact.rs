//! One key's values as words, which are equal exactly if the values are equal in SQL.
//!
//! | Type | Tag, which is 0 for a NULL | Own words | Spelling |
//! |---|---|---|---|
//! | up to 4 bytes | the value, and a 1 above it | | a float's bits |
//! | 8 bytes | 1 | the value | a float's bits |
//! | `numeric` | the least scale that holds it, plus 1 | its units at that scale | its scale |
//! | bytes | the length without padding, plus 1 | the first 16 | a `char(n)`'s length |
//!
//! Tags are packed into shared words. Bytes past the first 16 are the *tail*. The *spelling* tells equal values
//! apart, and is kept from a group's first row.

use crate::chunk::Cell;
use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::mask::{PerRow, bit, rows};
use crate::memory::copy_front;
use crate::numeric::{Numeric, NumericBuffer};
use crate::tuple::{Value, sign_extend};
use crate::types::{Class, Family, HAS_NUMERIC, NO_NUMERIC, Padding, Type};
use crate::vector::{Bytes, Values, Vector};

const HEAD_BYTES: usize = 16;
/// A length of up to 1 GB, plus one.
const LENGTH_BITS: u32 = 31;
const SCALE_BITS: u32 = 9;
const SHORT_BUFFER: Error = Error::too_small(c"the buffer is shorter than the key");

/// A key's type, and its places among the words of a row's keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key {
    pub(crate) ty: Type,
    pub(crate) is_bytes: bool,
    pub(crate) tag_word: usize,
    pub(crate) tag_shift: u32,
    /// After the tag's.
    pub(crate) own_word: usize,
    pub(crate) spelling_word: usize,
}

/// The columns of words that one key writes to.
struct Columns<'c> {
    tags: &'c mut PerRow<u64>,
    shift: u32,
    own: &'c mut [PerRow<u64>],
}

impl Columns<'_> {
    /// Keys are written in order, so the bits below the tag are of this row, and those above are stale.
    #[inline(always)]
    fn put<const OWN: usize>(&mut self, row: usize, tag: u64, own: [u64; OWN]) {
        self.tags[row] = self.tags[row] & !(u64::MAX << self.shift) | tag << self.shift;
        self.own.iter_mut().zip(own).for_each(|(column, word)| column[row] = word);
    }

    #[inline(always)]
    fn put_word(&mut self, row: usize, bits: u32, word: u64) {
        if bits == 64 {
            self.put(row, 1, [word]);
        } else {
            self.put(row, word & !(u64::MAX << bits) | 1 << bits, []);
        }
    }

    #[inline(always)]
    fn put_wide(&mut self, row: usize, tag: u64, wide: u128) {
        self.put(row, tag, [wide as u64, (wide >> 64) as u64]);
    }

    #[inline(always)]
    fn put_numeric(&mut self, row: usize, numeric: Numeric) {
        let (units, scale) = without_trailing_zeros(numeric);
        self.put_wide(row, u64::from(scale) + 1, units as u128);
    }

    /// `head` starts with the contents, and whatever follows them is dropped. Returns the row if it has a tail.
    #[inline(always)]
    fn put_bytes(&mut self, row: usize, length: usize, head: u128) -> u64 {
        static FIRST_BYTES: [u128; HEAD_BYTES + 1] = {
            let mut masks = [u128::MAX; HEAD_BYTES + 1];
            let mut length = 0;
            while length < HEAD_BYTES {
                masks[length] = (1 << (8 * length)) - 1;
                length += 1;
            }
            masks
        };
        self.put_wide(row, length as u64 + 1, head & FIRST_BYTES[length.min(HEAD_BYTES)]);
        u64::from(length > HEAD_BYTES) << row
    }
}

#[inline(always)]
pub(crate) fn without_trailing_zeros(numeric: Numeric) -> (i128, u8) {
    let Some((mut units, mut scale)) = numeric.finite() else { return numeric.parts() };
    // Dividing 128 bits is a call.
    if let Ok(mut short) = i64::try_from(units) {
        while scale > 0 && short % 10 == 0 {
            short /= 10;
            scale -= 1;
        }
        return (short.into(), scale);
    }
    while scale > 0 && units % 10 == 0 {
        units /= 10;
        scale -= 1;
    }
    (units, scale)
}

/// The first 16 bytes, with zeros for those that are missing.
#[inline(always)]
fn head_of(bytes: &[u8]) -> u128 {
    match bytes.first_chunk() {
        Some(head) => u128::from_le_bytes(*head),
        None => bytes.iter().rev().fold(0, |head, &byte| head << 8 | u128::from(byte)),
    }
}

impl Key {
    /// It has no places yet.
    pub(crate) fn new(ty: Type) -> Self {
        let is_bytes = matches!(ty.class(), Class::Bytes(_));
        Self { ty, is_bytes, tag_word: 0, tag_shift: 0, own_word: 0, spelling_word: 0 }
    }

    /// Refuses a type whose equality is not known to be that of its words or bytes.
    pub(crate) fn expect_groupable(ty: Type) -> Result<()> {
        match ty.class() {
            Class::Numeric if !HAS_NUMERIC => Err(NO_NUMERIC),
            Class::Bool | Class::Word(_) | Class::Numeric => Ok(()),
            Class::Bytes(_) if matches!(ty.family(), Family::Text | Family::Bytea | Family::Uuid) => Ok(()),
            _ => Err(Error::mismatch(c"values of this type cannot be grouped")),
        }
    }

    #[inline(always)]
    fn value_bits(&self) -> u32 {
        if self.ty == Type::Bool { 1 } else { 8 * self.ty.length() }
    }

    #[inline(always)]
    pub(crate) fn tag_bits(&self) -> u32 {
        match self.ty.class() {
            Class::Numeric => SCALE_BITS,
            Class::Bytes(_) => LENGTH_BITS,
            _ => self.value_bits() % 64 + 1,
        }
    }

    pub(crate) fn own_words(&self) -> usize {
        match self.ty.class() {
            Class::Numeric | Class::Bytes(_) => 2,
            _ => (self.value_bits() / 64) as usize,
        }
    }

    #[inline(always)]
    pub(crate) fn has_spelling(&self) -> bool {
        matches!(self.ty, Type::Float4 | Type::Float8 | Type::Numeric | Type::Bpchar)
    }

    #[inline(always)]
    fn columns<'c>(&self, words: &'c mut [PerRow<u64>]) -> Result<Columns<'c>> {
        let (before, own) = words.split_at_mut_checked(self.own_word).or_internal_error()?;
        Ok(Columns { tags: before.get_mut(self.tag_word).or_internal_error()?, shift: self.tag_shift % 64, own })
    }

    /// Both zeros become one float, and so do all NaNs.
    #[inline(always)]
    fn canonical(&self, word: u64) -> u64 {
        if self.ty.family() != Family::Float {
            return word;
        }
        let float = self.ty.float(word);
        if float.is_nan() {
            u64::MAX
        } else if float == 0.0 {
            0
        } else {
            word
        }
    }

    /// Writes one value into row 0. Returns that row if it has a tail.
    pub(crate) fn write_cell(&self, words: &mut [PerRow<u64>], cell: Cell<'_>) -> Result<u64> {
        let mut columns = self.columns(words)?;
        match cell {
            Cell::Null => self.write_nulls(&mut columns, 1),
            Cell::Word(word) => columns.put_word(0, self.value_bits(), self.canonical(word)),
            Cell::Numeric(numeric) => columns.put_numeric(0, numeric),
            Cell::Bytes(bytes) => {
                return Ok(columns.put_bytes(0, self.ty.padding().strip(bytes).len(), head_of(bytes)));
            }
        }
        Ok(0)
    }

    /// Writes `wanted`, none of which is undecided. Returns those that have a tail.
    pub(crate) fn write(&self, words: &mut [PerRow<u64>], values: &Values<'_>, wanted: u64) -> Result<u64> {
        let mut columns = self.columns(words)?;
        self.write_nulls(&mut columns, wanted & values.outcome.nulls);
        let valued = wanted & !values.outcome.nulls;
        let bits = self.value_bits();
        match &values.vector {
            Vector::Opaque => {}
            Vector::Bools(truth) => rows(valued).for_each(|row| columns.put_word(row, 1, truth >> row)),
            Vector::Words(datums) if self.has_spelling() => {
                rows(valued).for_each(|row| columns.put_word(row, bits, self.canonical(datums[row])));
            }
            Vector::Words(datums) if bits == 64 => rows(valued).for_each(|row| columns.put_word(row, 64, datums[row])),
            Vector::Words(datums) => rows(valued).for_each(|row| columns.put_word(row, bits % 64, datums[row])),
            Vector::Numerics(numerics) => rows(valued).for_each(|row| columns.put_numeric(row, numerics.get(row))),
            Vector::Bytes(bytes) => return self.write_bytes(columns, bytes, valued),
        }
        Ok(0)
    }

    #[inline(always)]
    fn write_nulls(&self, columns: &mut Columns<'_>, nulls: u64) {
        for row in rows(nulls) {
            columns.put(row, 0, []);
            columns.own.iter_mut().take(self.own_words()).for_each(|column| column[row] = 0);
        }
    }

    /// Heads are read whole wherever there is more to read, so no branch depends on a length.
    #[inline(always)]
    fn write_bytes(&self, mut columns: Columns<'_>, bytes: &Bytes<'_>, valued: u64) -> Result<u64> {
        columns.own = columns.own.get_mut(..2).or_internal_error()?;
        let padding = self.ty.padding();
        let length_of = |row| match padding {
            Padding::None => bytes.length(row),
            _ => padding.strip(bytes.get(row).unwrap_or_default()).len(),
        };
        let mut tailed = 0;
        let mut elsewhere = valued;
        if let Some(page) = bytes.page {
            elsewhere &= !bytes.spans.in_page;
            for row in rows(valued & !elsewhere) {
                let start = bytes.spans.start[row];
                let head =
                    u128::from(page.unaligned_u64_at(start + 8)) << 64 | u128::from(page.unaligned_u64_at(start));
                tailed |= columns.put_bytes(row, length_of(row), head);
            }
        }
        for row in rows(elsewhere) {
            let is_in_buffer = bytes.spans.in_buffer & bit(row) != 0;
            let onward =
                if is_in_buffer { bytes.buffer.get(bytes.spans.start[row] as usize..) } else { bytes.get(row) };
            if bytes.length(row) as u64 + 1 >= 1 << LENGTH_BITS {
                return Err(Error::limit(c"a key has less than 2 GB"));
            }
            tailed |= columns.put_bytes(row, length_of(row), head_of(onward.unwrap_or_default()));
        }
        Ok(tailed)
    }

    #[inline(always)]
    pub(crate) fn tail_of<'c>(&self, cell: Cell<'c>) -> &'c [u8] {
        let Cell::Bytes(bytes) = cell else { return &[] };
        self.ty.padding().strip(bytes).get(HEAD_BYTES..).unwrap_or_default()
    }

    pub(crate) fn spelling_of(cell: Cell<'_>) -> u64 {
        match cell {
            Cell::Null => 0,
            Cell::Word(word) => word,
            Cell::Numeric(numeric) => numeric.parts().1.into(),
            Cell::Bytes(bytes) => bytes.len() as u64,
        }
    }

    /// Its tag, from the word that holds it.
    #[inline(always)]
    fn tag_in(&self, word: u64) -> u64 {
        word >> (self.tag_shift % 64) & !(u64::MAX << self.tag_bits())
    }

    /// The length of a key of bytes' tail, from the word that holds its tag.
    #[inline(always)]
    pub(crate) fn tail_length(&self, word: u64) -> usize {
        ((word >> (self.tag_shift % 64) & !(u64::MAX << LENGTH_BITS)) as usize).saturating_sub(1 + HEAD_BYTES)
    }

    /// The room that [`Key::read`] needs.
    #[inline(always)]
    pub(crate) fn size_in(&self, record: &[u64]) -> usize {
        let word = |index: usize| record.get(index).copied().or_fallback(0);
        match self.ty.class() {
            Class::Numeric => size_of::<NumericBuffer>(),
            Class::Bytes(Padding::Spaces) => word(self.spelling_word) as usize,
            Class::Bytes(_) => (self.tag_in(word(self.tag_word)) as usize).saturating_sub(1),
            _ => 0,
        }
    }

    /// The value as its group's first row had it.
    #[inline]
    pub(crate) fn read<'b>(&self, record: &[u64], tail: &[u8], buffer: &'b mut [u8]) -> Result<Value<'b>> {
        let word = |index: usize| record.get(index).copied().or_internal_error();
        let wide = || Ok(u128::from(word(self.own_word + 1)?) << 64 | u128::from(word(self.own_word)?));
        let tag = self.tag_in(word(self.tag_word)?);
        Ok(match self.ty.class() {
            _ if tag == 0 => Value::Null,
            Class::Numeric if HAS_NUMERIC => {
                let scale = word(self.spelling_word)? as u8;
                let zeros = scale.wrapping_sub((tag - 1) as u8);
                let units = (wide()? as i128).wrapping_mul(10i128.wrapping_pow(zeros.into()));
                let room = &mut NumericBuffer::default();
                let contents = Numeric::from_parts(units, scale).encode(room);
                let copy = buffer.get_mut(..contents.len()).ok_or(SHORT_BUFFER)?;
                copy_front(copy, contents);
                Value::Bytes(copy)
            }
            Class::Bytes(_) => {
                let head = wide()?.to_le_bytes();
                // A copy of constant length needs no call.
                match buffer.first_chunk_mut() {
                    Some(start) => *start = head,
                    None => copy_front(buffer, &head),
                }
                let copy = buffer.get_mut(..self.size_in(record)).ok_or(SHORT_BUFFER)?;
                if let Some(rest @ [_, ..]) = copy.get_mut(HEAD_BYTES..) {
                    copy_front(rest, tail);
                }
                if let Some(padding @ [_, ..]) = copy.get_mut(tag as usize - 1..) {
                    padding.fill(b' ');
                }
                Value::Bytes(copy)
            }
            Class::Bool => Value::Word(tag & 1),
            _ if self.has_spelling() => Value::Word(word(self.spelling_word)?),
            _ if self.value_bits() == 64 => Value::Word(word(self.own_word)?),
            _ => Value::Word(sign_extend(tag, self.ty.length())),
        })
    }
}

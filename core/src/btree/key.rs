//! A key for an index's leading columns, and its place among their values.

use core::cmp::Ordering;

use super::page::{BAD_ITEM, BtreePage, Item, LONG_TUPLE_HEADER, TUPLE_HEADER};
use crate::error::{Error, Result};
use crate::types::Type;

const UUID_LENGTH: u32 = 16;

/// The value to look for in one column of an index. It is never NULL.
#[derive(Clone, Copy, Debug, Default)]
pub struct KeyPart {
    /// The number, or the first half of a `uuid` as a number of the same order.
    pub(super) lead: i64,
    rest: u64,
    length: u32,
    is_descending: bool,
    has_nulls_first: bool,
}

/// Flipping the sign bit gives unsigned numbers the order of signed ones.
fn lead_of_uuid(first_half: u64) -> i64 {
    first_half as i64 ^ i64::MIN
}

impl KeyPart {
    /// For a column of an integer, date, time or timestamp type. The value need not fit the column.
    pub fn integer(column: Type, value: i64) -> Result<Self> {
        let length = match column {
            Type::Int2 => 2,
            Type::Int4 | Type::Date => 4,
            Type::Int8 | Type::Time | Type::Timestamp => 8,
            _ => return Err(Error::mismatch(c"an index is searched only by integers, dates, times and uuids")),
        };
        Ok(Self { lead: value, length, ..Self::default() })
    }

    /// For a column of type `uuid`.
    pub fn uuid(value: [u8; 16]) -> Self {
        let number = u128::from_be_bytes(value);
        Self { lead: lead_of_uuid((number >> 64) as u64), rest: number as u64, length: UUID_LENGTH, ..Self::default() }
    }

    /// Says how the index orders the column. Without this it is `ASC NULLS LAST`.
    pub fn ordered(self, is_descending: bool, has_nulls_first: bool) -> Self {
        Self { is_descending, has_nulls_first, ..self }
    }

    #[inline(always)]
    fn lead_at(&self, page: &BtreePage<'_>, at: u32) -> i64 {
        match self.length {
            2 => (page.bytes.u16_at(at) as i16).into(),
            4 => (page.bytes.u32_at(at) as i32).into(),
            8 => page.bytes.u64_at(at) as i64,
            _ => lead_of_uuid(page.bytes.unaligned_u64_at(at).swap_bytes()),
        }
    }

    #[inline(always)]
    fn compare_at(&self, page: &BtreePage<'_>, at: u32) -> Ordering {
        let mut order = self.lead.cmp(&self.lead_at(page, at));
        if order.is_eq() && self.length == UUID_LENGTH {
            order = self.rest.cmp(&page.bytes.unaligned_u64_at(at + 8).swap_bytes());
        }
        if self.is_descending { order.reverse() } else { order }
    }

    /// What a tuple's first column has for [`Self::lead`], if that is plain to see.
    #[inline(always)]
    pub(super) fn lead_of(&self, page: &BtreePage<'_>, item: Item) -> Option<i64> {
        (!item.has_nulls()).then(|| self.lead_at(page, item.position + TUPLE_HEADER))
    }
}

impl BtreePage<'_> {
    /// Where a key lies relative to a line's tuple, in the index's order.
    #[inline(always)]
    pub(super) fn compare(&self, key: &[KeyPart], item: Item) -> Result<Ordering> {
        let (columns, has_tid) = item.pivot().unwrap_or((usize::MAX, true));
        let present = if item.has_nulls() { self.bytes.u32_at(item.position + TUPLE_HEADER) } else { u32::MAX };
        let mut at = item.position + if item.has_nulls() { LONG_TUPLE_HEADER } else { TUPLE_HEADER };
        for (column, part) in key.iter().enumerate() {
            // A column that a pivot has dropped is less than any value.
            if column >= columns {
                return Ok(Ordering::Greater);
            }
            if present.unbounded_shr(column as u32) & 1 == 0 {
                return Ok(if part.has_nulls_first { Ordering::Greater } else { Ordering::Less });
            }
            // A number is aligned to its length, and a uuid is not aligned.
            let low_bits = if part.length == UUID_LENGTH { 0 } else { part.length.saturating_sub(1) };
            at = (at + low_bits) & !low_bits;
            if at + part.length > item.end {
                return Err(BAD_ITEM);
            }
            let order = part.compare_at(self, at);
            if order.is_ne() {
                return Ok(order);
            }
            at += part.length;
        }
        // A pivot ends at the first column that tells its two sides apart, so no such key lies on its left.
        Ok(if key.len() == columns && !has_tid { Ordering::Greater } else { Ordering::Equal })
    }
}

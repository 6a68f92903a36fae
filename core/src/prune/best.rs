//! The N best values of a sort key, of which the worst is a bound on the rows that can still make it.

use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::mask::{PerRow, rows};
use crate::memory::{Arena, Stack, copy_front, room_for};
use crate::numeric::Numeric;
use crate::simd::Lanes;
use crate::tuple::Value;
use crate::types::{Class, HAS_NUMERIC, NO_NUMERIC, Type};
use crate::vector::{KeyRange, Numerics, Values, Vector};

const RANK_WORDS: usize = 6;
/// Numerics are ranked by their units at this scale, rounded down and cut off at 128 bits.
const RANK_SCALE: u8 = 18;
/// Flipping it turns the signed order into the unsigned one.
const SIGN: u64 = 1 << 63;

/// A value's place in the sort, least first. Bytes and numerics that differ may share one, but never swap theirs.
type Rank = [u64; RANK_WORDS];

/// How a sort orders its first key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Order {
    /// `DESC`.
    pub is_descending: bool,
    /// `NULLS FIRST`.
    pub nulls_come_first: bool,
    /// A row that ties with the last of the best may still win, as by a second key.
    pub keeps_ties: bool,
}

/// The best values that it has been given, for `ORDER BY ... LIMIT`. Text is ordered by its first 48 bytes.
#[derive(Debug)]
pub struct Best<'a> {
    ty: Type,
    order: Order,
    /// A heap, with the worst first.
    ranks: Stack<'a, Rank>,
}

impl<'a> Best<'a> {
    /// The most memory that [`Best::new`] takes.
    pub const fn memory_size(count: usize) -> usize {
        room_for::<Rank>(count)
    }

    /// Follows the `count` best values: for a query, its LIMIT and its OFFSET together.
    pub fn new(ty: Type, order: Order, count: usize, arena: &mut Arena<'a>) -> Result<Self> {
        ty.expect_comparable(ty)?;
        if ty == Type::Numeric && !HAS_NUMERIC {
            return Err(NO_NUMERIC);
        }
        if count == 0 {
            return Err(Error::invalid(c"there must be at least one value to follow"));
        }
        Ok(Self { ty, order, ranks: arena.stack(count)? })
    }

    /// Notes the key of a row that the sort has been given. One that is not plain, or too long a `numeric`, is
    /// left out, which only makes the bound looser.
    pub fn add(&mut self, value: Value<'_>) -> Result<()> {
        let value = self.ty.accept(value)?;
        let rank = match (value, value.bytes()) {
            (Value::Null, _) => self.rank_of_null(),
            (Value::Word(word), _) => self.rank_of_word(word),
            (_, Some(contents)) if HAS_NUMERIC && self.ty == Type::Numeric => match Numeric::decode(contents)? {
                Some(numeric) => self.rank_of_numeric(numeric),
                None => return Ok(()),
            },
            (_, Some(contents)) => self.rank_of_bytes(contents),
            (_, None) => return Ok(()),
        };
        match self.bound() {
            None => self.push(rank),
            Some(worst) if rank < *worst => self.replace_worst(rank),
            Some(_) => Some(()),
        }
        .or_internal_error()
    }

    /// The rank of the last of the best, once there are enough of them.
    #[inline(always)]
    fn bound(&self) -> Option<&Rank> {
        self.ranks.first().filter(|_| self.ranks.len() == self.ranks.capacity())
    }

    fn push(&mut self, rank: Rank) -> Option<()> {
        let mut at = self.ranks.len();
        self.ranks.grow(1, rank);
        while at > 0 && *self.ranks.get((at - 1) / 2)? < rank {
            *self.ranks.get_mut(at)? = *self.ranks.get((at - 1) / 2)?;
            at = (at - 1) / 2;
        }
        *self.ranks.get_mut(at)? = rank;
        Some(())
    }

    fn replace_worst(&mut self, rank: Rank) -> Option<()> {
        let mut at = 0;
        loop {
            let left = 2 * at + 1;
            // A child that does not exist is `None`, which is less than any.
            let worse = if self.ranks.get(left + 1) > self.ranks.get(left) { left + 1 } else { left };
            let Some(&child) = self.ranks.get(worse).filter(|&child| *child > rank) else { break };
            *self.ranks.get_mut(at)? = child;
            at = worse;
        }
        *self.ranks.get_mut(at)? = rank;
        Some(())
    }

    fn rank_of_null(&self) -> Rank {
        [if self.order.nulls_come_first { 0 } else { u64::MAX }; RANK_WORDS]
    }

    #[inline(always)]
    fn directed(&self, rank: Rank) -> Rank {
        if self.order.is_descending { rank.map(|word| !word) } else { rank }
    }

    /// The 1 sets every word apart from NULL.
    fn rank_of_word(&self, word: u64) -> Rank {
        self.directed([self.ty.key_against(self.ty).of(word) as u64 ^ SIGN, 1, 0, 0, 0, 0])
    }

    fn rank_of_numeric(&self, numeric: Numeric) -> Rank {
        let units = match numeric.finite() {
            Some((units, scale)) if scale <= RANK_SCALE => units.saturating_mul(power_of_ten(RANK_SCALE - scale)),
            Some((units, scale)) => divided(units, scale - RANK_SCALE),
            None if numeric == Numeric::NEGATIVE_INFINITY => i128::MIN,
            None => i128::MAX,
        };
        self.directed([(units >> 64) as u64 ^ SIGN, units as u64, 1, 0, 0, 0])
    }

    #[inline(always)]
    fn rank_of_bytes(&self, contents: &[u8]) -> Rank {
        let mut words: Rank = [0; RANK_WORDS];
        copy_front(bytemuck::must_cast_slice_mut(&mut words), self.ty.padding().strip(contents));
        self.directed(words.map(u64::from_be))
    }

    /// Those of the rows that may still be among the best.
    #[inline(always)]
    pub(crate) fn find<L: Lanes>(&self, isa: L, values: &Values<'_>, scratch: &mut PerRow<u64>) -> Result<u64> {
        if values.ty != self.ty {
            return Err(Error::mismatch(c"the key's type is not that of the best values"));
        }
        let Some(bound) = self.bound() else { return Ok(values.asked) };
        // Only a word's rank tells all of it.
        let drops_ties = !self.order.keeps_ties && matches!(self.ty.class(), Class::Bool | Class::Word(_));
        let passes = |rank: Rank| if drops_ties { rank < *bound } else { rank <= *bound };
        let valued = values.rows();
        let found = match &values.vector {
            Vector::Words(words) if *bound != self.rank_of_null() => {
                let keys = self.ty.key_against(self.ty).of_rows(isa, words, valued, scratch);
                let [last, ..] = self.directed(*bound);
                self.keys_up_to((last ^ SIGN) as i64, drops_ties).map_or(0, |range| range.find(isa, keys, valued))
            }
            Vector::Words(_) if self.order.nulls_come_first => 0,
            Vector::Bools(truth) => those(valued, |row| passes(self.rank_of_word(truth >> row & 1))),
            Vector::Numerics(numerics) if HAS_NUMERIC => {
                let (tested, found) = self.find_narrow(isa, numerics, bound, valued);
                found | those(valued & !tested, |row| passes(self.rank_of_numeric(numerics.get(row))))
            }
            Vector::Bytes(bytes) => {
                those(valued, |row| bytes.get(row).is_none_or(|contents| passes(self.rank_of_bytes(contents))))
            }
            _ => valued,
        };
        let nulls = if passes(self.rank_of_null()) { values.outcome.nulls } else { 0 };
        Ok(found | nulls | values.outcome.undecided)
    }

    /// The keys from the best that there can be to `last`, or to the one before it.
    #[inline(always)]
    fn keys_up_to(&self, last: i64, excludes_last: bool) -> Option<KeyRange> {
        Some(match self.order.is_descending {
            true => KeyRange::new(last.checked_add(excludes_last.into())?, i64::MAX),
            false => KeyRange::new(i64::MIN, last.checked_sub(excludes_last.into())?),
        })
    }

    /// The rows that it could test in lanes, and those of them that pass.
    #[inline(always)]
    fn find_narrow<L: Lanes>(&self, isa: L, numerics: &Numerics, bound: &Rank, valued: u64) -> (u64, u64) {
        let Some(finer_places) = RANK_SCALE.checked_sub(numerics.scale()) else { return (0, 0) };
        if *bound == self.rank_of_null() {
            return (0, 0);
        }
        let [high, low, ..] = self.directed(*bound);
        // Rounding down loses no row in either direction, as the rows' own units are whole.
        let last = divided(i128::from((high ^ SIGN) as i64) << 64 | i128::from(low), finer_places);
        let last = last.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        let narrow = valued & numerics.narrow;
        (narrow, self.keys_up_to(last, false).map_or(0, |range| range.find(isa, &numerics.units, narrow)))
    }
}

#[inline(always)]
fn those(wanted: u64, passes: impl Fn(usize) -> bool) -> u64 {
    rows(wanted).fold(0, |found, row| found | u64::from(passes(row)) << row)
}

fn power_of_ten(exponent: u8) -> i128 {
    10i128.wrapping_pow(exponent.into())
}

/// Drops up to 18 decimal places, rounding down.
fn divided(units: i128, places: u8) -> i128 {
    units.checked_div_euclid(power_of_ten(places)).or_fallback(units)
}

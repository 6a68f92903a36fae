//! Vectors of numerics. A column mostly has one scale and short values, and those are plain 64-bit integers.

use super::range::KeyRange;
use crate::mask::{PerRow, bit, rows};
use crate::numeric::Numeric;
use crate::simd::Lanes;

/// Narrow units are smaller than two to this power in magnitude, so a batch's sum fits 64 bits.
pub(crate) const NARROW_BITS: u32 = 56;

/// Each row is either *narrow*, and an integer at the vector's scale, or wide.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Numerics {
    /// Signed, as datums are.
    pub(crate) units: PerRow<u64>,
    wide: PerRow<Numeric>,
    pub(crate) narrow: u64,
    scale: u8,
}

impl Numerics {
    pub(crate) const ZEROS: Self =
        Self { units: PerRow::filled(0), wide: PerRow::filled(Numeric::ZERO), narrow: 0, scale: 0 };

    /// That of the narrow rows.
    #[inline(always)]
    pub(crate) fn scale(&self) -> u8 {
        self.scale
    }

    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> Numeric {
        if self.narrow & bit(row) != 0 { self.get_narrow(row) } else { self.wide[row] }
    }

    #[inline(always)]
    fn get_narrow(&self, row: usize) -> Numeric {
        Numeric::from_parts((self.units[row] as i64).into(), self.scale)
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, row: usize, value: Numeric) {
        let (units, scale) = value.parts();
        if scale == self.scale && units.unsigned_abs() >> NARROW_BITS == 0 {
            self.units[row] = units as u64;
            self.narrow |= bit(row);
        } else {
            self.wide[row] = value;
            self.narrow &= !bit(row);
        }
    }

    /// Takes units at the vector's scale if they are small enough, and then returns the row's bit.
    #[inline(always)]
    pub(crate) fn set_narrow(&mut self, row: usize, units: i64) -> u64 {
        if units.unsigned_abs() >> NARROW_BITS != 0 {
            return 0;
        }
        self.units[row] = units as u64;
        self.narrow |= bit(row);
        bit(row)
    }

    /// Takes those of `wanted` whose `units`, at the vector's scale, are small enough, and returns them.
    #[inline(always)]
    pub(crate) fn take_narrow<L: Lanes>(&mut self, isa: L, units: &PerRow<u64>, wanted: u64) -> u64 {
        let taken = within_bits(isa, units, NARROW_BITS, wanted);
        self.units.copy_rows(isa, units, taken);
        self.narrow |= taken;
        taken
    }

    /// Makes narrow rows those of another scale from now on. No row changes its value.
    #[inline(always)]
    pub(crate) fn use_scale(&mut self, scale: u8) {
        if scale != self.scale {
            self.widen_all();
            self.scale = scale;
        }
    }

    /// Likewise for the scale of a value, unless it is no number.
    #[inline(always)]
    pub(crate) fn use_scale_of(&mut self, value: Numeric) {
        if let Some((_, scale)) = value.finite() {
            self.use_scale(scale);
        }
    }

    #[cold]
    fn widen_all(&mut self) {
        for row in rows(self.narrow) {
            self.wide[row] = self.get_narrow(row);
        }
        self.narrow = 0;
    }

    pub(crate) fn fill(&mut self, value: Numeric) {
        self.use_scale_of(value);
        rows(u64::MAX).for_each(|row| self.set(row, value));
    }
}

/// Those of `wanted` whose signed value is smaller than two to the power of `bits` in magnitude.
#[inline(always)]
pub(crate) fn within_bits<L: Lanes>(isa: L, units: &PerRow<u64>, bits: u32, wanted: u64) -> u64 {
    let most = (1i64 << bits) - 1;
    KeyRange::new(-most, most).find(isa, units, wanted)
}

/// Lanes work on whole groups, which pays only if those are not mostly empty.
#[inline(always)]
pub(crate) fn is_sparse(rows: u64) -> bool {
    const MOST_ROWS: u32 = 12;
    rows.count_ones() <= MOST_ROWS
}

//! Every by-value type maps to signed 64-bit keys in SQL's order, so one kernel compares them all.

use crate::mask::PerRow;
use crate::simd::{Lanes, groups};
use crate::tuple::Datum;

const MICROSECONDS_PER_DAY: i64 = 86_400_000_000;
/// The first day that no timestamp reaches: 294277-01-01.
const TIMESTAMP_END_DAY: i64 = 106_751_983;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SortKey {
    /// The datum is its own key.
    Signed,
    /// Up to 32 bits. A sign-extended byte keeps its unsigned order.
    Unsigned,
    Float4,
    Float8,
    /// A date that meets a timestamp.
    Midnight,
}

impl SortKey {
    #[inline(always)]
    pub(crate) fn of(self, datum: Datum) -> i64 {
        match self {
            Self::Signed => datum as i64,
            Self::Unsigned => (datum as u32).into(),
            Self::Float4 => float_key(f64::from(f32::from_bits(datum as u32)).to_bits()),
            Self::Float8 => float_key(datum),
            Self::Midnight => match datum as i32 {
                i32::MIN => i64::MIN,
                i32::MAX => i64::MAX,
                day if i64::from(day) >= TIMESTAMP_END_DAY => i64::MAX - 1,
                day => i64::from(day).wrapping_mul(MICROSECONDS_PER_DAY),
            },
        }
    }

    /// The keys of `rows`, made in `room` unless the datums already are keys.
    #[inline(always)]
    pub(crate) fn of_rows<'k, L: Lanes>(
        self,
        isa: L,
        datums: &'k PerRow<Datum>,
        rows: u64,
        scratch: &'k mut PerRow<u64>,
    ) -> &'k PerRow<u64> {
        // Naming each kind makes its loop a separate, vectorized one.
        match self {
            Self::Signed => return datums,
            Self::Unsigned => Self::Unsigned.convert(isa, datums, rows, scratch),
            Self::Float4 => Self::Float4.convert(isa, datums, rows, scratch),
            Self::Float8 => Self::Float8.convert(isa, datums, rows, scratch),
            Self::Midnight => Self::Midnight.convert(isa, datums, rows, scratch),
        }
        scratch
    }

    #[inline(always)]
    fn convert<L: Lanes>(self, isa: L, datums: &PerRow<Datum>, rows: u64, keys: &mut PerRow<u64>) {
        for first in groups(isa, rows) {
            for lane in 0..L::WIDTH {
                keys[first + lane] = self.of(datums[first + lane]) as u64;
            }
        }
    }
}

/// All NaNs are one value above infinity, whatever their sign, and the two zeros are equal.
#[inline(always)]
fn float_key(bits: u64) -> i64 {
    let magnitude = bits as i64 & i64::MAX;
    if magnitude > f64::INFINITY.to_bits() as i64 {
        i64::MAX
    } else if (bits as i64) < 0 {
        -magnitude
    } else {
        magnitude
    }
}

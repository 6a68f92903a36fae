//! Exact sums of numerics.

use core::num::NonZeroU64;

use crate::tuple::{Digits, Numeric, NumericBuffer};

/// Values add up in machine words until those overflow, and only then in the long digits.
#[derive(Clone, Copy, Debug)]
pub(super) struct NumericSum {
    recent: Numeric,
    earlier: Digits,
    /// NaN or an infinity, once one has been seen. No number changes that.
    special: Option<Numeric>,
}

impl NumericSum {
    pub(super) const ZERO: Self = Self { recent: Numeric::ZERO, earlier: Digits::ZERO, special: None };

    #[inline(always)]
    pub(super) fn add(&mut self, values: impl Iterator<Item = Numeric>) {
        let mut recent = self.recent;
        for value in values {
            recent = recent.plus(value).unwrap_or_else(|| self.add_slowly(recent, value));
        }
        self.recent = recent;
    }

    /// Returns what to go on adding to.
    #[cold]
    fn add_slowly(&mut self, recent: Numeric, value: Numeric) -> Numeric {
        if value.finite().is_some() {
            self.earlier = total(self.earlier, recent);
            return value;
        }
        // Infinities of both signs make NaN.
        self.special = Some(if self.special.is_some_and(|seen| seen != value) { Numeric::NAN } else { value });
        recent
    }

    pub(super) fn encode<'b>(&self, divisor: Option<NonZeroU64>, buffer: &'b mut NumericBuffer) -> &'b [u8] {
        let total = total(self.earlier, self.recent);
        match (self.special, divisor) {
            (Some(special), _) => special.encode(buffer),
            (None, Some(divisor)) => total.divided_by(divisor).encode(buffer),
            (None, None) => total.encode(buffer),
        }
    }
}

fn total(earlier: Digits, recent: Numeric) -> Digits {
    recent.finite().map_or(earlier, |(units, scale)| earlier.plus(units, scale))
}

//! The operations that kernels are written in.

use core::ops::{Add, BitAnd, BitOr, Not, Shl, Shr, Sub};

use crate::mask::{BATCH_ROWS, PerRow, first_rows};
use crate::memory::SharedBytes;

/// What a backend provides: arithmetic on `WIDTH` lanes of 32 bits, one row in each.
///
/// `first` is the first row of a *group*: `WIDTH` rows starting at a multiple of `WIDTH`.
pub(crate) trait Lanes: Copy {
    const WIDTH: usize;
    /// How many bytes [`Lanes::find_byte`] looks at.
    const BYTES: u32;
    type Raw: Copy;

    fn raw_splat(self, value: u32) -> Self::Raw;
    fn raw_load(self, from: &PerRow<u32>, first: usize) -> Self::Raw;
    fn raw_store(self, value: Self::Raw, to: &mut PerRow<u32>, first: usize);
    /// All ones in each lane whose bit is set.
    fn raw_mask(self, bits: u64) -> Self::Raw;
    /// `WIDTH` consecutive words from the first half of a page, where all line pointers are.
    fn raw_page_words(self, page: SharedBytes<'_>, at: u32) -> Self::Raw;
    fn raw_gather(self, page: SharedBytes<'_>, at: Self::Raw) -> Self::Raw;
    fn raw_read_datums<const SIZE: u32>(self, page: SharedBytes<'_>, at: Self::Raw, to: &mut PerRow<u64>, first: usize);
    fn raw_gather_pair(self, page: SharedBytes<'_>, at: Self::Raw) -> (Self::Raw, Self::Raw);

    #[inline(always)]
    fn raw_gather_bytes(self, page: SharedBytes<'_>, at: Self::Raw) -> Self::Raw {
        let at = LaneVector(self, at);
        ((at.gather(page) >> ((at & 3) << 3)) & 0xff).1
    }

    #[inline(always)]
    fn raw_gather_apart<const GAP: u32>(self, page: SharedBytes<'_>, at: Self::Raw) -> (Self::Raw, Self::Raw) {
        (self.raw_gather(page, at), self.raw_gather(page, self.add(at, self.raw_splat(GAP))))
    }

    fn add(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn sub(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn and(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn or(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn not(self, a: Self::Raw) -> Self::Raw;
    /// A count of 32 or more gives 0.
    fn shl(self, a: Self::Raw, counts: Self::Raw) -> Self::Raw;
    /// A count of 32 or more gives 0.
    fn shr(self, a: Self::Raw, counts: Self::Raw) -> Self::Raw;
    fn equal(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    /// Compares as signed.
    fn greater(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    /// Compares as unsigned.
    fn min(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    /// Compares as unsigned.
    fn max(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn reduce(self, a: Self::Raw, combine: impl Fn(u32, u32) -> u32) -> u32;
    fn signs(self, a: Self::Raw) -> u64;

    /// One bit for each row of a group in which the 64-bit values are equal.
    fn equal_words(self, a: &PerRow<u64>, b: &PerRow<u64>, first: usize) -> u64;
    /// One bit for each row of a group in which `a` is greater, as a signed 64-bit value.
    fn greater_words(self, a: &PerRow<u64>, b: &PerRow<u64>, first: usize) -> u64;
    /// One bit for each row of a group whose 64-bit value is at most `span` above `low`, wrapping around.
    fn words_within(self, a: &PerRow<u64>, low: u64, span: u64, first: usize) -> u64;
    /// One bit for each row of a group whose 64-bit value is in the list.
    fn listed_words(self, a: &PerRow<u64>, list: &[u64], first: usize) -> u64;
    /// One bit for each of the bytes from `at` on whose bits in `mask` equal `byte`; arbitrary past the page's end.
    fn find_byte(self, page: SharedBytes<'_>, at: u32, mask: u8, byte: u8) -> u32;

    #[inline(always)]
    fn splat(self, value: u32) -> LaneVector<Self> {
        LaneVector(self, self.raw_splat(value))
    }

    #[inline(always)]
    fn load(self, from: &PerRow<u32>, first: usize) -> LaneVector<Self> {
        LaneVector(self, self.raw_load(from, first))
    }

    /// All ones in the lanes of a group that belong to `rows`.
    #[inline(always)]
    fn lanes_of(self, rows: u64, first: usize) -> LaneVector<Self> {
        LaneVector(self, self.raw_mask(rows >> (first % BATCH_ROWS)))
    }

    #[inline(always)]
    fn page_words(self, page: SharedBytes<'_>, at: u32) -> LaneVector<Self> {
        LaneVector(self, self.raw_page_words(page, at))
    }
}

/// The first row of each group that holds one of `rows`.
#[inline(always)]
pub(crate) fn groups<L: Lanes>(_: L, mut rows: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(
        #[inline(always)]
        move || {
            let first = (rows != 0).then_some(rows.trailing_zeros() as usize)? & (BATCH_ROWS - L::WIDTH);
            rows &= !(first_rows(L::WIDTH) << first);
            Some(first)
        },
    )
}

impl PerRow<u64> {
    /// Copies these rows' words, and leaves all others as they are.
    #[inline(always)]
    pub(crate) fn copy_rows<L: Lanes>(&mut self, isa: L, from: &Self, rows: u64) {
        // A blend would be compiled to masked stores, which are very slow on some CPUs.
        let mut left = rows;
        for first in groups(isa, rows) {
            let group = first_rows(L::WIDTH) << first;
            if rows & group == group {
                (first..first + L::WIDTH).for_each(|row| self[row] = from[row]);
                left &= !group;
            }
        }
        crate::mask::rows(left).for_each(|row| self[row] = from[row]);
    }
}

/// A group's lanes, with operators. Arithmetic wraps. A `u32` operand stands for itself in all lanes.
#[derive(Clone, Copy)]
pub(crate) struct LaneVector<L: Lanes>(L, L::Raw);

impl<L: Lanes> LaneVector<L> {
    #[inline(always)]
    pub(crate) fn store(self, to: &mut PerRow<u32>, first: usize) {
        self.0.raw_store(self.1, to, first);
    }

    /// The aligned words of `page` that hold these positions.
    #[inline(always)]
    pub(crate) fn gather(self, page: SharedBytes<'_>) -> Self {
        Self(self.0, self.0.raw_gather(page, self.1))
    }

    /// The two words at each of these 8-byte aligned positions.
    #[inline(always)]
    pub(crate) fn gather_pair(self, page: SharedBytes<'_>) -> (Self, Self) {
        let (low, high) = self.0.raw_gather_pair(page, self.1);
        (Self(self.0, low), Self(self.0, high))
    }

    /// Stores the aligned values of 1, 2, 4 or 8 bytes at these positions, sign-extended.
    #[inline(always)]
    pub(crate) fn read_datums<const SIZE: u32>(self, page: SharedBytes<'_>, to: &mut PerRow<u64>, first: usize) {
        self.0.raw_read_datums::<SIZE>(page, self.1, to, first);
    }

    /// The byte at each of these positions.
    #[inline(always)]
    pub(crate) fn gather_bytes(self, page: SharedBytes<'_>) -> Self {
        Self(self.0, self.0.raw_gather_bytes(page, self.1))
    }

    /// The words at these aligned positions, and those `GAP` bytes further on; arbitrary past the page's end.
    #[inline(always)]
    pub(crate) fn gather_apart<const GAP: u32>(self, page: SharedBytes<'_>) -> (Self, Self) {
        let (near, far) = self.0.raw_gather_apart::<GAP>(page, self.1);
        (Self(self.0, near), Self(self.0, far))
    }

    #[inline(always)]
    pub(crate) fn equals(self, value: u32) -> Self {
        Self(self.0, self.0.equal(self.1, self.0.raw_splat(value)))
    }

    #[inline(always)]
    pub(crate) fn exceeds(self, other: Self) -> Self {
        Self(self.0, self.0.greater(self.1, other.1))
    }

    /// `yes` in the lanes that are all ones, `no` in those that are zero.
    #[inline(always)]
    pub(crate) fn select(self, yes: Self, no: Self) -> Self {
        (self & yes) | (!self & no)
    }

    #[inline(always)]
    pub(crate) fn min(self, other: Self) -> Self {
        Self(self.0, self.0.min(self.1, other.1))
    }

    #[inline(always)]
    pub(crate) fn max(self, other: Self) -> Self {
        Self(self.0, self.0.max(self.1, other.1))
    }

    /// The smallest lane, as unsigned.
    #[inline(always)]
    pub(crate) fn least(self) -> u32 {
        self.0.reduce(self.1, u32::min)
    }

    /// The bits that are set in any lane.
    #[inline(always)]
    pub(crate) fn union(self) -> u32 {
        self.0.reduce(self.1, BitOr::bitor)
    }

    /// Rounds up to a power of two.
    #[inline(always)]
    pub(crate) fn align_up(self, alignment: u32) -> Self {
        (self + alignment.wrapping_sub(1)) & alignment.wrapping_neg()
    }

    /// Moves a one-bit flag into the sign, where [`Self::negative_rows`] reads it.
    #[inline(always)]
    pub(crate) fn flag(self, flag: u32) -> Self {
        self << flag.leading_zeros()
    }

    /// The rows of the group at `first` whose lane has its sign bit set.
    ///
    /// Checks are written so that a fault makes a difference negative: they then combine with `|`,
    /// and need no comparison.
    #[inline(always)]
    pub(crate) fn negative_rows(self, first: usize) -> u64 {
        self.0.signs(self.1) << (first % BATCH_ROWS)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $lanes:ident,)*) => {$(
        impl<L: Lanes> $operator for LaneVector<L> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$lanes(self.1, other.1))
            }
        }

        impl<L: Lanes> $operator<u32> for LaneVector<L> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: u32) -> Self {
                Self(self.0, self.0.$lanes(self.1, self.0.raw_splat(other)))
            }
        }
    )*};
}

operators! {
    Add add add,
    Sub sub sub,
    BitAnd bitand and,
    BitOr bitor or,
    Shl shl shl,
    Shr shr shr,
}

impl<L: Lanes> Not for LaneVector<L> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(self.0, self.0.not(self.1))
    }
}

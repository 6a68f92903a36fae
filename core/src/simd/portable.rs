//! One lane: the kernels become ordinary scalar loops over the live rows.

use super::Lanes;
use crate::mask::PerRow;
use crate::memory::SharedBytes;

#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Portable {
    #[inline(never)]
    pub(crate) fn run<R>(self, kernel: impl FnOnce(Self) -> R) -> R {
        kernel(self)
    }
}

impl Lanes for Portable {
    const WIDTH: usize = 1;
    const BYTES: u32 = 8;
    type Raw = u32;

    #[inline(always)]
    fn raw_splat(self, value: u32) -> u32 {
        value
    }

    #[inline(always)]
    fn raw_load(self, from: &PerRow<u32>, first: usize) -> u32 {
        from[first]
    }

    #[inline(always)]
    fn raw_store(self, value: u32, to: &mut PerRow<u32>, first: usize) {
        to[first] = value;
    }

    #[inline(always)]
    fn raw_mask(self, bits: u64) -> u32 {
        (bits as u32 & 1).wrapping_neg()
    }

    #[inline(always)]
    fn raw_page_words(self, page: SharedBytes<'_>, at: u32) -> u32 {
        page.u32_at(at)
    }

    #[inline(always)]
    fn raw_gather(self, page: SharedBytes<'_>, at: u32) -> u32 {
        page.u32_at(at)
    }

    #[inline(always)]
    fn raw_gather_bytes(self, page: SharedBytes<'_>, at: u32) -> u32 {
        page.u8_at(at).into()
    }

    #[inline(always)]
    fn raw_read_datums<const SIZE: u32>(self, page: SharedBytes<'_>, at: u32, to: &mut PerRow<u64>, first: usize) {
        to[first] = match SIZE {
            1 => page.u8_at(at) as i8 as u64,
            2 => page.u16_at(at) as i16 as u64,
            4 => page.u32_at(at) as i32 as u64,
            _ => page.u64_at(at),
        };
    }

    #[inline(always)]
    fn raw_gather_pair(self, page: SharedBytes<'_>, at: u32) -> (u32, u32) {
        let pair = page.u64_at(at);
        (pair as u32, (pair >> 32) as u32)
    }

    #[inline(always)]
    fn add(self, a: u32, b: u32) -> u32 {
        a.wrapping_add(b)
    }

    #[inline(always)]
    fn sub(self, a: u32, b: u32) -> u32 {
        a.wrapping_sub(b)
    }

    #[inline(always)]
    fn and(self, a: u32, b: u32) -> u32 {
        a & b
    }

    #[inline(always)]
    fn or(self, a: u32, b: u32) -> u32 {
        a | b
    }

    #[inline(always)]
    fn not(self, a: u32) -> u32 {
        !a
    }

    #[inline(always)]
    fn shl(self, a: u32, counts: u32) -> u32 {
        a.unbounded_shl(counts)
    }

    #[inline(always)]
    fn shr(self, a: u32, counts: u32) -> u32 {
        a.unbounded_shr(counts)
    }

    #[inline(always)]
    fn equal(self, a: u32, b: u32) -> u32 {
        u32::from(a == b).wrapping_neg()
    }

    #[inline(always)]
    fn greater(self, a: u32, b: u32) -> u32 {
        u32::from(a as i32 > b as i32).wrapping_neg()
    }

    #[inline(always)]
    fn min(self, a: u32, b: u32) -> u32 {
        a.min(b)
    }

    #[inline(always)]
    fn max(self, a: u32, b: u32) -> u32 {
        a.max(b)
    }

    #[inline(always)]
    fn reduce(self, a: u32, _: impl Fn(u32, u32) -> u32) -> u32 {
        a
    }

    #[inline(always)]
    fn signs(self, a: u32) -> u64 {
        u64::from(a >> 31)
    }

    #[inline(always)]
    fn equal_words(self, a: &PerRow<u64>, b: &PerRow<u64>, first: usize) -> u64 {
        u64::from(a[first] == b[first])
    }

    #[inline(always)]
    fn greater_words(self, a: &PerRow<u64>, b: &PerRow<u64>, first: usize) -> u64 {
        u64::from(a[first] as i64 > b[first] as i64)
    }

    #[inline(always)]
    fn words_within(self, a: &PerRow<u64>, low: u64, span: u64, first: usize) -> u64 {
        u64::from(a[first].wrapping_sub(low) <= span)
    }

    #[inline(always)]
    fn listed_words(self, a: &PerRow<u64>, list: &[u64], first: usize) -> u64 {
        list.iter().fold(0, |found, &item| found | u64::from(item == a[first]))
    }

    #[inline(always)]
    fn find_byte(self, page: SharedBytes<'_>, at: u32, mask: u8, byte: u8) -> u32 {
        const LOW_BITS: u64 = u64::from_ne_bytes([0x7f; 8]);
        let difference = (page.unaligned_u64_at(at) & u64::from_ne_bytes([mask; 8])) ^ u64::from_ne_bytes([byte; 8]);
        // The top bit of each zero byte, and then those eight bits side by side.
        let zeros = !(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS);
        ((zeros >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u32
    }
}

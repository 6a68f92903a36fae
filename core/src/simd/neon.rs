//! Four lanes on 64-bit Arm.
//!
//! NEON has no gather, so scattered values are read one by one. Runs of bytes are read in inline
//! assembly: Rust has no atomic vector load, and a plain one would race with writers to the bytes
//! around those that a kernel uses.

use core::arch::aarch64::*;
use core::arch::asm;

use bytemuck::cast;

use super::Lanes;
use crate::mask::{BATCH_ROWS, PerRow};
use crate::memory::SharedBytes;

/// Needs no check at run time: this module is compiled only for targets that always have NEON.
#[derive(Clone, Copy)]
pub(crate) struct Neon;

impl Neon {
    #[inline(never)]
    pub(crate) fn run<R>(self, kernel: impl FnOnce(Self) -> R) -> R {
        kernel(self)
    }
}

impl Lanes for Neon {
    const WIDTH: usize = 4;
    const BYTES: u32 = 16;
    type Raw = uint32x4_t;

    in_registers! {
        fn raw_splat(value: u32) -> uint32x4_t { vdupq_n_u32(value) }
        fn raw_mask(bits: u64) -> uint32x4_t { vtstq_u32(vdupq_n_u32(bits as u32), own_bits()) }
        fn add(a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { vaddq_u32(a, b) }
        fn sub(a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { vsubq_u32(a, b) }
        fn and(a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { vandq_u32(a, b) }
        fn or(a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { vorrq_u32(a, b) }
        fn not(a: uint32x4_t) -> uint32x4_t { vmvnq_u32(a) }
        fn shl(a: uint32x4_t, counts: uint32x4_t) -> uint32x4_t { vshlq_u32(a, shift_counts(counts)) }
        fn shr(a: uint32x4_t, counts: uint32x4_t) -> uint32x4_t { vshlq_u32(a, vnegq_s32(shift_counts(counts))) }
        fn equal(a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { vceqq_u32(a, b) }
        fn greater(a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { vcgtq_s32(cast(a), cast(b)) }
        fn min(a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { vminq_u32(a, b) }
        fn max(a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { vmaxq_u32(a, b) }
        fn signs(a: uint32x4_t) -> u64 { lane_bits(vcltzq_s32(cast(a))) }

        fn equal_words(a: &PerRow<u64>, b: &PerRow<u64>, first: usize) -> u64 {
            let ([a0, a1], [b0, b1]) = (words(a, first), words(b, first));
            word_bits(vceqq_s64(a0, b0), vceqq_s64(a1, b1))
        }

        fn words_within(a: &PerRow<u64>, low: u64, span: u64, first: usize) -> u64 {
            let (low, span) = (vdupq_n_s64(low as i64), vdupq_n_u64(span));
            let [a0, a1] = words(a, first);
            word_bits(vcleq_u64(cast(vsubq_s64(a0, low)), span), vcleq_u64(cast(vsubq_s64(a1, low)), span))
        }

        fn listed_words(a: &PerRow<u64>, list: &[u64], first: usize) -> u64 {
            let [a0, a1] = words(a, first);
            let (mut low, mut high) = (vdupq_n_u64(0), vdupq_n_u64(0));
            for &item in list {
                let item = vdupq_n_s64(item as i64);
                low = vorrq_u64(low, vceqq_s64(a0, item));
                high = vorrq_u64(high, vceqq_s64(a1, item));
            }
            word_bits(low, high)
        }

        fn greater_words(a: &PerRow<u64>, b: &PerRow<u64>, first: usize) -> u64 {
            let ([a0, a1], [b0, b1]) = (words(a, first), words(b, first));
            word_bits(vcgtq_s64(a0, b0), vcgtq_s64(a1, b1))
        }
    }

    #[inline(always)]
    fn reduce(self, a: uint32x4_t, combine: impl Fn(u32, u32) -> u32) -> u32 {
        let [first, rest @ ..]: [u32; 4] = cast(a);
        rest.into_iter().fold(first, combine)
    }

    #[inline(always)]
    fn raw_load(self, from: &PerRow<u32>, first: usize) -> uint32x4_t {
        cast(from.0.as_chunks::<4>().0[first % BATCH_ROWS / 4])
    }

    #[inline(always)]
    fn raw_store(self, value: uint32x4_t, to: &mut PerRow<u32>, first: usize) {
        to.0.as_chunks_mut::<4>().0[first % BATCH_ROWS / 4] = cast(value);
    }

    #[inline(always)]
    fn raw_page_words(self, page: SharedBytes<'_>, at: u32) -> uint32x4_t {
        // SAFETY: 16 bytes from a position in the first half are inside the page.
        cast(unsafe { load(page.start().add((at & (page.size() / 2 - 1)) as usize)) })
    }

    #[inline(always)]
    fn find_byte(self, page: SharedBytes<'_>, at: u32, mask: u8, byte: u8) -> u32 {
        // SAFETY: the position leaves 16 bytes of the page to read.
        let bytes = unsafe { load(page.start().add(at.min(page.size() - 16) as usize)) };
        // SAFETY: the target has NEON.
        let found = unsafe { byte_bits(vceqq_u8(vandq_u8(bytes, vdupq_n_u8(mask)), vdupq_n_u8(byte))) };
        // Near the end of the page the load started early.
        found.wrapping_shr(at.saturating_sub(page.size() - 16))
    }

    #[inline(always)]
    fn raw_gather(self, page: SharedBytes<'_>, at: uint32x4_t) -> uint32x4_t {
        let [a, b, c, d]: [u32; 4] = cast(at);
        cast([page.u32_at(a), page.u32_at(b), page.u32_at(c), page.u32_at(d)])
    }

    #[inline(always)]
    fn raw_read_datums<const SIZE: u32>(
        self,
        page: SharedBytes<'_>,
        at: uint32x4_t,
        to: &mut PerRow<u64>,
        first: usize,
    ) {
        for (lane, at) in cast::<_, [u32; 4]>(at).into_iter().enumerate() {
            super::Portable.raw_read_datums::<SIZE>(page, at, to, first + lane);
        }
    }

    #[inline(always)]
    fn raw_gather_pair(self, page: SharedBytes<'_>, at: uint32x4_t) -> (uint32x4_t, uint32x4_t) {
        let [a, b, c, d]: [u32; 4] = cast(at);
        let (front, back) = (cast([page.u64_at(a), page.u64_at(b)]), cast([page.u64_at(c), page.u64_at(d)]));
        // SAFETY: the target has NEON.
        unsafe { (vuzp1q_u32(front, back), vuzp2q_u32(front, back)) }
    }
}

#[inline(always)]
fn words(values: &PerRow<u64>, first: usize) -> [int64x2_t; 2] {
    cast(values.0.as_chunks::<4>().0[first % BATCH_ROWS / 4])
}

#[inline(always)]
fn own_bits() -> uint32x4_t {
    cast([1_u32, 2, 4, 8])
}

/// The instruction reads only a count's lowest byte, and that as signed.
#[inline]
#[target_feature(enable = "neon")]
fn shift_counts(counts: uint32x4_t) -> int32x4_t {
    cast(vminq_u32(counts, vdupq_n_u32(32)))
}

/// One bit for each lane that is all ones.
#[inline]
#[target_feature(enable = "neon")]
fn lane_bits(lanes: uint32x4_t) -> u64 {
    vaddvq_u32(vandq_u32(lanes, own_bits())).into()
}

#[inline]
#[target_feature(enable = "neon")]
fn word_bits(low: uint64x2_t, high: uint64x2_t) -> u64 {
    lane_bits(vuzp1q_u32(cast(low), cast(high)))
}

#[inline]
#[target_feature(enable = "neon")]
fn byte_bits(bytes: uint8x16_t) -> u32 {
    let bits = vandq_u8(bytes, cast([[1_u8, 2, 4, 8, 16, 32, 64, 128]; 2]));
    u32::from(vaddv_u8(vget_low_u8(bits))) | u32::from(vaddv_u8(vget_high_u8(bits))) << 8
}

/// # Safety
///
/// 16 bytes at `address` are readable.
#[inline(always)]
unsafe fn load(address: *const u8) -> uint8x16_t {
    let bytes;
    // SAFETY: the caller's promise.
    unsafe {
        asm!("ld1 {{{:v}.16b}}, [{}]", out(vreg) bytes, in(reg) address, options(pure, readonly, nostack, preserves_flags));
    }
    bytes
}

//! Eight lanes on x86-64.
//!
//! Pages are read in inline assembly: Rust has no atomic vector load, and a plain one would race
//! with writers to the bytes around those that a kernel uses.

use core::arch::asm;
use core::arch::x86_64::*;

use super::Lanes;
use crate::mask::{BATCH_ROWS, PerRow};
use crate::memory::SharedBytes;

cpufeatures::new!(cpu, "avx2", "bmi1", "bmi2", "popcnt");

/// Proof that the CPU has the features above: [`Avx2::detect`] is the only way to get one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Avx2(());

impl Avx2 {
    pub(crate) fn detect() -> Option<Self> {
        cpu::get().then_some(Self(()))
    }

    #[inline(always)]
    pub(crate) fn run<R>(self, kernel: impl FnOnce(Self) -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn with_avx2<R>(isa: Avx2, kernel: impl FnOnce(Avx2) -> R) -> R {
            kernel(isa)
        }
        // SAFETY: `self` proves that the CPU has the features.
        unsafe { with_avx2(self, kernel) }
    }
}

impl Lanes for Avx2 {
    const WIDTH: usize = 8;
    const BYTES: u32 = 32;
    type Raw = __m256i;

    in_registers! {
        fn raw_splat(value: u32) -> __m256i { _mm256_set1_epi32(value as i32) }
        fn add(a: __m256i, b: __m256i) -> __m256i { _mm256_add_epi32(a, b) }
        fn sub(a: __m256i, b: __m256i) -> __m256i { _mm256_sub_epi32(a, b) }
        fn and(a: __m256i, b: __m256i) -> __m256i { _mm256_and_si256(a, b) }
        fn or(a: __m256i, b: __m256i) -> __m256i { _mm256_or_si256(a, b) }
        fn not(a: __m256i) -> __m256i { _mm256_xor_si256(a, _mm256_set1_epi32(-1)) }
        fn shl(a: __m256i, counts: __m256i) -> __m256i { _mm256_sllv_epi32(a, counts) }
        fn shr(a: __m256i, counts: __m256i) -> __m256i { _mm256_srlv_epi32(a, counts) }
        fn equal(a: __m256i, b: __m256i) -> __m256i { _mm256_cmpeq_epi32(a, b) }
        fn greater(a: __m256i, b: __m256i) -> __m256i { _mm256_cmpgt_epi32(a, b) }
        fn min(a: __m256i, b: __m256i) -> __m256i { _mm256_min_epu32(a, b) }
        fn max(a: __m256i, b: __m256i) -> __m256i { _mm256_max_epu32(a, b) }
        fn signs(a: __m256i) -> u64 { u64::from(_mm256_movemask_ps(_mm256_castsi256_ps(a)) as u32) }

        fn raw_mask(bits: u64) -> __m256i {
            let own_bit = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
            opaque(_mm256_cmpeq_epi32(_mm256_and_si256(_mm256_set1_epi32(bits as i32), own_bit), own_bit))
        }

        fn equal_words(a: &PerRow<u64>, b: &PerRow<u64>, first: usize) -> u64 {
            let ([a0, a1], [b0, b1]) = (words(a, first), words(b, first));
            word_signs(_mm256_cmpeq_epi64(a0, b0), _mm256_cmpeq_epi64(a1, b1))
        }

        fn words_within(a: &PerRow<u64>, low: u64, span: u64, first: usize) -> u64 {
            // AVX2 compares only as signed. Flipping the top bit of both sides turns that into the unsigned order.
            let low = _mm256_set1_epi64x(low as i64 ^ i64::MIN);
            let span = _mm256_set1_epi64x(span as i64 ^ i64::MIN);
            let [a0, a1] = words(a, first);
            let beyond0 = _mm256_cmpgt_epi64(_mm256_sub_epi64(a0, low), span);
            let beyond1 = _mm256_cmpgt_epi64(_mm256_sub_epi64(a1, low), span);
            word_signs(beyond0, beyond1) ^ 0xff
        }

        fn listed_words(a: &PerRow<u64>, list: &[u64], first: usize) -> u64 {
            let [a0, a1] = words(a, first);
            let (mut low, mut high) = (_mm256_setzero_si256(), _mm256_setzero_si256());
            for &item in list {
                let item = _mm256_set1_epi64x(item as i64);
                low = _mm256_or_si256(low, _mm256_cmpeq_epi64(a0, item));
                high = _mm256_or_si256(high, _mm256_cmpeq_epi64(a1, item));
            }
            word_signs(low, high)
        }

        fn greater_words(a: &PerRow<u64>, b: &PerRow<u64>, first: usize) -> u64 {
            let ([a0, a1], [b0, b1]) = (words(a, first), words(b, first));
            word_signs(_mm256_cmpgt_epi64(a0, b0), _mm256_cmpgt_epi64(a1, b1))
        }
    }

    #[inline(always)]
    fn reduce(self, a: __m256i, combine: impl Fn(u32, u32) -> u32) -> u32 {
        let [first, rest @ ..]: [u32; 8] = bytemuck::cast(a);
        rest.into_iter().fold(first, combine)
    }

    #[inline(always)]
    fn raw_load(self, from: &PerRow<u32>, first: usize) -> __m256i {
        bytemuck::cast(from.0.as_chunks::<8>().0[first % BATCH_ROWS / 8])
    }

    #[inline(always)]
    fn raw_store(self, value: __m256i, to: &mut PerRow<u32>, first: usize) {
        to.0.as_chunks_mut::<8>().0[first % BATCH_ROWS / 8] = bytemuck::cast(value);
    }

    #[inline(always)]
    fn raw_page_words(self, page: SharedBytes<'_>, at: u32) -> __m256i {
        // SAFETY: `self` proves AVX2, and 32 bytes from a position in the first half are inside the page.
        unsafe { load(page.start().add((at & (page.size() / 2 - 1)) as usize)) }
    }

    #[inline(always)]
    fn find_byte(self, page: SharedBytes<'_>, at: u32, mask: u8, byte: u8) -> u32 {
        // SAFETY: `self` proves AVX2, and the position leaves 32 bytes of the page to read.
        let bytes = unsafe { load(page.start().add(at.min(page.size() - 32) as usize)) };
        // SAFETY: `self` proves AVX2.
        let found = unsafe {
            let masked = _mm256_and_si256(bytes, _mm256_set1_epi8(mask as i8));
            _mm256_movemask_epi8(_mm256_cmpeq_epi8(masked, _mm256_set1_epi8(byte as i8)))
        };
        // Near the end of the page the load started early.
        (found as u32).wrapping_shr(at.saturating_sub(page.size() - 32))
    }

    #[inline(always)]
    fn raw_gather(self, page: SharedBytes<'_>, at: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2, and the mask leaves 4 bytes of the page at each position.
        unsafe { gather::<4>(page.start(), self.and(at, self.raw_splat(page.size() - 4))) }
    }

    #[inline(always)]
    fn raw_gather_bytes(self, page: SharedBytes<'_>, at: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2, and the mask keeps each position inside the page.
        unsafe { gather::<1>(page.start(), self.and(at, self.raw_splat(page.size() - 1))) }
    }

    #[inline(always)]
    fn raw_gather_apart<const GAP: u32>(self, page: SharedBytes<'_>, at: __m256i) -> (__m256i, __m256i) {
        const { assert!(GAP < 1020) };
        // SAFETY: `self` proves AVX2, and the minimum leaves `GAP + 4` bytes of the page at each position.
        unsafe { gather_apart::<GAP>(page.start(), self.min(at, self.raw_splat(page.size() - GAP - 4))) }
    }

    #[inline(always)]
    fn raw_read_datums<const SIZE: u32>(self, page: SharedBytes<'_>, at: __m256i, to: &mut PerRow<u64>, first: usize) {
        const { assert!(matches!(SIZE, 1 | 2 | 4 | 8)) };
        let offsets: [u32; 8] = bytemuck::cast(self.and(at, self.raw_splat(page.size() - SIZE)));
        let datums = &mut to.0.as_chunks_mut::<8>().0[first % BATCH_ROWS / 8];
        // Plain loads and stores: gathering into a vector, only to store it again, measured slower.
        macro_rules! copy {
            ($load:literal) => {
                // SAFETY: the mask leaves `SIZE` bytes of the page at each offset, and `datums` has eight words.
                unsafe {
                    asm!(
                        ".irp lane, 0, 1, 2, 3, 4, 5, 6, 7",
                        "mov {value:e}, [{offsets} + 4 * \\lane]",
                        $load,
                        "mov [{datums} + 8 * \\lane], {value}",
                        ".endr",
                        value = out(reg) _, base = in(reg) page.start(),
                        offsets = in(reg) offsets.as_ptr(), datums = in(reg) datums.as_mut_ptr(),
                        options(nostack, preserves_flags),
                    )
                }
            };
        }
        match SIZE {
            1 => copy!("movsx {value}, byte ptr [{base} + {value}]"),
            2 => copy!("movsx {value}, word ptr [{base} + {value}]"),
            4 => copy!("movsxd {value}, dword ptr [{base} + {value}]"),
            _ => copy!("mov {value}, qword ptr [{base} + {value}]"),
        }
    }

    #[inline(always)]
    fn raw_gather_pair(self, page: SharedBytes<'_>, at: __m256i) -> (__m256i, __m256i) {
        // SAFETY: `self` proves AVX2, and the mask leaves 8 bytes of the page at each position.
        unsafe { gather_pair(page.start(), self.and(at, self.raw_splat(page.size() - 8))) }
    }
}

/// Hides that lanes are a mask. The compiler would turn its uses into masked stores, which are slow on AMD CPUs.
#[inline]
#[target_feature(enable = "avx2")]
fn opaque(mut mask: __m256i) -> __m256i {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {} */", inout(ymm_reg) mask, options(pure, nomem, nostack, preserves_flags)) };
    mask
}

#[inline(always)]
fn words(values: &PerRow<u64>, first: usize) -> [__m256i; 2] {
    bytemuck::cast(values.0.as_chunks::<8>().0[first % BATCH_ROWS / 8])
}

#[inline]
#[target_feature(enable = "avx2")]
fn word_signs(low: __m256i, high: __m256i) -> u64 {
    let (low, high) = (_mm256_castsi256_pd(low), _mm256_castsi256_pd(high));
    u64::from((_mm256_movemask_pd(low) | _mm256_movemask_pd(high) << 4) as u32)
}

/// # Safety
///
/// 32 bytes at `address` are readable.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn load(address: *const u8) -> __m256i {
    let words;
    // SAFETY: the caller's promise.
    unsafe {
        asm!("vmovdqu {}, [{}]", out(ymm_reg) words, in(reg) address, options(pure, readonly, nostack, preserves_flags));
    }
    words
}

/// Loads a value into each lane of two halves, and joins them. That beats `vpgatherdd` on the CPUs measured.
///
/// # Safety
///
/// `SIZE` bytes, 1 or 4, are readable at each of the eight offsets from `base`.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn gather<const SIZE: usize>(base: *const u8, offsets: __m256i) -> __m256i {
    let offsets: [u32; 8] = bytemuck::cast(offsets);
    let (mut low, mut high) = (_mm_setzero_si128(), _mm_setzero_si128());
    macro_rules! insert {
        ($into_low:literal, $into_high:literal) => {
            // SAFETY: the caller's promise; `offsets` is a live local.
            unsafe {
                asm!(
                    ".irp lane, 0, 1, 2, 3",
                    "mov {i:e}, [{offsets} + 4 * \\lane]", $into_low,
                    "mov {i:e}, [{offsets} + 4 * \\lane + 16]", $into_high,
                    ".endr",
                    low = inout(xmm_reg) low, high = inout(xmm_reg) high, i = out(reg) _,
                    base = in(reg) base, offsets = in(reg) offsets.as_ptr(),
                    options(pure, readonly, nostack, preserves_flags),
                )
            }
        };
    }
    match SIZE {
        1 => insert!(
            "vpinsrb {low}, {low}, byte ptr [{base} + {i}], 4 * \\lane",
            "vpinsrb {high}, {high}, byte ptr [{base} + {i}], 4 * \\lane"
        ),
        _ => insert!(
            "vpinsrd {low}, {low}, dword ptr [{base} + {i}], \\lane",
            "vpinsrd {high}, {high}, dword ptr [{base} + {i}], \\lane"
        ),
    }
    _mm256_set_m128i(high, low)
}

/// The words at each offset and `GAP` bytes after it.
///
/// # Safety
///
/// `GAP + 4` bytes are readable at each of the eight offsets from `base`.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn gather_apart<const GAP: u32>(base: *const u8, offsets: __m256i) -> (__m256i, __m256i) {
    let offsets: [u32; 8] = bytemuck::cast(offsets);
    let [mut a, mut b, mut c, mut d] = [_mm_setzero_si128(); 4];
    // SAFETY: the caller's promise; `offsets` is a live local.
    unsafe {
        asm!(
            ".irp lane, 0, 1, 2, 3",
            "mov {i:e}, [{offsets} + 4 * \\lane]",
            "vpinsrd {a}, {a}, dword ptr [{base} + {i}], \\lane",
            "vpinsrd {c}, {c}, dword ptr [{base} + {i} + {gap}], \\lane",
            "mov {i:e}, [{offsets} + 4 * \\lane + 16]",
            "vpinsrd {b}, {b}, dword ptr [{base} + {i}], \\lane",
            "vpinsrd {d}, {d}, dword ptr [{base} + {i} + {gap}], \\lane",
            ".endr",
            a = inout(xmm_reg) a, b = inout(xmm_reg) b, c = inout(xmm_reg) c, d = inout(xmm_reg) d,
            i = out(reg) _, base = in(reg) base, offsets = in(reg) offsets.as_ptr(), gap = const GAP,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    (_mm256_set_m128i(b, a), _mm256_set_m128i(d, c))
}

/// # Safety
///
/// 8 bytes are readable at each of the eight offsets from `base`.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn gather_pair(base: *const u8, offsets: __m256i) -> (__m256i, __m256i) {
    let offsets: [u32; 8] = bytemuck::cast(offsets);
    let (a, b, c, d): (__m128, __m128, __m128, __m128);
    // SAFETY: the caller's promise; `offsets` is a live local.
    unsafe {
        asm!(
            "mov {i:e}, [{offsets}]", "vmovq {a}, qword ptr [{base} + {i}]",
            "mov {i:e}, [{offsets} + 4]", "vmovhps {a}, {a}, qword ptr [{base} + {i}]",
            "mov {i:e}, [{offsets} + 8]", "vmovq {b}, qword ptr [{base} + {i}]",
            "mov {i:e}, [{offsets} + 12]", "vmovhps {b}, {b}, qword ptr [{base} + {i}]",
            "mov {i:e}, [{offsets} + 16]", "vmovq {c}, qword ptr [{base} + {i}]",
            "mov {i:e}, [{offsets} + 20]", "vmovhps {c}, {c}, qword ptr [{base} + {i}]",
            "mov {i:e}, [{offsets} + 24]", "vmovq {d}, qword ptr [{base} + {i}]",
            "mov {i:e}, [{offsets} + 28]", "vmovhps {d}, {d}, qword ptr [{base} + {i}]",
            a = out(xmm_reg) a, b = out(xmm_reg) b, c = out(xmm_reg) c, d = out(xmm_reg) d, i = out(reg) _,
            base = in(reg) base, offsets = in(reg) offsets.as_ptr(),
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    // One has rows 0, 1, 4, 5 and the other rows 2, 3, 6, 7, which the shuffles put in order.
    let (one, other) = (_mm256_set_m128(c, a), _mm256_set_m128(d, b));
    let (low, high) = (_mm256_shuffle_ps::<0x88>(one, other), _mm256_shuffle_ps::<0xdd>(one, other));
    (_mm256_castps_si256(low), _mm256_castps_si256(high))
}

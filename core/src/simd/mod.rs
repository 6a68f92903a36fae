//! Instruction sets, chosen at run time.
//!
//! Each kernel has one body, generic over a few lane operations. A backend implements those, and
//! all backends give identical results.
//!
//! ```
//! use heapscan::simd::Backend;
//!
//! let fastest = Backend::detect();
//! assert!(Backend::available().any(|backend| backend == fastest));
//! assert_eq!(Backend::PORTABLE.name(), c"portable");
//! ```

use core::ffi::CStr;

/// Defines a backend's methods whose bodies use its own intrinsics, and touch registers only.
#[cfg(any(
    all(target_arch = "x86_64", target_feature = "sse2"),
    all(target_arch = "aarch64", target_feature = "neon")
))]
macro_rules! in_registers {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty $body:block)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: $type),*) -> $output {
            // SAFETY: `self` proves that the CPU has the backend's instructions, which is all that these need.
            unsafe { $body }
        }
    )*};
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx2;
mod lanes;
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
mod neon;
mod portable;

pub(crate) use lanes::{LaneVector, Lanes, groups};
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
pub(crate) use neon::Neon;
pub(crate) use portable::Portable;

/// An instruction set that this CPU has. Holding one is the proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backend(pub(crate) Isa);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Isa {
    Portable,
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    Avx2(avx2::Avx2),
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    Neon,
}

impl Backend {
    /// Plain scalar code, for any CPU.
    pub const PORTABLE: Self = Self(Isa::Portable);

    /// AVX2 with BMI1, BMI2 and POPCNT, if the CPU and the operating system support them.
    pub fn avx2() -> Option<Self> {
        cfg_if::cfg_if! {
            if #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))] {
                avx2::Avx2::detect().map(|isa| Self(Isa::Avx2(isa)))
            } else {
                None
            }
        }
    }

    /// NEON, on 64-bit Arm.
    pub fn neon() -> Option<Self> {
        cfg_if::cfg_if! {
            if #[cfg(all(target_arch = "aarch64", target_feature = "neon"))] {
                Some(Self(Isa::Neon))
            } else {
                None
            }
        }
    }

    /// The fastest backend of this CPU.
    pub fn detect() -> Self {
        Self::available().last().unwrap_or(Self::PORTABLE)
    }

    /// Every backend of this CPU, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Some(Self::PORTABLE), Self::avx2(), Self::neon()].into_iter().flatten()
    }

    /// The name in lower case, such as `avx2`.
    pub const fn name(self) -> &'static CStr {
        match self.0 {
            Isa::Portable => c"portable",
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Isa::Avx2(_) => c"avx2",
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            Isa::Neon => c"neon",
        }
    }
}

/// Compiles `$body` once per backend, each as a function of its own, and runs the chosen one.
///
/// Whatever the body calls with `$isa` must be `#[inline(always)]`, closures included: only inlined
/// code is compiled with the backend's instructions. Bare metal has no backend that needs this, and
/// little flash, so large bodies with several callers leave the choice to the compiler there.
macro_rules! with_lanes {
    ($backend:expr, |$isa:ident| $body:expr) => {
        match $backend.0 {
            $crate::simd::Isa::Portable => $crate::simd::Portable.run(
                #[inline(always)]
                |$isa| $body,
            ),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            $crate::simd::Isa::Avx2(avx2) => avx2.run(
                #[inline(always)]
                |$isa| $body,
            ),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            $crate::simd::Isa::Neon => $crate::simd::Neon.run(
                #[inline(always)]
                |$isa| $body,
            ),
        }
    };
}
pub(crate) use with_lanes;

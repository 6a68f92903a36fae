//! Choosing an instruction set.

use core::ffi::{CStr, c_char};

use heapscan_core::simd::Backend;

use crate::status::{Failure, HEAPSCAN_UNSUPPORTED_BACKEND, Result, variant};

/// An instruction set: HEAPSCAN_BACKEND_*. All give the same results.
pub type heapscan_backend = u32;
/// The fastest that this CPU has.
pub const HEAPSCAN_BACKEND_AUTO: heapscan_backend = 0;
/// Plain scalar code.
pub const HEAPSCAN_BACKEND_PORTABLE: heapscan_backend = 1;
/// AVX2, on x86-64.
pub const HEAPSCAN_BACKEND_AVX2: heapscan_backend = 2;
/// NEON, on 64-bit Arm.
pub const HEAPSCAN_BACKEND_NEON: heapscan_backend = 3;

/// Each backend's name, and the backend itself if this CPU has it.
fn backends() -> [(heapscan_backend, (&'static CStr, Option<Backend>)); 4] {
    [
        (HEAPSCAN_BACKEND_AUTO, (c"auto", Some(Backend::detect()))),
        (HEAPSCAN_BACKEND_PORTABLE, (c"portable", Some(Backend::PORTABLE))),
        (HEAPSCAN_BACKEND_AVX2, (c"avx2", Backend::avx2())),
        (HEAPSCAN_BACKEND_NEON, (c"neon", Backend::neon())),
    ]
}

pub(crate) fn choose(backend: heapscan_backend) -> Result<Backend> {
    let (_, backend) = variant(&backends(), backend, c"unknown backend")?;
    backend.ok_or(Failure::new(HEAPSCAN_UNSUPPORTED_BACKEND, c"this CPU lacks the backend"))
}

/// The backend that HEAPSCAN_BACKEND_AUTO stands for on this CPU.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_backend_detect() -> heapscan_backend {
    let fastest = backends().into_iter().rfind(|(_, (_, backend))| *backend == Some(Backend::detect()));
    fastest.map_or(HEAPSCAN_BACKEND_PORTABLE, |(number, _)| number)
}

/// A backend's name in lower case, as a static string; "unknown" for a number that is none.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_backend_name(backend: heapscan_backend) -> *const c_char {
    variant(&backends(), backend, c"").map_or(c"unknown", |(name, _)| name).as_ptr()
}

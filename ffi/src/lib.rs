//! The C ABI. It converts and checks arguments, and holds no logic of its own.
//!
//! # Safety
//!
//! Every exported function relies on one and the same fact: its caller keeps the pointer rules at the
//! top of `heapscan.h`. Its single `unsafe` block hands those pointers to [`pointers`] and [`handle`],
//! which turn them into references. Lifetimes are `'static` here because C upholds them, not Rust.

#![no_std]
#![allow(non_camel_case_types, reason = "the names are C's")]
#![allow(unreachable_pub, reason = "cbindgen exports what is `pub`")]
#![allow(clippy::missing_safety_doc, clippy::undocumented_unsafe_blocks, reason = "stated once, above")]

#[cfg(feature = "std")]
extern crate std;

#[macro_use]
mod pointers;

mod status;
mod version;

mod backend;
mod value;

mod handle;
mod layout;
mod page;
mod varlena;

mod numeric;

mod writer;

mod collector;
mod commit_log;

mod poll;

mod bitmap;
mod chain;

mod deformer;
mod plan;
mod scalar;
mod scan;

mod choice;
mod host_call;
mod list;
mod values;

mod aggregate;

mod accumulator;
mod chunk;
mod decider;
mod prune;

mod groups;
mod join;
mod probe;

mod btree;

mod cluster;

mod exporter;

#[cfg(target_has_atomic = "ptr")]
mod arrow;

// Their constants are places in tables of the core, and only C names them.
pub use aggregate::*;
pub use cluster::*;
pub use value::*;

/// What a build without `std` must supply.
#[cfg(not(feature = "std"))]
mod freestanding {
    /// No release build has a path to this: the tests fail if the library refers to `abort`.
    #[panic_handler]
    fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
        unsafe extern "C" {
            safe fn abort() -> !;
        }
        abort()
    }

    /// The precompiled 128-bit division names this in its unwind tables. Nothing ever unwinds.
    ///
    /// cbindgen:ignore
    #[unsafe(no_mangle)]
    extern "C" fn rust_eh_personality() {}
}

//! Reads PostgreSQL heap pages a page at a time, without `std` and without an allocator.
//!
//! ```text
//! page ─► line pointers ─► visibility ─► quals, each fetching its own column ─► columns or aggregates
//!                          row mask      the mask narrows                       survivors only
//! ```
//!
//! [`scan`] composes the kernels, and is the place to start. Each kernel also works alone.
//!
//! | Layer | Modules |
//! |---|---|
//! | consumers | [`scan`], [`btree`], [`frame`], [`aggregate`], [`group`], [`join`], [`export`], [`cluster`] |
//! | expressions | [`expr`] |
//! | kernels | [`hot`], [`deform`], [`visibility`], [`tidbitmap`] |
//! | values | [`types`], [`vector`], [`input`], [`chunk`], [`prune`] |
//! | formats | [`page`], [`mod@tuple`] |
//! | ground | [`mask`], [`memory`], [`simd`] |
//!
//! The answer is PostgreSQL's, or there is none: a row that a kernel cannot decide goes back to the
//! host in a mask, and damage is an [`Error`] that names the line. No content of a page causes a panic.

#![no_std]

#[cfg(target_endian = "big")]
compile_error!("heapscan reads the little-endian page format only");

pub mod aggregate;
pub mod btree;
pub mod chunk;
pub mod cluster;
pub mod deform;
mod error;
pub mod export;
pub mod expr;
pub mod frame;
pub mod group;
pub mod hot;
pub mod input;
mod invariant;
pub mod join;
mod keys;
pub mod mask;
pub mod memory;
mod numeric;
pub mod page;
mod poll;
pub mod prune;
#[doc(hidden)]
pub mod qual;
pub mod scan;
pub mod simd;
pub mod tidbitmap;
pub mod tuple;
pub mod types;
pub mod vector;
pub mod visibility;
mod work;

pub use error::{Error, ErrorKind, Result};

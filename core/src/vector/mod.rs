//! Up to 64 values of one type: what every expression gives, and what every consumer takes.
//!
//! A vector holds booleans, words, numerics or bytes. Its [`Outcome`] says which rows have no value.
//! Programs see both together as [`Values`].

mod bytes;
mod literal;
mod numerics;
mod outcome;
mod range;
mod store;
mod values;

pub(crate) use bytes::{Bytes, BytesWriter, Spans};
pub(crate) use literal::{Anchor, Literal};
pub(crate) use numerics::{NARROW_BITS, Numerics, is_sparse, within_bits};
pub use outcome::Appended;
pub use outcome::Outcome;
pub(crate) use range::KeyRange;
pub(crate) use store::{Output, Store, StoreSize, Vector};
pub use values::{FromValue, Kind, Values};

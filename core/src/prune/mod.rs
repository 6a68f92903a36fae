//! Optional filters, which drop rows that the plan above a scan would drop anyway.
//!
//! They may keep a row that they could have dropped, and never drop one wrongly. A row whose key is undecided is kept.
//!
//! ```
//! use core::mem::MaybeUninit;
//! use heapscan::memory::Arena;
//! use heapscan::prune::{KeySet, fingerprint};
//! use heapscan::types::Type;
//!
//! let keys = [7, 900].map(|key| fingerprint([(Type::Int4, key.into())]).unwrap().unwrap());
//! let mut memory = [MaybeUninit::uninit(); 256];
//! let mut set = KeySet::new(keys.len(), 7..=900, &mut Arena::new(&mut memory))?;
//! set.add(&keys)?;
//! assert!(set.may_hold(900) && !set.may_hold(8));
//! # Ok::<(), heapscan::Error>(())
//! ```

mod best;

pub use best::{Best, Order};

pub use crate::keys::{KeySet, fingerprint};

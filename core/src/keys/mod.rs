//! Keys, as grouping, joins, pruning and lists compare them.
//!
//! A key has two forms. The *exact* one is a few words that are equal only for equal values, and takes NULLs for
//! equal, as `GROUP BY` does. A *fingerprint* is one word that different values may share. As in a join, it lets
//! integers of different widths agree, and a NULL has none.

mod exact;
mod fingerprint;
mod hash;
mod set;

pub(crate) use exact::{Key, without_trailing_zeros};
pub(crate) use fingerprint::Fingerprints;
pub use fingerprint::fingerprint;
pub(crate) use hash::{add_bytes, combine, hash_of_bytes, hash_of_numeric};
pub use set::KeySet;

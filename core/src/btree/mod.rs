//! B-tree pages: searching one for a key, taking a leaf's matches, and reading index tuples as columns.
//!
//! ```text
//! meta page ─► root ─► search ─► Down ─► search ─► … ─► Leaf ─► matches ─► TIDs, for the heap
//!                         └────► Right, after a split                  └─► IndexRows, for an index-only scan
//! ```
//!
//! Each call reads one page, which the host has pinned and locked, or copied. The host keeps all locks, pins and I/O.
//!
//! ```
//! use heapscan::btree::{BtreePage, Entry, KeyPart, Step};
//!
//! /// The first TIDs of a key, in an index that nobody changes.
//! fn find<'p>(page_at: impl Fn(u32) -> &'p [u8], key: &[KeyPart], found: &mut [Entry]) -> heapscan::Result<usize> {
//!     let Some(mut block) = BtreePage::new(page_at(0))?.root()? else { return Ok(0) };
//!     loop {
//!         let page = BtreePage::new(page_at(block))?;
//!         match page.search(key, None)? {
//!             Step::Down { child: next, .. } | Step::Right(next) => block = next,
//!             Step::Leaf { first, .. } => return Ok(page.matches(key, first, true, found)?.count),
//!         }
//!     }
//! }
//! ```

mod key;
mod leaf;
mod page;
mod rows;
mod search;

pub use key::KeyPart;
pub use leaf::{Entry, Matches};
pub use page::BtreePage;
pub use rows::IndexRows;
pub use search::Step;

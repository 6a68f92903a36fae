//! Hash joins: a table of one side's rows, in which batches of the other side's rows find their partners.
//!
//! ```text
//! build side ─► JoinRows::add ─► JoinRows::index ─► JoinTable
//!                                                       │
//! outer side ─────────────────► JoinTable::probe ─► Probe::next_pairs ─► Pairs ─► columns of either side
//! ```
//!
//! The rows are gathered first. Only then is the index chosen: dense integer keys are their own places in it, and
//! any others are hashed. A pair is a row of the outer batch and the number of a build row, so no other column is
//! touched before it is asked for. [`Frame`](crate::frame::Frame) takes keys and columns from a scan, and
//! [`Joined`](crate::frame::Joined) makes the pairs an input for the next.
//!
//! Keys are equal as in SQL: a NULL has no partner, and integers, floats and kinds of text of any width can meet.
//!
//! ```
//! use core::mem::MaybeUninit;
//! use heapscan::join::{JoinLayout, JoinRows, Pairs, Probe, Rules};
//! use heapscan::mask::BATCH_ROWS;
//! use heapscan::memory::Arena;
//! use heapscan::tuple::{Column, Layout};
//! use heapscan::types::Type;
//!
//! let mut memory = [MaybeUninit::uninit(); 1024];
//! let arena = &mut Arena::new(&mut memory);
//! let names = Layout::new([Column::TEXT], arena)?;
//! let layout = JoinLayout::new([Type::Int4], names, Rules::INNER, 42, arena)?;
//!
//! let mut words = [0; 64];
//! let mut rows = JoinRows::new(layout, &mut words);
//! for (id, name) in [(1, "oak"), (2, "elm"), (1, "ash")] {
//!     assert!(rows.add_row(&[id.into()], &[name.into()])?, "there is room");
//! }
//! let mut index = vec![0; rows.index_words()];
//! let table = rows.index(&mut index, &|| false)?;
//!
//! let (mut probe, mut pairs) = (Probe::EMPTY, Pairs::EMPTY);
//! table.probe_row(&[(Type::Int8, 1i64.into())], &mut probe)?;
//! assert!(probe.next_pairs(&table, BATCH_ROWS, &mut pairs));
//! let name = |pair: usize| table.records().value(pairs.build[pair], 0).map(|value| value.bytes());
//! assert_eq!((pairs.rows, name(0)?, name(1)?), (0b11, Some(&b"ash"[..]), Some(&b"oak"[..])));
//! # Ok::<(), heapscan::Error>(())
//! ```

// Each imports only from those above it here.
mod field;
mod rules;

mod keys;
mod pairs;

mod layout;

mod records;

mod index;

mod table;

mod probe;
mod rows;

pub use crate::poll::Poll;
pub use layout::JoinLayout;
pub use pairs::{NO_ROW, Pairs};
pub use probe::Probe;
pub use records::Records;
pub use rows::JoinRows;
pub use rules::{Matches, Rules, Unmatched};
pub use table::JoinTable;

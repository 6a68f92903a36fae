//! GROUP BY and DISTINCT: a table that gives each row of a batch the group of its keys.
//!
//! A group is the number of the word, in the table's memory, at which its states start. What those are is the
//! caller's choice: it lays out any [`Aggregate`](crate::aggregate::Aggregate)s there, and folds each over the
//! rows that pass its FILTER. For a [DISTINCT](crate::aggregate::Aggregate::distinct) call it keeps a second table
//! of groups and values, and folds only the rows that are new to that.
//!
//! ```
//! use core::mem::MaybeUninit;
//! use heapscan::aggregate::{Aggregate, Function};
//! use heapscan::chunk::Chunk;
//! use heapscan::group::GroupTable;
//! use heapscan::memory::Arena;
//! use heapscan::tuple::{NumericBuffer, Value};
//! use heapscan::types::Type;
//!
//! let mut memory = [MaybeUninit::uninit(); 8192];
//! let arena = &mut Arena::new(&mut memory);
//! let mut chunk = Chunk::new([Type::Text, Type::Int4], 64, 256, arena)?;
//! for (name, number) in [("oak", 1), ("elm", 2), ("oak", 3)] {
//!     chunk.push([name.into(), number.into()])?;
//! }
//!
//! // SELECT name, sum(number) GROUP BY name
//! let sum = Aggregate::new(Function::Sum, Type::Int4)?;
//! let mut words = [0; 512];
//! let mut table = GroupTable::new([Type::Text], sum.state_words(), 42, &mut words, arena)?;
//! let mut groups = [0; 64];
//! let placed = table.place(None, |_| chunk.values(0, 0), 0b111, &mut groups)?;
//! assert_eq!((placed.new, placed.missing), (0b011, 0));
//! sum.fold_rows(table.states(0), Some(&groups), &chunk.values(1, 0)?, 0b111)?.expect_none()?;
//!
//! let oak = table.groups().next().unwrap();
//! assert_eq!(table.key(oak, 0, &mut [0; 8])?, "oak".into());
//! assert_eq!(sum.result(table.state(oak)?, &mut NumericBuffer::default())?, Value::Word(4));
//! # Ok::<(), heapscan::Error>(())
//! ```

// Each imports only from those above it here.
mod layout;

mod store;

mod table;

mod place;

pub use place::Placed;
pub use table::GroupTable;

//! Where a scan's columns come from.
//!
//! Expressions ask for a column when a row first needs it, and an [`Input`] fetches it for a whole batch. Pages,
//! [chunks](crate::chunk::Chunk) and [gathered rows](crate::frame::Gather) are inputs, and so can a host's own rows be:
//!
//! ```
//! use core::mem::MaybeUninit;
//! use heapscan::expr::{Comparison, NoOperators, Plan};
//! use heapscan::input::{Columns, Input};
//! use heapscan::scan::Scan;
//! use heapscan::tuple::{Column, Layout};
//! use heapscan::{Result, memory::Arena, simd::Backend, types::Type};
//!
//! struct Names([&'static str; 3]);
//!
//! impl Input for Names {
//!     fn start(&mut self, _batch: usize) -> Result<u64> {
//!         Ok(0b111)
//!     }
//!
//!     fn fetch(&mut self, column: usize, into: &mut Columns<'_>) -> Result<()> {
//!         into.fill(column, |row| Ok(self.0[row].into()))
//!     }
//! }
//!
//! let mut memory = [MaybeUninit::uninit(); 16384];
//! let arena = &mut Arena::new(&mut memory);
//! let mut plan = Plan::new(Layout::new([Column::TEXT], arena)?, 3, arena)?;
//! let (name, elm) = (plan.column(0, Type::Text)?, plan.constant(Type::Text, "elm".into())?);
//! let qual = plan.compare(name, Comparison::Greater, elm)?;
//! plan.filter(qual)?;
//!
//! let mut scan = Scan::new(&plan, Backend::detect(), arena)?;
//! let mut area = [0; 128];
//! let mut names = scan.input(Names(["oak", "ash", "yew"]), &mut area)?;
//! assert_eq!(names.batch(0, &mut NoOperators)?.rows, 0b101);
//! # Ok::<(), heapscan::Error>(())
//! ```

mod columns;
mod fill;
mod values;

pub use columns::Columns;
pub(crate) use columns::{ColumnStore, NOT_CHOSEN, UNCHOSEN};
pub use fill::Passing;
pub(crate) use values::ColumnScratch;
pub use values::ColumnValues;

use crate::error::Result;
use crate::mask::BATCH_ROWS;

/// Rows in batches of up to 64, whose columns are fetched when they are first asked for.
pub trait Input {
    /// How many batches there are.
    fn batch_count(&self) -> usize {
        1
    }

    /// Moves to a batch, and says which rows it has.
    fn start(&mut self, batch: usize) -> Result<u64>;

    /// Gives a column of that batch to [`Columns::fill`]. It is called once for a column at most.
    fn fetch(&mut self, column: usize, into: &mut Columns<'_>) -> Result<()>;

    /// The rows in which a column is NULL, if that is known for less than a fetch.
    fn nulls(&mut self, _column: usize, _columns: &Columns<'_>) -> Result<Option<u64>> {
        Ok(None)
    }

    /// Is called between any two passes over a batch, to load a little of what comes later into the cache.
    fn prefetch_step(&mut self) {}

    /// For a page: where each row's tuple ends.
    #[doc(hidden)]
    fn tuple_ends(&self) -> &[u32; BATCH_ROWS] {
        &[u32::MAX; BATCH_ROWS]
    }

    /// For a page: the contents of a column are read too, in `rows`. In the first they lie between these positions.
    #[doc(hidden)]
    fn note_contents(&mut self, _rows: u64, _row: usize, _start: u32, _end: u32) {}
}

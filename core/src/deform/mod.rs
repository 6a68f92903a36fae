//! From tuples to values: one tuple at a time, or a column of a whole batch.
//!
//! ```
//! use core::mem::MaybeUninit;
//! use heapscan::deform::Deformer;
//! use heapscan::page::{Page, PageBuffer, PageWriter};
//! use heapscan::tuple::{Column, Layout, Origin, Value};
//! use heapscan::{memory::Arena, simd::Backend};
//!
//! let mut memory = [MaybeUninit::uninit(); 8192];
//! let arena = &mut Arena::new(&mut memory);
//! let layout = Layout::new([Column::TEXT, Column::INT4], arena)?;
//! let mut buffer = PageBuffer::<1024>::new();
//! let mut writer = PageWriter::new(&mut buffer, 0)?;
//! writer.insert(&layout, ["one".into(), 1.into()], Origin::FROZEN)?;
//! writer.insert(&layout, ["none".into(), Value::Null], Origin::FROZEN)?;
//! let page = Page::new(&buffer)?;
//!
//! let mut deformer = Deformer::new(layout, [1], Backend::detect(), arena)?;
//! let (mut datums, mut nulls) = ([0; 2], [false; 2]);
//! deformer.tuple(&page.tuple(1)?, &mut datums, &mut nulls)?;
//! assert_eq!(datums[1], 1);
//!
//! let mut batch = deformer.batch(page, 0, 0b11)?;
//! let numbers = batch.column(1)?;
//! assert_eq!((numbers.datums()[0], numbers.nulls()), (1, 0b10));
//! # Ok::<(), heapscan::Error>(())
//! ```

mod batch;
mod cursor;
mod fields;
mod headers;
mod lookahead;
mod page_input;
mod single;
mod walk;

pub use batch::Batch;
pub use fields::Fields;
pub use page_input::PageInput;

pub use crate::input::ColumnValues;

use crate::error::Result;
use crate::input::{ColumnStore, Columns};
use crate::mask::RowMask;
use crate::memory::{Arena, ValueArea, room_for};
use crate::page::Page;
use crate::simd::Backend;
use crate::tuple::Layout;
use cursor::Cursor;
use headers::Headers;
use lookahead::{Footprint, Lookahead};

/// Extracts a chosen set of columns. It holds scratch space, so each thread needs its own.
#[derive(Debug)]
pub struct Deformer<'a> {
    pub(crate) store: ColumnStore<'a>,
    /// Whether a single tuple's chosen columns are fetched one by one.
    selective: bool,
    state: &'a mut BatchState,
}

/// What a [`PageInput`] borrows.
#[derive(Clone, Copy, Debug)]
struct BatchState {
    headers: Headers,
    cursor: Cursor,
    footprint: Footprint,
    rows: RowMask,
}

impl BatchState {
    const EMPTY: Self =
        Self { headers: Headers::EMPTY, cursor: Cursor::EMPTY, footprint: Footprint::NONE, rows: RowMask::EMPTY };
}

impl<'a> Deformer<'a> {
    /// The most memory that [`Deformer::new`] takes for `chosen` different columns.
    pub fn memory_size(layout: &Layout<'_>, chosen: usize) -> usize {
        ColumnStore::memory_size(layout, chosen) + room_for::<BatchState>(1)
    }

    /// A deformer of these columns, in any order; `0..layout.column_count()` chooses all.
    pub fn new(
        layout: Layout<'a>,
        columns: impl IntoIterator<Item = usize>,
        backend: Backend,
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        let store = ColumnStore::new(layout, columns, backend, arena)?;
        let extent = store.index_of.len();
        let state = arena.one(BatchState::EMPTY)?;
        state.headers.extent = extent as u32;
        let selective = single::selective_wins(&layout, store.chosen.len(), extent);
        Ok(Self { store, selective, state })
    }

    /// The chosen columns, ascending.
    pub fn columns(&self) -> impl DoubleEndedIterator<Item = usize> + use<'a> {
        self.store.chosen.iter().map(|&column| column.into())
    }

    /// Starts on `rows` of one batch of a page. Nothing is read until a column is asked for.
    ///
    /// The rows must be visible to some snapshot: a dead tuple need not fit the layout at all.
    pub fn batch<'s>(&'s mut self, page: Page<'s>, batch: usize, rows: u64) -> Result<Batch<'s>> {
        let (mut columns, mut input) = self.on_page(page);
        input.start_rows(batch, rows)?;
        columns.start(batch, rows);
        Ok(Batch { columns, input })
    }

    /// A page as an input, whose rows are yet to be given.
    #[inline]
    pub(crate) fn on_page<'s>(&'s mut self, page: Page<'s>) -> (Columns<'s>, PageInput<'s>) {
        let BatchState { headers, cursor, footprint, rows } = &mut *self.state;
        headers.start(0, 0);
        let input = PageInput { headers, cursor, lookahead: Lookahead::new(page, footprint), page, rows, lines: &[] };
        (self.store.open(ValueArea::of_page(page.bytes)), input)
    }
}

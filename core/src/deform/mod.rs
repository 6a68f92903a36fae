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
mod column;
mod cursor;
mod fields;
mod headers;
mod lookahead;
mod single;
mod walk;

pub use batch::Batch;
pub use column::ColumnValues;
pub use fields::Fields;

use crate::error::Result;
use crate::invariant::Certain;
use crate::memory::{Arena, room_for};
use crate::page::Page;
use crate::simd::Backend;
use crate::tuple::Layout;
use column::ColumnScratch;
use cursor::Cursor;
use headers::Headers;
use lookahead::{Footprint, Lookahead};

/// In `index_of`, a column that was not chosen. It is past the end of any list of scratches.
const UNCHOSEN: u16 = u16::MAX;

/// Extracts a chosen set of columns. It holds scratch space, so each thread needs its own.
#[derive(Debug)]
pub struct Deformer<'a> {
    layout: Layout<'a>,
    backend: Backend,
    /// The chosen columns, ascending.
    chosen: &'a [u16],
    /// For each column up to the last chosen one, its index in `chosen` and `scratches`.
    index_of: &'a [u16],
    /// Whether a single tuple's chosen columns are fetched one by one.
    selective: bool,
    scratches: &'a mut [ColumnScratch],
    state: &'a mut BatchState,
}

/// What a [`Batch`] borrows beside its columns' scratch space.
#[derive(Clone, Copy, Debug)]
struct BatchState {
    headers: Headers,
    cursor: Cursor,
    footprint: Footprint,
}

impl BatchState {
    const EMPTY: Self = Self { headers: Headers::EMPTY, cursor: Cursor::EMPTY, footprint: Footprint::NONE };
}

impl<'a> Deformer<'a> {
    /// The most memory that [`Deformer::new`] takes for `chosen` different columns.
    pub fn memory_size(layout: &Layout<'_>, chosen: usize) -> usize {
        let chosen = chosen.min(layout.column_count());
        room_for::<u16>(layout.column_count())
            + room_for::<u16>(chosen)
            + room_for::<ColumnScratch>(chosen)
            + room_for::<BatchState>(1)
    }

    /// A deformer of these columns, in any order; `0..layout.column_count()` chooses all.
    pub fn new(
        layout: Layout<'a>,
        columns: impl IntoIterator<Item = usize>,
        backend: Backend,
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        let index_of = arena.slice(layout.column_count(), UNCHOSEN)?;
        let mut count = 0;
        let mut extent = 0;
        for column in columns {
            layout.stored_attribute(column)?;
            let index = index_of.get_mut(column).certain()?;
            // Only a mark, until all columns are known and can be numbered in order.
            if core::mem::replace(index, 0) == UNCHOSEN {
                count += 1;
                extent = extent.max(column + 1);
            }
        }
        let chosen = arena.slice(count, 0)?;
        let marked = index_of.iter_mut().enumerate().filter(|(_, index)| **index != UNCHOSEN);
        for ((column, index), (number, entry)) in marked.zip(chosen.iter_mut().enumerate()) {
            *index = number as u16;
            *entry = column as u16;
        }
        let index_of = index_of.get(..extent).certain_or(&[]);
        let scratches = arena.slice(count, ColumnScratch::EMPTY)?;
        let state = arena.one(BatchState::EMPTY)?;
        state.headers.extent = extent as u32;
        let selective = single::selective_wins(&layout, count, extent);
        Ok(Self { layout, backend, chosen, index_of, selective, scratches, state })
    }

    /// The chosen columns, ascending.
    pub fn columns(&self) -> impl DoubleEndedIterator<Item = usize> + use<'a> {
        self.chosen.iter().map(|&column| column.into())
    }

    /// Starts on `rows` of one batch of a page. Nothing is read until a column is asked for.
    ///
    /// The rows must be visible to some snapshot: a dead tuple need not fit the layout at all.
    pub fn batch<'s>(&'s mut self, page: Page<'s>, batch: usize, rows: u64) -> Result<Batch<'s>> {
        let mut started = self.on_page(page);
        started.start(batch, rows)?;
        Ok(started)
    }

    /// A batch without rows, to be started.
    #[inline]
    pub(crate) fn on_page<'s>(&'s mut self, page: Page<'s>) -> Batch<'s> {
        let BatchState { headers, cursor, footprint } = &mut *self.state;
        headers.start(0, 0);
        Batch {
            layout: &self.layout,
            backend: self.backend,
            chosen: self.chosen,
            index_of: self.index_of,
            scratches: self.scratches,
            headers,
            cursor,
            lookahead: Lookahead::new(page, footprint),
            page,
            lines: &[],
        }
    }
}

//! The kernels composed: a page goes in; the columns or aggregates of its matching rows come out.
//!
//! ```
//! use core::mem::MaybeUninit;
//! use heapscan::expr::{Comparison, NoOperators, Plan};
//! use heapscan::page::{Page, PageBuffer, PageWriter};
//! use heapscan::scan::Scan;
//! use heapscan::tuple::{Column, Layout, Origin};
//! use heapscan::types::Type;
//! use heapscan::visibility::{Collector, HintsOnly, Snapshot};
//! use heapscan::{mask, memory::Arena, simd::Backend};
//!
//! let mut memory = [MaybeUninit::uninit(); 16384];
//! let arena = &mut Arena::new(&mut memory);
//! let layout = Layout::new([Column::INT4, Column::TEXT], arena)?;
//! let mut buffer = PageBuffer::<8192>::new();
//! let mut writer = PageWriter::new(&mut buffer, 0)?;
//! for (number, name) in [(1, "one"), (2, "two"), (3, "three")] {
//!     writer.insert(&layout, [number.into(), name.into()], Origin::FROZEN)?;
//! }
//!
//! // SELECT name WHERE number > 2
//! let mut plan = Plan::new(layout, 3, arena)?;
//! let (number, two) = (plan.column(0, Type::Int4)?, plan.constant(Type::Int4, 2.into())?);
//! let qual = plan.compare(number, Comparison::Greater, two)?;
//! plan.filter(qual)?;
//! plan.select(1)?;
//!
//! let mut collector = Collector::new(Snapshot::LATEST, 16, Backend::detect(), arena)?;
//! let mut scan = Scan::new(&plan, Backend::detect(), arena)?;
//! let mut page = scan.page(Page::new(&buffer)?, &mut collector, &mut HintsOnly)?;
//! while let Some(found) = page.next_batch(&mut NoOperators)? {
//!     assert_eq!(found.rows, 0b100);
//!     let names = page.column(1)?;
//!     for row in mask::rows(found.rows) {
//!         assert_eq!(names.get(row)?, Some("three"));
//!     }
//! }
//! # Ok::<(), heapscan::Error>(())
//! ```

mod input_scan;

pub use input_scan::{InputScan, PageScan};

pub use crate::frame::Found;

use crate::deform::Deformer;
use crate::error::{Error, ErrorKind, Result};
use crate::expr::{Expr, List, Plan, Program, Progress};
use crate::frame::Frame;
use crate::input::Input;
use crate::mask::RowMask;
use crate::memory::{Arena, ValueArea};
use crate::page::Page;
use crate::simd::Backend;
use crate::tidbitmap::BitmapPage;
use crate::tuple::Value;
use crate::visibility::{Collector, Transactions, Visibility};
use crate::work::Work;

/// One thread's execution of a [`Plan`]: its constants and its scratch space.
#[derive(Debug)]
pub struct Scan<'a> {
    deformer: Deformer<'a>,
    program: Program<'a>,
    /// What each input starts with.
    progress: Progress,
}

impl<'a> Scan<'a> {
    /// The most memory that [`Scan::new`] takes.
    pub fn memory_size(plan: &Plan<'_>) -> usize {
        Deformer::memory_size(&plan.layout, plan.used_columns().count()) + Program::memory_size(plan)
    }

    /// The most memory that [`Scan::bind_list`] takes.
    pub const fn list_memory_size(length: usize) -> usize {
        List::memory_size(length)
    }

    /// A scan of the plan as it now stands.
    pub fn new<'p: 'a>(plan: &Plan<'p>, backend: Backend, arena: &mut Arena<'a>) -> Result<Self> {
        let deformer = Deformer::new(plan.layout, plan.used_columns(), backend, arena)?;
        let program = Program::new(plan, arena)?;
        let progress = Progress { next_batch: 0, hands_back: false, recheck: plan.recheck, is_exact: false };
        Ok(Self { deformer, program, progress })
    }

    /// Says that the host settles the rows that the scan cannot. They then come back in [`Found::undecided`] and
    /// from [`Frame::fold_rows`]. Without this, such a row is an error.
    pub fn hand_back_undecided(&mut self) {
        self.progress.hands_back = true;
    }

    /// Gives expressions room to decompress values. A row is undecided if the values that one function
    /// needs of it do not fit together, as is every compressed one without this.
    ///
    /// A value is decompressed once a batch if all of the batch's fit, for which 255 times the page's size
    /// is always enough.
    pub fn set_decompression_buffer(&mut self, buffer: &'a mut [u8]) {
        self.program.set_buffer(buffer);
    }

    /// Bounds the work for one batch in each call, so that the host gets to honour a cancel. A step is
    /// about one byte compared or decompressed. Rows that a call cannot afford are undecided.
    ///
    /// Without a limit, a LIKE may take its pattern's length times its text's for each row.
    pub fn set_work_limit(&mut self, steps: u64) {
        self.program.work_limit = Work::new(steps);
    }

    /// Gives a constant a new value. [`Value::Null`] also makes a list a NULL array.
    pub fn bind(&mut self, constant: Expr, value: Value<'a>) -> Result<()> {
        self.program.set_constant(constant, Some(value))
    }

    /// Gives a [`Plan::quantified`] its list, in any order and with or without NULLs.
    pub fn bind_list(
        &mut self,
        quantified: Expr,
        items: impl IntoIterator<Item = Value<'a>, IntoIter: ExactSizeIterator>,
        arena: &mut Arena<'a>,
    ) -> Result<()> {
        let items = items.into_iter();
        let (operand_type, item_type) = self.program.list_types(quantified)?;
        let mut list = List::new(operand_type, item_type, items.len(), arena)?;
        for item in items {
            list.add(item)?;
        }
        self.use_list(quantified, arena.put(list)?)
    }

    /// Like [`Scan::bind_list`], for a list that the host has filled at its own pace.
    pub fn use_list(&mut self, quantified: Expr, list: &'a List<'_>) -> Result<()> {
        self.program.set_list(quantified, list)
    }

    /// Makes a constant or a list unbound, so that rows which reach it are undecided.
    pub fn unbind(&mut self, constant: Expr) -> Result<()> {
        self.program.set_constant(constant, None)
    }

    /// Whether a row has been left undecided because it needed this unbound constant or list.
    ///
    /// Evaluating that row would have evaluated the constant too. So a host whose constants may fail
    /// can wait for this before it computes them, and never raises an error that it otherwise would not.
    pub fn awaits(&self, constant: Expr) -> bool {
        self.program.is_awaited(constant)
    }

    /// Collects a page's visible rows, and starts on them. A row of undecided visibility is an error
    /// here; a host that can settle those calls the collector itself, and then [`Scan::rows`].
    #[inline]
    pub fn page<'s>(
        &'s mut self,
        page: Page<'s>,
        collector: &mut Collector<'_>,
        host: &mut dyn Transactions,
    ) -> Result<PageScan<'s>> {
        self.visible_rows(page, collector.collect(page, host)?)
    }

    /// Like [`Scan::page`] for the rows that a bitmap has on this page: one step of a bitmap heap scan.
    /// The plan's [recheck](Plan::recheck) is skipped if the entry does not ask for one. If it does, it is an error
    /// that the plan has none.
    pub fn bitmap_page<'s>(
        &'s mut self,
        page: Page<'s>,
        entry: &BitmapPage,
        collector: &mut Collector<'_>,
        host: &mut dyn Transactions,
    ) -> Result<PageScan<'s>> {
        const NO_CONDITION: Error = Error::invalid(c"the bitmap's page needs a recheck, and the plan has none");
        let needs_recheck = entry.recheck || entry.lossy;
        if needs_recheck && self.progress.recheck.is_none() {
            return Err(NO_CONDITION);
        }
        let mut scan = self.visible_rows(page, collector.collect_bitmap(page, entry, host)?)?;
        scan.0.evaluator.progress.is_exact = !needs_recheck;
        Ok(scan)
    }

    #[inline(always)]
    fn visible_rows<'s>(&'s mut self, page: Page<'s>, visibility: &Visibility) -> Result<PageScan<'s>> {
        if visibility.undecided_count != 0 {
            let error =
                Error::new(ErrorKind::Undecided, c"the row's visibility depends on a transaction of unknown fate");
            return Err(error.at_line(visibility.undecided.lines().next().unwrap_or(0)));
        }
        Ok(self.rows(page, &visibility.visible))
    }

    /// Starts on these rows of a page, which the host knows to be visible.
    #[inline]
    pub fn rows<'s>(&'s mut self, page: Page<'s>, rows: &RowMask) -> PageScan<'s> {
        let (columns, input) = self.deformer.on_page(page);
        *input.rows = *rows;
        InputScan(Frame { evaluator: self.program.evaluator(columns, self.progress, input) })
    }

    /// Starts on any other input, whose columns are those of the plan's layout.
    ///
    /// The by-reference values that a batch needs are copied to `area`, each with up to 11 bytes more. It has at least
    /// 1 kB, of which as much is used as makes a power of two. Values that do not fit are an error.
    pub fn input<'s, I: Input + 's>(&'s mut self, input: I, area: &'s mut [u64]) -> Result<InputScan<'s, I>> {
        let columns = self.deformer.store.open(ValueArea::of_words(area)?);
        Ok(InputScan(Frame { evaluator: self.program.evaluator(columns, self.progress, input) }))
    }

    /// Starts on these visible lines of a page, in this order and side by side: row `r` of batch `b` is
    /// `lines[64 * b + r]`. A few scattered rows then cost no more than as many neighbours.
    ///
    /// From here on, the line that an error names is a place in `lines`, counting from 1.
    #[inline]
    pub fn lines<'s>(&'s mut self, page: Page<'s>, lines: &'s [u16]) -> Result<PageScan<'s>> {
        let mut scan = self.rows(page, &RowMask::EMPTY);
        scan.move_to_lines(page, lines)?;
        Ok(scan)
    }
}

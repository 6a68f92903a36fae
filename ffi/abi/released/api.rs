//! Names every public item of heapscan 0.1.0 by its path, with its signature, fields, variants and traits.
//! Nothing here runs: the test is that it compiles. A match without `_` is on an enum that may not grow.

#![allow(dead_code, reason = "it is only compiled")]
#![allow(
    clippy::type_complexity,
    clippy::needless_lifetimes,
    clippy::extra_unused_lifetimes,
    clippy::too_many_arguments,
    clippy::single_match,
    reason = "signatures are spelled out"
)]

use std::cmp::Ordering;
use std::ffi::CStr;
use std::fmt::Debug;
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::ops::BitAnd;
use std::ops::BitOr;
use std::ops::Deref;
use std::ops::DerefMut;
use std::ptr::NonNull;

use heapscan::aggregate::{Accumulator, Function};
use heapscan::deform::{Batch, ColumnValues, Deformer, Fields};
use heapscan::hot::{Change, Decider, Decision, Index, Mode, Options, Question};
use heapscan::mask::RowMask;
use heapscan::memory::Arena;
use heapscan::page::{Line, Page, PageBuffer, PageWriter};
use heapscan::qual::{
    Arithmetic, Comparison, Encoding, Expr, NoOperators, Operators, Outcome, Plan, Quantifier, Test, Truth, Type,
};
use heapscan::scan::{Found, PageScan, Scan};
use heapscan::simd::Backend;
use heapscan::tidbitmap::{Bitmap, BitmapPage, Tid};
use heapscan::tuple::{
    Column, Compression, Datum, Form, Header, Layout, Numeric, NumericBuffer, Origin, ToastPointer, Tuple, Value,
    Varlena,
};
use heapscan::visibility::{
    Collector, CommitLog, CommitStatus, ConflictCheck, HintsOnly, Member, Snapshot, Transactions, Verdict, Visibility,
    XactPosition,
};
use heapscan::{Error, ErrorKind, Result};

macro_rules! implements {
    ([$($lifetime:lifetime),*] $type:ty: $($bounds:tt)*) => {{
        fn check<$($lifetime,)* T: $($bounds)*>() {}
        check::<$type>();
    }};
    ($type:ty: $($bounds:tt)*) => {
        implements!([] $type: $($bounds)*)
    };
}

fn is<T>(_: T) {}

/// Implements every method of each trait.
struct Full;

/// Implements only the required ones.
struct Minimal;

fn function_type(it: Function) {
    implements!(Function: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        Function::Count => {}
        Function::Sum => {}
        Function::Average => {}
        Function::Min => {}
        Function::Max => {}
        _ => {}
    }
}

fn accumulator_type<'b>(_: Accumulator) {
    implements!(Accumulator: Clone + Copy + Debug + Send + Sync);
    let _: fn(Function, Type) -> Result<Accumulator> = Accumulator::new;
    let _: fn(&mut Accumulator, Value<'_>) -> Result<()> = Accumulator::add;
    let _: fn(&Accumulator) -> u64 = Accumulator::count;
    let _: fn(&Accumulator, &'b mut NumericBuffer) -> Value<'b> = Accumulator::result;
    let _: fn(&Accumulator, &'b mut NumericBuffer) -> Value<'b> = Accumulator::partial;
    let _: fn(&Accumulator) -> f64 = Accumulator::squared_deviations;
}

fn batch_type<'s: 'me, 'me>(_: Batch<'s>) {
    implements!(Batch<'s>: Debug + Send + Sync);
    let _: fn(&Batch<'s>) -> usize = Batch::index;
    let _: fn(&Batch<'s>) -> u64 = Batch::rows;
    let _: fn(&mut Batch<'s>, u64) = Batch::retain;
    let _: fn(&'me mut Batch<'s>, usize) -> Result<ColumnValues<'me>> = Batch::column;
    let _: fn(&mut Batch<'s>) -> Result<()> = Batch::fetch_all;
    let _: fn(&'me Batch<'s>, usize) -> Option<ColumnValues<'me>> = Batch::fetched;
    let _: fn(&mut Batch<'s>, usize) -> Result<u64> = Batch::nulls;
}

fn column_values_type<'c>(_: ColumnValues<'c>) {
    implements!(ColumnValues<'c>: Clone + Copy + Debug + Send + Sync);
    let _: fn(&ColumnValues<'c>) -> &'c [Datum; 64] = ColumnValues::datums;
    let _: fn(&ColumnValues<'c>) -> u64 = ColumnValues::nulls;
    let _: fn(&ColumnValues<'c>, usize) -> Value<'c> = ColumnValues::value;
}

fn fields_type<'a>(_: Fields<'a>) {
    implements!(Fields<'a>: Clone + Debug + Send + Sync);
    let _: fn(Layout<'a>, &Tuple<'a>) -> Fields<'a> = Fields::new;
    let _: fn(&mut Fields<'a>, usize) -> Result<Value<'a>> = Fields::get;
}

fn deformer_type<'a: 's, 's>(_: Deformer<'a>) {
    implements!(Deformer<'a>: Debug + Send + Sync);
    let _: fn(&Layout<'_>, usize) -> usize = Deformer::memory_size;
    let _: fn(&'s mut Deformer<'a>, Page<'s>, usize, u64) -> Result<Batch<'s>> = Deformer::batch;
    fn tuple<'a, N: From<bool>>(
        this: &Deformer<'a>,
        tuple: &Tuple<'_>,
        datums: &mut [Datum],
        nulls: &mut [N],
    ) -> Result<()> {
        Deformer::tuple(this, tuple, datums, nulls)
    }
    fn new<'a>(
        layout: Layout<'a>,
        columns: impl IntoIterator<Item = usize>,
        backend: Backend,
        arena: &mut Arena<'a>,
    ) -> Result<Deformer<'a>> {
        Deformer::new(layout, columns, backend, arena)
    }
    fn columns<'a>(this: &Deformer<'a>) -> impl DoubleEndedIterator<Item = usize> + use<'a> {
        Deformer::columns(this)
    }
}

fn decider_type<'a: 'me, 'me>(_: Decider<'a>) {
    implements!(Decider<'a>: Debug + Send + Sync);
    let _: fn(&'me mut Decider<'a>, &Tuple<'_>, &Tuple<'_>) -> Result<Decision<'me>> = Decider::start;
    let _: fn(&'me mut Decider<'a>, Option<bool>) -> Result<Decision<'me>> = Decider::answer;
    fn memory_size<'i>(layout: &Layout<'_>, indexes: impl IntoIterator<Item = Index<'i>>) -> usize {
        Decider::memory_size(layout, indexes)
    }
    fn new<'a, 'i>(
        layout: Layout<'a>,
        indexes: impl IntoIterator<Item = Index<'i>, IntoIter: ExactSizeIterator>,
        options: Options,
        arena: &mut Arena<'a>,
    ) -> Result<Decider<'a>> {
        Decider::new(layout, indexes, options, arena)
    }
    fn decide<'a, 'me>(
        this: &'me mut Decider<'a>,
        old: &Tuple<'_>,
        new: &Tuple<'_>,
        host: impl FnMut(Question) -> Option<bool>,
    ) -> Result<Decision<'me>> {
        Decider::decide(this, old, new, host)
    }
}

fn change_type(it: Change) {
    implements!(Change: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        Change::NotCompared => {}
        Change::Unchanged => {}
        Change::SameImage => {}
        Change::Changed => {}
        _ => {}
    }
    const { assert!(Change::NotCompared as i64 == 0) };
    const { assert!(Change::Unchanged as i64 == 1) };
    const { assert!(Change::SameImage as i64 == 2) };
    const { assert!(Change::Changed as i64 == 3) };
}

fn decision_type<'a>(it: Decision<'a>) {
    implements!(Decision<'a>: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    let Decision { question, can_be_hot, key_changed, logs_old_identity, columns, needs_entry, .. } = it;
    let _: Option<Question> = question;
    let _: bool = can_be_hot;
    let _: bool = key_changed;
    let _: bool = logs_old_identity;
    let _: &'a [Change] = columns;
    let _: &'a [bool] = needs_entry;
}

fn question_type(it: Question) {
    implements!(Question: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        Question::SameImage { column, old, new } => is::<(usize, Datum, Datum)>((column, old, new)),
        Question::OldRowMatches { index } => is::<usize>(index),
        Question::NewRowMatches { index } => is::<usize>(index),
        Question::SameEntries { index, key, column } => is::<(usize, usize, usize)>((index, key, column)),
        Question::SameResults { index } => is::<usize>(index),
        _ => {}
    }
}

const _: u32 = heapscan::hot::EXPRESSION;

fn index_type<'a>(_: Index<'a>) {
    implements!(Index<'a>: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    const fn new<'a>(keys: &'a [u32]) -> Index<'a> {
        Index::new(keys)
    }
    const fn including<'a>(this: Index<'a>, included: &'a [u32]) -> Index<'a> {
        Index::including(this, included)
    }
    const fn expressions_read<'a>(this: Index<'a>, expression_inputs: &'a [u32]) -> Index<'a> {
        Index::expressions_read(this, expression_inputs)
    }
    const fn partial<'a>(this: Index<'a>, predicate_inputs: &'a [u32]) -> Index<'a> {
        Index::partial(this, predicate_inputs)
    }
    const fn unique<'a>(this: Index<'a>) -> Index<'a> {
        Index::unique(this)
    }
    const fn replica_identity<'a>(this: Index<'a>) -> Index<'a> {
        Index::replica_identity(this)
    }
    const fn summarizing<'a>(this: Index<'a>) -> Index<'a> {
        Index::summarizing(this)
    }
    const fn own_comparison<'a>(this: Index<'a>, returnable: &'a [u32]) -> Index<'a> {
        Index::own_comparison(this, returnable)
    }
}

fn mode_type(it: Mode) {
    implements!(Mode: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        Mode::Released => {}
        Mode::Expanded => {}
        _ => {}
    }
}

fn options_type(_: Options) {
    implements!(Options: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    const fn new(mode: Mode) -> Options {
        Options::new(mode)
    }
    const fn all_columns(this: Options) -> Options {
        Options::all_columns(this)
    }
    const fn full_identity(this: Options) -> Options {
        Options::full_identity(this)
    }
}

const _: u32 = heapscan::hot::WHOLE_ROW;

const _: usize = heapscan::mask::BATCH_ROWS;

const _: usize = heapscan::mask::MAX_BATCHES;

fn row_mask_type(it: RowMask) {
    implements!(RowMask: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    let _: [u64; 19] = it.0;
    let _: RowMask = RowMask::EMPTY;
    let _: fn(&RowMask, usize) -> u64 = RowMask::batch;
    let _: fn(&RowMask, u16) -> bool = RowMask::contains;
    let _: fn(&mut RowMask, u16) -> Result<()> = RowMask::insert;
    let _: fn(&RowMask) -> usize = RowMask::count;
    fn lines(this: &RowMask) -> impl Iterator<Item = u16> {
        RowMask::lines(this)
    }
}

fn mask_rows(word: u64) -> impl Iterator<Item = usize> {
    heapscan::mask::rows(word)
}

fn arena_type<'a>(_: Arena<'a>) {
    implements!(Arena<'a>: Debug + Send + Sync);
    let _: fn(&'a mut [MaybeUninit<u8>]) -> Arena<'a> = Arena::new;
}

fn page_buffer_type<const SIZE: usize>(_: PageBuffer<SIZE>) {
    implements!(PageBuffer<1024>: Clone + Debug + Default + DerefMut + Eq + PartialEq + Send + Sync);
    implements!(PageBuffer<1024>: Deref<Target = [u8]>);
    implements!(PageBuffer<1024>: From<[u8; 1024]>);
    const fn new<const SIZE: usize>() -> PageBuffer<SIZE> {
        PageBuffer::new()
    }
    is::<Option<PageBuffer<8192>>>(None::<PageBuffer>);
}

fn page_checksum() {
    let _: fn(&[u8], u32) -> Result<u16> = heapscan::page::checksum;
}

fn page_verify_checksum() {
    let _: fn(&[u8], u32) -> Result<()> = heapscan::page::verify_checksum;
}

fn line_type(it: Line) {
    implements!(Line: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        Line::Unused => {}
        Line::Normal { position, length } => is::<(u16, u16)>((position, length)),
        Line::Redirect(a) => is::<u16>(a),
        Line::Dead => {}
    }
}

fn page_type<'a>(_: Page<'a>) {
    implements!(Page<'a>: Clone + Copy + Debug + Send + Sync);
    let _: fn(&Page<'a>, u16) -> Result<Line> = Page::line;
    let _: fn(&'a [u8]) -> Result<Page<'a>> = Page::new;
    let _: unsafe fn(NonNull<u8>, usize) -> Result<Page<'a>> = Page::from_shared;
    let _: fn(&Page<'a>) -> usize = Page::size;
    let _: fn(&Page<'a>) -> u16 = Page::line_count;
    let _: fn(&Page<'a>) -> usize = Page::batch_count;
    let _: fn(&Page<'a>) -> bool = Page::is_all_visible;
    let _: fn(&Page<'a>, u16) -> Result<Tuple<'a>> = Page::tuple;
}

fn page_writer_type<'a>(_: PageWriter<'a>) {
    implements!(PageWriter<'a>: Debug + Send + Sync);
    let _: fn(&'a mut [u8], u32) -> Result<PageWriter<'a>> = PageWriter::new;
    let _: fn(&'a mut [u8], u32) -> Result<PageWriter<'a>> = PageWriter::open;
    let _: fn(&mut PageWriter<'a>, &[u8]) -> Result<u16> = PageWriter::add;
    let _: fn(&mut PageWriter<'a>) = PageWriter::set_all_visible;
    let _: fn(&mut PageWriter<'a>) = PageWriter::set_checksum;
    fn insert<'a, 'v>(
        this: &mut PageWriter<'a>,
        layout: &Layout<'_>,
        values: impl IntoIterator<Item = Value<'v>, IntoIter: Clone>,
        origin: Origin,
    ) -> Result<u16> {
        PageWriter::insert(this, layout, values, origin)
    }
}

const fn page_max_lines(page_size: usize) -> usize {
    heapscan::page::max_lines(page_size)
}

fn outcome_type(it: Outcome) {
    implements!(Outcome: Clone + Copy + Debug + Default + Eq + PartialEq + Send + Sync);
    let Outcome { truth, nulls, undecided } = it;
    let _: u64 = truth;
    let _: u64 = nulls;
    let _: u64 = undecided;
    implements!(Outcome: BitAnd<u64, Output = Outcome>);
    implements!(Outcome: BitOr<Output = Outcome>);
}

fn arithmetic_type(it: Arithmetic) {
    implements!(Arithmetic: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        Arithmetic::Add => {}
        Arithmetic::Subtract => {}
        Arithmetic::Multiply => {}
        _ => {}
    }
}

fn comparison_type(it: Comparison) {
    implements!(Comparison: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        Comparison::Less => {}
        Comparison::Equal => {}
        Comparison::LessOrEqual => {}
        Comparison::Greater => {}
        Comparison::NotEqual => {}
        Comparison::GreaterOrEqual => {}
    }
    const { assert!(Comparison::Less as i64 == 1) };
    const { assert!(Comparison::Equal as i64 == 2) };
    const { assert!(Comparison::LessOrEqual as i64 == 3) };
    const { assert!(Comparison::Greater as i64 == 4) };
    const { assert!(Comparison::NotEqual as i64 == 5) };
    const { assert!(Comparison::GreaterOrEqual as i64 == 6) };
}

fn encoding_type(it: Encoding) {
    implements!(Encoding: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        Encoding::SingleByte => {}
        Encoding::Utf8 => {}
        _ => {}
    }
}

fn expr_type(_: Expr) {
    implements!(Expr: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    const fn from_number(number: u32) -> Expr {
        Expr::from_number(number)
    }
    const fn number(this: Expr) -> u32 {
        Expr::number(this)
    }
}

fn quantifier_type(it: Quantifier) {
    implements!(Quantifier: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        Quantifier::Any => {}
        Quantifier::All => {}
    }
}

fn test_type(it: Test) {
    implements!(Test: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        Test::Null => {}
        Test::True => {}
        Test::False => {}
        _ => {}
    }
}

fn no_operators_type(it: NoOperators) {
    implements!(NoOperators: Clone + Copy + Debug + Default + Operators + Send + Sync);
    let NoOperators = it;
}

impl Operators for Full {
    fn test(&mut self, _: u32, _: Value<'_>) -> Truth {
        unimplemented!()
    }
}

const _: Option<&dyn Operators> = None;

fn truth_type(it: Truth) {
    implements!(Truth: Clone + Copy + Debug + Eq + From<bool> + PartialEq + Send + Sync);
    match it {
        Truth::False => {}
        Truth::True => {}
        Truth::Null => {}
        Truth::Undecided => {}
    }
}

fn plan_type<'a>(_: Plan<'a>) {
    implements!(Plan<'a>: Debug + Send + Sync);
    let _: fn(&Layout<'_>, usize) -> usize = Plan::memory_size;
    let _: fn(Layout<'a>, usize, &mut Arena<'a>) -> Result<Plan<'a>> = Plan::new;
    let _: fn(&mut Plan<'a>, Expr) -> Result<()> = Plan::filter;
    let _: fn(&mut Plan<'a>, usize) -> Result<()> = Plan::select;
    let _: fn(&mut Plan<'a>, usize, Type) -> Result<Expr> = Plan::column;
    let _: fn(&mut Plan<'a>, Type, Value<'a>) -> Result<Expr> = Plan::constant;
    let _: fn(&mut Plan<'a>, Type) -> Result<Expr> = Plan::parameter;
    let _: fn(&mut Plan<'a>, Expr, Comparison, Expr) -> Result<Expr> = Plan::compare;
    let _: fn(&mut Plan<'a>, Expr, Expr) -> Result<Expr> = Plan::distinct;
    let _: fn(&mut Plan<'a>, Expr, Comparison, Quantifier, Type) -> Result<Expr> = Plan::quantified;
    let _: fn(&mut Plan<'a>, Expr, Expr, Encoding) -> Result<Expr> = Plan::like;
    let _: fn(&mut Plan<'a>, usize, u32) -> Result<Expr> = Plan::host_test;
    let _: fn(&mut Plan<'a>, Expr, Test) -> Result<Expr> = Plan::is;
    let _: fn(&mut Plan<'a>, Expr) -> Result<Expr> = Plan::not;
    let _: fn(&mut Plan<'a>, Expr, Arithmetic, Expr) -> Result<Expr> = Plan::arithmetic;
    let _: fn(&mut Plan<'a>, Expr, Type) -> Result<Expr> = Plan::cast;
    let _: fn(&Plan<'a>, Expr) -> Result<Type> = Plan::type_of;
    fn and<'a>(this: &mut Plan<'a>, operands: impl IntoIterator<Item = Expr, IntoIter: Clone>) -> Result<Expr> {
        Plan::and(this, operands)
    }
    fn or<'a>(this: &mut Plan<'a>, operands: impl IntoIterator<Item = Expr, IntoIter: Clone>) -> Result<Expr> {
        Plan::or(this, operands)
    }
}

fn type_type(it: Type) {
    implements!(Type: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        Type::Other => {}
        Type::Bool => {}
        Type::Char => {}
        Type::Int2 => {}
        Type::Int4 => {}
        Type::Int8 => {}
        Type::Oid => {}
        Type::Float4 => {}
        Type::Float8 => {}
        Type::Date => {}
        Type::Time => {}
        Type::Timestamp => {}
        Type::Numeric => {}
        Type::Text => {}
        Type::Bpchar => {}
        Type::Name => {}
        Type::Bytea => {}
        Type::Uuid => {}
        _ => {}
    }
}

const _: usize = heapscan::qual::MAX_NODES;

const _: usize = heapscan::qual::MAX_DEPTH;

const _: usize = heapscan::qual::MAX_LIST_LENGTH;

fn found_type(it: Found) {
    implements!(Found: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    let Found { batch, rows, undecided, .. } = it;
    let _: usize = batch;
    let _: u64 = rows;
    let _: u64 = undecided;
}

fn page_scan_type<'s: 'me, 'me>(_: PageScan<'s>) {
    implements!(PageScan<'s>: Debug + Send + Sync);
    let _: fn(&mut PageScan<'s>, Page<'s>) = PageScan::prefetch;
    let _: fn(&mut PageScan<'s>) = PageScan::prefetch_step;
    let _: fn(&mut PageScan<'s>, &mut dyn Operators) -> Result<Option<Found>> = PageScan::next_batch;
    let _: fn(&mut PageScan<'s>, usize, &mut dyn Operators) -> Result<Found> = PageScan::batch;
    let _: fn(&mut PageScan<'s>, u64) = PageScan::retain;
    let _: fn(&'me mut PageScan<'s>, usize) -> Result<ColumnValues<'me>> = PageScan::column;
    let _: fn(&'me PageScan<'s>, usize) -> Option<ColumnValues<'me>> = PageScan::fetched;
    let _: fn(&mut PageScan<'s>, Expr, u64, &mut dyn Operators) -> Result<Outcome> = PageScan::evaluate;
    let _: fn(&mut PageScan<'s>, &mut Accumulator, Option<Expr>, u64, &mut dyn Operators) -> Result<()> =
        PageScan::fold;
    let _: fn(&PageScan<'s>, Expr) -> bool = PageScan::awaits;
}

fn scan_type<'a: 's, 's>(_: Scan<'a>) {
    implements!(Scan<'a>: Debug + Send + Sync);
    let _: fn(&Plan<'_>) -> usize = Scan::memory_size;
    let _: fn(&mut Scan<'a>, &'a mut [u8]) = Scan::set_decompression_buffer;
    let _: fn(&mut Scan<'a>, Expr, Value<'a>) -> Result<()> = Scan::bind;
    let _: fn(&mut Scan<'a>, Expr) -> Result<()> = Scan::unbind;
    let _: fn(&Scan<'a>, Expr) -> bool = Scan::awaits;
    let _: fn(&'s mut Scan<'a>, Page<'s>, &mut Collector<'_>, &mut dyn Transactions) -> Result<PageScan<'s>> =
        Scan::page;
    let _: fn(
        &'s mut Scan<'a>,
        Page<'s>,
        &BitmapPage,
        &mut Collector<'_>,
        &mut dyn Transactions,
    ) -> Result<PageScan<'s>> = Scan::bitmap_page;
    let _: fn(&'s mut Scan<'a>, Page<'s>, &RowMask) -> PageScan<'s> = Scan::rows;
    const fn list_memory_size(length: usize) -> usize {
        Scan::list_memory_size(length)
    }
    fn new<'a, 'p: 'a>(plan: &Plan<'p>, backend: Backend, arena: &mut Arena<'a>) -> Result<Scan<'a>> {
        Scan::new(plan, backend, arena)
    }
    fn bind_list<'a>(
        this: &mut Scan<'a>,
        quantified: Expr,
        items: impl IntoIterator<Item = Value<'a>, IntoIter: ExactSizeIterator>,
        arena: &mut Arena<'a>,
    ) -> Result<()> {
        Scan::bind_list(this, quantified, items, arena)
    }
}

fn backend_type(_: Backend) {
    implements!(Backend: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    let _: Backend = Backend::PORTABLE;
    let _: fn() -> Option<Backend> = Backend::avx2;
    let _: fn() -> Option<Backend> = Backend::neon;
    let _: fn() -> Backend = Backend::detect;
    fn available() -> impl Iterator<Item = Backend> {
        Backend::available()
    }
    const fn name(this: Backend) -> &'static CStr {
        Backend::name(this)
    }
}

fn bitmap_page_type(it: BitmapPage) {
    implements!(BitmapPage: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    let BitmapPage { block, lossy, recheck, roots, .. } = it;
    let _: u32 = block;
    let _: bool = lossy;
    let _: bool = recheck;
    let _: RowMask = roots;
    const fn exact(block: u32, roots: RowMask) -> BitmapPage {
        BitmapPage::exact(block, roots)
    }
    const fn lossy(block: u32) -> BitmapPage {
        BitmapPage::lossy(block)
    }
}

fn tid_alias(it: Tid) -> [u8; 6] {
    it
}

const fn tidbitmap_tid(block: u32, line: u16) -> Tid {
    heapscan::tidbitmap::tid(block, line)
}

fn bitmap_type<'a, 'b>(_: Bitmap<'a>) {
    implements!(Bitmap<'a>: Debug + Send + Sync);
    let _: fn(&mut Bitmap<'a>, &Bitmap<'_>) -> Result<()> = Bitmap::union;
    let _: fn(&mut Bitmap<'a>, &mut Bitmap<'_>) -> Result<()> = Bitmap::intersect;
    let _: fn(&mut Bitmap<'a>, &[Tid], bool) -> Result<()> = Bitmap::add;
    let _: fn(&mut Bitmap<'a>, &[u8], usize, bool) -> Result<()> = Bitmap::add_strided;
    let _: fn(&mut Bitmap<'a>, &mut u64) -> Option<BitmapPage> = Bitmap::next_page;
    let _: fn(&mut Bitmap<'a>, u32) -> Result<()> = Bitmap::add_page;
    let _: fn(usize, &mut Arena<'a>) -> Result<Bitmap<'a>> = Bitmap::new;
    let _: fn(&Bitmap<'a>, &mut Arena<'b>) -> Result<Bitmap<'b>> = Bitmap::copy_to;
    let _: fn(&Bitmap<'a>) -> usize = Bitmap::room;
    let _: fn(&Bitmap<'a>) -> bool = Bitmap::is_empty;
    fn pages<'a>(this: &mut Bitmap<'a>) -> impl Iterator<Item = BitmapPage> {
        Bitmap::pages(this)
    }
    const fn memory_size(page_size: usize, pages: usize) -> usize {
        Bitmap::memory_size(page_size, pages)
    }
}

fn numeric_buffer_type(_: NumericBuffer) {
    implements!(NumericBuffer: Clone + Copy + Debug + Default + Send + Sync);
}

fn origin_type(_: Origin) {
    implements!(Origin: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    let _: Origin = Origin::FROZEN;
    const fn new(xid: u32, command: u32) -> Origin {
        Origin::new(xid, command)
    }
    const fn committed(this: Origin) -> Origin {
        Origin::committed(this)
    }
    const fn frozen(this: Origin) -> Origin {
        Origin::frozen(this)
    }
}

fn header_type(_: Header) {
    implements!(Header: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    const fn xmin(this: &Header) -> u32 {
        Header::xmin(this)
    }
    const fn xmax(this: &Header) -> u32 {
        Header::xmax(this)
    }
    const fn command(this: &Header) -> u32 {
        Header::command(this)
    }
    const fn ctid(this: &Header) -> (u32, u16) {
        Header::ctid(this)
    }
    const fn infomask(this: &Header) -> u16 {
        Header::infomask(this)
    }
    const fn infomask2(this: &Header) -> u16 {
        Header::infomask2(this)
    }
    const fn column_count(this: &Header) -> usize {
        Header::column_count(this)
    }
}

fn column_type<'a>(_: Column<'a>) {
    implements!(Column<'a>: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    let _: Column<'a> = Column::BOOL;
    let _: Column<'a> = Column::INT2;
    let _: Column<'a> = Column::INT4;
    let _: Column<'a> = Column::INT8;
    let _: Column<'a> = Column::TEXT;
    let _: Column<'a> = Column::UUID;
    let _: Column<'a> = Column::NAME;
    const fn new<'a>(length: i16, alignment: u8, by_value: bool) -> Column<'a> {
        Column::new(length, alignment, by_value)
    }
    const fn dropped<'a>(this: Column<'a>) -> Column<'a> {
        Column::dropped(this)
    }
    const fn plain<'a>(this: Column<'a>) -> Column<'a> {
        Column::plain(this)
    }
    const fn missing<'a>(this: Column<'a>, missing: Value<'a>) -> Column<'a> {
        Column::missing(this, missing)
    }
}

fn layout_type<'a>(_: Layout<'a>) {
    implements!(Layout<'a>: Clone + Copy + Debug + Send + Sync);
    let _: fn(&Layout<'a>) -> usize = Layout::column_count;
    fn formed_length<'a, 'v>(this: &Layout<'a>, values: impl IntoIterator<Item = Value<'v>>) -> Result<usize> {
        Layout::formed_length(this, values)
    }
    fn form<'a, 'v>(
        this: &Layout<'a>,
        values: impl IntoIterator<Item = Value<'v>, IntoIter: Clone>,
        origin: Origin,
        buffer: &mut [u8],
    ) -> Result<usize> {
        Layout::form(this, values, origin, buffer)
    }
    fn memory_size<'c>(columns: impl IntoIterator<Item = Column<'c>>) -> usize {
        Layout::memory_size(columns)
    }
    fn new<'a, 'c>(
        columns: impl IntoIterator<Item = Column<'c>, IntoIter: ExactSizeIterator>,
        arena: &mut Arena<'a>,
    ) -> Result<Layout<'a>> {
        Layout::new(columns, arena)
    }
}

const _: usize = heapscan::tuple::MAX_COLUMNS;

fn numeric_type(_: Numeric) {
    implements!(Numeric: Clone + Copy + Debug + Eq + From<i64> + PartialEq + Send + Sync);
    let _: Numeric = Numeric::NAN;
    let _: Numeric = Numeric::INFINITY;
    let _: Numeric = Numeric::NEGATIVE_INFINITY;
    let _: fn(&[u8]) -> Result<Option<Numeric>> = Numeric::decode;
    let _: fn(Numeric, &mut NumericBuffer) -> &[u8] = Numeric::encode;
    let _: fn(Numeric, Numeric) -> Ordering = Numeric::compare;
    const fn new(units: i128, scale: u8) -> Option<Numeric> {
        Numeric::new(units, scale)
    }
    const fn finite(this: Numeric) -> Option<(i128, u8)> {
        Numeric::finite(this)
    }
    fn print(contents: &[u8], emit: impl FnMut(u8)) -> Result<()> {
        Numeric::print(contents, emit)
    }
}

fn datum_alias(it: Datum) -> u64 {
    it
}

fn value_type<'a>(it: Value<'a>) {
    implements!(Value<'a>: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        Value::Null => {}
        Value::Word(a) => is::<u64>(a),
        Value::Bytes(a) => is::<&'a [u8]>(a),
        Value::Varlena(a) => is::<Varlena<'a>>(a),
        _ => {}
    }
    implements!(['a] Value<'a>: From<&'a str>);
    implements!(Value<'a>: From<Option<i32>>);
    implements!(Value<'a>: From<bool>);
    implements!(Value<'a>: From<f32>);
    implements!(Value<'a>: From<f64>);
    implements!(Value<'a>: From<i16>);
    implements!(Value<'a>: From<i32>);
    implements!(Value<'a>: From<i64>);
    implements!(Value<'a>: From<u32>);
    let _: fn(Value<'a>) -> Option<u64> = Value::word;
    let _: fn(Value<'a>) -> Option<&'a [u8]> = Value::bytes;
    let _: fn(Value<'a>) -> Datum = Value::datum;
}

fn compression_type(it: Compression) {
    implements!(Compression: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        Compression::Pglz => {}
        Compression::Lz4 => {}
        _ => {}
    }
    let _: fn(Compression, &[u8], &mut [u8]) -> Result<()> = Compression::decompress;
}

fn form_type<'a>(it: Form<'a>) {
    implements!(Form<'a>: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        Form::Plain(a) => is::<&'a [u8]>(a),
        Form::Compressed { method, size, stream } => is::<(Compression, usize, &'a [u8])>((method, size, stream)),
        Form::External(a) => is::<ToastPointer>(a),
        _ => {}
    }
}

fn toast_pointer_type(it: ToastPointer) {
    implements!(ToastPointer: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    let ToastPointer { size, stored_size, compression, value_id, relation, .. } = it;
    let _: usize = size;
    let _: usize = stored_size;
    let _: Option<Compression> = compression;
    let _: u32 = value_id;
    let _: u32 = relation;
}

fn varlena_type<'a: 'b, 'b>(_: Varlena<'a>) {
    implements!(Varlena<'a>: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    let _: fn(Varlena<'a>, &'b mut [u8]) -> Result<&'b [u8]> = Varlena::decompress;
    let _: fn(&'a [u8]) -> Result<Varlena<'a>> = Varlena::new;
    let _: fn(&[u8]) -> Result<usize> = Varlena::stored_size;
    let _: fn(Varlena<'a>) -> &'a [u8] = Varlena::stored;
    let _: fn(Varlena<'a>) -> Option<&'a [u8]> = Varlena::contents;
    let _: fn(Varlena<'a>) -> Result<Form<'a>> = Varlena::form;
    const fn header_size(first: u8) -> usize {
        Varlena::header_size(first)
    }
}

fn tuple_type<'a>(_: Tuple<'a>) {
    implements!(Tuple<'a>: Clone + Copy + Debug + Send + Sync);
    let _: fn(&'a [u8]) -> Result<Tuple<'a>> = Tuple::new;
    let _: unsafe fn(NonNull<u8>, usize) -> Result<Tuple<'a>> = Tuple::from_shared;
    let _: fn(&Tuple<'a>) -> Header = Tuple::header;
    let _: fn(&Tuple<'a>) -> &'a [u8] = Tuple::data;
}

fn member_type(it: Member) {
    implements!(Member: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        Member::Invisible => {}
        Member::Visible(a) => is::<u16>(a),
        Member::Undecided => {}
    }
}

fn collector_type<'a: 'me, 'me>(_: Collector<'a>) {
    implements!(Collector<'a>: Debug + Send + Sync);
    let _: fn(&mut Collector<'a>, Page<'_>, u16, &mut dyn Transactions) -> Result<Member> = Collector::fetch;
    let _: fn(&mut Collector<'a>, Page<'_>, u16, &mut dyn Transactions, &mut dyn ConflictCheck) -> Result<Member> =
        Collector::fetch_serializable;
    let _: fn(&'me mut Collector<'a>, Page<'_>, &BitmapPage, &mut dyn Transactions) -> Result<&'me Visibility> =
        Collector::collect_bitmap;
    let _: fn(
        &'me mut Collector<'a>,
        Page<'_>,
        &BitmapPage,
        &mut dyn Transactions,
        &mut dyn ConflictCheck,
    ) -> Result<&'me Visibility> = Collector::collect_bitmap_serializable;
    let _: fn(usize) -> usize = Collector::memory_size;
    let _: fn(Snapshot<'a>, usize, Backend, &mut Arena<'a>) -> Result<Collector<'a>> = Collector::new;
    let _: fn(&'me mut Collector<'a>, Page<'_>, &mut dyn Transactions) -> Result<&'me Visibility> = Collector::collect;
    let _: fn(
        &'me mut Collector<'a>,
        Page<'_>,
        &mut dyn Transactions,
        &mut dyn ConflictCheck,
    ) -> Result<&'me Visibility> = Collector::collect_serializable;
    let _: fn(&'me Collector<'a>) -> &'me Visibility = Collector::visibility;
}

fn commit_log_type<'a, R: FnMut(XactPosition, &mut [u8]) -> bool + Debug + Send + Sync>(_: CommitLog<'a, R>) {
    implements!(CommitLog<'a, R>: Debug + Send + Sync + Transactions);
    let _: fn(&'a mut [u8], R) -> Result<CommitLog<'a, R>> = CommitLog::new;
}

fn commit_status_type(it: CommitStatus) {
    implements!(CommitStatus: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        CommitStatus::InProgress => {}
        CommitStatus::Committed => {}
        CommitStatus::Aborted => {}
        CommitStatus::SubCommitted => {}
    }
    let _: fn(&[u8], u32) -> Result<CommitStatus> = CommitStatus::read;
}

fn xact_position_type(it: XactPosition) {
    implements!(XactPosition: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    let XactPosition { segment, offset, .. } = it;
    let _: u32 = segment;
    let _: u32 = offset;
    let _: fn(u32, usize) -> Result<XactPosition> = XactPosition::of;
}

impl ConflictCheck for Full {
    fn check(&mut self, _: u16, _: Verdict) {
        unimplemented!()
    }
}

const _: Option<&dyn ConflictCheck> = None;

fn hints_only_type(it: HintsOnly) {
    implements!(HintsOnly: Clone + Copy + Debug + Default + Send + Sync + Transactions);
    let HintsOnly = it;
}

impl Transactions for Full {
    fn is_current(&mut self, _: u32) -> Option<bool> {
        unimplemented!()
    }
    fn did_commit(&mut self, _: u32) -> Option<bool> {
        unimplemented!()
    }
    fn top_level(&mut self, _: u32) -> Option<u32> {
        unimplemented!()
    }
    fn multixact_updater(&mut self, _: u32) -> Option<u32> {
        unimplemented!()
    }
    fn combo_commands(&mut self, _: u32) -> Option<(u32, u32)> {
        unimplemented!()
    }
}

impl Transactions for Minimal {}

const _: Option<&dyn Transactions> = None;

fn verdict_type(it: Verdict) {
    implements!(Verdict: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        Verdict::Invisible => {}
        Verdict::Visible => {}
        Verdict::Undecided => {}
    }
}

fn snapshot_type<'a>(_: Snapshot<'a>) {
    implements!(Snapshot<'a>: Clone + Copy + Debug + Send + Sync);
    let _: Snapshot<'a> = Snapshot::LATEST;
    let _: fn(u32, u32, &'a [u32]) -> Result<Snapshot<'a>> = Snapshot::new;
    const fn with_subtransactions<'a>(
        this: Snapshot<'a>,
        subtransactions: &'a [u32],
        overflowed: bool,
    ) -> Snapshot<'a> {
        Snapshot::with_subtransactions(this, subtransactions, overflowed)
    }
    const fn with_command<'a>(this: Snapshot<'a>, command: u32) -> Snapshot<'a> {
        Snapshot::with_command(this, command)
    }
    const fn during_recovery<'a>(this: Snapshot<'a>) -> Snapshot<'a> {
        Snapshot::during_recovery(this)
    }
}

fn visibility_type<'b>(it: Visibility) {
    implements!(Visibility: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    let Visibility {
        batch_count,
        visible_count,
        undecided_count,
        hint_count,
        visible,
        undecided,
        hint_xmin_committed,
        hint_xmin_invalid,
        hint_xmax_committed,
        hint_xmax_invalid,
        ..
    } = it;
    let _: u32 = batch_count;
    let _: u32 = visible_count;
    let _: u32 = undecided_count;
    let _: u32 = hint_count;
    let _: RowMask = visible;
    let _: RowMask = undecided;
    let _: RowMask = hint_xmin_committed;
    let _: RowMask = hint_xmin_invalid;
    let _: RowMask = hint_xmax_committed;
    let _: RowMask = hint_xmax_invalid;
    let _: fn(&Visibility, &'b mut [u16]) -> Result<&'b [u16]> = Visibility::offsets;
}

fn error_type(_: Error) {
    implements!(Error: Clone + Copy + Debug + Display + Eq + PartialEq + Send + Sync + std::error::Error);
    const fn kind(this: &Error) -> ErrorKind {
        Error::kind(this)
    }
    const fn line(this: &Error) -> Option<u16> {
        Error::line(this)
    }
    const fn message(this: &Error) -> &'static CStr {
        Error::message(this)
    }
}

fn error_kind_type(it: ErrorKind) {
    implements!(ErrorKind: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    match it {
        ErrorKind::InvalidArgument => {}
        ErrorKind::BufferTooSmall => {}
        ErrorKind::Misaligned => {}
        ErrorKind::TypeMismatch => {}
        ErrorKind::LimitExceeded => {}
        ErrorKind::Damaged => {}
        ErrorKind::ChecksumMismatch => {}
        ErrorKind::PageFull => {}
        ErrorKind::Undecided => {}
        ErrorKind::Overflow => {}
        ErrorKind::BitmapFull => {}
        _ => {}
    }
    const { assert!(ErrorKind::InvalidArgument as i64 == 2) };
    const { assert!(ErrorKind::BufferTooSmall as i64 == 3) };
    const { assert!(ErrorKind::Misaligned as i64 == 4) };
    const { assert!(ErrorKind::TypeMismatch as i64 == 5) };
    const { assert!(ErrorKind::LimitExceeded as i64 == 6) };
    const { assert!(ErrorKind::Damaged as i64 == 7) };
    const { assert!(ErrorKind::ChecksumMismatch as i64 == 8) };
    const { assert!(ErrorKind::PageFull as i64 == 9) };
    const { assert!(ErrorKind::Undecided as i64 == 10) };
    const { assert!(ErrorKind::Overflow as i64 == 11) };
    const { assert!(ErrorKind::BitmapFull as i64 == 13) };
}

fn result_alias<T>(it: Result<T>) -> std::result::Result<T, Error> {
    it
}

fn closures(
    operators: impl FnMut(u32, Value<'_>) -> Truth,
    check: impl FnMut(u16, Verdict),
) -> (impl Operators, impl ConflictCheck) {
    (operators, check)
}

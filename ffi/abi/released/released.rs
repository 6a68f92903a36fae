//! A user's program, written against heapscan 0.1.0. It must build, and print the same, with every later compatible
//! release. It prints nothing that may change: no memory size, message, `Debug` output or backend.

#![allow(clippy::manual_is_multiple_of, reason = "the program stays as it was written")]

mod api;

use std::mem::MaybeUninit;

use heapscan::aggregate::{Accumulator, Function};
use heapscan::deform::{Deformer, Fields};
use heapscan::hot::{Change, Decider, EXPRESSION, Index, Mode, Options, Question, WHOLE_ROW};
use heapscan::mask::{self, RowMask};
use heapscan::memory::Arena;
use heapscan::page::{self, Line, Page, PageBuffer, PageWriter};
use heapscan::qual::{Arithmetic, Comparison, Encoding, Expr, NoOperators, Plan, Quantifier, Test, Truth, Type};
use heapscan::scan::Scan;
use heapscan::simd::Backend;
use heapscan::tidbitmap::{Bitmap, BitmapPage, tid};
use heapscan::tuple::{Column, Compression, Form, Layout, Numeric, NumericBuffer, Origin, Tuple, Value, Varlena};
use heapscan::visibility::{
    Collector, CommitLog, CommitStatus, HintsOnly, Member, Snapshot, Transactions, Verdict, XactPosition,
};
use heapscan::{ErrorKind, Result};

const ID: usize = 0;
const NAME: usize = 2;
const PRICE: usize = 3;
const FLAG: usize = 4;
const ADDED: usize = 5;

/// 100 and 102 committed, 101 aborted, 103 is running, and 104 is ours.
struct Host;

impl Transactions for Host {
    fn is_current(&mut self, xid: u32) -> Option<bool> {
        Some(xid == 104)
    }
    fn did_commit(&mut self, xid: u32) -> Option<bool> {
        Some(xid % 2 == 0)
    }
}

fn arena(size: usize) -> Arena<'static> {
    Arena::new(Box::leak(vec![MaybeUninit::uninit(); size].into_boxed_slice()))
}

fn show(value: Value<'_>) -> Result<String> {
    let mut text = String::new();
    match value {
        Value::Word(word) => text = (word as i64).to_string(),
        Value::Null => text.push_str("null"),
        other => Numeric::print(other.bytes().unwrap(), |byte| text.push(byte.into()))?,
    }
    Ok(text)
}

fn row<'a>(id: i32, name: Option<&'a str>, buffer: &'a mut NumericBuffer) -> [Value<'a>; 6] {
    let price = Numeric::new(i128::from(id) * 125, 2).unwrap().encode(buffer);
    [id.into(), Value::Null, name.into(), Value::Bytes(price), (id % 2 == 1).into(), i64::from(-id).into()]
}

/// Page 0 is frozen and older than the last column. Page 1 has rows of five transactions.
fn write_pages(old: Layout<'_>, layout: Layout<'_>) -> Result<[PageBuffer; 2]> {
    let (mut first, mut second) = (PageBuffer::new(), PageBuffer::default());
    let (mut frozen, mut recent) = (PageWriter::new(&mut first, 0)?, PageWriter::open(&mut second, 1)?);
    let (buffer, mut tuple) = (&mut NumericBuffer::default(), [0; 256]);
    for id in 1..=100 {
        let name = [Some("apple"), Some("banana"), Some("cherry"), None][id as usize % 4];
        frozen.insert(&old, row(id, name, buffer).into_iter().take(ADDED), Origin::FROZEN)?;
        let values = row(100 + id, name, buffer);
        let length = layout.form(values, Origin::new(100 + id as u32 % 5, 0), &mut tuple)?;
        assert_eq!(length, layout.formed_length(values)?);
        recent.add(&tuple[..length])?;
    }
    frozen.set_all_visible();
    frozen.set_checksum();
    recent.set_checksum();
    for (block, buffer) in [(0, &first), (1, &second)] {
        page::verify_checksum(buffer, block)?;
        assert_eq!(page::checksum(buffer, block)?.to_le_bytes(), buffer[8..10]);
        let page = Page::new(buffer)?;
        let (header, Line::Normal { length, .. }) = (page.tuple(2)?.header(), page.line(2)?) else { panic!() };
        print!(
            "page: {} lines of {}, {} batches, {}; ",
            page.line_count(),
            page::max_lines(page.size()),
            page.batch_count(),
            page.is_all_visible()
        );
        println!(
            "line 2: {length} bytes, ctid {:?}, {} columns, xmax {}",
            header.ctid(),
            header.column_count(),
            header.xmax()
        );
    }
    Ok([first, second])
}

fn collect_and_deform(layout: Layout<'static>, pages: [Page<'_>; 2], collector: &mut Collector<'_>) -> Result<()> {
    println!(
        "hints only: {} undecided",
        Collector::new(Snapshot::LATEST, 4, Backend::PORTABLE, &mut arena(Collector::memory_size(4)))?
            .collect(pages[1], &mut HintsOnly)?
            .undecided_count
    );
    let mut conflicts = 0;
    let mut check = |line: u16, verdict| conflicts += u32::from(line) * (1 + u32::from(verdict == Verdict::Visible));
    let seen = *collector.collect_serializable(pages[1], &mut Host, &mut check)?;
    assert_eq!(&seen, collector.visibility());
    let line = seen.offsets(&mut [0; 291])?[0];
    println!(
        "{} visible from line {line}, {} hints, {} aborted, conflicts {conflicts}",
        seen.visible_count,
        seen.hint_count,
        seen.hint_xmin_invalid.count()
    );

    let mut xact = [0; 8192];
    let mut log = CommitLog::new(&mut xact, |at: XactPosition, page: &mut [u8]| {
        page[25] = 0b01_10_01;
        at.segment == 0
    })?;
    let mut latest = Collector::new(Snapshot::LATEST, 4, Backend::PORTABLE, &mut arena(Collector::memory_size(4)))?;
    let committed = latest.collect(pages[1], &mut log)?.visible.lines().count();
    let at = XactPosition::of(5_000_000, 8192)?;
    println!(
        "xact: {committed} rows, {}, {:04X}+{}",
        CommitStatus::read(&xact, 101)? == CommitStatus::Aborted,
        at.segment,
        at.offset
    );

    let count = layout.column_count();
    let mut deformer =
        Deformer::new(layout, 0..count, Backend::detect(), &mut arena(Deformer::memory_size(&layout, count)))?;
    let (mut datums, mut nulls, tuple) = ([0; 6], [false; 6], pages[0].tuple(3)?);
    deformer.tuple(&tuple, &mut datums, &mut nulls)?;
    println!(
        "old row: {} {} {nulls:?} {}, {} columns",
        datums[ID],
        datums[ADDED],
        show(Fields::new(layout, &tuple).get(PRICE)?)?,
        deformer.columns().count()
    );
    let mut batch = deformer.batch(pages[1], 0, seen.visible.batch(0))?;
    batch.retain(0xff);
    let nameless = batch.nulls(NAME)?;
    batch.fetch_all()?;
    let added = batch.column(ADDED)?.datums()[1] as i64;
    let name = String::from_utf8_lossy(batch.fetched(NAME).unwrap().value(1).bytes().unwrap());
    println!("batch {}: rows {:x}, nameless {nameless:x}, {name} {added}", batch.index(), batch.rows());
    Ok(())
}

/// `WHERE id > $1 AND (name LIKE '%an%' OR id IN (3, 104, 200) OR id % 9 = 0) AND NOT name IS NULL`
fn scan_and_aggregate(
    layout: Layout<'static>,
    pages: [Page<'_>; 2],
    collector: &mut Collector<'_>,
) -> Result<Scan<'static>> {
    let mut plan = Plan::new(layout, 32, &mut arena(Plan::memory_size(&layout, 32)))?;
    let (id, name) = (plan.column(ID, Type::Int4)?, plan.column(NAME, Type::Text)?);
    let (price, flag) = (plan.column(PRICE, Type::Numeric)?, plan.column(FLAG, Type::Bool)?);
    let (least, pattern) = (plan.parameter(Type::Int8)?, plan.constant(Type::Text, "%an%".into())?);
    let list = plan.quantified(id, Comparison::Equal, Quantifier::Any, Type::Int4)?;
    let any = [plan.like(name, pattern, Encoding::Utf8)?, list, plan.host_test(ID, 9)?];
    let nameless = plan.is(name, Test::Null)?;
    let all = [plan.compare(id, Comparison::Greater, least)?, plan.or(any)?, plan.not(nameless)?];
    let qual = plan.and(all)?;
    plan.filter(qual)?;
    plan.select(ADDED)?;
    let wide = plan.cast(id, Type::Numeric)?;
    let total = plan.arithmetic(price, Arithmetic::Multiply, wide)?;
    let (odd, other) = (plan.is(flag, Test::True)?, plan.distinct(name, pattern)?);
    assert_eq!(plan.type_of(Expr::from_number(total.number()))?, Type::Numeric);

    let mut scan = Scan::new(&plan, Backend::detect(), &mut arena(Scan::memory_size(&plan)))?;
    scan.set_decompression_buffer(vec![0; 256].leak());
    scan.bind_list(list, [200, 3, 104].map(Value::from), &mut arena(Scan::list_memory_size(3)))?;
    let mut some = RowMask::EMPTY;
    (65..=68).try_for_each(|line| some.insert(line))?;
    let found = scan.rows(pages[0], &some).batch(1, &mut NoOperators)?;
    println!(
        "unbound: {} undecided, awaited {}, {}",
        found.undecided.count_ones(),
        scan.awaits(least),
        some.contains(66)
    );
    scan.bind(least, 2i64.into())?;

    let mut aggregates = [
        (Accumulator::new(Function::Count, Type::Other)?, None),
        (Accumulator::new(Function::Sum, Type::Numeric)?, Some(total)),
        (Accumulator::new(Function::Average, Type::Int4)?, Some(id)),
        (Accumulator::new(Function::Min, Type::Int4)?, Some(id)),
        (Accumulator::new(Function::Max, Type::Numeric)?, Some(price)),
    ];
    let host = &mut |divisor: u32, value: Value<'_>| Truth::from(value.word().unwrap() % u64::from(divisor) == 0);
    let (mut odd_rows, mut sum) = (0, 0);
    for current in pages {
        let mut page = scan.page(current, collector, &mut Host)?;
        page.prefetch(pages[1]);
        page.prefetch_step();
        while let Some(found) = page.next_batch(host)? {
            for (accumulator, argument) in &mut aggregates {
                page.fold(accumulator, *argument, found.rows, host)?;
            }
            let rows = page.evaluate(other, found.rows, host)?.truth;
            let rows = page.evaluate(odd, rows, host)?.truth;
            page.retain(rows);
            let nulls = page.column(ADDED)?.nulls();
            for row in mask::rows(rows & !nulls) {
                (odd_rows, sum) = (odd_rows + 1, sum + page.fetched(ADDED).unwrap().value(row).datum() as i64);
            }
        }
    }
    println!("odd rows {odd_rows}, their sum {sum}");
    aggregates[3].0.add((-5).into())?;
    for (accumulator, _) in &aggregates {
        let buffer = &mut NumericBuffer::default();
        println!(
            "aggregate {} of {}, partial {}",
            show(accumulator.result(buffer))?,
            accumulator.count(),
            show(accumulator.partial(buffer))?
        );
    }
    let mut floats = Accumulator::new(Function::Average, Type::Float8)?;
    [1.0, 3.0f64].into_iter().try_for_each(|number| floats.add(number.into()))?;
    println!("squared deviations {}", floats.squared_deviations());
    scan.unbind(least)?;
    scan.bind(least, 0i64.into())?;
    Ok(scan)
}

fn use_bitmaps(mut scan: Scan<'_>, pages: [Page<'_>; 2], collector: &mut Collector<'_>) -> Result<()> {
    let size = Bitmap::memory_size(8192, 16);
    let (mut first, mut second) = (Bitmap::new(8192, &mut arena(size))?, Bitmap::new(8192, &mut arena(size))?);
    assert!(first.is_empty() && first.room() >= 16);
    first.add(&[tid(0, 9), tid(1, 4), tid(1, 5)], false)?;
    first.add_strided([tid(1, 6), tid(8, 1)].as_flattened(), 6, false)?;
    second.add_page(0)?;
    (1..=10).try_for_each(|line| second.push(tid(1, line), false))?;
    let mut both = first.copy_to(&mut arena(size))?;
    both.intersect(&mut second)?;
    first.union(&second)?;
    println!("union: {:?}", first.pages().map(|page| (page.block, page.lossy, page.roots.count())).collect::<Vec<_>>());
    let mut cursor = 0;
    while let Some(entry) = both.next_page(&mut cursor) {
        let page = pages[entry.block as usize];
        let found =
            scan.bitmap_page(page, &entry, collector, &mut Host)?.next_batch(&mut |_, _: Value<'_>| Truth::False)?;
        let visible =
            collector.collect_bitmap(page, &BitmapPage::exact(entry.block, entry.roots), &mut Host)?.visible_count;
        let all =
            collector.collect_bitmap_serializable(page, &BitmapPage::lossy(entry.block), &mut Host, &mut |_, _| ())?;
        println!(
            "both: block {}, recheck {}, {visible} of {}, rows {:x}",
            entry.block,
            entry.recheck,
            all.visible_count,
            found.unwrap().rows
        );
    }
    assert_eq!(collector.fetch(pages[1], 5, &mut Host)?, Member::Visible(5));
    assert_eq!(collector.fetch_serializable(pages[1], 6, &mut Host, &mut |_, _| ())?, Member::Invisible);
    Ok(())
}

fn decide_updates(layout: Layout<'static>) -> Result<()> {
    let (mut old, mut new, buffer) = ([0; 128], [0; 128], &mut NumericBuffer::default());
    let old_length = layout.form(row(1, Some("apple"), buffer), Origin::new(7, 0).committed(), &mut old)?;
    let new_length = layout.form(row(1, Some("APPLE"), buffer), Origin::new(8, 1).frozen(), &mut new)?;
    let (old, new) = (Tuple::new(&old[..old_length])?, Tuple::new(&new[..new_length])?);
    println!("xmin {}, command {}, {} bytes", old.header().xmin(), new.header().command(), new.data().len());
    let indexes = [
        Index::new(&[0]).including(&[4]).unique().replica_identity(),
        Index::new(&[EXPRESSION]).expressions_read(&[2]),
        Index::new(&[2]).summarizing(),
        Index::new(&[3]).partial(&[WHOLE_ROW]).own_comparison(&[]),
    ];
    for options in [Options::new(Mode::Released), Options::new(Mode::Expanded).all_columns()] {
        let mut decider = Decider::new(layout, indexes, options, &mut arena(Decider::memory_size(&layout, indexes)))?;
        if decider.start(&old, &new)?.question.is_some() {
            assert!(!decider.answer(None)?.can_be_hot);
        }
        let decision = decider.decide(&old, &new, |question| Some(question == Question::SameResults { index: 1 }))?;
        let changed = decision.columns.iter().position(|&change| change == Change::Changed);
        println!(
            "hot {}, key {}, identity {}, {changed:?} {:?}",
            decision.can_be_hot, decision.key_changed, decision.logs_old_identity, decision.needs_entry
        );
    }
    Ok(())
}

fn values_and_errors(mut buffer: PageBuffer) -> Result<()> {
    let compressed = Varlena::new(b"\x36\0\0\0\x0a\0\0\0\x04ab\x05\x02")?;
    assert!(
        matches!(compressed.form()?, Form::Compressed { method: Compression::Pglz, size: 10, .. })
            && compressed.contents().is_none()
    );
    assert_eq!((Varlena::header_size(0x36), Varlena::stored_size(compressed.stored())?), (4, 13));
    let (mut pglz, mut lz4) = ([0; 10], [0; 13]);
    Compression::Lz4.decompress(b"\x22xy\x02\0\x50hello", &mut lz4)?;
    println!("{} {}", compressed.decompress(&mut pglz)?.escape_ascii(), lz4.escape_ascii());
    let Form::External(toast) = Varlena::new(b"\x01\x12\x04\x10\0\0\0\x10\0\0\x07\0\0\0\x09\0\0\0")?.form()? else {
        panic!()
    };
    println!(
        "toast {} {} {} {} {}",
        toast.size,
        toast.stored_size,
        toast.compression.is_some(),
        toast.value_id,
        toast.relation
    );
    let number = Numeric::decode(Numeric::from(-42).encode(&mut NumericBuffer::default()))?.unwrap();
    assert!(
        number.finite() == Some((-42, 0))
            && number.compare(Numeric::NEGATIVE_INFINITY).is_gt()
            && Numeric::NAN.compare(Numeric::INFINITY).is_gt()
    );

    assert_eq!(page::verify_checksum(&buffer, 5).unwrap_err().kind(), ErrorKind::ChecksumMismatch);
    buffer[24 + 4 * 2 + 3] = 0xff; // Line 3 now ends beyond the page.
    let error = Page::new(&buffer)?.line(3).unwrap_err();
    assert!(!error.message().is_empty() && !Box::<dyn std::error::Error>::from(error).to_string().is_empty());
    println!("error {} at line {:?}", error.kind() as u32, error.line());
    Ok(())
}

fn main() -> Result<()> {
    assert!(Backend::available().any(|backend| backend.name() == c"portable"));
    let columns = [
        Column::INT4,
        Column::INT8.dropped(),
        Column::TEXT,
        Column::new(-1, 4, false).plain(),
        Column::BOOL,
        Column::INT8.missing(7i64.into()),
    ];
    let old = Layout::new(columns[..ADDED].iter().copied(), &mut arena(Layout::memory_size(columns)))?;
    let layout = Layout::new(columns, &mut arena(Layout::memory_size(columns)))?;
    let buffers = write_pages(old, layout)?;
    let pages = [Page::new(&buffers[0])?, Page::new(&buffers[1])?];
    let snapshot = Snapshot::new(103, 105, &[103])?.with_subtransactions(&[], false).with_command(1);
    let collector = &mut Collector::new(snapshot, 16, Backend::detect(), &mut arena(Collector::memory_size(16)))?;
    collect_and_deform(layout, pages, collector)?;
    use_bitmaps(scan_and_aggregate(layout, pages, collector)?, pages, collector)?;
    decide_updates(layout)?;
    values_and_errors(buffers[0].clone())
}

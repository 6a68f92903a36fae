//! A host that forgets a duty gets an error, and no wrong result.

use heapscan::ErrorKind::{
    BufferTooSmall, ChecksumMismatch, Damaged, InvalidArgument, LimitExceeded, TypeMismatch, Undecided,
};
use heapscan::aggregate::{Aggregate, Function};
use heapscan::deform::Deformer;
use heapscan::expr::Comparison::{Equal, Greater, Less};
use heapscan::expr::{NoOperators, Plan, Quantifier};
use heapscan::group::GroupTable;
use heapscan::mask::RowMask;
use heapscan::page::{Checksums, Page};
use heapscan::scan::Scan;
use heapscan::simd::Backend;
use heapscan::tidbitmap::BitmapPage;
use heapscan::tuple::{Column, Numeric, Value};
use heapscan::types::Type::{self, Bpchar, Bytea, Float4, Float8, Int4, Int8, Other, Text};
use heapscan::visibility::{HintsOnly, Snapshot};

use crate::support::host::collector;
use crate::support::table::{Table, bind_list, plan, scan};
use crate::support::values::{bytes, compressed_text, long_numeric, numeric, printed, toasted, values};
use crate::support::{arena, blame, failure, layout};

fn default_scan(plan: &Plan<'static>) -> Scan<'static> {
    Scan::new(plan, Backend::detect(), &mut arena(Scan::memory_size(plan))).unwrap()
}

#[test]
fn an_undecided_row_is_an_error_unless_the_host_takes_it() {
    let table = Table::of(Text, &values!["b", compressed_text(), toasted()]);
    let (mut plan, [column]) = table.plan();
    let bound = plan.constant(Text, "a".into()).unwrap();
    plan.compare(column, Greater, bound).and_then(|qual| plan.filter(qual)).unwrap();
    let mut scan = default_scan(&plan);
    assert_eq!(blame(table.start(&mut scan).next_batch(&mut NoOperators)), Some((Undecided, 2)));
    scan.set_decompression_buffer(vec![0; 64].leak());
    assert_eq!(blame(table.start(&mut scan).batch(0, &mut NoOperators)), Some((Undecided, 3)));
    scan.hand_back_undecided();
    let found = table.start(&mut scan).batch(0, &mut NoOperators).unwrap();
    assert_eq!((found.rows, found.undecided), (0b011, 0b100));
}

#[test]
fn a_row_that_is_not_folded_is_an_error_unless_the_host_takes_it() {
    let table = Table::of(Float8, &values![f64::MAX, f64::MAX, 1.0]);
    let (plan, [column]) = table.plan();
    let sum = Aggregate::new(Function::Sum, Float8).unwrap();
    let fold = |mut scan: Scan<'static>| {
        let mut page = table.start(&mut scan);
        let rows = page.batch(0, &mut NoOperators)?.rows;
        page.fold_rows(&sum, &mut [0; 2], None, Some(column), rows, &mut NoOperators)
    };
    assert_eq!(failure(fold(default_scan(&plan))), Some(Undecided));
    assert_eq!(fold(scan(&plan, Backend::detect())).unwrap().rows, 0b110);
}

#[test]
fn a_bitmaps_page_is_rechecked_where_it_asks() {
    let table = Table::of(Int4, &values![1, 2, 3, 4]);
    let (mut plan, [column]) = table.plan();
    let [one, four] = [1, 4].map(|bound| plan.constant(Int4, bound.into()).unwrap());
    plan.compare(column, Greater, one).and_then(|qual| plan.filter(qual)).unwrap();
    let mut all = RowMask::EMPTY;
    (1..=4).for_each(|line| all.insert(line).unwrap());
    let exact = BitmapPage::exact(0, all);
    let mut marked = exact;
    marked.recheck = true;
    let rows = |plan: &Plan<'static>, entry: &BitmapPage| {
        let (mut scan, mut collector) = (default_scan(plan), collector(Snapshot::LATEST, 16, Backend::detect()));
        let mut page = scan.bitmap_page(table.page.view(), entry, &mut collector, &mut HintsOnly)?;
        let rows = page.batch(0, &mut NoOperators)?.rows;
        Ok(rows)
    };
    for entry in [marked, BitmapPage::lossy(0)] {
        assert_eq!(failure(rows(&plan, &entry)), Some(InvalidArgument));
    }
    let condition = plan.compare(column, Less, four).unwrap();
    plan.recheck(condition).unwrap();
    assert_eq!(failure(plan.recheck(condition)), Some(InvalidArgument));
    assert_eq!(
        [exact, marked, BitmapPage::lossy(0)].map(|entry| rows(&plan, &entry)),
        [0b1110, 0b0110, 0b0110].map(Ok)
    );

    // A host that collects the rows itself does not say whether their page is exact.
    let (mut scan, mut collector) = (default_scan(&plan), collector(Snapshot::LATEST, 16, Backend::detect()));
    let (view, host) = (table.page.view(), &mut NoOperators);
    assert_eq!(scan.rows(view, &all).batch(0, host).unwrap().rows, 0b0110);
    assert_eq!(scan.lines(view, &[4, 3]).unwrap().batch(0, host).unwrap().rows, 0b10);
    let mut page = scan.bitmap_page(view, &exact, &mut collector, &mut HintsOnly).unwrap();
    page.move_to(view, &all);
    assert_eq!(page.batch(0, host).unwrap().rows, 0b0110);
}

#[test]
fn distinct_calls_are_not_merged() {
    let count = Aggregate::new(Function::Count, Int4).unwrap().distinct();
    assert_eq!(failure(count.merge(&mut [1], &[1])), Some(InvalidArgument));
    let [mut first, mut second] =
        [(); 2].map(|()| GroupTable::new([Int4], 1, 0, vec![0; 512].leak(), &mut arena(8192)).unwrap());
    let mut from = second.place_row([7.into()]).unwrap().map(|(group, _)| group);
    assert_eq!(failure(first.merge(&second, [&count], &mut from, 9)), Some(InvalidArgument));
    assert!(first.is_empty());
}

#[test]
fn a_page_from_a_file_is_verified_unless_the_host_declines() {
    let mut page = Table::of(Int4, &values![1]).page;
    let outcomes = |bytes: &[u8], block| {
        [Checksums::default(), Checksums::Always, Checksums::Never]
            .map(|how| failure(Page::from_file(bytes, block, how)))
    };
    assert_eq!(outcomes(&page, 7), [None, Some(ChecksumMismatch), None]);
    let checksum = heapscan::page::checksum(&page, 7).unwrap();
    page.put(8, checksum.to_le_bytes());
    assert_eq!(outcomes(&page, 7), [None; 3]);
    assert_eq!(outcomes(&page, 8), [Some(ChecksumMismatch), Some(ChecksumMismatch), None]);
}

#[test]
fn a_virtual_column_cannot_be_read() {
    let layout = layout(&[Column::INT4, Column::INT4.virtual_generated()]);
    let mut plan = plan(layout, 4);
    assert_eq!([failure(plan.select(1)), failure(plan.column(1, Int4))], [Some(TypeMismatch); 2]);
    assert_eq!(failure(Deformer::new(layout, 0..2, Backend::detect(), &mut arena(8192))), Some(TypeMismatch));
    assert_eq!(plan.select(0), Ok(()));
}

#[test]
fn a_column_with_an_oid_is_read_as_its_own_type() {
    let domain = 70_000;
    let mut plan = plan(layout(&[Column::TEXT.of_type(1042), Column::TEXT.of_type(domain)]), 8);
    assert_eq!([Type::of_oid(1042), Type::of_oid(domain)], [Bpchar, Other]);
    assert_eq!(
        [Text, Bpchar, Bytea, Other].map(|ty| failure(plan.column(0, ty))),
        [Some(TypeMismatch), None, None, None]
    );
    assert_eq!(failure(plan.column(1, Text)), None);
}

#[test]
fn integers_and_floats_do_not_pass_for_each_other() {
    let table = Table::of(Float8, &values![49.5, 50.5]);
    assert_eq!(table.compared(Greater, Float8, 50.0), "FT");
    let (mut plan, [column]) = table.plan();
    let wrong: [(_, Value<'_>); 5] =
        [(Float8, 50.into()), (Float4, 50.into()), (Float8, 50f32.into()), (Int8, 50.0.into()), (Int4, 50f32.into())];
    assert_eq!(wrong.map(|(ty, value)| failure(plan.constant(ty, value))), [Some(TypeMismatch); 5]);
    let parameter = plan.parameter(Float8).unwrap();
    let list = plan.quantified(column, Equal, Quantifier::Any, Float8).unwrap();
    let mut scan = default_scan(&plan);
    assert_eq!(failure(scan.bind(parameter, 50.into())), Some(TypeMismatch));
    assert_eq!(failure(bind_list(&mut scan, list, &[50.into()])), Some(TypeMismatch));
}

#[test]
fn text_does_not_pass_for_a_numeric() {
    let mut plan = plan(layout(&[]), 4);
    for text in ["5", "50", "0.5", "50.5", "-1e9", "1000", "123.45", "12345.67", "NaN", "Infinity"] {
        assert_eq!(failure(plan.constant(Type::Numeric, text.into())), Some(Damaged), "{text}");
    }
}

fn parsed(text: &str, scale: Option<u16>) -> heapscan::Result<Value<'static>> {
    Numeric::parse_stored(text.as_bytes(), scale, &mut vec![0; text.len() / 2 + 8]).map(bytes)
}

#[test]
fn numerics_are_parsed_to_their_stored_form() {
    for text in ["0", "0.00", "50.5", "-12345.670", "10000", "0.00001", "1.0001", "NaN", "-Infinity"] {
        assert_eq!(parsed(text, None), Ok(numeric(text)), "{text}");
    }
    let long = printed(long_numeric());
    let tiny = format!("0.{}15", "0".repeat(299));
    for (text, expected) in
        [("-0", "0"), ("+.5", "0.5"), ("007.", "7"), ("1.5E3", "1500"), ("1.5e-300", &tiny), (&long, &long)]
    {
        assert_eq!(printed(parsed(text, None).unwrap()), expected);
    }
    assert_eq!(parsed("1.500", Some(2)), Ok(numeric("1.50")));
    assert_eq!(failure(parsed("1.505", Some(2))), Some(TypeMismatch));
    for text in ["", "-", ".", "1e", "1e+", "1.2.3", "1 ", "-NaN", "0x1"] {
        assert_eq!(failure(parsed(text, None)), Some(InvalidArgument), "{text}");
    }
    assert_eq!(["1e131071", "1e-16383"].map(|text| failure(parsed(text, None))), [None; 2]);
    assert_eq!(
        ["1e131072", "1e-16384", "1e9999999999"].map(|text| failure(parsed(text, None))),
        [Some(LimitExceeded); 3]
    );
    assert_eq!(failure(Numeric::parse_stored(b"1.5", None, &mut [0; 5])), Some(BufferTooSmall));
}

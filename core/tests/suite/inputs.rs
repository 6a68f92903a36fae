//! Scans of rows that lie in no page. Each test of an expression also runs over gathered rows, by `Table::answers`.

use heapscan::ErrorKind::{BufferTooSmall, InvalidArgument, TypeMismatch, Undecided};
use heapscan::Result;
use heapscan::chunk::Chunk;
use heapscan::expr::{Comparison, NoOperators};
use heapscan::frame::Gather;
use heapscan::input::{Columns, Input};
use heapscan::mask::rows;
use heapscan::scan::Scan;
use heapscan::simd::Backend;
use heapscan::tuple::{Column, Value};
use heapscan::types::Type::{self, Int4, Text};

use crate::support::table::{Table, letters_of, plan, scan};
use crate::support::values::{NULL, bytes, compressed_text, numeric, toasted, values};
use crate::support::{arena, failure, layout};

/// One column.
struct Listed<'v>(&'v [Value<'v>]);

impl Input for Listed<'_> {
    fn start(&mut self, _: usize) -> Result<u64> {
        Ok((1 << self.0.len()) - 1)
    }

    fn fetch(&mut self, column: usize, into: &mut Columns<'_>) -> Result<()> {
        into.fill(column, |row| Ok(self.0[row]))
    }
}

#[test]
fn a_chunk_is_filtered_batch_by_batch() {
    let types = [Int4, Text, Type::Numeric];
    let mut chunk = Chunk::new(types, 150, 4096, &mut arena(Chunk::memory_size(types, 150, 4096))).unwrap();
    for id in 0..150 {
        let price = if id % 10 == 0 { NULL } else { numeric(&format!("{id}.25")) };
        chunk.push([id.into(), bytes(format!("item {id}")), price]).unwrap();
    }
    let mut plan = plan(layout(&[Column::INT4, Column::TEXT, Column::TEXT]), 4);
    let price = plan.column(2, Type::Numeric).unwrap();
    let least = plan.constant(Type::Numeric, numeric("60.5")).unwrap();
    let qual = plan.compare(price, Comparison::Greater, least).unwrap();
    plan.filter(qual).unwrap();
    plan.select(1).unwrap();

    let (mut scan, mut area, mut names) = (scan(&plan, Backend::detect()), [0; 256], Vec::new());
    let mut frame = scan.input(&chunk, &mut area).unwrap();
    while let Some(found) = frame.next_batch(&mut NoOperators).unwrap() {
        let column = frame.column(1).unwrap();
        names.extend(rows(found.rows).map(|row| column.get::<&str>(row).unwrap().unwrap().to_string()));
    }
    assert_eq!(names, (61..150).filter(|id| id % 10 != 0).map(|id| format!("item {id}")).collect::<Vec<_>>());
}

#[test]
fn a_chunk_of_another_type_than_the_layout_is_refused() {
    let mut chunk = Chunk::new([Int4], 1, 0, &mut arena(Chunk::memory_size([Int4], 1, 0))).unwrap();
    chunk.push(values![1]).unwrap();
    let mut plan = plan(layout(&[Column::INT8]), 1);
    plan.select(0).unwrap();
    let (mut scan, mut area) = (scan(&plan, Backend::detect()), [0; 128]);
    let mut frame = scan.input(&chunk, &mut area).unwrap();
    assert_eq!(frame.batch(0, &mut NoOperators).unwrap().rows, 1);
    assert_eq!(failure(frame.column(0)), Some(TypeMismatch));
}

#[test]
fn gathered_rows_come_in_any_order_and_any_number_of_times() {
    let table = Table::of(Text, &values!["a", NULL, "ab".repeat(6).leak() as &str, compressed_text(), toasted()]);
    let (mut plan, [text]) = table.plan();
    let wanted = plan.constant(Text, bytes("ab".repeat(6))).unwrap();
    let test = plan.compare(text, Comparison::LessOrEqual, wanted).unwrap();
    let (mut from, mut scan, mut area) = (scan(&plan, Backend::detect()), scan(&plan, Backend::detect()), [0; 128]);
    scan.set_decompression_buffer(vec![0; 1024].leak());
    let mut page = table.start(&mut from);
    assert_eq!(page.batch(0, &mut NoOperators).unwrap().rows, 0b11111);

    let mut gathered = scan.input(Gather::new(&mut page, &[4, 3, 3, 1, 2, 0, 1]).unwrap(), &mut area).unwrap();
    let rows = gathered.batch(0, &mut NoOperators).unwrap().rows;
    assert_eq!(letters_of(&mut gathered, test, rows), "?TTNTTN");

    page.retain(0b11110);
    for picks in [&[0][..], &[5], &[65], &[1; 65]] {
        assert_eq!(failure(Gather::new(&mut page, picks)), Some(InvalidArgument));
    }
}

#[test]
fn what_an_input_gets_wrong_is_an_error() {
    struct Idle;

    impl Input for Idle {
        fn start(&mut self, _: usize) -> Result<u64> {
            Ok(1)
        }

        fn fetch(&mut self, _: usize, _: &mut Columns<'_>) -> Result<()> {
            Ok(())
        }
    }

    let mut plan = plan(layout(&[Column::TEXT]), 3);
    let (text, other) = (plan.column(0, Text).unwrap(), plan.constant(Text, "a".into()).unwrap());
    let qual = plan.compare(text, Comparison::Less, other).unwrap();
    plan.filter(qual).unwrap();
    let mut scan = Scan::new(&plan, Backend::detect(), &mut arena(Scan::memory_size(&plan))).unwrap();
    let mut area = [0; 200];
    assert_eq!(failure(scan.input(Idle, &mut area[..127])), Some(BufferTooSmall));
    assert_eq!(failure(scan.input(Idle, &mut area).unwrap().batch(0, &mut NoOperators)), Some(InvalidArgument));

    let long = bytes("x".repeat(600));
    for (values, expected) in
        [([long, long], BufferTooSmall), (values![1, 2], TypeMismatch), ([toasted(), NULL], Undecided)]
    {
        let mut frame = scan.input(Listed(&values), &mut area).unwrap();
        assert_eq!(failure(frame.batch(0, &mut NoOperators)), Some(expected));
    }
}

//! Exporting batches. How each type is spelled is tested against a server, in ffi/tests/server.

use fastrand::Rng;
use heapscan::ErrorKind::{BatchFull, BufferTooSmall, Damaged, TypeMismatch};
use heapscan::export::arrow::ArrowBatch;
use heapscan::export::{Exporter, Field, SqlType};
use heapscan::expr::NoOperators;
use heapscan::simd::Backend;
use heapscan::tuple::{Column, Value};
use heapscan::types::Type::{Int8, Text};

use crate::support::table::{Table, scan};
use crate::support::values::{NULL, bytes, compressed_text, toasted, values};
use crate::support::{arena, blame, failure, layout};

fn exporter(oids: &[u32], decompressed_size: usize) -> Exporter<'static> {
    let fields = oids.iter().enumerate().map(|(column, &oid)| Field::new(column, SqlType::of(oid).unwrap()));
    Exporter::new(fields, decompressed_size, &mut arena(Exporter::memory_size(oids.len(), decompressed_size))).unwrap()
}

fn printed(ty: SqlType<'_>, value: Value<'_>) -> heapscan::Result<String> {
    let mut buffer = vec![0; 4 << 20];
    let length = ty.print(value, &mut buffer)?;
    Ok(str::from_utf8(&buffer[..length]).unwrap().into())
}

#[test]
fn rows_come_out_whole_and_in_order_whatever_the_buffer_and_the_host_must_do() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let choices =
            [(NULL, "\\N"), (compressed_text(), "abababababab"), (toasted(), "fetched"), (bytes("a\tb"), "a\\tb")];
        let notes: Vec<_> = (0..150).map(|_| choices[rng.usize(..4)]).collect();
        let ids: Vec<Value<'_>> = (0..150i64).map(Value::from).collect();
        let table = Table::new(&[(Int8, &ids), (Text, &notes.iter().map(|note| note.0).collect::<Vec<_>>())]);
        let mut scan = scan(&table.plan::<2>().0, Backend::detect());
        // With room for 11 bytes, the compressed value is left to the host too.
        let mut exporter = exporter(&[20, 25], rng.usize(11..=12));
        let (mut buffer, mut output) = (vec![0; rng.usize(17..300)], Vec::new());
        let mut page = table.start(&mut scan);
        while let Some(found) = page.next_batch(&mut NoOperators).unwrap() {
            let mut left = found.rows;
            while left != 0 {
                let printed = page.print(&mut exporter, left, &mut buffer).unwrap();
                output.extend(&buffer[..printed.length]);
                if printed.undecided != 0 {
                    assert_eq!(exporter.failed_field(), Some(1));
                    let row = printed.undecided.trailing_zeros() as usize;
                    let mut values: Vec<_> = page.row(&exporter, row).unwrap().collect();
                    values[1] = notes[64 * found.batch + row].1.into();
                    let length = exporter.print_row(values, &mut buffer).unwrap();
                    output.extend(&buffer[..length]);
                }
                left &= !(printed.rows | printed.undecided);
            }
        }
        let expected: String = notes.iter().enumerate().map(|(id, note)| format!("{id}\t{}\n", note.1)).collect();
        assert_eq!(String::from_utf8(output).unwrap(), expected, "seed {seed}");
    }
}

#[test]
fn damage_is_reported_only_after_the_rows_before_it() {
    let table = Table::of(Text, &values!["a", "b", "c\0", "d"]);
    let mut scan = scan(&table.plan::<1>().0, Backend::detect());
    let mut page = table.start(&mut scan);
    let rows = page.batch(0, &mut NoOperators).unwrap().rows;
    let (mut exporter, mut buffer) = (exporter(&[25], 0), [0; 64]);
    assert_eq!(page.print(&mut exporter, rows, &mut buffer).map(|done| (done.rows, done.length)), Ok((0b11, 4)));
    assert_eq!(blame(page.print(&mut exporter, 0b1100, &mut buffer)), Some((Damaged, 3)));

    let mut memory = arena(ArrowBatch::memory_size(&exporter, 4, 64));
    let mut batch = ArrowBatch::new(&exporter, 4, 64, &mut memory).unwrap();
    assert_eq!(page.append_arrow(&mut exporter, &mut batch, rows).map(|done| done.rows), Ok(0b11));
    assert_eq!(blame(page.append_arrow(&mut exporter, &mut batch, 0b1100)), Some((Damaged, 3)));
    assert_eq!(batch.column(0).unwrap().bytes, b"ab");
}

#[test]
fn a_row_that_does_not_fit_leaves_no_trace_in_arrow() {
    let mut exporter = exporter(&[20, 25], 0);
    let mut batch = ArrowBatch::new(&exporter, 9, 2, &mut arena(ArrowBatch::memory_size(&exporter, 9, 2))).unwrap();
    assert_eq!(failure(batch.push(&mut exporter, values![1i64, "abc"])), Some(BufferTooSmall));
    assert_eq!(batch.push(&mut exporter, values![NULL, "a"]), Ok(()));
    assert_eq!(failure(batch.push(&mut exporter, values![2i64, "bc"])), Some(BatchFull));
    assert_eq!((batch.len(), batch.column(0).unwrap().null_count, batch.column(1).unwrap().bytes), (1, 1, &b"a"[..]));
}

#[test]
fn jsonb_nests_as_deep_as_the_buffer_allows() {
    const DEPTH: u32 = 100_000;
    // Each level is an array of one container, whose entry has the length of all levels within.
    let levels = (0..DEPTH).rev().flat_map(|within| [4 << 28 | 1, 5 << 28 | (8 * within + 4)]);
    let stored: Vec<u8> = levels.chain([4 << 28]).flat_map(u32::to_le_bytes).collect();
    let (jsonb, brackets) = (SqlType::of(3802).unwrap(), DEPTH as usize + 1);
    assert_eq!(printed(jsonb, Value::Bytes(&stored)), Ok("[".repeat(brackets) + &"]".repeat(brackets)));
    assert_eq!(failure(jsonb.print(Value::Bytes(&stored), &mut vec![0; 2 * brackets])), Some(BufferTooSmall));
}

#[test]
fn the_largest_interval_is_infinite_from_version_17_on() {
    let stored = [&i64::MAX.to_le_bytes()[..], &i32::MAX.to_le_bytes(), &i32::MAX.to_le_bytes()].concat();
    let interval = SqlType::of(1186).unwrap();
    assert_eq!(printed(interval, Value::Bytes(&stored)).unwrap(), "infinity");
    assert!(printed(interval.before_17(), Value::Bytes(&stored)).unwrap().starts_with("178956970 years"));
}

#[test]
fn a_field_must_be_of_the_type_that_its_column_names() {
    let mut table = Table::of(Int8, &values![1i64]);
    table.layout = layout(&[Column::INT8.of_type(20)]);
    let mut scan = scan(&table.plan::<1>().0, Backend::detect());
    let mut page = table.start(&mut scan);
    let rows = page.batch(0, &mut NoOperators).unwrap().rows;
    // int8 itself, float8 and timestamp.
    let failures = [20, 701, 1114].map(|oid| failure(page.print(&mut exporter(&[oid], 0), rows, &mut [0; 99])));
    assert_eq!(failures, [None, Some(TypeMismatch), Some(TypeMismatch)]);
}

#[test]
fn a_field_must_be_as_wide_as_its_column() {
    let table = Table::new(&[(Int8, &values![1i64]), (Text, &values!["a"])]);
    let mut scan = scan(&table.plan::<2>().0, Backend::detect());
    let mut page = table.start(&mut scan);
    let rows = page.batch(0, &mut NoOperators).unwrap().rows;
    // int4 for int8, an array of int8 for int8, and uuid for text.
    for (oids, field) in [([23, 25], 0), ([1016, 25], 0), ([20, 2950], 1)] {
        let mut exporter = exporter(&oids, 0);
        assert_eq!(failure(page.print(&mut exporter, rows, &mut [0; 99])), Some(TypeMismatch));
        assert_eq!(exporter.failed_field(), Some(field));
        let mut batch = ArrowBatch::new(&exporter, 1, 9, &mut arena(4096)).unwrap();
        assert_eq!(failure(page.append_arrow(&mut exporter, &mut batch, rows)), Some(TypeMismatch));
    }
}

#[test]
fn arrow_takes_text_beyond_ascii_only_in_a_known_encoding() {
    let exported = |encoding: Option<u32>, room, stored: &[u8]| {
        let mut exporter = exporter(&[25], 0);
        encoding.into_iter().for_each(|encoding| exporter.set_encoding(encoding));
        let mut batch = ArrowBatch::new(&exporter, 1, room, &mut arena(4096)).unwrap();
        batch.push(&mut exporter, [Value::Bytes(stored)]).map_err(|error| error.kind())?;
        Ok(String::from_utf8(batch.column(0).unwrap().bytes.to_vec()).unwrap())
    };
    let (utf8, latin1, latin2) = (Some(6), Some(8), Some(9));
    assert_eq!(exported(None, 9, b"plain"), Ok("plain".into()));
    assert_eq!(exported(utf8, 9, b"\xc3\xa9"), Ok("é".into()));
    assert_eq!(exported(latin1, 6, b"a\xc3\xa9z"), Ok("aÃ©z".into()));
    assert_eq!(exported(latin1, 5, b"a\xc3\xa9z"), Err(BufferTooSmall));
    for (encoding, stored) in [(None, b"\xc3\xa9"), (latin2, b"\xc3\xa9"), (utf8, b"a\xe9")] {
        assert_eq!(exported(encoding, 9, stored), Err(TypeMismatch));
    }
}

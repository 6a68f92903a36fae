//! Gathering the rows of many batches.

use fastrand::Rng;
use heapscan::ErrorKind::{BatchFull, BufferTooSmall, InvalidArgument, TypeMismatch, Undecided};
use heapscan::chunk::Chunk;
use heapscan::expr::NoOperators;
use heapscan::mask::rows;
use heapscan::simd::Backend;
use heapscan::tuple::{Numeric, Value};
use heapscan::types::Type::{self, Bool, Int8, Text};

use crate::support::table::{Table, scan};
use crate::support::values::{NULL, bytes, compressed_text, long_numeric, numeric, toasted, values};
use crate::support::{arena, failure};

const TYPES: [Type; 4] = [Int8, Text, Bool, Type::Numeric];

type Row = (Option<i64>, Option<String>, Option<bool>, Option<Numeric>);

fn chunk(types: &[Type], rows: usize, bytes: usize) -> Chunk<'static> {
    let types = types.iter().copied();
    Chunk::new(types.clone(), rows, bytes, &mut arena(Chunk::memory_size(types, rows, bytes))).unwrap()
}

fn drain(chunk: &mut Chunk<'_>, into: &mut Vec<Row>) {
    for at in 0..chunk.len() {
        let [a, b, c, d] = [0, 1, 2, 3].map(|column| chunk.values(column, at / 64).unwrap());
        let row = at % 64;
        let text = b.get::<&str>(row).unwrap().map(String::from);
        into.push((a.get(row).unwrap(), text, c.get(row).unwrap(), d.get(row).unwrap()));
    }
    chunk.clear();
}

#[test]
fn rows_come_out_in_order_however_often_the_chunk_fills() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let mut columns: [Vec<Value<'_>>; 4] = Default::default();
        let mut expected: Vec<Row> = Vec::new();
        for id in 0..200i64 {
            let (stored, text) = match rng.u8(..10) {
                0 => (NULL, None),
                1 => (compressed_text(), Some("ab".repeat(6))),
                2 => (toasted(), Some("fetched".into())),
                _ => (bytes("x".repeat(id as usize % 20)), Some("x".repeat(id as usize % 20))),
            };
            let flag = (id % 3 != 0).then_some(id % 2 == 0);
            let row = [id.into(), stored, flag.into(), numeric(&format!("{id}.50"))];
            columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
            expected.push((Some(id), text, flag, Numeric::new((id * 100 + 50).into(), 2)));
        }
        let table = Table::new(&[0, 1, 2, 3].map(|index| (TYPES[index], columns[index].as_slice())));
        let (plan, exprs) = table.plan::<4>();
        let mut scan = scan(&plan, Backend::detect());
        scan.set_decompression_buffer(vec![0; 1024].leak());
        let mut chunk = chunk(&TYPES, rng.usize(1..150), rng.usize(20..2000));
        let (mut found, mut wanted) = (Vec::new(), Vec::new());
        let mut page = table.start(&mut scan);
        while let Some(batch) = page.next_batch(&mut NoOperators).unwrap() {
            let mut left = batch.rows & rng.u64(..);
            wanted.extend(rows(left).map(|row| expected[64 * batch.batch + row].clone()));
            while left != 0 {
                let appended = page.append(&mut chunk, &exprs, left, &mut NoOperators).unwrap();
                left &= !appended.rows;
                let at = 64 * batch.batch + appended.undecided.trailing_zeros() as usize;
                let settled = || [columns[0][at], "fetched".into(), columns[2][at], columns[3][at]];
                if appended.undecided != 0 && chunk.push(settled()).is_ok() {
                    left &= !appended.undecided;
                } else if left != 0 {
                    drain(&mut chunk, &mut found);
                }
            }
        }
        drain(&mut chunk, &mut found);
        assert_eq!(found, wanted, "seed {seed}");
    }
}

#[test]
fn what_cannot_go_in_is_refused_and_changes_nothing() {
    let mut chunk = chunk(&[Text, Type::Numeric], 2, 4);
    assert_eq!(chunk.push(values!["ab", NULL]), Ok(()));
    assert_eq!(failure(chunk.push(values!["abc", NULL])), Some(BatchFull));
    assert_eq!(failure(chunk.push(values!["abcde", NULL])), Some(BufferTooSmall));
    assert_eq!(failure(chunk.push(values!["a", long_numeric()])), Some(Undecided));
    assert_eq!([failure(chunk.push(values!["a"])), failure(chunk.push(values![1, NULL]))], [Some(TypeMismatch); 2]);
    assert_eq!([failure(chunk.values(2, 0)), failure(chunk.values(0, 1))], [Some(InvalidArgument); 2]);
    assert_eq!((chunk.len(), chunk.values(0, 0).unwrap().get(0)), (1, Ok(Some("ab"))));

    let table = Table::new(&[(Text, &values!["abcde"]), (Type::Numeric, &[NULL])]);
    let (plan, [text, number]) = table.plan();
    let mut scan = scan(&plan, Backend::detect());
    let mut page = table.start(&mut scan);
    let rows = page.batch(0, &mut NoOperators).unwrap().rows;
    assert_eq!(failure(page.append(&mut chunk, &[number, text], rows, &mut NoOperators)), Some(TypeMismatch));
    chunk.clear();
    assert_eq!(failure(page.append(&mut chunk, &[text, number], rows, &mut NoOperators)), Some(BufferTooSmall));
}

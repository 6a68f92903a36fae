//! B-tree leaves over one `int4` column. Each takes one key, or one index tuple, for each row of the table.

use std::hint::black_box;

use heapscan::btree::{BtreePage, Entry, IndexRows, KeyPart, Step};
use heapscan::page::PageBuffer;
use heapscan::simd::Backend;
use heapscan::tuple::{Column, Layout};
use heapscan::types::Type;

use crate::queries::{plan, run, scan};
use crate::{Pass, Table, arena};

const TUPLES: usize = 366;
const SPECIAL: usize = 8192 - 16;

fn position_of(number: usize) -> usize {
    SPECIAL - 16 * (number + 1)
}

/// The keys lie unevenly, so that a search's first guess is some lines off.
fn key_of(number: usize) -> usize {
    number / 16 * 64 + number % 16
}

fn leaf() -> Box<PageBuffer<8192>> {
    let mut page = Box::new(PageBuffer::new());
    let mut put =
        |at: usize, value: usize, length: usize| page[at..][..length].copy_from_slice(&value.to_le_bytes()[..length]);
    for number in 0..TUPLES {
        put(24 + 4 * number, position_of(number) | 1 << 15 | 16 << 17, 4);
        put(position_of(number) + 4, 1 | 16 << 16, 4);
        put(position_of(number) + 8, key_of(number), 4);
    }
    for (at, field) in [(12, 24 + 4 * TUPLES), (14, position_of(TUPLES - 1)), (16, SPECIAL), (SPECIAL + 12, 1)] {
        put(at, field, 2);
    }
    page
}

pub(crate) fn btree_lookup(table: &Table, backend: Backend) -> Pass<'_> {
    let (bytes, mut entries, mut number) = (leaf(), [Entry::default(); 8], 0);
    run(table, backend, scan(&plan(table), backend), move |_, rows| {
        let page = BtreePage::new(&bytes).unwrap();
        for _ in 0..rows.count_ones() {
            number = (number + 101) % TUPLES;
            let key = black_box([KeyPart::integer(Type::Int4, key_of(number) as i64).unwrap()]);
            let Ok(Step::Leaf { first, .. }) = page.search(&key, None) else { unreachable!() };
            assert_eq!(page.matches(&key, first, true, &mut entries).unwrap().count, 1);
        }
    })
}

pub(crate) fn btree_deform(table: &Table, backend: Backend) -> Pass<'_> {
    let layout = Layout::new([Column::INT4], &mut arena(Layout::memory_size([Column::INT4]))).unwrap();
    let (bytes, mut datums) = (leaf(), [0; 64]);
    let positions: [u16; 64] = std::array::from_fn(|row| position_of(row) as u16);
    run(table, backend, scan(&plan(table), backend), move |_, rows| {
        let tuples = IndexRows::new(layout, &bytes, &positions).unwrap();
        black_box((tuples.datums(rows, 0, &mut datums).unwrap(), &datums));
    })
}

//! Hash joins. Each includes fetching its columns.

use std::hint::black_box;

use heapscan::expr::NoOperators;
use heapscan::join::{JoinLayout, JoinRows, Pairs, Probe, Rules};
use heapscan::mask::BATCH_ROWS;
use heapscan::simd::Backend;
use heapscan::tuple::{Column, Layout, Value};
use heapscan::types::Type;

use crate::queries::{plan, run, scan};
use crate::tables::events::{ACCOUNT, KIND};
use crate::{Pass, Table, arena};

const MOST_ROWS: usize = 1 << 16;

fn layout_of(key: Type, column: Column<'_>) -> JoinLayout<'static> {
    let columns = Layout::new([column], &mut arena(Layout::memory_size([column]))).unwrap();
    JoinLayout::new([key], columns, Rules::INNER, 1, &mut arena(JoinLayout::memory_size(1, &columns))).unwrap()
}

/// An integer key and a short text. Each batch is indexed by itself.
pub(crate) fn join_build(table: &Table, backend: Backend) -> Pass<'_> {
    let mut plan = plan(table);
    let key = plan.column(0, Type::Int8).unwrap();
    plan.select(KIND).unwrap();
    let (layout, mut words, mut index) = (layout_of(Type::Int8, Column::TEXT), vec![0; 512], vec![0; 512]);
    run(table, backend, scan(&plan, backend), move |page, rows| {
        let mut gathered = JoinRows::new(layout, &mut words);
        assert_eq!(page.build(&mut gathered, &[key], &[KIND as u32], rows, &mut NoOperators), Ok(0));
        black_box(gathered.index(&mut index, &|| false).unwrap());
    })
}

pub(crate) fn join_direct(table: &Table, backend: Backend) -> Pass<'_> {
    probe(table, backend, (ACCOUNT, Type::Int4), (0..50_000).map(Value::from))
}

/// One key far from the others leaves no room for a slot for each value.
pub(crate) fn join_hashed(table: &Table, backend: Backend) -> Pass<'_> {
    probe(table, backend, (ACCOUNT, Type::Int4), (0..50_000).chain([i32::MAX]).map(Value::from))
}

pub(crate) fn join_by_text(table: &Table, backend: Backend) -> Pass<'_> {
    probe(table, backend, (KIND, Type::Text), ["click", "view", "purchase", "refund"].into_iter().map(Value::from))
}

/// Each key has four rows.
pub(crate) fn join_repeats(table: &Table, backend: Backend) -> Pass<'_> {
    probe(table, backend, (1, Type::Int4), (0..4000).map(|number| (number / 4).into()))
}

/// It fetches one column for the pairs.
fn probe<'t>(
    table: &'t Table,
    backend: Backend,
    key: (usize, Type),
    keys: impl Iterator<Item = Value<'static>>,
) -> Pass<'t> {
    let gathered = Box::leak(Box::new(JoinRows::new(layout_of(key.1, Column::INT4), vec![0; 4 * MOST_ROWS].leak())));
    keys.for_each(|key| assert_eq!(gathered.add_row(&[key], &[1.into()]), Ok(true)));
    let built = gathered.index(vec![0; gathered.index_words()].leak(), &|| false).unwrap();
    let mut plan = plan(table);
    let key = plan.column(key.0, key.1).unwrap();
    let (mut probe, mut pairs, mut datums) = (Probe::EMPTY, Pairs::EMPTY, [0; 64]);
    run(table, backend, scan(&plan, backend), move |page, rows| {
        page.probe(&built, &[key], rows, &mut probe, &mut NoOperators).unwrap();
        while probe.next_pairs(&built, BATCH_ROWS, &mut pairs) {
            black_box(built.records().datums(&pairs, pairs.rows, 0, &mut datums).unwrap());
        }
    })
}

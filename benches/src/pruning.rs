//! The optional filters. Each includes fetching its columns.

use std::hint::black_box;

use heapscan::expr::NoOperators;
use heapscan::prune::{Best, KeySet, Order};
use heapscan::simd::Backend;
use heapscan::types::Type;

use crate::queries::{plan, run, scan};
use crate::tables::events::ACCOUNT;
use crate::{Pass, Table, arena};

pub(crate) fn members_by_bits(table: &Table, backend: Backend) -> Pass<'_> {
    members(table, backend, 0)
}

/// One key far from the others leaves no room for a bit for each value.
pub(crate) fn members_by_hashes(table: &Table, backend: Backend) -> Pass<'_> {
    members(table, backend, i64::MAX)
}

fn members(table: &Table, backend: Backend, extra_key: i64) -> Pass<'_> {
    let keys: Vec<_> = (0..50_000).step_by(40).chain([extra_key]).collect();
    let range = 0..=extra_key.max(50_000);
    let mut set = KeySet::new(keys.len(), range.clone(), &mut arena(KeySet::memory_size(keys.len(), range))).unwrap();
    set.add(&keys).unwrap();
    let mut plan = plan(table);
    let key = plan.column(ACCOUNT, Type::Int4).unwrap();
    run(table, backend, scan(&plan, backend), move |page, rows| {
        black_box(page.keep_members(&set, &[key], rows, &mut NoOperators).unwrap());
    })
}

pub(crate) fn best_of_ints(table: &Table, backend: Backend) -> Pass<'_> {
    let mut best = Best::new(Type::Int4, Order::default(), 1, &mut arena(Best::memory_size(1))).unwrap();
    best.add(100.into()).unwrap();
    let mut plan = plan(table);
    let key = plan.column(ACCOUNT, Type::Int4).unwrap();
    run(table, backend, scan(&plan, backend), move |page, rows| {
        black_box(page.keep_best(&best, key, rows, &mut NoOperators).unwrap());
    })
}

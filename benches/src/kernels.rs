//! The collector and the deformers, each alone.

use std::hint::black_box;

use heapscan::deform::Deformer;
use heapscan::mask::BATCH_ROWS;
use heapscan::simd::Backend;
use heapscan::visibility::{Collector, Snapshot, Transactions};

use crate::{Pass, Table, arena};

/// A host to whom every transaction is another's, and has committed.
pub(crate) struct AllCommitted;

impl Transactions for AllCommitted {
    fn is_current(&mut self, _xid: u32) -> Option<bool> {
        Some(false)
    }

    fn did_commit(&mut self, _xid: u32) -> Option<bool> {
        Some(true)
    }
}

pub(crate) fn collector(backend: Backend) -> Collector<'static> {
    let snapshot = Snapshot::new(1000, 1010, &[1000, 1005]).unwrap();
    Collector::new(snapshot, 256, backend, &mut arena(Collector::memory_size(256))).unwrap()
}

// The table's pages choose the collector's instance, and its columns the deformer's path.
pub(crate) use {
    batch_all as batch_all_fixed, batch_all as batch_all_mixed, batch_last as batch_last_fixed,
    batch_last as batch_last_mixed, collect as collect_all_visible, collect as collect_hinted,
    collect as collect_all_visible_holes, collect as collect_churned, collect as collect_unhinted,
    collect_serializable as collect_all_visible_serializable, collect_serializable as collect_hinted_serializable,
    tuple_full as tuple_full_fixed, tuple_full as tuple_full_mixed, tuple_selective as tuple_selective_fixed,
    tuple_selective as tuple_selective_mixed,
};

pub(crate) fn collect(table: &Table, backend: Backend) -> Pass<'_> {
    let mut collector = collector(backend);
    Box::new(move || {
        table.pages().map(|page| u64::from(collector.collect(page, &mut AllCommitted).unwrap().visible_count)).sum()
    })
}

pub(crate) fn collect_serializable(table: &Table, backend: Backend) -> Pass<'_> {
    let mut collector = collector(backend);
    Box::new(move || {
        let mut checked = 0;
        for page in table.pages() {
            collector.collect_serializable(page, &mut AllCommitted, &mut |_, _| checked += 1).unwrap();
        }
        checked
    })
}

pub(crate) fn tuple_full(table: &Table, backend: Backend) -> Pass<'_> {
    tuples(table, deformer_from(0, table, backend))
}

pub(crate) fn tuple_selective(table: &Table, backend: Backend) -> Pass<'_> {
    tuples(table, deformer_from(table.layout.column_count() - 1, table, backend))
}

pub(crate) fn batch_all(table: &Table, backend: Backend) -> Pass<'_> {
    batches(table, deformer_from(0, table, backend))
}

pub(crate) fn batch_last(table: &Table, backend: Backend) -> Pass<'_> {
    batches(table, deformer_from(table.layout.column_count() - 1, table, backend))
}

/// Chooses the columns from `first` on.
fn deformer_from(first: usize, table: &Table, backend: Backend) -> Deformer<'static> {
    let columns = first..table.layout.column_count();
    let arena = &mut arena(Deformer::memory_size(&table.layout, columns.len()));
    Deformer::new(table.layout, columns, backend, arena).unwrap()
}

fn tuples<'t>(table: &'t Table, deformer: Deformer<'static>) -> Pass<'t> {
    let (mut datums, mut nulls) = (vec![0; table.layout.column_count()], vec![false; table.layout.column_count()]);
    Box::new(move || {
        let mut deformed = 0;
        for page in table.pages() {
            for line in 1..page.line_count() + 1 {
                deformer.tuple(&page.tuple(line).unwrap(), &mut datums, &mut nulls).unwrap();
                black_box((&datums, &nulls));
                deformed += 1;
            }
        }
        deformed
    })
}

fn batches<'t>(table: &'t Table, mut deformer: Deformer<'static>) -> Pass<'t> {
    Box::new(move || {
        let mut values = 0;
        for page in table.pages() {
            for index in 0..page.batch_count() {
                let count = (usize::from(page.line_count()) - index * BATCH_ROWS).min(BATCH_ROWS);
                let (rows, columns) = (u64::MAX >> (BATCH_ROWS - count), deformer.columns());
                let mut batch = deformer.batch(page, index, rows).unwrap();
                batch.fetch_all().unwrap();
                for column in columns {
                    let column = batch.fetched(column).unwrap();
                    black_box(column.datums());
                    values += u64::from((rows & !column.nulls()).count_ones());
                }
            }
        }
        values
    })
}

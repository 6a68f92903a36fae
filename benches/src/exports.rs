//! Exporting all eight columns of the events, with the scan that finds them.

use heapscan::export::arrow::ArrowBatch;
use heapscan::export::{Exporter, Field, SqlType};
use heapscan::memory::Arena;
use heapscan::scan::Scan;
use heapscan::simd::Backend;

use crate::queries::{plan, run, scan};
use crate::{Pass, Table, arena};

/// int8, int4, text, text, timestamptz, float8, numeric and inet.
const TYPE_OIDS: [u32; 8] = [20, 23, 25, 25, 1184, 701, 1700, 869];
/// That of `numeric(10,2)`.
const MODIFIER: i32 = (10 << 16 | 2) + 4;

pub(crate) fn export_text(table: &Table, backend: Backend) -> Pass<'_> {
    let (scan, mut exporter) = prepare(table, backend);
    let mut text = vec![0; 1 << 16];
    run(table, backend, scan, move |page, rows| {
        assert_eq!(page.print(&mut exporter, rows, &mut text).unwrap().rows, rows);
    })
}

/// It includes making each Arrow batch, in the memory of the last.
pub(crate) fn export_arrow(table: &Table, backend: Backend) -> Pass<'_> {
    const ROWS: usize = 64;
    const BYTES: usize = 64 * ROWS;
    let (scan, mut exporter) = prepare(table, backend);
    let mut memory = Box::new_uninit_slice(ArrowBatch::memory_size(&exporter, ROWS, BYTES));
    run(table, backend, scan, move |page, rows| {
        let mut batch = ArrowBatch::new(&exporter, ROWS, BYTES, &mut Arena::new(&mut memory)).unwrap();
        assert_eq!(page.append_arrow(&mut exporter, &mut batch, rows).unwrap().rows, rows);
    })
}

fn prepare(table: &Table, backend: Backend) -> (Scan<'static>, Exporter<'static>) {
    let mut plan = plan(table);
    (0..TYPE_OIDS.len()).try_for_each(|column| plan.select(column)).unwrap();
    let types = TYPE_OIDS.map(|oid| SqlType::of(oid).unwrap().with_modifier(MODIFIER));
    let fields = types.into_iter().enumerate().map(|(column, ty)| Field::new(column, ty));
    let exporter = Exporter::new(fields, 0, &mut arena(Exporter::memory_size(TYPE_OIDS.len(), 0))).unwrap();
    (scan(&plan, backend), exporter)
}

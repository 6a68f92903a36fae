//! Writes a table in memory, and times an aggregate over it.

use std::time::{Duration, Instant};

use heapscan::aggregate::{Accumulator, Function};
use heapscan::expr::{Comparison, Expr, NoOperators, Plan};
use heapscan::memory::Arena;
use heapscan::page::{Page, PageBuffer, PageWriter};
use heapscan::scan::Scan;
use heapscan::simd::Backend;
use heapscan::tuple::{Column, Layout, NumericBuffer, Origin, Value};
use heapscan::types::Type;
use heapscan::visibility::{Collector, HintsOnly, Snapshot};

use super::print_lines;
use crate::failure::Result;
use crate::print::Text;
use crate::types::built_in::NUMERIC;

const ROW_COUNT: i64 = 1_000_000;
const RUNS: usize = 5;

fn row(id: i64) -> [Value<'static>; 5] {
    let label = ["click", "view", "purchase"][id as usize % 3];
    [((id % 200) as i16).into(), label.into(), id.into(), (id % 2 == 1).into(), ((id * 7919 % 997) as i32).into()]
}

fn write_table(layout: &Layout<'_>) -> Result<Vec<PageBuffer>> {
    let (mut pages, mut id) = (Vec::new(), 0);
    while id < ROW_COUNT {
        let mut page = PageBuffer::new();
        let mut writer = PageWriter::new(&mut page, pages.len() as u32)?;
        while id < ROW_COUNT && writer.insert(layout, row(id), Origin::FROZEN).is_ok() {
            id += 1;
        }
        writer.set_all_visible();
        pages.push(page);
    }
    Ok(pages)
}

fn fold(
    pages: &[PageBuffer],
    scan: &mut Scan<'_>,
    collector: &mut Collector<'_>,
    id: Expr,
) -> Result<[Accumulator; 2]> {
    let mut count = Accumulator::new(Function::Count, Type::Other)?;
    let mut sum = Accumulator::new(Function::Sum, Type::Int8)?;
    for (block, bytes) in pages.iter().enumerate() {
        let mut page = scan.page(Page::new(bytes)?, collector, &mut HintsOnly)?;
        if let Some(next) = pages.get(block + 1) {
            page.prefetch(Page::new(next)?);
        }
        while let Some(found) = page.next_batch(&mut NoOperators)? {
            page.fold(&mut count, None, found.rows, &mut NoOperators)?;
            page.fold(&mut sum, Some(id), found.rows, &mut NoOperators)?;
        }
    }
    Ok([count, sum])
}

pub(super) fn scan(backend: Backend) -> Result<()> {
    let mut memory = Box::new_uninit_slice(1 << 16);
    let arena = &mut Arena::new(&mut memory);
    let layout = Layout::new([Column::INT2, Column::TEXT, Column::INT8, Column::BOOL, Column::INT4], arena)?;
    let mut plan = Plan::new(layout, 7, arena)?;
    for (column, ty, comparison, bound) in
        [(4, Type::Int4, Comparison::GreaterOrEqual, 500), (0, Type::Int2, Comparison::Less, 100)]
    {
        let (column, bound) = (plan.column(column, ty)?, plan.constant(ty, bound.into())?);
        let qual = plan.compare(column, comparison, bound)?;
        plan.filter(qual)?;
    }
    let id = plan.column(2, Type::Int8)?;
    let mut scan = Scan::new(&plan, backend, arena)?;
    let mut collector = Collector::new(Snapshot::LATEST, 16, backend, arena)?;
    let pages = write_table(&layout)?;

    let [count, sum] = fold(&pages, &mut scan, &mut collector, id)?;
    let mut fastest = Duration::MAX;
    for _ in 0..RUNS {
        let start = Instant::now();
        fold(&pages, &mut scan, &mut collector, id)?;
        fastest = fastest.min(start.elapsed());
    }
    let (buffer, mut digits) = (&mut NumericBuffer::default(), Text::default());
    digits.value(NUMERIC, sum.result(buffer))?;
    print_lines(&[
        format!(
            "table: {ROW_COUNT} rows of (kind int2, label text, id int8, flag bool, amount int4) in {} pages",
            pages.len()
        ),
        "query: SELECT count(*), sum(id) WHERE amount >= 500 AND kind < 100".to_owned(),
        format!("answer: count {}, sum {}", count.result(buffer).datum(), String::from_utf8_lossy(digits.since(0))),
        format!("backend: {}", backend.name().to_string_lossy()),
        format!("rows per second: {:.0}", ROW_COUNT as f64 / fastest.as_secs_f64()),
    ])
}

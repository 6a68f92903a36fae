//! Writes a table in memory and scans it: `cargo run --release --example scan`.
//!
//! `SELECT count(*), sum(amount) FROM orders WHERE amount >= 900 AND status = 'open'`

use std::time::Instant;

use heapscan::aggregate::{Accumulator, Function};
use heapscan::memory::Arena;
use heapscan::page::{Page, PageBuffer, PageWriter};
use heapscan::qual::{Comparison, NoOperators, Plan, Type};
use heapscan::scan::Scan;
use heapscan::simd::Backend;
use heapscan::tuple::{Column, Layout, NumericBuffer, Origin, Value};
use heapscan::visibility::{Collector, HintsOnly, Snapshot};
use heapscan::{ErrorKind, Result};

const ROWS: i32 = 1_000_000;

fn main() -> Result<()> {
    // The library allocates nothing. Each object has a `memory_size`; this is ample for all of them.
    let mut memory = Box::new_uninit_slice(64 * 1024);
    let arena = &mut Arena::new(&mut memory);

    // orders (id int4, status text, amount int4)
    let layout = Layout::new([Column::INT4, Column::TEXT, Column::INT4], arena)?;
    let table = write_table(&layout)?;

    let mut plan = Plan::new(layout, 8, arena)?;
    let (amount, least) = (plan.column(2, Type::Int4)?, plan.constant(Type::Int4, 900.into())?);
    let (status, open) = (plan.column(1, Type::Text)?, plan.constant(Type::Text, "open".into())?);
    for (column, comparison, constant) in
        [(amount, Comparison::GreaterOrEqual, least), (status, Comparison::Equal, open)]
    {
        let qual = plan.compare(column, comparison, constant)?;
        plan.filter(qual)?;
    }

    let backend = Backend::detect();
    let mut collector = Collector::new(Snapshot::LATEST, 16, backend, arena)?;
    let mut scan = Scan::new(&plan, backend, arena)?;
    let mut sum = Accumulator::new(Function::Sum, Type::Int4)?;

    let start = Instant::now();
    for buffer in &table {
        let mut page = scan.page(Page::new(buffer)?, &mut collector, &mut HintsOnly)?;
        // A batch is up to 64 rows, each a bit of a mask. `page.column` would give their values.
        while let Some(found) = page.next_batch(&mut NoOperators)? {
            page.fold(&mut sum, Some(amount), found.rows, &mut NoOperators)?;
        }
    }
    let seconds = start.elapsed().as_secs_f64();

    let total = sum.result(&mut NumericBuffer::default()).word().unwrap_or(0) as i64;
    println!("count {}, sum {total}", sum.count());
    println!(
        "backend {}, {:.0} million rows per second",
        backend.name().to_string_lossy(),
        f64::from(ROWS) / seconds / 1e6
    );
    Ok(())
}

fn write_table(layout: &Layout<'_>) -> Result<Vec<PageBuffer>> {
    let (mut table, mut id) = (Vec::new(), 0);
    while id < ROWS {
        let mut buffer = PageBuffer::new();
        let mut writer = PageWriter::new(&mut buffer, table.len() as u32)?;
        while id < ROWS {
            let status = ["open".into(), "shipped".into(), Value::Null][id as usize % 3];
            match writer.insert(layout, [id.into(), status, (id % 1000).into()], Origin::FROZEN) {
                Err(error) if error.kind() == ErrorKind::PageFull => break,
                inserted => inserted?,
            };
            id += 1;
        }
        writer.set_all_visible();
        table.push(buffer);
    }
    Ok(table)
}

//! Prints `workload`, then for cache and for memory `portable ns, fastest ns, ratio`. Times are for a row.

use std::hint::black_box;
use std::time::Instant;

use heapscan::simd::Backend;
use heapscan_benches::{CACHED_PAGES, Table, WORKLOADS, Workload};

/// These take no backend.
const SCALAR: [&str; 6] = ["bitmap_", "chain_by_root_", "decompress_", "hot_", "page_checksum", "tuple_"];

fn main() {
    let only = std::env::args().nth(1).unwrap_or_default();
    for workload in WORKLOADS {
        if workload.name.contains(&only) && !SCALAR.iter().any(|prefix| workload.name.starts_with(prefix)) {
            let cache = race(workload, &Table::new(workload.schema, CACHED_PAGES), 2001);
            let memory = race(workload, &Table::larger_than_cache(workload.schema), 7);
            println!("{}\t{cache}\t{memory}", workload.name);
        }
    }
}

/// The backends take turns, so that both meet the same noise. Gives the medians.
fn race(workload: &Workload, table: &Table, rounds: usize) -> String {
    let mut passes = [Backend::PORTABLE, Backend::detect()].map(|backend| (workload.prepare)(table, backend));
    let (rows, mut columns) = (table.rows() as f64, [const { Vec::new() }; 3]);
    for _ in 0..rounds {
        let [portable, fastest] = passes.each_mut().map(|pass| {
            let start = Instant::now();
            black_box(pass());
            start.elapsed().as_nanos() as f64 / rows
        });
        columns.iter_mut().zip([portable, fastest, portable / fastest]).for_each(|(column, each)| column.push(each));
    }
    columns.map(|mut column| format!("{:.2}", column.select_nth_unstable_by(rounds / 2, f64::total_cmp).1)).join("\t")
}

//! Rows per second ("elem/s") of each workload on each backend, from the cache and from memory.

use std::cell::LazyCell;
use std::ops::Deref;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput};
use heapscan::simd::Backend;
use heapscan_benches::{CACHED_PAGES, Table, WORKLOADS, Workload};

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    for workload in WORKLOADS {
        let cached = Table::new(workload.schema, CACHED_PAGES);
        measure(&mut criterion, workload, "cache", cached.rows(), &&cached);
        // Made only if the command line's filter lets a benchmark of it run.
        let large = LazyCell::new(|| Table::larger_than_cache(workload.schema));
        measure(&mut criterion, workload, "memory", Table::rows_larger_than_cache(workload.schema), &large);
    }
    criterion.final_summary();
}

fn measure(criterion: &mut Criterion, workload: &Workload, place: &str, rows: u64, table: &impl Deref<Target = Table>) {
    let mut group = criterion.benchmark_group(workload.name);
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(rows));
    for backend in Backend::available() {
        let id = criterion::BenchmarkId::new(backend.name().to_string_lossy(), place);
        group.bench_function(id, |bencher| bencher.iter((workload.prepare)(table, backend)));
    }
    group.finish();
}

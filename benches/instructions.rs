//! Instruction counts of each workload on 16 pages. Needs valgrind and iai-callgrind-runner.

#![allow(missing_docs, unreachable_pub, reason = "iai-callgrind's macros make public items")]

use heapscan::simd::Backend;
use heapscan_benches::{Pass, Table, WORKLOADS, with_workloads};
use iai_callgrind::{library_benchmark, library_benchmark_group, main};

/// Everything is leaked, so that freeing it is not counted.
fn prepare(name: &str, backend: Backend) -> &'static mut Pass<'static> {
    let workload = WORKLOADS.iter().find(|workload| workload.name == name).unwrap();
    let table = Box::leak(Box::new(Table::new(workload.schema, 16)));
    // For instructions.py.
    println!("rows {name} {} {}", backend.name().to_string_lossy(), table.rows());
    Box::leak(Box::new((workload.prepare)(table, backend)))
}

macro_rules! benchmarks {
    ($($module:ident::$name:ident on $schema:ident,)*) => {
        $(
            #[library_benchmark]
            #[bench::portable(prepare(stringify!($name), Backend::PORTABLE))]
            #[bench::fastest(prepare(stringify!($name), Backend::detect()))]
            fn $name(pass: &'static mut Pass<'static>) -> u64 {
                pass()
            }
        )*
        library_benchmark_group!(name = workloads; benchmarks = $($name),*);
    };
}
with_workloads!(benchmarks);

main!(library_benchmark_groups = workloads);

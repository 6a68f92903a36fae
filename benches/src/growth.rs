//! Jobs of any size, for `growth.rs` to count at one size and at ten times that.

use std::mem::MaybeUninit;

use fastrand::Rng;
use heapscan::expr::{Comparison, Quantifier};
use heapscan::memory::Arena;
use heapscan::scan::Scan;
use heapscan::simd::Backend;
use heapscan::tidbitmap::{Bitmap, Tid, tid};
use heapscan::tuple::Origin;
use heapscan::types::Type;
use heapscan::visibility::{Collector, Snapshot};

use crate::kernels::{self, AllCommitted};
use crate::{Pass, Schema, Table, arena, queries};

/// A job that grows in one respect.
pub struct Growth {
    /// What grows, and what is done with it.
    pub name: &'static str,
    /// The smaller size.
    pub size: usize,
    /// Does all that is not to be counted.
    pub prepare: fn(usize) -> Pass<'static>,
}

/// Every such job.
pub const GROWTHS: &[Growth] = &[
    Growth {
        name: "pages: filter and sum",
        size: 100,
        prepare: |pages| queries::scan_mixed(table(Schema::Events, pages), Backend::detect()),
    },
    Growth {
        name: "pages: visibility without hints",
        size: 100,
        prepare: |pages| kernels::collect(table(Schema::Unhinted, pages), Backend::detect()),
    },
    Growth { name: "TIDs: in block order", size: 20_000, prepare: |count| add_and_read(in_order(count), count) },
    Growth { name: "TIDs: in random order", size: 20_000, prepare: |count| add_and_read(scattered(count, 1), count) },
    Growth {
        name: "TIDs: in random order, room for 1,000 pages",
        size: 20_000,
        prepare: |count| add_and_read(scattered(count, 1), 1000),
    },
    Growth { name: "TIDs: union, then intersection", size: 20_000, prepare: combine },
    Growth { name: "running transactions: older rows", size: 200, prepare: |count| collect(shuffled(count), 100) },
    Growth {
        name: "running transactions: their rows, ascending list",
        size: 200,
        prepare: |count| collect(ascending(count), XMIN),
    },
    Growth {
        name: "running transactions: their rows, shuffled list",
        size: 200,
        prepare: |count| collect(shuffled(count), XMIN),
    },
    Growth { name: "list items: bind", size: 10_000, prepare: bind_list },
    Growth {
        name: "list items: scan",
        size: 10_000,
        prepare: |items| queries::in_list(table(Schema::Frozen, 100), Backend::detect(), items as i32),
    },
];

fn table(schema: Schema, pages: usize) -> &'static Table {
    Box::leak(Box::new(Table::new(schema, 10).repeated(pages / 10)))
}

fn in_order(count: usize) -> Vec<Tid> {
    (0..count as u32).map(|index| tid(index / 4, index as u16 % 4 + 1)).collect()
}

/// About four to a page, as in [`in_order`].
fn scattered(count: usize, seed: u64) -> Vec<Tid> {
    let mut rng = Rng::with_seed(seed);
    (0..count).map(|_| tid(rng.u32(..count as u32 / 4), rng.u16(1..60))).collect()
}

fn bitmap(pages: usize) -> Bitmap<'static> {
    Bitmap::new(8192, &mut arena(Bitmap::memory_size(8192, pages))).unwrap()
}

fn add_and_read(tids: Vec<Tid>, room: usize) -> Pass<'static> {
    let mut bitmap = bitmap(room);
    Box::new(move || {
        tids.chunks(256).for_each(|batch| bitmap.add(batch, false).unwrap());
        bitmap.pages().count() as u64
    })
}

fn combine(count: usize) -> Pass<'static> {
    let mut bitmaps = [(); 3].map(|()| bitmap(count));
    (1..).zip(&mut bitmaps).for_each(|(seed, bitmap)| bitmap.add(&scattered(count, seed), false).unwrap());
    Box::new(move || {
        let [first, second, third] = &mut bitmaps;
        first.union(second).and_then(|()| first.intersect(third)).unwrap();
        u64::from(!first.is_empty())
    })
}

const XMIN: u32 = 100_000;

/// Every other transaction from [`XMIN`] on.
fn ascending(count: usize) -> Vec<u32> {
    (XMIN..).step_by(2).take(count).collect()
}

fn shuffled(count: usize) -> Vec<u32> {
    let mut running = ascending(count);
    Rng::with_seed(1).shuffle(&mut running);
    running
}

/// The worst case: each row is by a random transaction, and there are more than the collector remembers.
fn collect(running: Vec<u32>, first_writer: u32) -> Pass<'static> {
    let (mut rng, range) = (Rng::with_seed(1), 2 * running.len() as u32);
    let table = Table::written_by(100, || Origin::new(first_writer + rng.u32(..range), 0).committed());
    let mut memory = vec![MaybeUninit::uninit(); Collector::memory_size(32)];
    Box::new(move || {
        let snapshot = Snapshot::new(XMIN, XMIN + range, &running).unwrap();
        let mut collector = Collector::new(snapshot, 32, Backend::detect(), &mut Arena::new(&mut memory)).unwrap();
        table.pages().map(|page| u64::from(collector.collect(page, &mut AllCommitted).unwrap().visible_count)).sum()
    })
}

fn bind_list(length: usize) -> Pass<'static> {
    let mut plan = queries::plan(table(Schema::Frozen, 0));
    let column = plan.column(1, Type::Int4).unwrap();
    let list = plan.quantified(column, Comparison::Equal, Quantifier::Any, Type::Int4).unwrap();
    let (mut scan, mut rng) = (queries::scan(&plan, Backend::detect()), Rng::with_seed(1));
    let items: Vec<_> = (0..length).map(|_| rng.i32(..).into()).collect();
    let mut memory = arena(Scan::list_memory_size(length));
    Box::new(move || u64::from(scan.bind_list(list, items.iter().copied(), &mut memory).is_ok()))
}

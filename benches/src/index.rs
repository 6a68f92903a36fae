//! The TID bitmap, which has no vector code, and the search of HOT chains.

use fastrand::Rng;
use heapscan::expr::NoOperators;
use heapscan::mask::{MAX_BATCHES, RowMask};
use heapscan::memory::Arena;
use heapscan::simd::Backend;
use heapscan::tidbitmap::{Bitmap, BitmapPage, Tid, tid};

use crate::kernels::{AllCommitted, collector};
use crate::queries::{plan, scan};
use crate::{Pass, Table};

const BATCH: usize = 400;

// The table's pages choose the instance.
pub(crate) use {
    chains as chains_all_visible, chains as chains_churned, chains_by_root as chain_by_root_all_visible,
    chains_by_root as chain_by_root_churned, chains_by_root_serializable as chain_by_root_all_visible_serializable,
    chains_by_root_serializable as chain_by_root_churned_serializable,
    chains_serializable as chains_all_visible_serializable, chains_serializable as chains_churned_serializable,
    members as members_all_visible, members as members_churned,
};

pub(crate) fn bitmap_ordered(table: &Table, _: Backend) -> Pass<'_> {
    let tids = tids(table);
    with_bitmaps(table.buffers.len(), move |[bitmap]| add(bitmap, &tids))
}

pub(crate) fn bitmap_shuffled(table: &Table, _: Backend) -> Pass<'_> {
    let tids = shuffled_tids(table);
    with_bitmaps(table.buffers.len(), move |[bitmap]| add(bitmap, &tids))
}

pub(crate) fn bitmap_one_by_one(table: &Table, _: Backend) -> Pass<'_> {
    let tids = tids(table);
    with_bitmaps(table.buffers.len(), move |[bitmap]| {
        tids.iter().for_each(|&tid| bitmap.push(tid, false).unwrap());
    })
}

pub(crate) fn bitmap_lossy(table: &Table, _: Backend) -> Pass<'_> {
    let tids = shuffled_tids(table);
    with_bitmaps(table.buffers.len() / 4, move |[bitmap]| add(bitmap, &tids))
}

/// Only a fiftieth of the TIDs are added, so that the pages and not the adding take the time.
pub(crate) fn bitmap_combine(table: &Table, _: Backend) -> Pass<'_> {
    let tids = shuffled_tids(table);
    with_bitmaps(table.buffers.len(), move |bitmaps: &mut [_; 3]| {
        bitmaps.iter_mut().zip(tids.chunks(tids.len() / 50)).for_each(|(bitmap, share)| add(bitmap, share));
        let [first, second, third] = bitmaps;
        third.union(second).and_then(|()| first.union(second)).and_then(|()| first.intersect(third)).unwrap();
    })
}

fn tids(table: &Table) -> Vec<Tid> {
    (0..)
        .zip(table.pages())
        .flat_map(|(block, page)| (1..=page.line_count()).map(move |line| tid(block, line)))
        .collect()
}

fn shuffled_tids(table: &Table) -> Vec<Tid> {
    let mut tids = tids(table);
    Rng::with_seed(1).shuffle(&mut tids);
    tids
}

fn add(bitmap: &mut Bitmap<'_>, tids: &[Tid]) {
    tids.chunks(BATCH).for_each(|batch| bitmap.add(batch, false).unwrap());
}

/// Each pass starts with empty bitmaps, and ends by reading out the first.
fn with_bitmaps<const N: usize>(pages: usize, mut fill: impl FnMut(&mut [Bitmap<'_>; N]) + 'static) -> Pass<'static> {
    let mut memories = [(); N].map(|()| Box::new_uninit_slice(Bitmap::memory_size(8192, pages)));
    Box::new(move || {
        let mut bitmaps = memories.each_mut().map(|memory| Bitmap::new(8192, &mut Arena::new(memory)).unwrap());
        fill(&mut bitmaps);
        bitmaps[0].pages().count() as u64
    })
}

/// Every line is asked for. The search passes over those that are no root.
const EVERY_LINE: BitmapPage = BitmapPage::exact(0, RowMask([u64::MAX; MAX_BATCHES]));

pub(crate) fn chains(table: &Table, backend: Backend) -> Pass<'_> {
    let mut collector = collector(backend);
    Box::new(move || {
        let found = |page| collector.collect_bitmap(page, &EVERY_LINE, &mut AllCommitted).unwrap().visible_count;
        table.pages().map(found).map(u64::from).sum()
    })
}

pub(crate) fn chains_serializable(table: &Table, backend: Backend) -> Pass<'_> {
    let mut collector = collector(backend);
    Box::new(move || {
        let mut checked = 0;
        for page in table.pages() {
            collector
                .collect_bitmap_serializable(page, &EVERY_LINE, &mut AllCommitted, &mut |_, _| checked += 1)
                .unwrap();
        }
        checked
    })
}

pub(crate) fn chains_by_root(table: &Table, backend: Backend) -> Pass<'_> {
    let mut collector = collector(backend);
    Box::new(move || {
        let mut found = 0;
        for page in table.pages() {
            for root in 1..page.line_count() + 1 {
                collector.fetch(page, root, &mut AllCommitted).unwrap();
                found += u64::from(collector.visibility().visible_count);
            }
        }
        found
    })
}

pub(crate) fn chains_by_root_serializable(table: &Table, backend: Backend) -> Pass<'_> {
    let mut collector = collector(backend);
    Box::new(move || {
        let mut checked = 0;
        for page in table.pages() {
            for root in 1..page.line_count() + 1 {
                collector.fetch_serializable(page, root, &mut AllCommitted, &mut |_, _| checked += 1).unwrap();
            }
        }
        checked
    })
}

/// A step of a bitmap heap scan: every fourth line is a root, and one column of the members is fetched.
pub(crate) fn members(table: &Table, backend: Backend) -> Pass<'_> {
    const ROOTS: RowMask = RowMask([0x1111_1111_1111_1111; MAX_BATCHES]);
    let (mut collector, mut plan, mut lines) = (collector(backend), plan(table), [0; 300]);
    plan.select(1).unwrap();
    let mut scan = scan(&plan, backend);
    Box::new(move || {
        let mut digest = 0;
        for page in table.pages() {
            let listed = collector.list_members(page, &ROOTS, &mut AllCommitted, &mut lines).unwrap();
            let mut page = scan.lines(page, &lines[..listed.count]).unwrap();
            while page.next_batch(&mut NoOperators).unwrap().is_some() {
                digest ^= page.column(1).unwrap().datums()[0];
            }
        }
        digest
    })
}

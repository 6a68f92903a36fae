//! The TID bitmap beside a `BTreeSet`.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use heapscan::ErrorKind::{BitmapFull, BufferTooSmall, Interrupted, InvalidArgument};
use heapscan::page::max_lines;
use heapscan::tidbitmap::{Bitmap, BitmapPage, Poll, PolledBitmap, Tid, tid};

use crate::support::page::SIZES;
use crate::support::{arena, failure};

fn bitmap(page_size: usize, pages: usize) -> Bitmap<'static> {
    Bitmap::new(page_size, &mut arena(Bitmap::memory_size(page_size, pages))).unwrap()
}

/// Block, lossy, recheck and lines.
fn content(bitmap: &mut Bitmap<'_>) -> Vec<(u32, bool, bool, Vec<u16>)> {
    bitmap.pages().map(|page| (page.block, page.lossy, page.recheck, page.roots.lines().collect())).collect()
}

/// What must be found, whatever has turned lossy. `unsure` are the TIDs that were added with a recheck.
#[derive(Default)]
struct Model {
    tids: BTreeSet<(u32, u16)>,
    unsure: BTreeSet<(u32, u16)>,
}

impl Model {
    /// Returns how many pages are lossy.
    fn check(&self, bitmap: &mut Bitmap<'_>) -> usize {
        let list: Vec<BitmapPage> = bitmap.pages().collect();
        assert!(list.is_sorted_by(|a, b| a.block < b.block));
        assert_eq!(bitmap.is_empty(), list.is_empty());
        let pages: BTreeMap<_, _> = list.iter().map(|page| (page.block, page)).collect();
        for &(block, line) in &self.tids {
            assert!(pages[&block].lossy || pages[&block].roots.contains(line));
        }
        assert!(self.unsure.iter().all(|(block, _)| pages[block].recheck));
        for page in &list {
            assert_eq!(page.lossy, page.roots.count() == 0);
            assert!(
                page.recheck || (!page.lossy && page.roots.lines().all(|line| self.tids.contains(&(page.block, line))))
            );
        }
        list.iter().filter(|page| page.lossy).count()
    }
}

/// Grows the bitmap for as long as it is full, and returns how often that was.
fn retrying(
    bitmap: &mut Bitmap<'static>,
    size: &mut usize,
    mut change: impl FnMut(&mut Bitmap<'static>) -> heapscan::Result<()>,
) -> usize {
    let mut moves = 0;
    while let Some(kind) = failure(change(bitmap)) {
        assert_eq!(kind, BitmapFull);
        (*size, moves) = (*size * 3 / 2, moves + 1);
        *bitmap = bitmap.copy_to(&mut arena(*size)).unwrap();
    }
    moves
}

struct Filled {
    bitmap: Bitmap<'static>,
    size: usize,
    model: Model,
    moves: usize,
}

fn fill(rng: &mut Rng, page_size: usize, pages: usize, (first, span): (u32, u32)) -> Filled {
    let (mut bitmap, mut size) = (bitmap(page_size, pages), Bitmap::memory_size(page_size, pages));
    let (mut model, mut moves) = (Model::default(), 0);
    for _ in 0..rng.usize(..8) {
        let mut batch = Vec::new();
        for _ in 0..rng.usize(..60) {
            let block = first.wrapping_add(rng.u32(..span));
            batch.extend((0..rng.usize(1..6)).map(|_| (block, rng.u16(1..=max_lines(page_size) as u16))));
        }
        if rng.bool() {
            batch.sort();
        }
        let (recheck, way, stride) = (rng.u8(..8) == 0, rng.u8(..3), rng.usize(6..20));
        let tids: Vec<Tid> = batch.iter().map(|&(block, line)| tid(block, line)).collect();
        let items: Vec<u8> = tids.iter().flat_map(|tid| tid.iter().copied().chain([0; 20]).take(stride)).collect();
        moves += retrying(&mut bitmap, &mut size, |bitmap| match way {
            0 => bitmap.add(&tids, recheck),
            1 => bitmap.add_strided(&items, stride, recheck),
            _ => tids.iter().try_for_each(|&tid| bitmap.push(tid, recheck)),
        });
        model.tids.extend(&batch);
        model.unsure.extend(batch.iter().filter(|_| recheck));
    }
    Filled { bitmap, size, model, moves }
}

#[test]
fn random_operations_lose_no_tid_and_flag_every_extra_one() {
    let (mut lossy, mut moves) = (0, 0);
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let (page_size, pages) = (SIZES[rng.usize(..6)], [1, 3, 20, 100, 2000][rng.usize(..5)]);
        let blocks = ([0, 1 << 20, u32::MAX - 100][rng.usize(..3)], [8, 300, 20_000, u32::MAX][rng.usize(..4)]);
        let (mut a, mut b) = (fill(rng, page_size, pages, blocks), fill(rng, page_size, pages, blocks));
        // Reading a bitmap adds the TIDs that wait in it, and a combination must not depend on that.
        if rng.bool() {
            a.model.check(&mut a.bitmap);
        }
        if rng.bool() {
            moves += retrying(&mut a.bitmap, &mut a.size, |bitmap| bitmap.union(&b.bitmap));
            a.model = Model { tids: &a.model.tids | &b.model.tids, unsure: &a.model.unsure | &b.model.unsure };
        } else {
            a.bitmap.intersect(&mut b.bitmap).unwrap();
            let tids = &a.model.tids & &b.model.tids;
            a.model = Model { unsure: &tids & &(&a.model.unsure | &b.model.unsure), tids };
        }
        let lossy_pages = a.model.check(&mut a.bitmap) + b.model.check(&mut b.bitmap);
        if pages == 2000 {
            let exact =
                a.bitmap.pages().flat_map(|page| page.roots.lines().map(|line| (page.block, line)).collect::<Vec<_>>());
            assert!(lossy_pages == 0 && exact.eq(a.model.tids.iter().copied()), "seed {seed}");
        }
        (lossy, moves) = (lossy + lossy_pages, moves + a.moves);
    }
    assert!(lossy > 1000 && moves > 100);
}

#[test]
fn lossy_pages_combine_as_in_the_server() {
    let make = |exact: &[Tid], lossy: &[u32]| {
        let mut bitmap = bitmap(8192, 10);
        bitmap.add(exact, false).unwrap();
        lossy.iter().for_each(|&block| bitmap.add_page(block).unwrap());
        bitmap
    };
    let ours = || make(&[tid(1, 1), tid(1, 2), tid(2, 1), tid(3, 1), tid(256, 9)], &[4, 5, 257]);
    let mut theirs = make(&[tid(1, 2), tid(1, 3), tid(3, 2), tid(4, 7)], &[2, 257]);
    let lossy = |block| (block, true, true, vec![]);
    let (mut both, mut either) = (ours(), ours());
    both.intersect(&mut theirs).unwrap();
    assert_eq!(content(&mut both), [(1, false, false, vec![2]), (2, false, true, vec![1]), lossy(4), lossy(257)]);
    either.union(&theirs).unwrap();
    let exact = |block, lines: &[u16]| (block, false, false, lines.to_vec());
    let expected =
        [exact(1, &[1, 2, 3]), lossy(2), exact(3, &[1, 2]), lossy(4), lossy(5), exact(256, &[9]), lossy(257)];
    assert_eq!(content(&mut either), expected);
}

#[test]
fn a_megabyte_holds_as_many_exact_pages_as_the_servers() {
    for page_size in SIZES {
        let servers = (1 << 20) / (24 + 8 * max_lines(page_size).div_ceil(64));
        let mut bitmap = Bitmap::new(page_size, &mut arena(1 << 20)).unwrap();
        let room = bitmap.room();
        (0..room as u32).for_each(|page| bitmap.add(&[tid(page.wrapping_mul(0x9e37_79b9), 1)], false).unwrap());
        assert!(room >= servers && bitmap.room() == 0);
        assert_eq!(bitmap.pages().filter(|page| !page.lossy).count(), room);
    }
}

#[test]
fn hardly_more_pages_turn_lossy_than_there_is_no_room_for() {
    const ROOM: usize = 5000;
    for (excess, is_shuffled) in [1, 50, 500, 2500].into_iter().flat_map(|excess| [(excess, false), (excess, true)]) {
        let mut tids: Vec<_> = (0..ROOM + excess).map(|page| tid(3 * page as u32, 1)).collect();
        if is_shuffled {
            Rng::with_seed(1).shuffle(&mut tids);
        }
        let mut bitmap = bitmap(8192, ROOM);
        bitmap.add(&tids, false).unwrap();
        let lossy = bitmap.pages().filter(|page| page.lossy).count();
        assert!((excess..=excess * 3 / 2 + ROOM / 100).contains(&lossy), "{lossy} for {excess}");
        assert_eq!(bitmap.pages().count(), tids.len());
    }
}

#[test]
fn pages_stay_exact_if_turning_them_lossy_would_not_help() {
    let mut bitmap = bitmap(8192, 1000);
    let far_apart: Vec<_> = (0..bitmap.room() as u32).map(|page| tid(page * 256, 1)).collect();
    bitmap.add(&far_apart, false).unwrap();
    let before = content(&mut bitmap);
    assert_eq!(failure(bitmap.add(&[tid(1 << 30, 1)], false)), Some(BitmapFull));
    assert_eq!(failure(bitmap.add_page(1 << 30)), Some(BitmapFull));
    assert_eq!(content(&mut bitmap), before);
    bitmap.add(&[tid(1, 1)], false).unwrap();
    assert_eq!(bitmap.pages().count(), before.len() + 1);
}

#[test]
fn an_impossible_offset_adds_nothing() {
    let mut bitmap = bitmap(8192, 10);
    for line in [0, 292, u16::MAX] {
        assert_eq!(failure(bitmap.add(&[tid(1, 1), tid(2, line)], false)), Some(InvalidArgument));
        assert_eq!(failure(bitmap.push(tid(2, line), true)), Some(InvalidArgument));
    }
    assert!(bitmap.is_empty());
    bitmap.add(&[tid(u32::MAX, 291)], false).unwrap();
    assert_eq!(content(&mut bitmap), [(u32::MAX, false, false, vec![291])]);
}

#[test]
fn every_call_sees_the_tids_that_were_pushed() {
    let pushed = || {
        let mut bitmap = bitmap(8192, 1000);
        for line in 1..=70 {
            bitmap.push(tid(1, line), false).unwrap();
            bitmap.push(tid(2, line), true).unwrap();
        }
        bitmap
    };
    let expected = [(1, false, false, (1..=70).collect()), (2, false, true, (1..=70).collect())];
    assert_eq!(content(&mut pushed()), expected);
    assert_eq!(content(&mut pushed().copy_to(&mut arena(1 << 16)).unwrap()), expected);
    let (mut either, mut both) = (bitmap(8192, 10), pushed());
    either.union(&pushed()).unwrap();
    assert_eq!(content(&mut either), expected);
    both.intersect(&mut pushed()).unwrap();
    assert_eq!(content(&mut both), expected);
    let mut single = bitmap(8192, 10);
    single.push(tid(1, 1), false).unwrap();
    assert!(!single.is_empty() && single.room() == 9);
}

/// Counts its polls, and stops the call at one of them.
#[derive(Default)]
struct Countdown {
    polls: Cell<usize>,
    stops_at: Cell<Option<usize>>,
}

impl Poll for &Countdown {
    fn should_stop(&self) -> bool {
        self.polls.set(self.polls.get() + 1);
        self.stops_at.get() == Some(self.polls.get())
    }
}

type Polled<'c> = PolledBitmap<'static, &'c Countdown>;
const POLLED_PAGES: usize = 8 * 1024;

/// Full, out of order, and without an index yet.
fn polled(countdown: &Countdown) -> Polled<'_> {
    let mut tids: Vec<_> = (1..=POLLED_PAGES as u32).map(|page| tid(3 * page, 1)).collect();
    Rng::with_seed(1).shuffle(&mut tids);
    let mut filled = bitmap(8192, POLLED_PAGES);
    filled.add(&tids, false).unwrap();
    PolledBitmap::new(filled.copy_to(&mut arena(Bitmap::memory_size(8192, POLLED_PAGES))).unwrap(), countdown)
}

#[test]
#[cfg_attr(miri, ignore = "it needs large bitmaps")]
fn each_pass_over_a_bitmap_polls_and_can_be_stopped() {
    type Call = fn(&mut Polled<'_>, &mut Polled<'_>) -> heapscan::Result<()>;
    // With how many passes each takes: a sort of these keys has 7 or more, an index 1, and dropping entries 2.
    let calls: [(Call, usize); 6] = [
        (|bitmap, _| bitmap.next_page(&mut 0).map(drop), 7),
        (|bitmap, _| bitmap.push(tid(3, 2), false), 1),
        (|bitmap, _| bitmap.add(&[tid(1, 1)], false), 10),
        (|bitmap, _| bitmap.add_page(1), 9),
        (|bitmap, other| bitmap.union(other), 2),
        (|bitmap, other| bitmap.intersect(other), 4),
    ];
    for (index, (call, passes)) in calls.into_iter().enumerate() {
        let countdown = &Countdown::default();
        call(&mut polled(countdown), &mut polled(countdown)).unwrap();
        let polls = countdown.polls.get();
        assert!(polls >= passes * POLLED_PAGES / 1024, "{polls} polls in call {index}");
        for stop in (1..=polls).step_by(5) {
            countdown.polls.set(0);
            countdown.stops_at.set(Some(stop));
            let mut bitmap = polled(countdown);
            assert_eq!(failure(call(&mut bitmap, &mut polled(countdown))), Some(Interrupted));
            assert_eq!(countdown.polls.get(), stop);
            assert_eq!(failure(bitmap.next_page(&mut 0)), Some(Interrupted));
            assert_eq!(failure(bitmap.is_empty()), Some(Interrupted));
            assert_eq!(failure(polled(countdown).union(&bitmap)), Some(Interrupted));
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "it needs large bitmaps")]
fn a_stopped_call_ends_only_the_bitmaps_that_it_may_change() {
    let countdown = &Countdown::default();
    let stop_next = || countdown.stops_at.set(Some(countdown.polls.get() + 1));
    let mut other = polled(countdown);
    stop_next();
    assert_eq!(failure(other.copy_to(&mut arena(1 << 20)).map(drop)), Some(Interrupted));
    stop_next();
    assert_eq!(failure(polled(countdown).union(&other)), Some(Interrupted));
    let mut cursor = 0;
    assert_eq!(std::iter::from_fn(|| other.next_page(&mut cursor).unwrap()).count(), POLLED_PAGES);
    stop_next();
    assert_eq!(failure(polled(countdown).intersect(&mut other)), Some(Interrupted));
    assert_eq!(failure(other.next_page(&mut 0)), Some(Interrupted));
}

#[test]
fn a_cursor_survives_changes() {
    let (mut bitmap, mut cursor) = (bitmap(8192, 10), 0);
    bitmap.add(&[tid(5, 1), tid(900, 1)], false).unwrap();
    assert_eq!(bitmap.next_page(&mut cursor).map(|page| page.block), Some(5));
    bitmap.add(&[tid(2, 1), tid(7, 1)], false).unwrap();
    bitmap.add_page(u32::MAX).unwrap();
    assert!(std::iter::from_fn(|| bitmap.next_page(&mut cursor)).map(|page| page.block).eq([7, 900, u32::MAX]));
}

#[test]
fn unfit_arguments_are_refused() {
    assert_eq!(failure(Bitmap::new(5000, &mut arena(4096))), Some(InvalidArgument));
    assert_eq!(failure(Bitmap::new(8192, &mut arena(40))), Some(BufferTooSmall));
    let mut two_pages = bitmap(8192, 2);
    two_pages.add(&[tid(1, 1), tid(2, 1)], false).unwrap();
    assert_eq!(failure(two_pages.copy_to(&mut arena(Bitmap::memory_size(8192, 1)))), Some(BufferTooSmall));
    assert_eq!(failure(two_pages.add_strided(&[1; 12], 5, false)), Some(InvalidArgument));
    assert_eq!(failure(two_pages.union(&bitmap(4096, 2))), Some(InvalidArgument));
    assert_eq!(failure(two_pages.intersect(&mut bitmap(4096, 2))), Some(InvalidArgument));
    assert_eq!(two_pages.pages().count(), 2);
}

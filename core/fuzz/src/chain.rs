//! HOT chains, as a server leaves them and then tangled. A search must agree with a scan of the whole page.

use bumpalo::Bump;
use heapscan::mask::{MAX_BATCHES, RowMask};
use heapscan::page::Page;
use heapscan::simd::Backend;
use heapscan::tidbitmap::BitmapPage;
use heapscan::tuple::Origin;
use heapscan::visibility::{Collector, HintsOnly, Member, Snapshot, Transactions, Visibility, is_all_dead};
use heapscan::{ErrorKind, Result};

use crate::input::Input;
use crate::memory::{arena, layout, read_guarded};
use crate::pages::{damaged, stamp};
use crate::support::host::*;
use crate::support::page::{DEAD, NORMAL, REDIRECT, TestPage, UNUSED};

// Bits of the upper byte of `t_infomask2`.
const HOT_UPDATED: u8 = 0x40;
const HEAP_ONLY: u8 = 0x80;

pub fn check(bytes: &[u8]) {
    let (input, memory) = (&mut Input::new(bytes), &Bump::new());
    let (mut page, count) = (TestPage::zeros(4096), input.pick(&[1, 2, 5, 9, 20, 66, 145]));
    let (no_columns, mut writer) = (layout(memory, &[]), page.writer());
    let mut lines: Vec<_> = (0..count).map(|_| writer.insert(&no_columns, [], Origin::FROZEN).unwrap()).collect();
    let mut bulk = input.fork();
    (1..count).for_each(|index| lines.swap(index, bulk.below(index + 1)));
    let (mut chains, mut rest) = (Vec::new(), &lines[..]);
    while !rest.is_empty() {
        let input: &mut Input<'_> = if chains.len() < 4 { input } else { &mut bulk.fork() };
        chains.extend(rest.split_off(..input.pick(&[1, 1, 2, 3, 6]).min(rest.len())));
        link(input, &mut page, chains[chains.len() - 1]);
    }

    let mut searcher = collector(memory, snapshot(), Backend::detect());
    let visible = searcher.collect(page.view(), &mut History::default()).unwrap().visible;
    for chain in &chains {
        let expected = chain.iter().find(|&&line| visible.contains(line)).map(|&line| Member::Visible(line));
        let found = searcher.fetch(page.view(), chain[0], &mut History::default());
        assert_eq!(found, Ok(expected.unwrap_or(Member::Invisible)));
        assert!(expected.is_none() || is_all_dead(page.view(), chain[0], COMMITTED) == Ok(false));
    }
    let (mut roots, mut members) = (RowMask::EMPTY, vec![0; count]);
    chains.sort();
    chains.iter().for_each(|chain| roots.insert(chain[0]).unwrap());
    let listed = searcher.list_members(page.view(), &roots, &mut History::default(), &mut members).unwrap();
    let expected = chains.iter().filter_map(|chain| chain.iter().find(|&&line| visible.contains(line)));
    assert!(members[..listed.count].iter().eq(expected));

    for _ in 0..input.below(8) {
        tangle(input, &mut page, count);
    }
    if input.one_in(8) {
        page.writer().set_all_visible();
    }
    let page = if input.one_in(3) { damaged(input, &page) } else { page };
    let roots = RowMask([if input.one_in(2) { u64::MAX } else { u64::from_le_bytes(input.array()) }; MAX_BATCHES]);
    let overflowed = snapshot().with_subtransactions(&[], true);
    let snapshot = input.pick(&[snapshot(), snapshot(), Snapshot::LATEST, overflowed, overflowed.during_recovery()]);
    let knows_history = !input.one_in(4);
    let found = read_guarded(&page, |backend, bytes| {
        let host: &mut dyn Transactions = if knows_history { &mut History::default() } else { &mut HintsOnly };
        search(&mut collector(memory, snapshot, backend), Page::new(bytes)?, roots, host)
    });
    assert!(found.is_ok() || found.is_err_and(|error| error.kind() == ErrorKind::Damaged));
}

fn collector<'m>(memory: &'m Bump, snapshot: Snapshot<'m>, backend: Backend) -> Collector<'m> {
    Collector::new(snapshot, 2, backend, &mut arena(memory, Collector::memory_size(2))).unwrap()
}

/// Makes the lines versions of one row: some by committed transactions, and the rest by one more.
fn link(input: &mut Input<'_>, page: &mut TestPage, mut lines: &[u16]) {
    let pruned = lines.len() > 1 && input.one_in(3);
    if pruned {
        page.set_line(lines[0], REDIRECT, lines[1].into(), 0);
        lines = &lines[1..];
    }
    let (committed, last) = (input.below(lines.len() + 1), input.pick(&[ABORTED, RUNNING, FUTURE, MINE]));
    let writer = |version: usize| if version < committed { 50 + version as u32 } else { last };
    for (version, &line) in lines.iter().enumerate() {
        let (at, next) = (page.position(line), lines.get(version + 1));
        let (xmax, xmax_flags) = match next {
            None => (0, XMAX_INVALID),
            Some(_) if input.one_in(4) => (MULTIXACT + writer(version + 1), MULTI),
            Some(_) => {
                (writer(version + 1), if version + 1 < committed { input.pick(&[0, XMAX_COMMITTED]) } else { 0 })
            }
        };
        let xmin_flags = if version < committed { input.pick(&[0, XMIN_COMMITTED]) } else { 0 };
        page.put(at, writer(version).to_le_bytes());
        page.put(at + 4, xmax.to_le_bytes());
        page.put(at + 16, next.unwrap_or(&line).to_le_bytes());
        page[at + 19] = (u8::from(next.is_some()) * HOT_UPDATED) | (u8::from(pruned || version > 0) * HEAP_ONLY);
        page.put(at + 20, (xmin_flags | xmax_flags).to_le_bytes());
    }
}

/// Changes one line, so that chains may break off, meet or run in a circle.
fn tangle(input: &mut Input<'_>, page: &mut TestPage, count: usize) {
    let (line, target) = (1 + input.below(count) as u16, input.below(count + 2));
    let at = page.len() - 24 * usize::from(line);
    match input.below(5) {
        0 => page.set_line(line, input.pick(&[UNUSED, REDIRECT, DEAD]), target, 0),
        1 => page[at + 19] ^= input.pick(&[HOT_UPDATED, HEAP_ONLY]),
        2 => {
            page.set_line(line, NORMAL, at, 24);
            stamp(input, page, line);
        }
        _ => {
            let successor = page.len() - 24 * target.max(1);
            page.copy_within(successor..successor + 4, at + 4);
            page.put(at + 16, [target as u8, 0, 0, page[at + 19] | HOT_UPDATED, 0, 0]);
        }
    }
}

/// Searches all roots at once, with conflict checks, and one by one.
fn search(
    collector: &mut Collector<'_>,
    page: Page<'_>,
    roots: RowMask,
    host: &mut dyn Transactions,
) -> Result<Visibility> {
    let entry = BitmapPage::exact(0, roots);
    let mut members = vec![0; page.line_count().into()];
    if let Ok(listed) = collector.list_members(page, &roots, host, &mut members) {
        assert!(members[..listed.count].iter().all(|&line| collector.visibility().visible.contains(line)));
    }
    let verdicts = (0..=page.line_count()).map(|root| is_all_dead(page, root, COMMITTED));
    assert!(verdicts.filter_map(Result::err).all(|error| error.kind() == ErrorKind::Damaged));
    let together = collector.collect_bitmap(page, &entry, host).copied();
    let mut checked = RowMask::EMPTY;
    let conflicts = &mut |line, _| checked.insert(line).unwrap();
    assert_eq!(collector.collect_bitmap_serializable(page, &entry, host, conflicts).copied(), together);

    let (mut visible, mut undecided) = (RowMask::EMPTY, RowMask::EMPTY);
    let singly = roots.lines().take_while(|&root| root <= page.line_count() + 1).try_for_each(|root| {
        match collector.fetch(page, root, host)? {
            Member::Visible(line) => visible.insert(line),
            Member::Undecided => undecided.insert(root),
            Member::Invisible => Ok(()),
        }
    });
    assert_eq!(singly.err(), together.err());
    let found = together?;
    assert_eq!((found.visible, found.undecided), (visible, undecided));
    assert_eq!([found.visible_count, found.undecided_count], [visible, undecided].map(|mask| mask.count() as u32));
    assert!(visible.lines().all(|line| checked.contains(line)));
    if let Ok(whole_page) = collector.collect(page, host) {
        assert!(visible.lines().all(|line| whole_page.visible.contains(line)));
    }
    Ok(found)
}

//! HOT chains that a server will not make on demand. Real ones are compared in the server's tests.

use heapscan::ErrorKind::{BufferTooSmall, Damaged};
use heapscan::mask::RowMask;
use heapscan::simd::Backend;
use heapscan::tidbitmap::BitmapPage;
use heapscan::visibility::{HintsOnly, Member, Verdict, is_all_dead};

use crate::support::host::*;
use crate::support::page::{DEAD, REDIRECT, TestPage};
use crate::support::{blame, failure, on_all_backends};

const OLD: u32 = COMMITTED - 1;
const REPLACED: Stamp = (OLD, COMMITTED, 0, XMIN_COMMITTED | XMAX_COMMITTED);
const CURRENT: Stamp = (COMMITTED, 0, 0, XMIN_COMMITTED | XMAX_INVALID);

/// Each link makes its second line the heap-only successor of its first.
fn chained(stamps: &[Stamp], links: &[(u16, u16)]) -> TestPage {
    let mut page = stamped_page(stamps);
    for &(from, to) in links {
        let (old, new) = (page.position(from), page.position(to));
        page.put(old + 16, to.to_le_bytes());
        page[old + 19] |= 0x40;
        page[new + 19] |= 0x80;
    }
    page
}

fn roots(lines: impl IntoIterator<Item = u16>) -> BitmapPage {
    let mut roots = RowMask::EMPTY;
    lines.into_iter().for_each(|line| roots.insert(line).unwrap());
    BitmapPage::exact(0, roots)
}

/// The one-chain and the page forms must agree.
fn fetch(page: &TestPage, root: u16) -> Member {
    on_all_backends(|backend| {
        let (mut collector, host) = (collector(snapshot(), 8, backend), &mut History::default());
        let member = collector.fetch(page.view(), root, host).unwrap();
        let alone = *collector.visibility();
        assert_eq!(*collector.collect_bitmap(page.view(), &roots([root]), host).unwrap(), alone);
        let listed = collector.list_members(page.view(), &roots([root]).roots, host, &mut [0]).unwrap();
        assert_eq!((*collector.visibility(), listed.count), (alone, alone.visible.count()));
        assert_eq!(alone.visible.lines().next().map_or(Member::Invisible, Member::Visible), member);
        member
    })
}

#[test]
fn a_chain_is_entered_only_at_its_root() {
    let mut page = chained(&[CURRENT, REPLACED, CURRENT, CURRENT, CURRENT], &[(2, 3)]);
    page.set_line(4, REDIRECT, 3, 0);
    page.set_line(5, DEAD, 0, 0);
    let found = [1, 2, 3, 4, 5, 6].map(|root| fetch(&page, root));
    let (none, third) = (Member::Invisible, Member::Visible(3));
    assert_eq!(found, [Member::Visible(1), third, none, third, none, none]);
}

#[test]
fn a_reused_line_is_no_member() {
    let stranger = (JUST_COMMITTED, 0, 0, XMIN_COMMITTED | XMAX_INVALID);
    let frozen = (COMMITTED, 0, 0, FROZEN | XMAX_INVALID);
    for successor in [stranger, frozen] {
        assert_eq!(fetch(&chained(&[REPLACED, successor], &[(1, 2)]), 1), Member::Invisible);
    }
    let mut page = chained(&[REPLACED, CURRENT, CURRENT], &[(1, 2)]);
    page.set_line(2, REDIRECT, 3, 0);
    assert_eq!(fetch(&page, 1), Member::Invisible);
}

#[test]
fn a_multixact_link_needs_the_host() {
    let page = chained(&[(OLD, MULTIXACT + COMMITTED, 0, XMIN_COMMITTED | MULTI), CURRENT], &[(1, 2)]);
    assert_eq!(fetch(&page, 1), Member::Visible(2));
    let mut collector = collector(snapshot(), 8, Backend::detect());
    assert_eq!(collector.fetch(page.view(), 1, &mut HintsOnly), Ok(Member::Undecided));
    let found = collector.collect_bitmap(page.view(), &roots([1]), &mut HintsOnly).unwrap();
    assert!(found.undecided.lines().eq([1]) && found.visible_count == 0);
}

#[test]
fn a_circle_is_damage() {
    let member = (COMMITTED, COMMITTED, 0, XMIN_COMMITTED | XMAX_COMMITTED);
    let page = chained(&[CURRENT, REPLACED, member, member], &[(2, 3), (3, 4), (4, 3)]);
    for backend in Backend::available() {
        let mut collector = collector(snapshot(), 8, backend);
        assert_eq!(blame(collector.fetch(page.view(), 2, &mut HintsOnly)), Some((Damaged, 2)));
        assert_eq!(blame(collector.collect_bitmap(page.view(), &roots([1, 2]), &mut HintsOnly)), Some((Damaged, 2)));
        assert_eq!(collector.visibility().visible_count, 0);
    }
    assert_eq!(blame(is_all_dead(page.view(), 2, FUTURE)), Some((Damaged, 2)));
}

#[test]
fn the_all_visible_mark_counts_except_in_recovery() {
    let mut page = stamped_page(&[(FUTURE, 0, 0, XMAX_INVALID)]);
    page.writer().set_all_visible();
    assert_eq!(fetch(&page, 1), Member::Visible(1));
    let mut on_standby = collector(snapshot().during_recovery(), 8, Backend::detect());
    assert_eq!(on_standby.fetch(page.view(), 1, &mut History::default()), Ok(Member::Invisible));
}

#[test]
fn conflict_checks_and_hints_cover_the_visited_members() {
    let unhinted = (OLD, COMMITTED, 0, 0);
    let page =
        chained(&[CURRENT, unhinted, (COMMITTED, RUNNING, 0, 0), (RUNNING, 0, 0, 0), CURRENT], &[(2, 3), (3, 4)]);
    for backend in Backend::available() {
        let (mut collector, mut checked) = (collector(snapshot(), 8, backend), Vec::new());
        let conflicts = &mut |line, verdict| checked.push((line, verdict));
        let found =
            collector.collect_bitmap_serializable(page.view(), &roots([1, 2]), &mut History::default(), conflicts);
        let found = found.unwrap();
        assert!(found.hint_xmin_committed.lines().eq([2, 3]) && found.hint_xmax_committed.lines().eq([2]));
        assert_eq!(checked, [(1, Verdict::Visible), (2, Verdict::Invisible), (3, Verdict::Visible)]);
        let lossy = collector.collect_bitmap(page.view(), &BitmapPage::lossy(0), &mut History::default()).unwrap();
        assert!(lossy.visible.lines().eq([1, 3, 5]));
    }
}

#[test]
fn members_are_listed_in_the_order_of_their_roots_up_to_an_undecided_one() {
    let by_multixact = (OLD, MULTIXACT + COMMITTED, 0, XMIN_COMMITTED | MULTI);
    let page = chained(&[REPLACED, CURRENT, by_multixact, CURRENT, CURRENT, CURRENT], &[(1, 6), (3, 5)]);
    let (mut collector, roots, mut lines) = (collector(snapshot(), 8, Backend::detect()), roots(1..=7).roots, [0; 4]);
    let listed = collector.list_members(page.view(), &roots, &mut HintsOnly, &mut lines).unwrap();
    assert_eq!((&lines[..listed.count], listed.undecided), (&[6, 2][..], Some(3)));
    assert!(collector.visibility().visible.lines().eq([2, 6]));

    let mut collector = crate::support::host::collector(snapshot(), 8, Backend::detect());
    let listed = collector.list_members(page.view(), &roots, &mut History::default(), &mut lines).unwrap();
    assert_eq!((lines, listed.undecided), ([6, 2, 5, 4], None));
    assert_eq!(failure(collector.list_members(page.view(), &roots, &mut HintsOnly, &mut [0; 3])), Some(BufferTooSmall));
}

#[test]
fn a_chain_is_dead_once_hints_show_that_every_member_is() {
    let deleted = (COMMITTED, COMMITTED + 1, 0, XMIN_COMMITTED | XMAX_COMMITTED);
    let unhinted = (COMMITTED, COMMITTED + 1, 0, XMIN_COMMITTED);
    let aborted = (ABORTED, 0, 0, XMIN_INVALID | XMAX_INVALID);
    let mut page = chained(&[REPLACED, deleted, REPLACED, unhinted, aborted, CURRENT, CURRENT], &[(1, 2), (3, 4)]);
    page.set_line(7, DEAD, 0, 0);
    let dead = |horizon| (1..=8).filter(|&root| is_all_dead(page.view(), root, horizon).unwrap()).collect::<Vec<_>>();
    assert_eq!(dead(COMMITTED + 1), [2, 4, 5, 7, 8]);
    assert_eq!(dead(COMMITTED + 2), [1, 2, 4, 5, 7, 8]);
}

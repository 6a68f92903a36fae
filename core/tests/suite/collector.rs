//! The collector over whole pages, and from one page to the next.

use heapscan::ErrorKind::{BufferTooSmall, Damaged};
use heapscan::simd::Backend;
use heapscan::visibility::HintsOnly;
use heapscan::visibility::Verdict::{Invisible, Undecided, Visible};

use crate::support::host::*;
use crate::support::page::{DEAD, NORMAL};
use crate::support::{blame, failure, on_all_backends};

const SEEN: Stamp = (COMMITTED, 0, 0, XMIN_COMMITTED | XMAX_INVALID);
const UNSEEN: Stamp = (FUTURE, 0, 0, XMIN_COMMITTED | XMAX_INVALID);
const UNHINTED: Stamp = (COMMITTED, 0, 0, XMAX_INVALID);

#[test]
fn each_question_is_asked_once() {
    let stamps = [UNHINTED, (MINE, MINE, 35, COMBO), (COMMITTED, MULTIXACT + ABORTED, 0, MULTI)];
    let page = stamped_page(&stamps.repeat(100));
    for backend in Backend::available() {
        let (mut collector, mut host) = (collector(snapshot(), 8, backend), History::default());
        for _ in 0..2 {
            assert_eq!(collector.collect(page.view(), &mut host).unwrap().visible_count, 300);
        }
        let questions = [
            ("current", COMMITTED),
            ("commit", COMMITTED),
            ("current", MINE),
            ("combo", 35),
            ("updater", MULTIXACT + ABORTED),
            ("current", ABORTED),
            ("commit", ABORTED),
        ];
        assert_eq!(host.asked, questions);
    }
}

#[test]
fn forgetting_answers_changes_no_result() {
    let page = stamped_page(&(0..1000).map(|row| (80 + row % 50, 80 + row % 47, row % 9, 0)).collect::<Vec<_>>());
    let [forgetful, ample] = [0, 64].map(|transactions| {
        on_all_backends(|backend| {
            *collector(snapshot(), transactions, backend).collect(page.view(), &mut History::default()).unwrap()
        })
    });
    assert_eq!(forgetful, ample);
}

#[test]
fn the_all_visible_mark_is_trusted_except_in_recovery() {
    let mut page = stamped_page(&[SEEN, UNSEEN]);
    page.writer().set_all_visible();
    for (snapshot, visible) in [(snapshot(), 0b11), (snapshot().during_recovery(), 0b01)] {
        let found =
            on_all_backends(|backend| *collector(snapshot, 1, backend).collect(page.view(), &mut HintsOnly).unwrap());
        assert_eq!(found.visible.batch(0), visible);
    }
}

#[test]
fn the_conflict_check_gets_every_tuple_in_order() {
    let mut page = stamped_page(&[SEEN, UNSEEN, UNHINTED].repeat(30));
    page.set_line(2, DEAD, 0, 0);
    for verdicts in [[Visible, Invisible, Undecided], [Visible; 3]] {
        let expected: Vec<_> = (1..=90).zip(verdicts.into_iter().cycle()).filter(|&(line, _)| line != 2).collect();
        for backend in Backend::available() {
            let (mut collector, mut checked) = (collector(snapshot(), 4, backend), Vec::new());
            let mut check = |line, verdict| checked.push((line, verdict));
            let found = *collector.collect_serializable(page.view(), &mut HintsOnly, &mut check).unwrap();
            assert_eq!(checked, expected);
            assert_eq!(collector.collect(page.view(), &mut HintsOnly), Ok(&found));
        }
        page.writer().set_all_visible();
    }
}

#[test]
fn offsets_list_the_visible_lines() {
    for count in [0, 1, 63, 64, 65, 291, 1169] {
        for hole_every in [1, 3, 64, 100, 2000] {
            let stamps: Vec<_> = (1..=count).map(|line| if line % hole_every == 0 { UNSEEN } else { SEEN }).collect();
            let expected: Vec<u16> = (1..=count).filter(|line| line % hole_every != 0).collect();
            let page = stamped_page(&stamps);
            let found = on_all_backends(|backend| {
                *collector(snapshot(), 1, backend).collect(page.view(), &mut HintsOnly).unwrap()
            });
            assert_eq!(found.offsets(&mut vec![0; expected.len()]).unwrap(), expected);
            assert_eq!(found.offsets(&mut [0; 1300]).unwrap(), expected);
            if let Some(short) = expected.len().checked_sub(1) {
                assert_eq!(failure(found.offsets(&mut vec![0; short])), Some(BufferTooSmall));
            }
        }
    }
}

#[test]
fn nothing_of_one_page_is_left_for_the_next() {
    let mut damaged = stamped_page(&[UNHINTED; 100]);
    damaged.set_line(99, NORMAL, 8, 24);
    let small = stamped_page(&[UNSEEN, SEEN]);
    for backend in Backend::available() {
        let expected = *collector(snapshot(), 4, backend).collect(small.view(), &mut HintsOnly).unwrap();
        let mut collector = collector(snapshot(), 4, backend);
        for earlier in [SEEN, UNHINTED] {
            collector.collect(stamped_page(&[earlier; 200]).view(), &mut History::default()).unwrap();
            assert_eq!(collector.collect(small.view(), &mut HintsOnly), Ok(&expected));
        }
        assert_eq!(blame(collector.collect(damaged.view(), &mut History::default())), Some((Damaged, 99)));
        assert_eq!((collector.visibility().visible.count(), collector.visibility().hint_count), (0, 0));
    }
}

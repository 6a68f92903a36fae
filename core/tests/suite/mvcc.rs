//! The visibility of single tuples, case by case.

use heapscan::ErrorKind::InvalidArgument;
use heapscan::visibility::Verdict::{self, Invisible, Undecided, Visible};
use heapscan::visibility::{HintsOnly, Snapshot, Transactions};

use crate::support::host::*;
use crate::support::{failure, on_all_backends};

/// Checks the verdict and the hints of each tuple, and that the page is left as it was.
#[track_caller]
fn check_with(snapshot: Snapshot<'static>, host: &mut dyn Transactions, cases: &[(Stamp, Verdict, u16)]) {
    let stamps: Vec<_> = cases.iter().map(|case| case.0).collect();
    let page = stamped_page(&stamps);
    let found = on_all_backends(|backend| *collector(snapshot, 64, backend).collect(page.view(), host).unwrap());
    let hint_masks = [
        (found.hint_xmin_committed, XMIN_COMMITTED),
        (found.hint_xmin_invalid, XMIN_INVALID),
        (found.hint_xmax_committed, XMAX_COMMITTED),
        (found.hint_xmax_invalid, XMAX_INVALID),
    ];
    for (line, &(stamp, verdict, hints)) in (1..).zip(cases) {
        let reported: u16 = hint_masks.iter().filter(|(mask, _)| mask.contains(line)).map(|(_, hint)| hint).sum();
        let actual = (found.visible.contains(line), found.undecided.contains(line), reported);
        assert_eq!(actual, (verdict == Visible, verdict == Undecided, hints), "case {line}: {stamp:?}");
    }
    let counts = [found.visible.count(), found.undecided.count(), cases.iter().filter(|case| case.2 != 0).count()];
    assert_eq!([found.visible_count, found.undecided_count, found.hint_count], counts.map(|count| count as u32));
    assert!(page == stamped_page(&stamps));
}

#[track_caller]
fn check(cases: &[(Stamp, Verdict, u16)]) {
    check_with(snapshot(), &mut History::default(), cases);
}

fn inserted(xmin: u32, infomask: u16) -> Stamp {
    (xmin, 0, 0, infomask | XMAX_INVALID)
}

fn deleted(xmax: u32, command: u32, infomask: u16) -> Stamp {
    (COMMITTED, xmax, command, infomask | XMIN_COMMITTED)
}

#[test]
fn hinted_inserters() {
    check(&[
        (inserted(RUNNING, FROZEN), Visible, 0),
        (inserted(FUTURE, FROZEN), Visible, 0),
        (inserted(ABORTED, FROZEN), Visible, 0),
        (inserted(99, XMIN_COMMITTED), Visible, 0),
        (inserted(100, XMIN_COMMITTED), Invisible, 0),
        (inserted(RUNNING, XMIN_COMMITTED), Invisible, 0),
        (inserted(RUNNING_CHILD, XMIN_COMMITTED), Invisible, 0),
        (inserted(119, XMIN_COMMITTED), Visible, 0),
        (inserted(FUTURE, XMIN_COMMITTED), Invisible, 0),
        (inserted(COMMITTED, XMIN_INVALID), Invisible, 0),
    ]);
}

#[test]
fn unhinted_inserters() {
    check(&[
        (inserted(COMMITTED, 0), Visible, XMIN_COMMITTED),
        (inserted(JUST_COMMITTED, 0), Visible, XMIN_COMMITTED),
        (inserted(ABORTED, 0), Invisible, XMIN_INVALID),
        (inserted(RUNNING, 0), Invisible, 0),
        (inserted(RUNNING_CHILD, 0), Invisible, 0),
        (inserted(FUTURE, 0), Invisible, 0),
        (inserted(0, 0), Invisible, XMIN_INVALID),
        (inserted(1, 0), Visible, XMIN_COMMITTED),
        (inserted(2, 0), Visible, XMIN_COMMITTED),
        ((COMMITTED, JUST_COMMITTED, 0, 0), Invisible, XMIN_COMMITTED | XMAX_COMMITTED),
        ((ABORTED, COMMITTED, 0, 0), Invisible, XMIN_INVALID),
    ]);
}

#[test]
fn tuples_moved_by_an_old_vacuum_full() {
    let moved = |mover, direction| (ABORTED, 0, mover, direction | XMAX_INVALID);
    check(&[
        (moved(MINE, MOVED_OFF), Invisible, 0),
        (moved(COMMITTED, MOVED_OFF), Invisible, 0),
        (moved(RUNNING, MOVED_OFF), Visible, 0),
        (moved(ABORTED, MOVED_OFF), Visible, 0),
        (moved(MINE, MOVED_IN), Visible, 0),
        (moved(COMMITTED, MOVED_IN), Visible, 0),
        (moved(RUNNING, MOVED_IN), Invisible, 0),
        (moved(ABORTED, MOVED_IN), Invisible, 0),
        ((ABORTED, COMMITTED, COMMITTED, MOVED_IN | XMAX_COMMITTED), Invisible, 0),
    ]);
}

#[test]
fn our_own_inserts() {
    check(&[
        ((MINE, 0, 4, XMAX_INVALID), Visible, 0),
        ((MINE, 0, 5, XMAX_INVALID), Invisible, 0),
        ((MY_CHILD, 0, 4, XMAX_INVALID), Visible, 0),
        ((MINE, MINE, 4, LOCK_ONLY | EXCLUSIVE_LOCK), Visible, 0),
        ((MINE, MINE, 34, COMBO), Invisible, 0),
        ((MINE, MY_CHILD, 35, COMBO), Visible, 0),
        ((MINE, MINE, 56, COMBO), Invisible, 0),
        ((MINE, ABORTED, 34, COMBO), Visible, XMAX_INVALID),
        ((MINE, ABORTED, 34, COMBO | XMAX_INVALID), Visible, 0),
        ((MINE, MULTIXACT + MINE, 34, COMBO | MULTI), Invisible, 0),
        ((MINE, MULTIXACT + MINE, 35, COMBO | MULTI), Visible, 0),
        ((MINE, MULTIXACT + ABORTED, 34, COMBO | MULTI), Visible, 0),
    ]);
}

#[test]
fn deleters() {
    check(&[
        (deleted(COMMITTED, 0, XMAX_INVALID), Visible, 0),
        (deleted(COMMITTED, 0, XMAX_COMMITTED), Invisible, 0),
        (deleted(RUNNING, 0, XMAX_COMMITTED), Visible, 0),
        (deleted(FUTURE, 0, XMAX_COMMITTED), Visible, 0),
        (deleted(MINE, 4, 0), Invisible, 0),
        (deleted(MINE, 5, 0), Visible, 0),
        (deleted(MY_CHILD, 94, COMBO), Invisible, 0),
        (deleted(RUNNING, 0, 0), Visible, 0),
        (deleted(JUST_COMMITTED, 0, 0), Invisible, XMAX_COMMITTED),
        (deleted(ABORTED, 0, 0), Visible, XMAX_INVALID),
        (deleted(0, 0, 0), Visible, XMAX_INVALID),
        (deleted(COMMITTED, 0, FROZEN), Invisible, XMAX_COMMITTED),
    ]);
}

#[test]
fn lockers_need_no_lookup() {
    let mut host = History::default();
    let locks = [LOCK_ONLY | KEY_SHARE_LOCK, LOCK_ONLY | XMAX_COMMITTED, LOCK_ONLY | MULTI, EXCLUSIVE_LOCK];
    for inserter in [COMMITTED, JUST_COMMITTED] {
        check_with(
            snapshot(),
            &mut host,
            &locks.map(|lock| ((inserter, COMMITTED, 0, XMIN_COMMITTED | lock), Visible, 0)),
        );
    }
    assert_eq!(host.asked, []);
}

#[test]
fn multixacts_follow_their_updater_and_get_no_hint() {
    check(&[
        (deleted(MULTIXACT + COMMITTED, 0, MULTI), Invisible, 0),
        (deleted(MULTIXACT + COMMITTED, 0, MULTI | EXCLUSIVE_LOCK), Invisible, 0),
        (deleted(MULTIXACT + ABORTED, 0, MULTI), Visible, 0),
        (deleted(MULTIXACT + RUNNING, 0, MULTI), Visible, 0),
        (deleted(MULTIXACT + MINE, 4, MULTI), Invisible, 0),
        (deleted(MULTIXACT + MINE, 5, MULTI), Visible, 0),
        (deleted(MULTIXACT, 0, MULTI), Visible, 0),
        // The first case's number, but as a transaction, and so a future one.
        (deleted(MULTIXACT + COMMITTED, 0, 0), Visible, 0),
    ]);
}

#[test]
fn transaction_ids_wrap_around() {
    const LAST: u32 = u32::MAX;
    let cases = [
        (inserted(LAST - 20, XMIN_COMMITTED), Visible, 0),
        (inserted(LAST - 9, XMIN_COMMITTED), Invisible, 0),
        (inserted(LAST, 0), Visible, XMIN_COMMITTED),
        (inserted(2, XMIN_COMMITTED), Visible, 0),
        (inserted(3, XMIN_COMMITTED), Visible, 0),
        (inserted(4, XMIN_COMMITTED), Invisible, 0),
        (inserted(10, XMIN_COMMITTED), Invisible, 0),
        ((LAST - 20, LAST - 1, 0, XMIN_COMMITTED | XMAX_COMMITTED), Invisible, 0),
        ((LAST - 20, 10, 0, XMIN_COMMITTED | XMAX_COMMITTED), Visible, 0),
    ];
    check_with(Snapshot::new(LAST - 9, 10, &[4, LAST - 9]).unwrap(), &mut History::default(), &cases);
    check(&[(inserted(LAST, XMIN_COMMITTED), Visible, 0), (inserted(1 << 30, XMIN_COMMITTED), Invisible, 0)]);
}

#[test]
fn overflowed_and_recovery_snapshots_search_the_right_list() {
    let standby = Snapshot::new(100, 120, &[]).unwrap().during_recovery();
    let cases = [
        (inserted(COMMITTED, 0), Visible, XMIN_COMMITTED),
        (inserted(RUNNING, 0), Invisible, 0),
        (inserted(RUNNING_CHILD, 0), Invisible, 0),
        (inserted(JUST_COMMITTED, 0), Visible, XMIN_COMMITTED),
        (inserted(FUTURE, 0), Invisible, 0),
    ];
    for (snapshot, overflowed) in [
        (snapshot().with_subtransactions(&[], true), true),
        (standby.with_subtransactions(&[RUNNING], true), true),
        (standby.with_subtransactions(&[RUNNING_CHILD, RUNNING], false), false),
    ] {
        let mut host = History::default();
        check_with(snapshot, &mut host, &cases);
        assert_eq!(host.asked.contains(&("top", RUNNING_CHILD)), overflowed);
        // Parents outside the snapshot's range may be truncated away, and the log is asked about the child.
        assert!(!host.asked.contains(&("top", COMMITTED)) && !host.asked.contains(&("top", FUTURE)));
        assert!(host.asked.contains(&("commit", JUST_COMMITTED)));
    }
}

#[test]
fn the_order_of_a_list_changes_no_verdict() {
    let ascending: Vec<u32> = (100..200).step_by(3).collect();
    let verdict = |xid| if ascending.contains(&xid) { Invisible } else { Visible };
    let cases: Vec<_> = (100..200).map(|xid| (inserted(xid, XMIN_COMMITTED), verdict(xid), 0)).collect();
    for turns in 0..ascending.len() {
        let list = ascending.clone().leak();
        list.rotate_left(turns);
        check_with(Snapshot::new(100, 200, list).unwrap(), &mut HintsOnly, &cases);
        check_with(Snapshot::new(100, 200, &[]).unwrap().with_subtransactions(list, false), &mut HintsOnly, &cases);
    }
}

#[test]
fn what_the_host_cannot_say_is_undecided() {
    let cases = [
        (inserted(COMMITTED, XMIN_COMMITTED), Visible, 0),
        (inserted(FUTURE, XMIN_COMMITTED), Invisible, 0),
        (inserted(COMMITTED, 0), Undecided, 0),
        (inserted(FUTURE, 0), Undecided, 0),
        (inserted(JUST_COMMITTED, XMIN_COMMITTED), Undecided, 0),
        (deleted(COMMITTED, 0, 0), Undecided, 0),
        (deleted(MULTIXACT, 0, MULTI), Undecided, 0),
        ((ABORTED, COMMITTED, 0, XMIN_INVALID), Invisible, 0),
    ];
    check_with(snapshot().with_subtransactions(&[], true), &mut HintsOnly, &cases);
}

#[test]
fn the_latest_snapshot_sees_every_commit() {
    let cases = [
        (inserted(3 << 30, XMIN_COMMITTED), Visible, 0),
        (inserted(1 << 30, XMIN_COMMITTED), Visible, 0),
        (inserted(MINE, 0), Visible, XMIN_COMMITTED),
        (inserted(ABORTED, 0), Invisible, 0),
        (deleted(FUTURE, 0, XMAX_COMMITTED), Invisible, 0),
    ];
    check_with(Snapshot::LATEST, &mut History::default(), &cases);
}

#[test]
fn impossible_snapshots_are_refused() {
    for (xmin, xmax) in [(2, 10), (10, 0), (0, 0)] {
        assert_eq!(failure(Snapshot::new(xmin, xmax, &[])), Some(InvalidArgument));
    }
}

#[test]
fn a_logical_slots_snapshot_may_end_before_it_starts() {
    let seen = |xmin| (inserted(xmin, XMIN_COMMITTED), Visible, 0);
    let unseen = |xmin| (inserted(xmin, XMIN_COMMITTED), Invisible, 0);
    let deleted_by = |xmax, verdict| ((90, xmax, 0, XMIN_COMMITTED | XMAX_COMMITTED), verdict, 0);
    let cases = [seen(99), seen(100), seen(101), unseen(102), deleted_by(101, Invisible), deleted_by(102, Visible)];
    check_with(Snapshot::new(102, 100, &[]).unwrap(), &mut HintsOnly, &cases);
}

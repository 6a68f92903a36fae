//! Reading `pg_xact`.

use heapscan::ErrorKind::InvalidArgument;
use heapscan::visibility::CommitStatus::{Aborted, Committed, InProgress, SubCommitted};
use heapscan::visibility::{CommitLog, CommitStatus, Snapshot, XactPosition};

use crate::support::host::{XMAX_INVALID, collector, stamped_page};
use crate::support::{failure, on_all_backends};

/// Four transactions: in progress, committed, aborted and subcommitted.
const ONE_OF_EACH: u8 = 0b11_10_01_00;

#[test]
fn a_transaction_has_its_segment_and_page() {
    for (xid, page_size, expected) in [
        (32767, 8192, (0, 0)),
        (32768, 8192, (0, 8192)),
        (1 << 20, 8192, (1, 0)),
        (u32::MAX, 8192, (0xfff, 31 * 8192)),
        (1 << 20, 1024, (8, 0)),
    ] {
        let position = XactPosition::of(xid, page_size).unwrap();
        assert_eq!((position.segment, position.offset), expected);
    }
    assert_eq!(failure(XactPosition::of(3, 8191)), Some(InvalidArgument));
    assert_eq!(failure(CommitStatus::read(&[], 3)), Some(InvalidArgument));
    assert_eq!(failure(CommitLog::new(&mut [0; 100], |_, _| true)), Some(InvalidArgument));
}

#[test]
fn a_status_takes_two_bits() {
    let mut page = [0; 1024];
    page[2] = ONE_OF_EACH;
    let statuses = [0, 1, 2, 3, 8, 9, 10, 11, 4096 + 9].map(|xid| CommitStatus::read(&page, xid).unwrap());
    assert_eq!(
        statuses,
        [Aborted, Committed, Committed, InProgress, InProgress, Committed, Aborted, SubCommitted, Committed]
    );
}

#[test]
fn the_log_settles_rows_and_reads_a_page_only_when_it_changes() {
    let page = stamped_page(&[8, 9, 10, 11, 4097, 13].map(|xmin| (xmin, 0, 0, XMAX_INVALID)));
    let outcome = on_all_backends(|backend| {
        let (mut buffer, mut reads) = ([0; 1024], Vec::new());
        let read_first_page_only = |position: XactPosition, page: &mut [u8]| {
            reads.push(position.offset);
            page.fill(ONE_OF_EACH);
            position.offset == 0
        };
        let mut log = CommitLog::new(&mut buffer, read_first_page_only).unwrap();
        let found = *collector(Snapshot::LATEST, 16, backend).collect(page.view(), &mut log).unwrap();
        (found.visible.batch(0), found.undecided.batch(0), reads)
    });
    assert_eq!(outcome, (0b100010, 0b011000, vec![0, 1024, 0]));
}

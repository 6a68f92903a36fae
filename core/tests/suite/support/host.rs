//! A host with a fixed history of transactions, and pages of bare tuple headers.

use heapscan::simd::Backend;
use heapscan::tuple::Origin;
use heapscan::visibility::{Collector, Snapshot, Transactions};

use super::page::TestPage;
use super::{arena, layout};

pub(crate) const KEY_SHARE_LOCK: u16 = 0x0010;
pub(crate) const COMBO: u16 = 0x0020;
pub(crate) const EXCLUSIVE_LOCK: u16 = 0x0040;
pub(crate) const LOCK_ONLY: u16 = 0x0080;
pub(crate) const XMIN_COMMITTED: u16 = 0x0100;
pub(crate) const XMIN_INVALID: u16 = 0x0200;
pub(crate) const FROZEN: u16 = 0x0300;
pub(crate) const XMAX_COMMITTED: u16 = 0x0400;
pub(crate) const XMAX_INVALID: u16 = 0x0800;
pub(crate) const MULTI: u16 = 0x1000;
pub(crate) const MOVED_OFF: u16 = 0x4000;
pub(crate) const MOVED_IN: u16 = 0x8000;

pub(crate) const COMMITTED: u32 = 90;
pub(crate) const ABORTED: u32 = 91;
/// Running at the snapshot, and committed since.
pub(crate) const RUNNING: u32 = 105;
pub(crate) const RUNNING_CHILD: u32 = 106;
/// Within the snapshot's range, but not listed.
pub(crate) const JUST_COMMITTED: u32 = 110;
pub(crate) const MINE: u32 = 112;
/// A subtransaction of ours that began after the snapshot.
pub(crate) const MY_CHILD: u32 = 125;
pub(crate) const FUTURE: u32 = 120;
/// Multixact `MULTIXACT + x` is updated by transaction `x`.
pub(crate) const MULTIXACT: u32 = 1000;

/// Transactions 100 to 119 are in doubt, and we are at command 5.
pub(crate) fn snapshot() -> Snapshot<'static> {
    Snapshot::new(100, 120, &[115, RUNNING, 100]).unwrap().with_subtransactions(&[RUNNING_CHILD], false).with_command(5)
}

pub(crate) fn collector(snapshot: Snapshot<'static>, transactions: usize, backend: Backend) -> Collector<'static> {
    Collector::new(snapshot, transactions, backend, &mut arena(Collector::memory_size(transactions))).unwrap()
}

/// Knows the history above, and notes each question.
#[derive(Default)]
pub(crate) struct History {
    pub(crate) asked: Vec<(&'static str, u32)>,
}

impl Transactions for History {
    fn is_current(&mut self, xid: u32) -> Option<bool> {
        self.asked.push(("current", xid));
        Some(xid == MINE || xid == MY_CHILD)
    }

    fn did_commit(&mut self, xid: u32) -> Option<bool> {
        self.asked.push(("commit", xid));
        Some(xid != ABORTED)
    }

    fn top_level(&mut self, xid: u32) -> Option<u32> {
        self.asked.push(("top", xid));
        Some(match xid {
            RUNNING_CHILD => RUNNING,
            JUST_COMMITTED => COMMITTED,
            _ => xid,
        })
    }

    fn multixact_updater(&mut self, multixact: u32) -> Option<u32> {
        self.asked.push(("updater", multixact));
        Some(multixact % MULTIXACT)
    }

    /// Combo id 37 stands for commands 3 and 7.
    fn combo_commands(&mut self, combo: u32) -> Option<(u32, u32)> {
        self.asked.push(("combo", combo));
        Some((combo / 10, combo % 10))
    }
}

/// xmin, xmax, the command id and the infomask.
pub(crate) type Stamp = (u32, u32, u32, u16);

pub(crate) fn stamped_page(stamps: &[Stamp]) -> TestPage {
    let (mut page, layout) = (TestPage::zeros(32768), layout(&[]));
    for &(xmin, xmax, command, infomask) in stamps {
        let line = page.writer().insert(&layout, [], Origin::new(xmin, command)).unwrap();
        let at = page.position(line);
        page.put(at + 4, xmax.to_le_bytes());
        page.put(at + 20, infomask.to_le_bytes());
    }
    page
}

//! Visibility.

use core::ffi::c_void;
use core::mem::offset_of;
use core::ptr;

use heapscan_core::visibility::{Collector, Snapshot, Transactions, Verdict, Visibility};

use crate::backend::{self, heapscan_backend};
use crate::handle::{build_in, size_of_handle};
use crate::page::heapscan_rows;
use crate::status::{Failure, Result, call, expect_zero, heapscan_error, heapscan_status};

/// For heapscan_snapshot.flags: `suboverflowed`.
pub const HEAPSCAN_SNAPSHOT_OVERFLOWED: u32 = 1;
/// For heapscan_snapshot.flags: `takenDuringRecovery`.
pub const HEAPSCAN_SNAPSHOT_DURING_RECOVERY: u32 = 2;
/// For heapscan_snapshot.flags: sees every committed transaction and has none of its own, whatever the
/// other fields say. It is the snapshot for reading files.
pub const HEAPSCAN_SNAPSHOT_LATEST: u32 = 4;

/// An MVCC snapshot, as in the server's SnapshotData. The arrays may be in any order, but long ones are
/// searched faster if they ascend.
#[repr(C)]
pub struct heapscan_snapshot {
    /// Transactions before this one had finished.
    pub xmin: u32,
    /// Transactions from this one on had not.
    pub xmax: u32,
    /// `curcid`: our own transaction's work is seen if it was done before this command.
    pub command: u32,
    /// HEAPSCAN_SNAPSHOT_* flags.
    pub flags: u32,
    /// `xip`: the transactions in between that had not finished.
    pub running: *const u32,
    /// How many those are.
    pub running_count: usize,
    /// `subxip`: their subtransactions.
    pub subtransactions: *const u32,
    /// How many those are.
    pub subtransaction_count: usize,
    /// Zero.
    pub reserved: [u64; 2],
}

impl heapscan_snapshot {
    unsafe fn read(&self) -> Result<Snapshot<'static>> {
        let has = |flag| self.flags & flag != 0;
        let known = HEAPSCAN_SNAPSHOT_OVERFLOWED | HEAPSCAN_SNAPSHOT_DURING_RECOVERY | HEAPSCAN_SNAPSHOT_LATEST;
        expect_zero(&self.reserved).and(expect_zero(&[(self.flags & !known).into()]))?;
        let (running, subtransactions) = (self.running, self.subtransactions);
        let snapshot = if has(HEAPSCAN_SNAPSHOT_LATEST) {
            Snapshot::LATEST
        } else {
            let subtransactions = unsafe { arg!(inputs, subtransactions, self.subtransaction_count) };
            Snapshot::new(self.xmin, self.xmax, unsafe { arg!(inputs, running, self.running_count) })?
                .with_subtransactions(subtransactions, has(HEAPSCAN_SNAPSHOT_OVERFLOWED))
                .with_command(self.command)
        };
        Ok(if has(HEAPSCAN_SNAPSHOT_DURING_RECOVERY) { snapshot.during_recovery() } else { snapshot })
    }
}

/// What the collector made of one tuple: HEAPSCAN_VERDICT_*.
pub type heapscan_verdict = u32;
/// The snapshot does not see it.
pub const HEAPSCAN_VERDICT_INVISIBLE: heapscan_verdict = 0;
/// The snapshot sees it.
pub const HEAPSCAN_VERDICT_VISIBLE: heapscan_verdict = 1;
/// The host must settle it.
pub const HEAPSCAN_VERDICT_UNDECIDED: heapscan_verdict = 2;

/// What only the host knows about transactions. A question stores its answer and returns true, or
/// returns false for "I cannot say", as a NULL function does. Rows that depend on such an answer come
/// back undecided. The collector remembers every answer, that one included.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct heapscan_host {
    /// Passed to each function.
    pub context: *mut c_void,
    /// Is this our own transaction, or one of its subtransactions that was not rolled back? A host that
    /// never writes must still answer no: `did_commit` is asked only after that.
    pub is_current: Option<unsafe extern "C" fn(context: *mut c_void, xid: u32, answer: *mut bool) -> bool>,
    /// Did it commit? Asked only once the snapshot counts it as finished, so if the commit log shows it
    /// in progress it has crashed, and the answer is no.
    pub did_commit: Option<unsafe extern "C" fn(context: *mut c_void, xid: u32, answer: *mut bool) -> bool>,
    /// What is its top-level transaction, which may be itself? Asked only for an overflowed snapshot.
    pub top_level: Option<unsafe extern "C" fn(context: *mut c_void, xid: u32, answer: *mut u32) -> bool>,
    /// Which member of the multixact updated or deleted the row? 0 if all only lock it.
    pub multixact_updater: Option<unsafe extern "C" fn(context: *mut c_void, multixact: u32, answer: *mut u32) -> bool>,
    /// Which of our own commands inserted and deleted the row that has this combo id?
    pub combo_commands:
        Option<unsafe extern "C" fn(context: *mut c_void, combo: u32, cmin: *mut u32, cmax: *mut u32) -> bool>,
    /// For the functions that end in _serializable: gets each tuple that they visit, invisible ones too.
    pub check_conflict: Option<unsafe extern "C" fn(context: *mut c_void, line: u16, verdict: heapscan_verdict)>,
    /// Zero.
    pub reserved: [u64; 4],
}

impl heapscan_host {
    pub(crate) const IGNORANT: Self = Self {
        context: ptr::null_mut(),
        is_current: None,
        did_commit: None,
        top_level: None,
        multixact_updater: None,
        combo_commands: None,
        check_conflict: None,
        reserved: [0; 4],
    };

    pub(crate) fn conflict_check(&self) -> Result<impl FnMut(u16, Verdict) + use<>> {
        let context = self.context;
        let check = self.check_conflict.ok_or(Failure::invalid(c"the host has no `check_conflict`"))?;
        Ok(move |line, verdict| {
            let verdict = match verdict {
                Verdict::Invisible => HEAPSCAN_VERDICT_INVISIBLE,
                Verdict::Visible => HEAPSCAN_VERDICT_VISIBLE,
                Verdict::Undecided => HEAPSCAN_VERDICT_UNDECIDED,
            };
            unsafe { check(context, line, verdict) };
        })
    }

    fn ask<T: Default>(
        &self,
        question: Option<unsafe extern "C" fn(*mut c_void, u32, *mut T) -> bool>,
        id: u32,
    ) -> Option<T> {
        let mut answer = T::default();
        unsafe { question?(self.context, id, &mut answer) }.then_some(answer)
    }
}

impl Transactions for heapscan_host {
    fn is_current(&mut self, xid: u32) -> Option<bool> {
        self.ask(self.is_current, xid)
    }

    fn did_commit(&mut self, xid: u32) -> Option<bool> {
        self.ask(self.did_commit, xid)
    }

    fn top_level(&mut self, xid: u32) -> Option<u32> {
        self.ask(self.top_level, xid)
    }

    fn multixact_updater(&mut self, multixact: u32) -> Option<u32> {
        self.ask(self.multixact_updater, multixact)
    }

    fn combo_commands(&mut self, combo: u32) -> Option<(u32, u32)> {
        let (mut cmin, mut cmax) = (0, 0);
        unsafe { self.combo_commands?(self.context, combo, &mut cmin, &mut cmax) }.then_some((cmin, cmax))
    }
}

/// The rows of one page under one snapshot. The collector owns it, and overwrites it for the next page.
///
/// The hint masks name bits that could be set; the library never sets them. A server must go through
/// HeapTupleSetHintBits under the same lock, as a commit may not be flushed yet.
#[repr(C)]
pub struct heapscan_visibility {
    /// How many words of each mask the page uses. The others are zero.
    pub batch_count: u32,
    /// How many rows are visible.
    pub visible_count: u32,
    /// How many rows are undecided.
    pub undecided_count: u32,
    /// How many rows are in one or more of the hint masks.
    pub hint_count: u32,
    /// The rows that the snapshot sees.
    pub visible: heapscan_rows,
    /// The rows that the host must settle. None of them is in `visible`.
    pub undecided: heapscan_rows,
    /// The inserter committed.
    pub hint_xmin_committed: heapscan_rows,
    /// The inserter aborted or crashed.
    pub hint_xmin_invalid: heapscan_rows,
    /// The deleter committed.
    pub hint_xmax_committed: heapscan_rows,
    /// The deleter aborted or crashed.
    pub hint_xmax_invalid: heapscan_rows,
}

/// C reads the core's struct in place, so the two must agree.
macro_rules! assert_same_offsets {
    ($($field:ident)*) => {
        static_assertions::assert_eq_size!(heapscan_visibility, Visibility);
        $(static_assertions::const_assert_eq!(offset_of!(heapscan_visibility, $field), offset_of!(Visibility, $field));)*
    };
}
assert_same_offsets!(batch_count visible_count undecided_count hint_count visible undecided
    hint_xmin_committed hint_xmin_invalid hint_xmax_committed hint_xmax_invalid);

/// Finds the rows that one snapshot sees, page after page.
pub struct heapscan_collector {
    pub(crate) collector: Collector<'static>,
    pub(crate) host: heapscan_host,
}

/// The memory that heapscan_collector_init needs.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_collector_size(transactions: usize) -> usize {
    size_of_handle::<heapscan_collector>(Collector::memory_size(transactions))
}

/// Makes a collector. It keeps the snapshot's two arrays, which must not change, and a copy of
/// `host`, which may be NULL.
/// It remembers the host's answers about at least `transactions` transactions; with more than that it
/// forgets them all and asks again. A few hundred suit most tables.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_collector_init(
    memory: *mut c_void,
    size: usize,
    snapshot: *const heapscan_snapshot,
    host: *const heapscan_host,
    transactions: usize,
    backend: heapscan_backend,
    collector: *mut *mut heapscan_collector,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (collector, snapshot, backend) =
                (arg!(output, collector), arg!(input, snapshot).read()?, backend::choose(backend)?);
            let host = if host.is_null() { heapscan_host::IGNORANT } else { *arg!(input, host) };
            expect_zero(&host.reserved)?;
            Ok(collector.write(build_in(memory, size, heapscan_collector_size(transactions), |arena| {
                Ok(heapscan_collector { collector: Collector::new(snapshot, transactions, backend, arena)?, host })
            })?))
        })
    }
}

/// While skimming, collecting a page asks the host nothing. It finds the rows that are hinted as older than the
/// snapshot and were never deleted, and leaves all others undecided. That suits a host which would have to
/// visit those rows anyway, and would otherwise pay for them twice.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_collector_set_skimming(
    collector: *mut heapscan_collector,
    is_skimming: bool,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            arg!(object, collector).collector.set_skimming(is_skimming);
            Ok(())
        })
    }
}

/// Decides every row of a page. The result is valid until the collector's next page.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_collector_collect(
    collector: *mut heapscan_collector,
    page: *const c_void,
    size: usize,
    visibility: *mut *const heapscan_visibility,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (heapscan_collector { collector, host }, visibility) =
                (arg!(object, collector), arg!(output, visibility));
            Ok(visibility.write(ptr::from_ref(collector.collect(arg!(page, page, size), host)?).cast()))
        })
    }
}

/// Like heapscan_collector_collect, and hands every tuple to the host's `check_conflict`, in line order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_collector_collect_serializable(
    collector: *mut heapscan_collector,
    page: *const c_void,
    size: usize,
    visibility: *mut *const heapscan_visibility,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (heapscan_collector { collector, host }, visibility) =
                (arg!(object, collector), arg!(output, visibility));
            let mut conflicts = host.conflict_check()?;
            let found = collector.collect_serializable(arg!(page, page, size), host, &mut conflicts)?;
            Ok(visibility.write(ptr::from_ref(found).cast()))
        })
    }
}

/// Writes the lines of the visible rows in ascending order, like the server's rs_vistuples. There are
/// `visible_count` of them, and the rest of the array may be overwritten.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_visibility_offsets(
    visibility: *const heapscan_visibility,
    offsets: *mut u16,
    capacity: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    let visibility = visibility.cast::<Visibility>();
    unsafe { call(error, || Ok(arg!(input, visibility).offsets(arg!(outputs, offsets, capacity))?)) }
}

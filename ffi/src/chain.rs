//! Searching HOT chains.

use core::ffi::c_void;
use core::ptr;

use heapscan_core::mask::RowMask;
use heapscan_core::visibility::{Member, is_all_dead};

use crate::bitmap::heapscan_bitmap_page;
use crate::collector::{
    HEAPSCAN_VERDICT_INVISIBLE, HEAPSCAN_VERDICT_UNDECIDED, HEAPSCAN_VERDICT_VISIBLE, heapscan_collector,
    heapscan_verdict, heapscan_visibility,
};
use crate::page::heapscan_rows;
use crate::status::{call, heapscan_error, heapscan_status};

/// What the snapshot sees of one HOT chain.
#[repr(C)]
pub struct heapscan_member {
    /// Undecided if the host must search the chain itself.
    pub verdict: heapscan_verdict,
    /// The visible member's line, or 0.
    pub line: u16,
    /// Has the hints for the members that were visited. It is valid until the collector's next call.
    pub visibility: *const heapscan_visibility,
    /// Zero.
    pub reserved: [u64; 1],
}

impl heapscan_member {
    #[inline(always)]
    fn of(member: Member, collector: &heapscan_core::visibility::Collector<'_>) -> Self {
        let (verdict, line) = match member {
            Member::Invisible => (HEAPSCAN_VERDICT_INVISIBLE, 0),
            Member::Visible(line) => (HEAPSCAN_VERDICT_VISIBLE, line),
            Member::Undecided => (HEAPSCAN_VERDICT_UNDECIDED, 0),
        };
        Self { verdict, line, visibility: ptr::from_ref(collector.visibility()).cast(), reserved: [0] }
    }
}

/// Searches the HOT chain that starts at line `root`, as the server's heap_hot_search_buffer does. A line
/// that the page does not have is no error: VACUUM may have removed it since the index was read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_collector_fetch(
    collector: *mut heapscan_collector,
    page: *const c_void,
    size: usize,
    root: u16,
    member: *mut heapscan_member,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (heapscan_collector { collector, host }, member) = (arg!(object, collector), arg!(output, member));
            Ok(member.write(heapscan_member::of(collector.fetch(arg!(page, page, size), root, host)?, collector)))
        })
    }
}

/// Like heapscan_collector_fetch, and hands each member that it visits to the host's `check_conflict`.
/// The host also owes a predicate lock on the visible one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_collector_fetch_serializable(
    collector: *mut heapscan_collector,
    page: *const c_void,
    size: usize,
    root: u16,
    member: *mut heapscan_member,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (heapscan_collector { collector, host }, member) = (arg!(object, collector), arg!(output, member));
            let conflicts = &mut host.conflict_check()?;
            let found = collector.fetch_serializable(arg!(page, page, size), root, host, conflicts)?;
            Ok(member.write(heapscan_member::of(found, collector)))
        })
    }
}

/// Finds the visible rows that a bitmap has on this page: all if it is lossy, else a member of each
/// chain. On an exact page the undecided rows are roots, whose chains the host must search itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_collector_collect_bitmap(
    collector: *mut heapscan_collector,
    page: *const c_void,
    size: usize,
    entry: *const heapscan_bitmap_page,
    visibility: *mut *const heapscan_visibility,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (heapscan_collector { collector, host }, visibility) =
                (arg!(object, collector), arg!(output, visibility));
            let found = collector.collect_bitmap(arg!(page, page, size), &arg!(input, entry).read(), host)?;
            Ok(visibility.write(ptr::from_ref(found).cast()))
        })
    }
}

/// Like heapscan_collector_collect_bitmap, and hands each tuple that it visits to the host's
/// `check_conflict`. The host also owes a predicate lock on each visible one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_collector_collect_bitmap_serializable(
    collector: *mut heapscan_collector,
    page: *const c_void,
    size: usize,
    entry: *const heapscan_bitmap_page,
    visibility: *mut *const heapscan_visibility,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (heapscan_collector { collector, host }, visibility) =
                (arg!(object, collector), arg!(output, visibility));
            let (entry, conflicts) = (&arg!(input, entry).read(), &mut host.conflict_check()?);
            let found = collector.collect_bitmap_serializable(arg!(page, page, size), entry, host, conflicts)?;
            Ok(visibility.write(ptr::from_ref(found).cast()))
        })
    }
}

/// How far heapscan_collector_list_members got.
#[repr(C)]
pub struct heapscan_listed {
    /// How many lines it wrote.
    pub count: u32,
    /// The root at which it stopped, or 0. The host must search that chain itself, and none after it was searched.
    pub undecided: u16,
    /// Has the hints for the members that were visited. It is valid until the collector's next call.
    pub visibility: *const heapscan_visibility,
    /// Zero.
    pub reserved: [u64; 1],
}

/// Writes the line of each chain's visible member, in the order of their `roots`. That is the order of the
/// server's bitmap heap scan, and what heapscan_scan_lines takes. `lines` needs room for one line a root.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_collector_list_members(
    collector: *mut heapscan_collector,
    page: *const c_void,
    size: usize,
    roots: *const heapscan_rows,
    lines: *mut u16,
    capacity: usize,
    listed: *mut heapscan_listed,
    error: *mut heapscan_error,
) -> heapscan_status {
    let roots = roots.cast::<RowMask>();
    unsafe {
        call(error, || {
            let (heapscan_collector { collector, host }, listed) = (arg!(object, collector), arg!(output, listed));
            let lines = arg!(outputs, lines, capacity);
            let found = collector.list_members(arg!(page, page, size), arg!(input, roots), host, lines)?;
            Ok(listed.write(heapscan_listed {
                count: found.count as u32,
                undecided: found.undecided.unwrap_or(0),
                visibility: ptr::from_ref(collector.visibility()).cast(),
                reserved: [0],
            }))
        })
    }
}

/// Whether every member of the HOT chain that starts at line `root` is dead to all snapshots, so that its index
/// entries can go. So is a chain without members. No snapshot counts a transaction before `horizon` as running.
///
/// Only hint bits count, as they prove that a commit is on disk. So ask after a search has found no visible
/// member, and its hints have been set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_chain_is_all_dead(
    page: *const c_void,
    size: usize,
    root: u16,
    horizon: u32,
    all_dead: *mut bool,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(output, all_dead).write(is_all_dead(arg!(page, page, size), root, horizon)?))) }
}

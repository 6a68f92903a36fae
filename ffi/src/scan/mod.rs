//! A scan and its constants.
//!
//! `page` and `inputs` start it on its rows, and `batch` has what it does with those, wherever they come from.

mod batch;
mod inputs;
mod page;

use core::ffi::c_void;
use core::ptr;

use heapscan_core::expr::{Expr, Operators};
use heapscan_core::frame::Frame;
use heapscan_core::scan::{InputScan, PageScan, Scan};
use heapscan_core::tuple::{Value, Varlena};

use self::inputs::OtherInput;
use crate::backend::{self, heapscan_backend};
use crate::handle::{build_in, size_of_handle};
use crate::plan::{heapscan_expr, heapscan_plan};
use crate::status::{Failure, Result, call, heapscan_error, heapscan_status};
use crate::value::{heapscan_datum, heapscan_value};

/// Fills `size` bytes with the decompressed contents of a value that is stored out of line, and says whether
/// it could. A host that reads files passes this on to heapscan_toast_fetch.
pub type heapscan_fetcher = Option<
    unsafe extern "C" fn(context: *mut c_void, datum: heapscan_datum, contents: *mut c_void, size: usize) -> bool,
>;

pub(crate) struct HostOperator {
    fetcher: heapscan_fetcher,
    context: *mut c_void,
}

impl Operators for HostOperator {
    fn fetch(&mut self, value: Varlena<'_>, contents: &mut [u8]) -> bool {
        let datum = Value::Varlena(value).datum();
        self.fetcher
            .is_some_and(|fetch| unsafe { fetch(self.context, datum, contents.as_mut_ptr().cast(), contents.len()) })
    }
}

/// One thread's execution of a plan: its constants and its scratch space.
pub struct heapscan_scan {
    /// It lives beside the handle and not in it, so that borrowing the handle leaves `current` valid.
    scan: *mut Scan<'static>,
    /// Borrows `scan`, which is therefore changed only through [`heapscan_scan::between_inputs`].
    current: Current,
    operator: HostOperator,
}

/// What a scan has been started on.
#[repr(u8)]
#[allow(clippy::large_enum_variant, reason = "there is one for a scan, and no allocator")]
enum Current {
    Nothing,
    Page(PageScan<'static>),
    Other(InputScan<'static, OtherInput>),
}

impl Current {
    #[inline(always)]
    fn frame(&mut self) -> Option<&mut Frame<'static>> {
        match self {
            Self::Page(page) => Some(page),
            Self::Other(other) => Some(other),
            Self::Nothing => None,
        }
    }
}

impl heapscan_scan {
    #[inline(always)]
    fn between_inputs(&mut self) -> &'static mut Scan<'static> {
        self.current = Current::Nothing;
        // SAFETY: `heapscan_scan_init` put a scan there, and its only other borrower has just gone.
        unsafe { &mut *self.scan }
    }

    #[inline(always)]
    pub(crate) fn frame(&mut self) -> Result<(&mut Frame<'static>, &mut HostOperator)> {
        Ok((self.current.frame().ok_or(NOT_ON_A_PAGE)?, &mut self.operator))
    }
}

const NOT_ON_A_PAGE: Failure = Failure::invalid(c"the scan is not on a page");

/// The memory that heapscan_scan_init needs for the plan as it now stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_size(plan: *const heapscan_plan) -> usize {
    let arena_size = || -> Result<usize> { Ok(Scan::memory_size(unsafe { &arg!(input, plan).0 })) };
    size_of_handle::<Parts>(arena_size().unwrap_or(0))
}

struct Parts {
    handle: heapscan_scan,
    scan: Scan<'static>,
}

/// Makes a scan. It copies the plan, but keeps the plan's layout and the bytes of its constants.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_init(
    memory: *mut c_void,
    size: usize,
    plan: *const heapscan_plan,
    backend: heapscan_backend,
    scan: *mut *mut heapscan_scan,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let needed = heapscan_scan_size(plan);
            let (scan, plan, backend) = (arg!(output, scan), &arg!(input, plan).0, backend::choose(backend)?);
            let operator = HostOperator { fetcher: None, context: ptr::null_mut() };
            let handle = heapscan_scan { scan: ptr::null_mut(), current: Current::Nothing, operator };
            let parts =
                build_in(memory, size, needed, |arena| Ok(Parts { handle, scan: Scan::new(plan, backend, arena)? }))?;
            (*parts).handle.scan = &raw mut (*parts).scan;
            Ok(scan.write(&raw mut (*parts).handle))
        })
    }
}

/// Sets the function that gets values which are stored out of line, and keeps `context`. They go to the
/// decompression buffer. Rows that need one are undecided if it does not fit there, or without this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_set_fetcher(
    scan: *mut heapscan_scan,
    fetcher: heapscan_fetcher,
    context: *mut c_void,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let operator = &mut arg!(object, scan).operator;
            operator.fetcher = fetcher;
            operator.context = context;
            Ok(())
        })
    }
}

/// The body of each function that changes a scan between pages.
pub(crate) unsafe fn change(
    scan: *mut heapscan_scan,
    error: *mut heapscan_error,
    body: impl FnOnce(&mut Scan<'static>) -> Result<()>,
) -> heapscan_status {
    unsafe { call(error, || body(arg!(object, scan).between_inputs())) }
}

/// Says that the host settles the rows that the scan cannot. They then come back in heapscan_found.undecided and
/// from heapscan_scan_fold_rows. Without this, such a row gives HEAPSCAN_UNDECIDED. It ends the current page.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_hand_back_undecided(
    scan: *mut heapscan_scan,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        change(scan, error, |scan| {
            scan.hand_back_undecided();
            Ok(())
        })
    }
}

/// Gives expressions a buffer to decompress values in, which the scan keeps. A row is undecided if the
/// values that one function needs of it do not fit together, as is every compressed one without this. A
/// value is decompressed once a batch if all of the batch's fit, for which 255 times the page's size is
/// always enough. It ends the current page.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_set_decompression_buffer(
    scan: *mut heapscan_scan,
    buffer: *mut c_void,
    size: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        change(scan, error, |scan| {
            scan.set_decompression_buffer(arg!(buffer, buffer, size));
            Ok(())
        })
    }
}

/// Bounds the work for one batch in each call, so that the host gets to honour a cancel. A step is about
/// one byte compared or decompressed, and rows that a call cannot afford are undecided. Without a limit, a
/// LIKE may take its pattern's length times its text's for each row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_set_work_limit(
    scan: *mut heapscan_scan,
    steps: u64,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let handle = arg!(object, scan);
            match handle.current.frame() {
                Some(frame) => frame.set_work_limit(steps),
                None => handle.between_inputs().set_work_limit(steps),
            }
            Ok(())
        })
    }
}

/// Gives a constant or a parameter a new value, whose bytes are kept, not copied. A NULL value also
/// makes a list a NULL array. It ends the current page.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_bind(
    scan: *mut heapscan_scan,
    constant: heapscan_expr,
    value: *const heapscan_value,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { change(scan, error, |scan| Ok(scan.bind(Expr::from_number(constant), arg!(input, value).read()?)?)) }
}

/// Makes a constant or a list unbound, so that rows which reach it are undecided. It ends the current page.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_unbind(
    scan: *mut heapscan_scan,
    constant: heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { change(scan, error, |scan| Ok(scan.unbind(Expr::from_number(constant))?)) }
}

/// Says whether a row has been left undecided because it needed this unbound constant or list.
///
/// Evaluating that row would have evaluated the constant too. So a host whose constants may fail can
/// wait for this before it computes them, and never raises an error that it otherwise would not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_awaits(
    scan: *const heapscan_scan,
    constant: heapscan_expr,
    awaited: *mut bool,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (handle, constant) = (arg!(input, scan), Expr::from_number(constant));
            Ok(arg!(output, awaited).write(match &handle.current {
                Current::Page(page) => page.awaits(constant),
                Current::Other(other) => other.awaits(constant),
                // SAFETY: `heapscan_scan_init` put a scan there, and nothing borrows it.
                Current::Nothing => (*handle.scan).awaits(constant),
            }))
        })
    }
}

//! Lists, for IN, ANY and ALL.

use core::ffi::c_void;

use heapscan_core::expr::{Expr, List, MAX_LIST_LENGTH};
use heapscan_core::memory::Arena;
use heapscan_core::scan::Scan;

use crate::handle::{build_in, size_of_handle};
use crate::plan::heapscan_expr;
use crate::scan::{change, heapscan_scan};
use crate::status::{Failure, Result, call, heapscan_error, heapscan_status};
use crate::value::{heapscan_type, heapscan_value, type_from};

/// A count that is too large is refused before its items or its memory are looked at.
fn expect_short(count: usize) -> Result<()> {
    if count > MAX_LIST_LENGTH { Err(Failure::limit(c"a list has at most 4194304 items")) } else { Ok(()) }
}

/// The memory that heapscan_scan_bind_list needs for `count` items.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_scan_list_size(count: usize) -> usize {
    Scan::list_memory_size(count)
}

/// Gives a heapscan_plan_quantified its list: up to 4194304 items, in any order, NULLs included. It is
/// built in `memory`, which the scan keeps, as it does the items' bytes. To use the same memory for
/// a new list, unbind the old one first. It ends the current page.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_bind_list(
    scan: *mut heapscan_scan,
    quantified: heapscan_expr,
    items: *const heapscan_value,
    count: usize,
    memory: *mut c_void,
    size: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        change(scan, error, |scan| {
            expect_short(count)?;
            let (items, memory) = (heapscan_value::read_all(arg!(inputs, items, count))?, arg!(memory, memory, size));
            Ok(scan.bind_list(Expr::from_number(quantified), items, &mut Arena::new(memory))?)
        })
    }
}

/// A list that the host fills in pieces, so that no call takes long. Any number of scans may then use it.
pub struct heapscan_list(List<'static>);

/// The memory that heapscan_list_init needs.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_list_size(capacity: usize) -> usize {
    size_of_handle::<heapscan_list>(List::memory_size(capacity))
}

/// Makes an empty list with room for `capacity` items, for a heapscan_plan_quantified of these two types.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_list_init(
    memory: *mut c_void,
    size: usize,
    operand_type: heapscan_type,
    item_type: heapscan_type,
    capacity: usize,
    list: *mut *mut heapscan_list,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            expect_short(capacity)?;
            let (operand_type, item_type) = (type_from(operand_type)?, type_from(item_type)?);
            Ok(arg!(output, list).write(build_in(memory, size, heapscan_list_size(capacity), |arena| {
                Ok(heapscan_list(List::new(operand_type, item_type, capacity, arena)?))
            })?))
        })
    }
}

/// Adds items, NULLs included, to a list that no scan is using. Their bytes are kept, not copied. After a
/// failure, those before the one at fault have been added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_list_add(
    list: *mut heapscan_list,
    items: *const heapscan_value,
    count: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let list = &mut arg!(object, list).0;
            arg!(inputs, items, count).iter().try_for_each(|item| Ok(list.add(item.read()?)?))
        })
    }
}

/// Like heapscan_scan_bind_list for such a list, which the scan keeps. It ends the current page.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_use_list(
    scan: *mut heapscan_scan,
    quantified: heapscan_expr,
    list: *const heapscan_list,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { change(scan, error, |scan| Ok(scan.use_list(Expr::from_number(quantified), &arg!(input, list).0)?)) }
}

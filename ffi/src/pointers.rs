//! From C's pointers to references, refusing those that are NULL or misaligned.

use core::ffi::{CStr, c_char, c_void};
use core::mem::MaybeUninit;
use core::ptr::NonNull;
use core::slice;

use crate::status::{Failure, HEAPSCAN_INVALID_ARGUMENT, HEAPSCAN_MISALIGNED, HEAPSCAN_NULL_POINTER, Result};

/// The messages that name one argument.
pub(crate) struct Name {
    pub(crate) null: &'static CStr,
    pub(crate) misaligned: &'static CStr,
}

pub(crate) const fn message(text: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(text.as_bytes()) {
        Ok(message) => message,
        Err(_) => c"",
    }
}

/// `arg!(input, page, size)` calls `input(page, size, name)`, where errors name the argument `page`.
macro_rules! arg {
    ($convert:ident, $pointer:expr $(, $count:expr)?) => {
        $crate::pointers::$convert($pointer, $($count,)? &const {
            $crate::pointers::Name {
                null: $crate::pointers::message(concat!("`", stringify!($pointer), "` is NULL\0")),
                misaligned: $crate::pointers::message(concat!("`", stringify!($pointer), "` is misaligned\0")),
            }
        })?
    };
}

#[inline(always)]
pub(crate) fn checked<T>(pointer: *const T, name: &Name) -> Result<NonNull<T>> {
    match NonNull::new(pointer.cast_mut()) {
        None => Err(Failure::new(HEAPSCAN_NULL_POINTER, name.null)),
        Some(pointer) if !pointer.is_aligned() => Err(Failure::new(HEAPSCAN_MISALIGNED, name.misaligned)),
        Some(pointer) => Ok(pointer),
    }
}

#[inline(always)]
fn checked_array<T>(pointer: *const T, count: usize, name: &Name) -> Result<*mut T> {
    if count > isize::MAX as usize / size_of::<T>() {
        return Err(Failure::new(HEAPSCAN_INVALID_ARGUMENT, c"a size is larger than any array can be"));
    }
    Ok(if count == 0 { NonNull::dangling() } else { checked(pointer, name)? }.as_ptr())
}

#[inline(always)]
pub(crate) unsafe fn input<'a, T>(pointer: *const T, name: &Name) -> Result<&'a T> {
    Ok(unsafe { checked(pointer, name)?.as_ref() })
}

#[inline(always)]
pub(crate) unsafe fn object<'a, T>(pointer: *mut T, name: &Name) -> Result<&'a mut T> {
    Ok(unsafe { checked(pointer, name)?.as_mut() })
}

#[inline(always)]
pub(crate) unsafe fn output<'a, T>(pointer: *mut T, name: &Name) -> Result<&'a mut MaybeUninit<T>> {
    unsafe { object(pointer.cast(), name) }
}

#[inline(always)]
pub(crate) unsafe fn inputs<'a, T>(pointer: *const T, count: usize, name: &Name) -> Result<&'a [T]> {
    Ok(unsafe { slice::from_raw_parts(checked_array(pointer, count, name)?, count) })
}

/// A type of which all bytes are a value, as they are not of `bool`.
pub(crate) trait AnyBytes {}

impl AnyBytes for i8 {}
impl AnyBytes for u8 {}
impl AnyBytes for u16 {}
impl AnyBytes for u32 {}
impl AnyBytes for i64 {}
impl AnyBytes for u64 {}
impl<T> AnyBytes for MaybeUninit<T> {}

/// For arrays that the callee writes to. C need not have initialised one: to the Rust compiler it holds some
/// fixed bytes, as it never sees the caller. `prelink.sh` makes sure of that by dropping the bitcode.
#[inline(always)]
pub(crate) unsafe fn outputs<'a, T: AnyBytes>(pointer: *mut T, count: usize, name: &Name) -> Result<&'a mut [T]> {
    Ok(unsafe { slice::from_raw_parts_mut(checked_array(pointer, count, name)?, count) })
}

#[inline(always)]
pub(crate) unsafe fn bytes<'a>(pointer: *const c_void, size: usize, name: &Name) -> Result<&'a [u8]> {
    unsafe { inputs(pointer.cast(), size, name) }
}

#[inline(always)]
pub(crate) unsafe fn buffer<'a>(pointer: *mut c_void, size: usize, name: &Name) -> Result<&'a mut [u8]> {
    unsafe { outputs(pointer.cast(), size, name) }
}

/// The bytes of a C string, without its NUL.
pub(crate) unsafe fn string<'a>(pointer: *const c_char, name: &Name) -> Result<&'a [u8]> {
    let start = checked(pointer, name)?.as_ptr().cast::<u8>();
    // The volatile read keeps the compiler from calling `strlen`, which a freestanding host need not have.
    let length = (0..).take_while(|&index| unsafe { start.add(index).read_volatile() } != 0).count();
    Ok(unsafe { slice::from_raw_parts(start, length) })
}

/// Memory to build in. It is 8-byte aligned, as the header demands.
pub(crate) unsafe fn memory<'a>(pointer: *mut c_void, size: usize, name: &Name) -> Result<&'a mut [MaybeUninit<u8>]> {
    checked(pointer.cast::<Aligned>(), name)?;
    unsafe { outputs(pointer.cast(), size, name) }
}

#[repr(align(8))]
struct Aligned;

/// A page that others may be writing to.
#[inline(always)]
pub(crate) unsafe fn page<'a>(
    pointer: *const c_void,
    size: usize,
    name: &Name,
) -> Result<heapscan_core::page::Page<'a>> {
    Ok(unsafe { heapscan_core::page::Page::from_shared(checked(pointer.cast(), name)?, size) }?)
}

/// A tuple whose header others may be writing to.
#[inline(always)]
pub(crate) unsafe fn tuple<'a>(
    pointer: *const c_void,
    size: usize,
    name: &Name,
) -> Result<heapscan_core::tuple::Tuple<'a>> {
    let start = checked(pointer.cast::<u8>(), name)?;
    checked_array(start.as_ptr(), size, name)?;
    Ok(unsafe { heapscan_core::tuple::Tuple::from_shared(start, size) }?)
}

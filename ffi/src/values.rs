//! The values of any expression.

use core::ffi::c_void;
use core::ptr;

use heapscan_core::expr::Expr;
use heapscan_core::mask::rows;
use heapscan_core::vector::{Kind, Values};

use crate::numeric::heapscan_numeric;
use crate::plan::heapscan_expr;
use crate::scan::heapscan_scan;
use crate::status::{Failure, Result, call, heapscan_error, heapscan_status};
use crate::value::{heapscan_datum, heapscan_type};

/// Contents without a header. A char(n) has its trailing spaces, and a name ends before its NUL.
#[repr(C)]
pub struct heapscan_bytes {
    /// Where they start.
    pub bytes: *const c_void,
    /// How many there are.
    pub length: usize,
}

/// The values of up to 64 rows. Of its arrays only the one for its type is written, and it means something only for `rows`.
#[repr(C)]
pub struct heapscan_values {
    /// The rows that have a value.
    pub rows: u64,
    /// The rows that are NULL.
    pub nulls: u64,
    /// The rows whose value only the host can get.
    pub undecided: u64,
    /// For bool: the rows that are true.
    pub truth: u64,
    /// Their type.
    pub value_type: heapscan_type,
    /// Zero.
    pub reserved: [u64; 3],
    /// For every other by-value type.
    pub words: [heapscan_datum; 64],
    /// For text of all kinds, bytea and uuid.
    pub bytes: [heapscan_bytes; 64],
    /// For numeric.
    pub numerics: [heapscan_numeric; 64],
}

impl heapscan_values {
    /// `place` is valid for writes. It need not be initialized, so no reference to it is made.
    pub(crate) unsafe fn write(place: *mut Self, values: &Values<'_>) -> Result<()> {
        let outcome = values.outcome();
        unsafe {
            (*place).rows = values.rows();
            (*place).nulls = outcome.nulls;
            (*place).undecided = outcome.undecided;
            (*place).truth = outcome.truth;
            (*place).value_type = values.ty() as heapscan_type;
            (*place).reserved = [0; 3];
        }
        match values.kind() {
            Kind::Opaque | Kind::Bools => {}
            Kind::Words => unsafe { values.words().into_iter().for_each(|words| (*place).words = *words) },
            Kind::Bytes => {
                for row in rows(values.rows()) {
                    let contents = values.get::<&[u8]>(row)?.unwrap_or(&[]);
                    let bytes = heapscan_bytes { bytes: ptr::from_ref(contents).cast(), length: contents.len() };
                    unsafe { (*place).bytes[row % 64] = bytes };
                }
            }
            Kind::Numerics => {
                for row in rows(values.rows()) {
                    if let Some(numeric) = values.get(row)? {
                        unsafe { (*place).numerics[row % 64] = heapscan_numeric::of(numeric) };
                    }
                }
            }
            _ => return Err(Failure::invalid(c"unknown kind of values")),
        }
        Ok(())
    }
}

/// Gives the values of any expression of the plan, for some of the rows that are left. For a varlena
/// column, ask for its heapscan_plan_column as text or bytea.
///
/// Bytes are valid until the next batch. Compressed ones stay in the decompression buffer for so long, and
/// those that do not fit beside the others are undecided.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_values(
    scan: *mut heapscan_scan,
    expr: heapscan_expr,
    rows: u64,
    values: *mut heapscan_values,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let ((frame, operator), place) = (arg!(object, scan).frame()?, arg!(checked, values));
            let [values] = frame.values([Expr::from_number(expr)], rows, operator)?;
            heapscan_values::write(place.as_ptr(), &values)
        })
    }
}

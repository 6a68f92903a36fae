//! Export: rows as the text of COPY.

use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;

use heapscan_core::export::{Exporter, Field, Label, SqlType};

use crate::handle::{build_in, size_of_handle};
use crate::scan::heapscan_scan;
use crate::status::{Failure, Result, call, expect_zero, heapscan_error, heapscan_status};
use crate::value::heapscan_value;

/// One value of an enum: a row of pg_enum.
#[repr(C)]
pub struct heapscan_label {
    /// What a column stores for it.
    pub oid: u32,
    /// Its text, up to the first NUL.
    pub text: [c_char; 64],
}

static_assertions::assert_eq_size!(heapscan_label, Label);

/// The flags of a heapscan_field: HEAPSCAN_FIELD_*.
pub type heapscan_field_flags = u32;
/// The column holds arrays of the type that the rest describes. It is for arrays of enums and of domains,
/// whose own OIDs the library cannot know.
pub const HEAPSCAN_FIELD_ARRAY: heapscan_field_flags = 1;
/// The type is an enum with `labels`, whatever its OID.
pub const HEAPSCAN_FIELD_ENUM: heapscan_field_flags = 2;
/// The stored bytes are exported as a bytea, whatever the type and the two flags above.
pub const HEAPSCAN_FIELD_HEX: heapscan_field_flags = 4;
/// The server is older than 17, so its largest and smallest interval are no infinities.
pub const HEAPSCAN_FIELD_BEFORE_17: heapscan_field_flags = 8;
/// In Arrow the field is the server's text, which every value has.
pub const HEAPSCAN_FIELD_ARROW_AS_TEXT: heapscan_field_flags = 16;
/// In Arrow a value that the field's type cannot hold, such as an infinite date, is NULL and no error.
pub const HEAPSCAN_FIELD_ARROW_NULL_IF_UNFIT: heapscan_field_flags = 32;
const KNOWN_FLAGS: heapscan_field_flags = 63;

/// One column of an export.
#[repr(C)]
pub struct heapscan_field {
    /// The column of the table. The scan's plan must select it.
    pub column: u32,
    /// The OID of its type, or of a domain's base type. These are known, and the arrays of each: bool, "char",
    /// int2, int4, int8, oid, float4, float8, numeric, text, varchar, char(n), name, bytea, uuid, date, time,
    /// timetz, timestamp, timestamptz, interval, inet, cidr, json and jsonb.
    pub type_oid: u32,
    /// Its atttypmod, or 0. It makes a numeric(p,s) a decimal in Arrow; text does not depend on it.
    pub type_modifier: i32,
    /// Its attlen. Only HEAPSCAN_FIELD_HEX needs it.
    pub length: i32,
    /// How to read the rest.
    pub flags: heapscan_field_flags,
    /// For an enum: its labels in the order of their OIDs. Those of other enums may be among them.
    pub labels: *const heapscan_label,
    /// How many there are.
    pub label_count: usize,
    /// Zero.
    pub reserved: [u64; 2],
}

impl heapscan_field {
    unsafe fn read(&self) -> Result<Field<'static>> {
        expect_zero(&self.reserved)?;
        expect_zero(&[(self.flags & !KNOWN_FLAGS).into()])?;
        let has = |flag| self.flags & flag != 0;
        let labels = self.labels.cast::<Label>();
        let mut ty = if has(HEAPSCAN_FIELD_HEX) {
            SqlType::hex(self.length.try_into().map_err(|_| Failure::invalid(c"no type has this length"))?)
        } else if has(HEAPSCAN_FIELD_ENUM) {
            SqlType::enumeration(unsafe { arg!(inputs, labels, self.label_count) })?
        } else {
            SqlType::of(self.type_oid)?
        };
        if has(HEAPSCAN_FIELD_ARRAY) && !has(HEAPSCAN_FIELD_HEX) {
            ty = ty.array()?;
        }
        if has(HEAPSCAN_FIELD_BEFORE_17) {
            ty = ty.before_17();
        }
        let mut field = Field::new(self.column as usize, ty.with_modifier(self.type_modifier));
        if has(HEAPSCAN_FIELD_ARROW_AS_TEXT) {
            field = field.arrow_as_text();
        }
        if has(HEAPSCAN_FIELD_ARROW_NULL_IF_UNFIT) {
            field = field.arrow_null_if_unfit();
        }
        Ok(field)
    }
}

/// The fields of an export, and room to decompress one value.
pub struct heapscan_exporter(pub(crate) Exporter<'static>);

/// How far heapscan_scan_print got.
#[repr(C)]
pub struct heapscan_printed {
    /// The rows that were printed: the first so many of those offered.
    pub rows: u64,
    /// The row after those, if it has a value that only the host can get.
    pub undecided: u64,
    /// How many bytes the rows take.
    pub length: usize,
}

/// Checks one field as heapscan_exporter_init does, so that a host can name the column that is refused. A
/// type that can only be exported as hex gives HEAPSCAN_TYPE_MISMATCH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_field_check(
    field: *const heapscan_field,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || arg!(input, field).read()) }
}

/// The memory that heapscan_exporter_init needs.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_exporter_size(count: usize, decompressed_size: usize) -> usize {
    size_of_handle::<heapscan_exporter>(Exporter::memory_size(count, decompressed_size))
}

/// Makes an exporter of `count` fields, and keeps their labels. It exports compressed values of up to
/// `decompressed_size` bytes, and leaves larger ones to the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_exporter_init(
    memory: *mut c_void,
    size: usize,
    fields: *const heapscan_field,
    count: usize,
    decompressed_size: usize,
    exporter: *mut *mut heapscan_exporter,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let needed = heapscan_exporter_size(count, decompressed_size);
            let (exporter, fields) = (arg!(output, exporter), arg!(inputs, fields, count));
            // All are checked first, so that the core can take them as a plain iterator.
            fields.iter().try_for_each(|field| field.read().map(drop))?;
            let fields = fields.iter().map(|field| field.read().unwrap_or(Field::new(0, SqlType::hex(0))));
            Ok(exporter.write(build_in(memory, size, needed, |arena| {
                Ok(heapscan_exporter(Exporter::new(fields, decompressed_size, arena)?))
            })?))
        })
    }
}

/// Gives the database's encoding, as heapscan_database has it: 6 is UTF-8. Arrow's strings are UTF-8, so without this
/// any text but ASCII is an error there. LATIN1 is converted, and others are not. COPY's text is left as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_exporter_set_encoding(
    exporter: *mut heapscan_exporter,
    encoding: u32,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            arg!(object, exporter).0.set_encoding(encoding);
            Ok(())
        })
    }
}

/// Prints some of the rows that are left in the scan's batch as COPY does, in their order and each one whole.
/// The text is that of a server with default settings whose time zone is UTC. No NUL follows it, and the rest
/// of the buffer is scratch space.
///
/// It stops before a row that it cannot print, and the host offers the rest again. If that row is undecided,
/// the host first takes it from heapscan_scan_row, puts the contents in place of each value that is compressed
/// or out of line, and calls heapscan_exporter_print_row. Any other such row is an error once it is the first
/// offered: HEAPSCAN_DAMAGED, or HEAPSCAN_BUFFER_TOO_SMALL, for which the host gives more room.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_print(
    scan: *mut heapscan_scan,
    exporter: *mut heapscan_exporter,
    rows: u64,
    buffer: *mut c_void,
    size: usize,
    printed: *mut heapscan_printed,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let ((frame, _), printed) = (arg!(object, scan).frame()?, arg!(output, printed));
            let done = frame.print(&mut arg!(object, exporter).0, rows, arg!(buffer, buffer, size))?;
            Ok(printed.write(heapscan_printed { rows: done.rows, undecided: done.undecided, length: done.length }))
        })
    }
}

/// Gives the value of each of the exporter's `count` fields in one of the rows that are left, as it is stored.
/// `row` is from 0 to 63. The `bytes` of a HEAPSCAN_VALUE_VARLENA are its datum.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_row(
    scan: *mut heapscan_scan,
    exporter: *const heapscan_exporter,
    row: u32,
    values: *mut heapscan_value,
    count: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    let values = values.cast::<MaybeUninit<heapscan_value>>();
    unsafe {
        call(error, || {
            let ((frame, _), places) = (arg!(object, scan).frame()?, arg!(outputs, values, count));
            let row = frame.row(&arg!(input, exporter).0, row as usize)?;
            if row.len() != count {
                return Err(Failure::invalid(c"`count` is not the number of the exporter's fields"));
            }
            for (place, value) in places.iter_mut().zip(row) {
                place.write(heapscan_value::of(value));
            }
            Ok(())
        })
    }
}

/// Prints a row that the host has got itself, with its newline: one value of any size for each field.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_exporter_print_row(
    exporter: *mut heapscan_exporter,
    values: *const heapscan_value,
    count: usize,
    buffer: *mut c_void,
    size: usize,
    length: *mut usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (length, row) = (arg!(output, length), heapscan_value::read_all(arg!(inputs, values, count))?);
            Ok(length.write(arg!(object, exporter).0.print_row(row, arg!(buffer, buffer, size))?))
        })
    }
}

/// The index of the field whose value the last export refused or left to the host, or HEAPSCAN_NO_FIELD if no
/// value was to blame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_exporter_failed_field(exporter: *const heapscan_exporter) -> u32 {
    let field = || -> Result<Option<usize>> { Ok(unsafe { arg!(input, exporter) }.0.failed_field()) };
    field().unwrap_or(None).map_or(HEAPSCAN_NO_FIELD, |field| field as u32)
}

/// What heapscan_exporter_failed_field gives if no value was to blame.
pub const HEAPSCAN_NO_FIELD: u32 = 0xffff_ffff;

//! Reading variable-length values: their forms, compression, and numerics.

use core::ffi::{c_char, c_void};
use core::ptr;

use heapscan_core::tuple::{Compression, Form, Numeric, NumericBuffer, Value, Varlena};

use crate::status::{Failure, Result, call, heapscan_error, heapscan_status, variant};
use crate::value::{heapscan_datum, heapscan_value};

/// How a value is compressed: HEAPSCAN_COMPRESSION_*.
pub type heapscan_compression = u32;
/// Not compressed.
pub const HEAPSCAN_COMPRESSION_NONE: heapscan_compression = 0;
/// PostgreSQL's own method.
pub const HEAPSCAN_COMPRESSION_PGLZ: heapscan_compression = 1;
/// An LZ4 block without a frame.
pub const HEAPSCAN_COMPRESSION_LZ4: heapscan_compression = 2;

const METHODS: &[(heapscan_compression, Compression)] =
    &[(HEAPSCAN_COMPRESSION_PGLZ, Compression::Pglz), (HEAPSCAN_COMPRESSION_LZ4, Compression::Lz4)];

/// What a varlena holds.
#[repr(C)]
pub struct heapscan_varlena_info {
    /// The contents, or their compressed stream. NULL if they are stored out of line.
    pub bytes: *const c_void,
    /// How many bytes that is, here or in the TOAST relation.
    pub length: usize,
    /// The size of the contents once decompressed.
    pub size: usize,
    /// The bytes at the datum's address, header included: what a copy of the datum takes.
    pub stored_length: usize,
    /// How the bytes are compressed.
    pub compression: heapscan_compression,
    /// For a value stored out of line, its chunk_id; else 0.
    pub toast_value: u32,
    /// For a value stored out of line, the OID of the TOAST relation; else 0.
    pub toast_relation: u32,
    /// Zero.
    pub reserved: [u64; 2],
}

/// Reads no byte past the value's end, as a datum comes without a length.
unsafe fn varlena_at<'a>(datum: heapscan_datum) -> Result<Varlena<'a>> {
    let datum = ptr::with_exposed_provenance::<c_void>(datum as usize);
    let header_size = Varlena::header_size(*unsafe { arg!(bytes, datum, 1) }.first().unwrap_or(&0));
    let size = Varlena::stored_size(unsafe { arg!(bytes, datum, header_size) })?;
    Ok(Varlena::new(unsafe { arg!(bytes, datum, size) })?)
}

/// Says what the datum of a varlena column holds. The datum must come from a deformer or a scan, which
/// have checked its length, or be as trustworthy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_varlena_inspect(
    datum: heapscan_datum,
    info: *mut heapscan_varlena_info,
    error: *mut heapscan_error,
) -> heapscan_status {
    let inline = |bytes: &[u8], size, method: Option<Compression>| heapscan_varlena_info {
        bytes: bytes.as_ptr().cast(),
        length: bytes.len(),
        size,
        compression: METHODS
            .iter()
            .find(|(_, known)| Some(*known) == method)
            .map_or(HEAPSCAN_COMPRESSION_NONE, |&(number, _)| number),
        toast_value: 0,
        toast_relation: 0,
        stored_length: 0,
        reserved: [0; 2],
    };
    unsafe {
        call(error, || {
            let (info, varlena) = (arg!(output, info), varlena_at(datum)?);
            let held = match varlena.form()? {
                Form::Plain(contents) => inline(contents, contents.len(), None),
                Form::Compressed { method, size, stream } => inline(stream, size, Some(method)),
                Form::External(pointer) => heapscan_varlena_info {
                    bytes: ptr::null(),
                    length: pointer.stored_size,
                    toast_value: pointer.value_id,
                    toast_relation: pointer.relation,
                    ..inline(&[], pointer.size, pointer.compression)
                },
                _ => return Err(Failure::invalid(c"unknown form of varlena")),
            };
            Ok(info.write(heapscan_varlena_info { stored_length: varlena.stored().len(), ..held }))
        })
    }
}

/// Decompresses a stream into exactly `size` bytes, as heapscan_varlena_inspect reports them. A stream
/// that gives more, less or nonsense is HEAPSCAN_DAMAGED, and HEAPSCAN_COMPRESSION_NONE is refused. The
/// stream of a value stored out of line is its chunks joined in order, without their first 4 bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_decompress(
    compression: heapscan_compression,
    stream: *const c_void,
    length: usize,
    contents: *mut c_void,
    size: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let method = variant(METHODS, compression, c"unknown compression method")?;
            Ok(method.decompress(arg!(bytes, stream, length), arg!(buffer, contents, size))?)
        })
    }
}

/// Prints a numeric's contents, of any length, as the server does, with a NUL after them. `text_length`
/// gets their length without the NUL, even when the status is HEAPSCAN_BUFFER_TOO_SMALL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_numeric_print(
    contents: *const c_void,
    length: usize,
    text: *mut c_char,
    capacity: usize,
    text_length: *mut usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (contents, text) = (arg!(bytes, contents, length), arg!(outputs, text, capacity));
            let mut needed = 0;
            Numeric::print(contents, |_| needed += 1)?;
            arg!(output, text_length).write(needed);
            *text.get_mut(needed).ok_or(Failure::too_small(c"the buffer is shorter than the text"))? = 0;
            let mut places = text.iter_mut();
            Ok(Numeric::print(contents, |byte| places.next().into_iter().for_each(|place| *place = byte as c_char))?)
        })
    }
}

/// Room for the contents of any numeric that the library makes.
pub const HEAPSCAN_NUMERIC_SIZE: usize = 80;
static_assertions::const_assert!(size_of::<NumericBuffer>() <= HEAPSCAN_NUMERIC_SIZE);

/// Makes the numeric `units` / 10^`scale`, shown with `scale` decimals, of which there are at most 36.
/// `value` points into `buffer`, for which HEAPSCAN_NUMERIC_SIZE bytes are always enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_numeric_make(
    units: i64,
    scale: u32,
    buffer: *mut c_void,
    capacity: usize,
    value: *mut heapscan_value,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (value, buffer, mut room) =
                (arg!(output, value), arg!(buffer, buffer, capacity), NumericBuffer::default());
            let numeric = scale.try_into().ok().and_then(|scale| Numeric::new(units.into(), scale));
            let contents = numeric.ok_or(Failure::limit(c"the scale is at most 36"))?.encode(&mut room);
            let copy = buffer
                .get_mut(..contents.len())
                .ok_or(Failure::too_small(c"the buffer is shorter than the numeric"))?;
            copy.copy_from_slice(contents);
            Ok(value.write(heapscan_value::of(Value::Bytes(copy))))
        })
    }
}

//! Reading variable-length values: their forms and their compression.

use core::ffi::c_void;
use core::ptr;

use heapscan_core::tuple::{Compression, Form, Varlena};

use crate::status::{Failure, Result, call, heapscan_error, heapscan_status, variant};
use crate::value::heapscan_datum;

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
#[inline(always)]
pub(crate) unsafe fn varlena_at<'a>(datum: heapscan_datum) -> Result<Varlena<'a>> {
    let datum = ptr::with_exposed_provenance::<c_void>(datum as usize);
    let first = *unsafe { arg!(bytes, datum, 1) }.first().unwrap_or(&0);
    let header_size = Varlena::header_size(first);
    if header_size == 1 {
        return Ok(Varlena::new(unsafe { arg!(bytes, datum, Varlena::stored_size(&[first])?) })?);
    }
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

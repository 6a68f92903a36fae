//! An exporter's fields as the Arrow C data interface describes them.

use core::ffi::{CStr, c_char};
use core::ptr;

use super::data_type::ArrowType;
use super::holders::{Family, Head, Node, Owner};
use crate::error::{Error, Result};
use crate::export::exporter::Exporter;
use crate::export::text::Text;
use crate::invariant::Invariant;
use crate::memory::Arena;

const NULLABLE: i64 = 2;
/// One pair of a key and a value. The count and each length take 32 bits.
const UUID_METADATA: &[u8] = b"\x01\0\0\0\x14\0\0\0ARROW:extension:name\x0a\0\0\0arrow.uuid";
/// The longest are `d:38,36` and `tsu:UTC`, and a NUL follows.
const FORMAT_SIZE: usize = 8;

/// C's `struct ArrowSchema`. It is for a consumer to take over and release; dropping it releases nothing.
#[derive(Debug)]
#[repr(transparent)]
#[must_use]
pub struct ArrowSchema(Node<SchemaHead>);

#[derive(Clone, Copy, Debug)]
#[repr(C)]
struct SchemaHead {
    format: *const c_char,
    name: *const c_char,
    metadata: *const c_char,
    flags: i64,
    child_count: i64,
}

impl Head for SchemaHead {
    const EMPTY: Self =
        Self { format: ptr::null(), name: ptr::null(), metadata: ptr::null(), flags: 0, child_count: 0 };

    fn child_count(&self) -> usize {
        self.child_count as usize
    }
}

impl ArrowSchema {
    /// The most memory that [`ArrowSchema::new`] takes.
    pub fn memory_size<'n>(names: impl IntoIterator<Item = &'n CStr, IntoIter: ExactSizeIterator>) -> usize {
        let names = names.into_iter();
        let family = Family::<SchemaHead>::memory_size(names.len());
        names.fold(family, |size, name| size.saturating_add(FORMAT_SIZE + name.to_bytes_with_nul().len()))
    }

    /// The type of an exporter's batches: a struct with a nullable child for each field. It copies the names.
    pub fn new<'n>(
        exporter: &Exporter<'_>,
        names: impl IntoIterator<Item = &'n CStr, IntoIter: ExactSizeIterator>,
        owner: Owner,
        arena: &mut Arena<'static>,
    ) -> Result<Self> {
        let names = names.into_iter();
        let count = exporter.fields().len();
        if names.len() != count {
            return Err(Error::invalid(c"there must be one name for each field of the exporter"));
        }
        let family = Family::new(count, arena)?;
        let mut fields = exporter.fields().iter().zip(names);
        let child = || {
            let (field, name) = fields.next().or_internal_error()?;
            let ty = field.arrow_type();
            if name.to_str().is_err() {
                return Err(Error::invalid(c"a field's name is not UTF-8"));
            }
            let format = arena.slice(FORMAT_SIZE, 0)?;
            put_format(ty, &mut Text::new(format));
            Ok(SchemaHead {
                format: format.as_ptr().cast(),
                name: arena.copy(name.to_bytes_with_nul())?.as_ptr().cast(),
                metadata: if ty == ArrowType::Uuid { UUID_METADATA.as_ptr().cast() } else { ptr::null() },
                flags: NULLABLE,
                child_count: 0,
            })
        };
        let parent =
            SchemaHead { format: c"+s".as_ptr(), name: c"".as_ptr(), child_count: count as i64, ..SchemaHead::EMPTY };
        family.into_parent(parent, owner, child).map(Self)
    }
}

fn put_format(ty: ArrowType, text: &mut Text<'_>) {
    let format: &[u8] = match ty {
        ArrowType::Bool => b"b",
        ArrowType::Int16 => b"s",
        ArrowType::Int32 => b"i",
        ArrowType::Int64 => b"l",
        ArrowType::UInt32 => b"I",
        ArrowType::Float32 => b"f",
        ArrowType::Float64 => b"g",
        ArrowType::Decimal128 { .. } => b"d:",
        ArrowType::Date32 => b"tdD",
        ArrowType::Time64 => b"ttu",
        ArrowType::Timestamp => b"tsu:",
        ArrowType::TimestampUtc => b"tsu:UTC",
        ArrowType::Interval => b"tin",
        ArrowType::Uuid => b"w:16",
        ArrowType::Binary => b"z",
        ArrowType::Utf8 => b"u",
    };
    text.bytes(format);
    if let ArrowType::Decimal128 { precision, scale } = ty {
        text.integer(precision.into());
        text.byte(b',');
        text.integer(scale.into());
    }
}

//! The built-in types whose values need no catalog. Their OIDs are the same in every version.

use std::sync::Arc;

use heapscan::export::SqlType;

use super::{DataType, Kind, Printer, Storage};
use crate::print::{containers, geometry, jsonpath, scalars, text_search};

pub(crate) const BOOL: u32 = 16;
pub(crate) const INT2: u32 = 21;
pub(crate) const INT4: u32 = 23;
pub(crate) const INT8: u32 = 20;
pub(crate) const TEXT: u32 = 25;
pub(crate) const OID: u32 = 26;
pub(crate) const TID: u32 = 27;
pub(crate) const XID: u32 = 28;
pub(crate) const BOX: u32 = 603;
pub(crate) const FLOAT4: u32 = 700;
pub(crate) const FLOAT8: u32 = 701;
pub(crate) const BPCHAR: u32 = 1042;
pub(crate) const VARCHAR: u32 = 1043;
pub(crate) const NUMERIC: u32 = 1700;

#[derive(Clone, Copy)]
enum Printed {
    ByLibrary,
    /// As the library prints the type with this OID.
    Like(u32),
    By(Printer),
    RangeOf(&'static str),
    MultirangeOf(&'static str),
}

use Printed::{By, ByLibrary, Like, MultirangeOf, RangeOf};

const fn word(length: i16) -> Storage {
    Storage::new(length, length as u8, true)
}

const fn fixed(length: i16, alignment: u8) -> Storage {
    Storage::new(length, alignment, false)
}

const VARLENA: Storage = Storage::VARLENA;
const WIDE_VARLENA: Storage = fixed(-1, 8);

const TYPES: &[(&str, u32, Storage, Printed)] = &[
    ("bit", 1560, VARLENA, By(scalars::bits)),
    ("bool", BOOL, word(1), ByLibrary),
    ("box", BOX, fixed(32, 8), By(geometry::rectangle)),
    ("bpchar", BPCHAR, VARLENA, ByLibrary),
    ("bytea", 17, VARLENA, ByLibrary),
    ("char", 18, word(1), ByLibrary),
    ("cid", 29, word(4), Like(OID)),
    ("cidr", 650, VARLENA, ByLibrary),
    ("circle", 718, fixed(24, 8), By(geometry::circle)),
    ("date", 1082, word(4), ByLibrary),
    ("datemultirange", 4535, VARLENA, MultirangeOf("date")),
    ("daterange", 3912, VARLENA, RangeOf("date")),
    ("float4", FLOAT4, word(4), ByLibrary),
    ("float8", FLOAT8, word(8), ByLibrary),
    ("inet", 869, VARLENA, ByLibrary),
    ("int2", INT2, word(2), ByLibrary),
    ("int2vector", 22, VARLENA, By(containers::int2_vector)),
    ("int4", INT4, word(4), ByLibrary),
    ("int4multirange", 4451, VARLENA, MultirangeOf("int4")),
    ("int4range", 3904, VARLENA, RangeOf("int4")),
    ("int8", INT8, word(8), ByLibrary),
    ("int8multirange", 4536, WIDE_VARLENA, MultirangeOf("int8")),
    ("int8range", 3926, WIDE_VARLENA, RangeOf("int8")),
    ("interval", 1186, fixed(16, 8), ByLibrary),
    ("json", 114, VARLENA, ByLibrary),
    ("jsonb", 3802, VARLENA, ByLibrary),
    ("jsonpath", 4072, VARLENA, By(jsonpath::print)),
    ("line", 628, fixed(24, 8), By(geometry::line)),
    ("lseg", 601, fixed(32, 8), By(geometry::segment)),
    ("macaddr", 829, fixed(6, 4), By(scalars::mac_address)),
    ("macaddr8", 774, fixed(8, 4), By(scalars::mac_address)),
    ("money", 790, word(8), By(scalars::money)),
    ("name", 19, fixed(64, 1), ByLibrary),
    ("numeric", NUMERIC, VARLENA, ByLibrary),
    ("nummultirange", 4532, VARLENA, MultirangeOf("numeric")),
    ("numrange", 3906, VARLENA, RangeOf("numeric")),
    ("oid", OID, word(4), ByLibrary),
    ("oidvector", 30, VARLENA, By(containers::oid_vector)),
    ("path", 602, WIDE_VARLENA, By(geometry::path)),
    ("pg_lsn", 3220, word(8), By(scalars::wal_position)),
    ("pg_node_tree", 194, VARLENA, Like(TEXT)),
    ("pg_snapshot", 5038, WIDE_VARLENA, By(scalars::snapshot)),
    ("point", 600, fixed(16, 8), By(geometry::point)),
    ("polygon", 604, WIDE_VARLENA, By(geometry::polygon)),
    ("refcursor", 1790, VARLENA, Like(TEXT)),
    ("text", TEXT, VARLENA, ByLibrary),
    ("tid", TID, fixed(6, 2), By(scalars::tid)),
    ("time", 1083, word(8), ByLibrary),
    ("timestamp", 1114, word(8), ByLibrary),
    ("timestamptz", 1184, word(8), ByLibrary),
    ("timetz", 1266, fixed(12, 8), ByLibrary),
    ("tsmultirange", 4533, WIDE_VARLENA, MultirangeOf("timestamp")),
    ("tsquery", 3615, VARLENA, By(text_search::query)),
    ("tsrange", 3908, WIDE_VARLENA, RangeOf("timestamp")),
    ("tstzmultirange", 4534, WIDE_VARLENA, MultirangeOf("timestamptz")),
    ("tstzrange", 3910, WIDE_VARLENA, RangeOf("timestamptz")),
    ("tsvector", 3614, VARLENA, By(text_search::vector)),
    ("txid_snapshot", 2970, WIDE_VARLENA, By(scalars::snapshot)),
    ("uuid", 2950, fixed(16, 1), ByLibrary),
    ("varbit", 1562, VARLENA, By(scalars::bits)),
    ("varchar", VARCHAR, VARLENA, ByLibrary),
    ("xid", XID, word(4), Like(OID)),
    ("xid8", 5069, word(8), By(scalars::unsigned)),
    ("xml", 142, VARLENA, By(scalars::xml)),
];

#[cfg(not(feature = "program"))]
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    TYPES.iter().map(|each| each.0)
}

/// By its name in `pg_type`, as a server of this major version has it.
pub(crate) fn find(name: &str, version: u32) -> Option<DataType> {
    let &(name, oid, storage, printed) = TYPES.iter().find(|each| each.0 == name)?;
    let library = |oid| SqlType::of(oid).ok().map(|ty| Kind::Library(if version < 17 { ty.before_17() } else { ty }));
    let kind = match printed {
        ByLibrary => library(oid)?,
        Like(other) => library(other)?,
        By(printer) => Kind::Own(printer),
        RangeOf(bound) => Kind::Range(Arc::new(find(bound, version)?)),
        MultirangeOf(bound) => Kind::Multirange(Arc::new(find(bound, version)?)),
    };
    Some(DataType { oid, ..DataType::new(name, storage, kind) })
}

pub(crate) fn tid() -> DataType {
    find("tid", 0).expect("it is in the table")
}

pub(crate) fn xid() -> DataType {
    find("xid", 0).expect("it is in the table")
}

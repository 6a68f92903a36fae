//! The names of a cluster's files.

use core::ffi::CStr;

use super::control::ControlFile;
use crate::invariant::{Invariant, impossible};

pub(super) const DEFAULT_TABLESPACE: u32 = 1663;
/// It holds the catalogs that all databases share.
pub(super) const GLOBAL_TABLESPACE: u32 = 1664;

/// Which files hold a relation's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// The tablespace's OID.
    pub tablespace: u32,
    /// The database's OID. It does not count for a shared catalog.
    pub database: u32,
    /// The number that names the files.
    pub file_number: u32,
    /// How many pages they had when the relation was last vacuumed or analyzed, or 0. Fewer are a sign of loss.
    pub known_blocks: u32,
}

/// A path relative to the data directory.
#[derive(Clone, Copy, Debug)]
pub struct Path {
    bytes: [u8; Self::SIZE],
    length: usize,
}

impl Path {
    /// No path needs more bytes, its NUL included.
    pub const SIZE: usize = 80;

    /// For the host to open.
    pub fn as_c_str(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.bytes).ok().or_fallback(c"")
    }

    pub(super) fn new(start: &str) -> Self {
        Self { bytes: [0; Self::SIZE], length: 0 }.text(start)
    }

    /// The folder of a database's files in one tablespace, with its last slash.
    pub(super) fn of_folder(control: &ControlFile, tablespace: u32, database: u32) -> Self {
        let parent = match tablespace {
            GLOBAL_TABLESPACE => return Self::new("global/"),
            DEFAULT_TABLESPACE => Self::new("base"),
            _ => {
                let link = Self::new("pg_tblspc/").decimal(tablespace);
                let major_version = control.major_version.unwrap_or(0);
                link.text("/PG_").decimal(major_version).text("_").decimal(control.catalog_version)
            }
        };
        parent.text("/").decimal(database).text("/")
    }

    /// One of a relation's files. The first, segment 0, has no suffix.
    pub(super) fn of_segment(control: &ControlFile, location: Location, segment: u32) -> Self {
        Self::of_folder(control, location.tablespace, location.database).decimal(location.file_number).segment(segment)
    }

    pub(super) fn segment(self, segment: u32) -> Self {
        if segment == 0 { self } else { self.text(".").decimal(segment) }
    }

    pub(super) fn suffix(self, suffix: &CStr) -> Self {
        suffix.to_bytes().iter().copied().fold(self, Self::byte)
    }

    pub(super) fn hex(self, number: u32, least_digits: u32) -> Self {
        self.number::<16>(number, least_digits)
    }

    pub(super) fn text(self, text: &str) -> Self {
        text.bytes().fold(self, Self::byte)
    }

    fn decimal(self, number: u32) -> Self {
        self.number::<10>(number, 1)
    }

    /// `core::fmt` would link a panic.
    fn number<const RADIX: u32>(self, number: u32, least_digits: u32) -> Self {
        let needs_more = number >= RADIX || least_digits > 1;
        let front =
            if needs_more { self.number::<RADIX>(number / RADIX, least_digits.saturating_sub(1)) } else { self };
        front.byte(b"0123456789ABCDEF"[(number % RADIX) as usize])
    }

    fn byte(mut self, byte: u8) -> Self {
        let Some(place) = self.bytes[..Self::SIZE - 1].get_mut(self.length) else { return impossible(self) };
        *place = byte;
        self.length += 1;
        self
    }
}

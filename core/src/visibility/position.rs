//! Where a page of `pg_xact` or `pg_multixact` lies.

const PAGES_PER_SEGMENT: u32 = 32;

/// A page of `pg_xact`, or of a folder of `pg_multixact`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct XactPosition {
    /// The file, whose name is this number in at least four upper-case hexadecimal digits.
    pub segment: u32,
    /// Where the page starts in that file.
    pub offset: u32,
}

impl XactPosition {
    pub(super) fn of_page(page: u32, page_size: usize) -> Self {
        Self { segment: page / PAGES_PER_SEGMENT, offset: page % PAGES_PER_SEGMENT * page_size as u32 }
    }
}

//! The fixed part of a tuple's header.

/// Bytes before the null bitmap.
pub(crate) const FIXED_SIZE: usize = 23;
/// The header of a tuple without NULLs, and so the shortest tuple.
pub(crate) const MIN_SIZE: u32 = 24;

/// Where `t_ctid` starts.
pub(crate) const CTID_AT: usize = 12;
/// Where the word starts whose upper half is `t_infomask2`.
pub(crate) const COUNT_WORD_AT: u32 = 16;
/// Where the word starts that holds `t_infomask`, `t_hoff` and the first byte of the null bitmap.
pub(crate) const FLAGS_WORD_AT: u32 = 20;

// Bits of `t_infomask`. They are plain integers because the kernels test them in vector lanes.
pub(crate) const HAS_NULLS: u32 = 0x0001;
pub(crate) const HAS_VARWIDTH: u32 = 0x0002;
pub(crate) const HAS_EXTERNAL: u32 = 0x0004;
pub(crate) const XMAX_KEY_SHARE_LOCK: u32 = 0x0010;
pub(crate) const COMBO_COMMAND: u32 = 0x0020;
pub(crate) const XMAX_EXCLUSIVE_LOCK: u32 = 0x0040;
pub(crate) const XMAX_LOCK_ONLY: u32 = 0x0080;
pub(crate) const XMIN_COMMITTED: u32 = 0x0100;
pub(crate) const XMIN_INVALID: u32 = 0x0200;
pub(crate) const XMIN_FROZEN: u32 = XMIN_COMMITTED | XMIN_INVALID;
pub(crate) const XMAX_COMMITTED: u32 = 0x0400;
pub(crate) const XMAX_INVALID: u32 = 0x0800;
pub(crate) const XMAX_IS_MULTI: u32 = 0x1000;
pub(crate) const MOVED_OFF: u32 = 0x4000;
pub(crate) const MOVED_IN: u32 = 0x8000;

/// The bits of `t_infomask2` that count the columns.
pub(crate) const COLUMN_COUNT: u32 = 0x07ff;
/// Of `t_infomask2` too: the next version is on the same page, and has no index entries of its own.
const HOT_UPDATED: u32 = 0x4000;
/// Such a version.
pub(crate) const HEAP_ONLY: u32 = 0x8000;

/// A copy of a tuple's header fields, raw: hint bits and multixacts are not interpreted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header([u32; 6]);

impl Header {
    #[inline(always)]
    pub(crate) const fn from_words(words: [u32; 6]) -> Self {
        Self(words)
    }

    /// `t_xmin`: the inserting transaction.
    pub const fn xmin(&self) -> u32 {
        self.0[0]
    }

    /// `t_xmax`: the deleting or locking transaction, or a multixact.
    pub const fn xmax(&self) -> u32 {
        self.0[1]
    }

    /// `t_cid`: a command id, a combo id, or the transaction of an old-style VACUUM FULL.
    pub const fn command(&self) -> u32 {
        self.0[2]
    }

    /// `t_ctid`: the block and line of this tuple, or of its newer version.
    pub const fn ctid(&self) -> (u32, u16) {
        (self.0[3].rotate_left(16), self.0[4] as u16)
    }

    /// `t_infomask`.
    pub const fn infomask(&self) -> u16 {
        self.0[5] as u16
    }

    /// `t_infomask2`.
    pub const fn infomask2(&self) -> u16 {
        (self.0[4] >> 16) as u16
    }

    /// How many columns the table had when the tuple was formed.
    pub const fn column_count(&self) -> usize {
        (self.infomask2() as u32 & COLUMN_COUNT) as usize
    }

    /// All that visibility depends on.
    #[inline(always)]
    pub(crate) const fn history(&self) -> (u32, u32, u32, u16) {
        (self.xmin(), self.xmax(), self.command(), self.infomask())
    }

    #[inline(always)]
    pub(crate) const fn has(&self, flags: u32) -> bool {
        self.0[5] & flags == flags
    }

    pub(crate) const fn has_nulls(&self) -> bool {
        self.has(HAS_NULLS)
    }

    pub(crate) const fn data_offset(&self) -> usize {
        (self.0[5] >> 16) as u8 as usize
    }

    pub(crate) const fn is_heap_only(&self) -> bool {
        self.infomask2() as u32 & HEAP_ONLY != 0
    }

    /// Whether it belongs to a HOT chain that leads to its line, and has not merely reused that line. `updater` is
    /// the transaction that updated the member before, or 0.
    #[inline(always)]
    pub(crate) const fn continues_chain(&self, is_root: bool, updater: u32) -> bool {
        !(is_root && self.is_heap_only()) && (updater == 0 || updater == self.inserter())
    }

    /// The flag stays set when the update, or the tuple's own insertion, is rolled back.
    pub(crate) const fn is_hot_updated(&self) -> bool {
        let is_void = self.has(XMAX_INVALID) || self.0[5] & XMIN_FROZEN == XMIN_INVALID;
        self.infomask2() as u32 & HOT_UPDATED != 0 && !is_void
    }

    /// xmin, or the frozen transaction's id for a frozen tuple.
    pub(crate) const fn inserter(&self) -> u32 {
        if self.has(XMIN_FROZEN) { 2 } else { self.xmin() }
    }

    /// Whether xmax only locks the row. The second form is left by pg_upgrade from before 9.3.
    pub(crate) const fn is_only_locked(&self) -> bool {
        let lock = self.0[5] & (XMAX_IS_MULTI | XMAX_EXCLUSIVE_LOCK | XMAX_KEY_SHARE_LOCK);
        self.has(XMAX_LOCK_ONLY) || lock == XMAX_EXCLUSIVE_LOCK
    }
}

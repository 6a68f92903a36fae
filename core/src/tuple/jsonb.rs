//! The stored form of `jsonb`, read in place.
//!
//! A container is a 32-bit header with its kind and count, a 32-bit entry for each child, and the children's
//! bytes. An object has all its keys first, sorted by length and then by bytes, and then their values. A bare
//! scalar is stored as an array of one. Wherever a function here gives `None`, the value is damaged.

use core::cmp::Ordering;

use super::{Numeric, Varlena};

/// The low bits of a header are its count. Those of an entry are its child's length.
const NUMBER_BITS: u32 = 28;
/// In an entry: the number is where the child ends, counted from the first child's start.
const HOLDS_END: u32 = 1 << 31;
/// The server makes one in so many entries hold an end.
pub(crate) const END_STRIDE: usize = 32;
/// Up to so many keys, trying each in turn is quicker than bisecting.
const FEW_KEYS: usize = 16;

// The top bits of a header.
pub(crate) const OBJECT: u32 = 2;
pub(crate) const ARRAY: u32 = 4;
pub(crate) const BARE_SCALAR: u32 = 5;

// The top bits of an entry, but for `HOLDS_END`.
pub(crate) const STRING: u32 = 0;
pub(crate) const NUMERIC: u32 = 1;
pub(crate) const FALSE: u32 = 2;
pub(crate) const TRUE: u32 = 3;
pub(crate) const NULL: u32 = 4;
pub(crate) const CONTAINER: u32 = 5;

/// A container's kind and count.
#[inline(always)]
pub(crate) fn split_header(header: u32) -> (u32, u32) {
    (header >> NUMBER_BITS, header % (1 << NUMBER_BITS))
}

#[derive(Clone, Copy)]
pub(crate) struct Entry(pub(crate) u32);

impl Entry {
    #[inline(always)]
    fn read(stored: &[u8; 4]) -> Self {
        Self(u32::from_le_bytes(*stored))
    }

    #[inline(always)]
    pub(crate) fn kind(self) -> u32 {
        (self.0 & !HOLDS_END) >> NUMBER_BITS
    }

    /// Where its child ends, given where the one before it does.
    #[inline(always)]
    pub(crate) fn end(self, start: u32) -> u32 {
        let counted_from = if self.0 & HOLDS_END != 0 { 0 } else { start };
        counted_from.wrapping_add(self.0 % (1 << NUMBER_BITS))
    }

    #[inline(always)]
    fn child(self, data: &[u8], start: u32) -> Option<Item<'_>> {
        Some(Item { kind: self.kind(), bytes: data.get(self.after_padding(start) as usize..self.end(start) as usize)? })
    }

    /// Numbers and containers start at a multiple of four.
    #[inline(always)]
    pub(crate) fn after_padding(self, start: u32) -> u32 {
        if matches!(self.kind(), NUMERIC | CONTAINER) { start.wrapping_add(3) & !3 } else { start }
    }
}

/// A scalar or a container.
#[derive(Clone, Copy)]
pub(crate) struct Item<'j> {
    pub(crate) kind: u32,
    pub(crate) bytes: &'j [u8],
}

impl<'j> Item<'j> {
    /// What a whole value holds.
    #[inline(always)]
    pub(crate) fn root(contents: &'j [u8]) -> Option<Self> {
        let container = Container::open(contents)?;
        if container.kind == BARE_SCALAR {
            container.child(0, 0)
        } else {
            Some(Self { kind: CONTAINER, bytes: contents })
        }
    }

    /// The contents of the `numeric` that a number is.
    #[inline(always)]
    pub(crate) fn number(self) -> Option<&'j [u8]> {
        Varlena::new(self.bytes).ok()?.contents()
    }

    /// A number, unless it is too long.
    #[inline(always)]
    pub(crate) fn numeric(self) -> Option<Numeric> {
        let contents = self.number()?;
        if let (Some((header, digits)), Some(last_word)) = (contents.split_first_chunk(), self.bytes.last_chunk())
            && let count @ ..=4 = digits.len() / 2
            && let Some(usual) =
                Numeric::decode_usual(u16::from_le_bytes(*header), u64::from_le_bytes(*last_word), count as u32)
        {
            return Some(usual);
        }
        Numeric::decode(contents).ok()?
    }

    /// The header and the entry that, before a scalar's bytes, make it a whole value.
    #[inline(always)]
    pub(crate) fn wrapping(self) -> [u8; 8] {
        let header = BARE_SCALAR << NUMBER_BITS | 1;
        let entry = HOLDS_END | self.kind << NUMBER_BITS | self.bytes.len() as u32;
        bytemuck::must_cast([header, entry])
    }
}

/// A key to look for, with its first eight bytes ready to compare as a word.
#[derive(Clone, Copy)]
pub(crate) struct Key<'k> {
    bytes: &'k [u8],
    head: u64,
    significant: u64,
}

impl<'k> Key<'k> {
    #[inline(always)]
    pub(crate) fn new(bytes: &'k [u8]) -> Self {
        let head = bytes.iter().take(8).rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        Self { bytes, head, significant: !u64::MAX.unbounded_shl(8 * bytes.len().min(8) as u32) }
    }

    #[inline(always)]
    fn starts(&self, data: &[u8]) -> bool {
        match data.first_chunk() {
            Some(&word) if u64::from_le_bytes(word) & self.significant != self.head => false,
            Some(_) if self.bytes.len() <= 8 => true,
            _ => data.starts_with(self.bytes),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Container<'j> {
    pub(crate) kind: u32,
    /// Its elements or pairs.
    pub(crate) count: usize,
    entries: &'j [[u8; 4]],
    data: &'j [u8],
}

impl<'j> Container<'j> {
    #[inline(always)]
    pub(crate) fn open(bytes: &'j [u8]) -> Option<Self> {
        let (header, rest) = bytes.split_first_chunk()?;
        let (kind, count) = split_header(u32::from_le_bytes(*header));
        let entry_count = match kind {
            OBJECT => 2 * count,
            ARRAY => count,
            BARE_SCALAR if count == 1 => count,
            _ => return None,
        };
        let (entries, data) = rest.split_at_checked(4 * entry_count as usize)?;
        Some(Self { kind, count: count as usize, entries: entries.as_chunks().0, data })
    }

    /// The child of an entry, given where the one before it ends.
    #[inline(always)]
    fn child(&self, index: usize, start: u32) -> Option<Item<'j>> {
        Entry::read(self.entries.get(index)?).child(self.data, start)
    }

    /// Adds up lengths backwards, as far as an entry that holds an end.
    #[inline(always)]
    fn start_of(&self, index: usize) -> Option<u32> {
        let mut start = 0;
        for entry in self.entries.get(index.saturating_sub(END_STRIDE)..index)?.iter().rev().map(Entry::read) {
            start = entry.end(0).wrapping_add(start);
            if entry.0 & HOLDS_END != 0 {
                return Some(start);
            }
        }
        (index <= END_STRIDE).then_some(start)
    }

    /// An element of an array. In an object the keys count first, and then the values.
    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Option<Item<'j>> {
        self.child(index, self.start_of(index)?)
    }

    /// The elements of an array, or the keys of an object.
    #[inline(always)]
    pub(crate) fn items(self) -> impl Iterator<Item = Option<Item<'j>>> {
        let mut end = 0;
        self.entries.iter().take(self.count).enumerate().map(move |(index, entry)| {
            let start = end;
            end = Entry::read(entry).end(start);
            self.child(index, start)
        })
    }

    /// The value of a key, if this is an object and has it.
    pub(crate) fn field(&self, key: &Key<'_>) -> Option<Option<Item<'j>>> {
        match self.locate(key)? {
            Some((index, _)) => self.get(self.count + index).map(Some),
            None => Some(None),
        }
    }

    /// The index of a key, and where its bytes start.
    #[inline(always)]
    fn locate(&self, key: &Key<'_>) -> Option<Option<(usize, u32)>> {
        if self.kind != OBJECT {
            return Some(None);
        }
        if self.count > FEW_KEYS {
            return self.bisect(key.bytes);
        }
        let mut start = 0;
        for (index, entry) in self.entries.get(..self.count)?.iter().enumerate() {
            let end = Entry::read(entry).end(start);
            if end.wrapping_sub(start) as usize == key.bytes.len() && key.starts(self.data.get(start as usize..)?) {
                return Some(Some((index, start)));
            }
            start = end;
        }
        Some(None)
    }

    #[inline(always)]
    fn bisect(&self, key: &[u8]) -> Option<Option<(usize, u32)>> {
        let (mut low, mut high) = (0, self.count);
        while low < high {
            let middle = low.midpoint(high);
            let start = self.start_of(middle)?;
            let stored = self.child(middle, start)?.bytes;
            match stored.len().cmp(&key.len()).then_with(|| stored.cmp(key)) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Some(Some((middle, start))),
                Ordering::Greater => high = middle,
            }
        }
        Some(None)
    }
}

/// Finds one key in many values.
///
/// Neighbouring rows mostly have the same keys. An object that starts with the same header and key entries as
/// the last one has its keys in the same places, so a look at one place replaces the search.
pub(crate) struct Finder<'j> {
    key: Key<'j>,
    /// The header and the key entries of the last object that had the key. Empty if there is none to go by.
    front: &'j [u8],
    /// These four are positions in such an object. The entries from `entries_at` on end with that of the value.
    key_at: usize,
    entries_at: usize,
    entries_end: usize,
    data_at: usize,
    /// Where the child of the first of those entries starts.
    start: u32,
}

impl<'j> Finder<'j> {
    /// The entries of a larger object take longer to compare than its keys to bisect.
    const MOST_KEYS: usize = 128;

    #[inline(always)]
    pub(crate) fn new(key: &'j [u8]) -> Self {
        Self { key: Key::new(key), front: &[], key_at: 0, entries_at: 0, entries_end: 0, data_at: 0, start: 0 }
    }

    /// As [`Container::field`] of a whole value.
    #[inline(always)]
    pub(crate) fn find(&mut self, contents: &'j [u8]) -> Option<Option<Item<'j>>> {
        if self.is_like_last(contents) != Some(true) && !self.search(contents)? {
            return Some(None);
        }
        let (own, before) = contents.get(self.entries_at..self.entries_end)?.as_chunks().0.split_last()?;
        let start = before.iter().fold(self.start, |start, entry| Entry::read(entry).end(start));
        Entry::read(own).child(contents.get(self.data_at..)?, start).map(Some)
    }

    #[inline(always)]
    fn is_like_last(&self, contents: &[u8]) -> Option<bool> {
        let front = contents.get(..self.front.len())?;
        // By words, of which the last may overlap the one before.
        let is_same = front.last_chunk::<8>()? == self.front.last_chunk()?
            && front.as_chunks::<8>().0.iter().zip(self.front.as_chunks().0).all(|(own, last)| own == last);
        Some(is_same && self.key.starts(contents.get(self.key_at..)?))
    }

    #[inline(never)]
    fn search(&mut self, contents: &'j [u8]) -> Option<bool> {
        let object = Container::open(contents)?;
        let Some((index, key_start)) = object.locate(&self.key)? else { return Some(false) };
        let entry_at = |index: usize| 4 + 4 * index;
        let is_kept = object.count <= Self::MOST_KEYS;
        let first = if is_kept { object.count } else { object.count + index };
        self.start = object.start_of(first)?;
        self.front = contents.get(..if is_kept { entry_at(object.count) } else { 0 })?;
        self.entries_at = entry_at(first);
        self.entries_end = entry_at(object.count + index + 1);
        self.data_at = entry_at(2 * object.count);
        self.key_at = self.data_at + key_start as usize;
        Some(true)
    }
}

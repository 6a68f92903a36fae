//! Numbers of up to 64 bits, packed into the first words of a record.

/// The widths that a field can have. Fields lie in this order, so none crosses from one word to the next.
const WIDTHS: [u32; 5] = [64, 32, 16, 8, 1];

/// Some bits of a record. One of no bits takes no room, and must be read only as a flag.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    start: u32,
    bits: u32,
}

impl Field {
    pub(super) const NONE: Self = Self::of(0);

    /// It has no place yet.
    pub(super) const fn of(bits: u32) -> Self {
        Self { start: 0, bits }
    }

    #[inline(always)]
    pub(super) fn word(self) -> usize {
        (self.start / 64) as usize
    }

    /// The field at the top of a word, from the word that holds it.
    #[inline(always)]
    fn raised(self, word: u64) -> u64 {
        word.wrapping_shl(self.start.wrapping_add(self.bits).wrapping_neg())
    }

    #[inline(always)]
    pub(super) fn unsigned_in(self, word: u64) -> u64 {
        self.raised(word).wrapping_shr(self.bits.wrapping_neg())
    }

    #[inline(always)]
    pub(super) fn signed_in(self, word: u64) -> u64 {
        (self.raised(word) as i64).wrapping_shr(self.bits.wrapping_neg()) as u64
    }

    #[inline(always)]
    pub(super) fn unsigned(self, record: &[u64]) -> u64 {
        self.unsigned_in(record.get(self.word()).copied().unwrap_or(0))
    }

    #[inline(always)]
    pub(super) fn signed(self, record: &[u64]) -> u64 {
        self.signed_in(record.get(self.word()).copied().unwrap_or(0))
    }

    /// For a field of one bit, or of none, which reads as zero.
    #[inline(always)]
    pub(super) fn flag_in(self, word: u64) -> u64 {
        word.wrapping_shr(self.start) & u64::from(self.bits)
    }

    #[inline(always)]
    pub(super) fn is_set(self, record: &[u64]) -> bool {
        self.flag_in(record.get(self.word()).copied().unwrap_or(0)) != 0
    }

    /// Its bits are still zero. It takes as many of the value's as it has.
    #[inline(always)]
    pub(super) fn set(self, record: &mut [u64], value: u64) {
        if let Some(word) = record.get_mut(self.word()) {
            *word |= (value & u64::MAX.wrapping_shr(self.bits.wrapping_neg())).wrapping_shl(self.start);
        }
    }
}

/// Gives a place to each field that `each` visits, and returns the bits that they take together.
pub(super) fn pack(mut each: impl FnMut(&mut dyn FnMut(&mut Field))) -> u32 {
    let mut end = 0u32;
    for width in WIDTHS {
        each(&mut |field| {
            if field.bits == width {
                field.start = end;
                end = end.saturating_add(width);
            }
        });
    }
    end
}

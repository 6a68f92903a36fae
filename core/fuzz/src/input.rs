//! The fuzzer's bytes as a series of choices.

use fastrand::Rng;

/// After its last byte an input goes on pseudo-randomly, so even a short one makes a whole case.
pub(crate) struct Input<'a> {
    rest: &'a [u8],
    sequel: Rng,
}

impl<'a> Input<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        let (seed, rest) = bytes.split_first_chunk().unwrap_or((&[0; 4], bytes));
        Self { rest, sequel: Rng::with_seed(u32::from_le_bytes(*seed).into()) }
    }

    pub(crate) fn byte(&mut self) -> u8 {
        self.rest.split_off_first().copied().unwrap_or_else(|| self.sequel.u8(..))
    }

    pub(crate) fn array<const N: usize>(&mut self) -> [u8; N] {
        std::array::from_fn(|_| self.byte())
    }

    pub(crate) fn below(&mut self, limit: usize) -> usize {
        let high = if limit > 256 { self.byte() } else { 0 };
        usize::from(u16::from_le_bytes([self.byte(), high])) % limit
    }

    pub(crate) fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == chances - 1
    }

    pub(crate) fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// Fewer than `limit` items.
    pub(crate) fn some<T>(&mut self, limit: usize, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.below(limit)).map(|_| item(self)).collect()
    }

    /// A source of bulk choices that takes one byte of the input, however many are made.
    pub(crate) fn fork(&mut self) -> Input<'static> {
        Input { rest: &[], sequel: Rng::with_seed(self.byte().into()) }
    }

    /// Changes a byte: by one bit, to a value that means something in a header, or to anything.
    pub(crate) fn damage(&mut self, byte: &mut u8) {
        *byte = match self.below(3) {
            0 => *byte ^ 1 << self.below(8),
            1 => self.pick(&[0, 1, 2, 18, 0x80, 0xff]),
            _ => self.byte(),
        };
    }
}

//! Room for a result in its stored form.

/// In the server's base. The finest scale of an average, 72, takes 18, and a sum of 2^64 values of 2^127 has 15 more.
const MOST_DIGITS: usize = 36;

/// Room for the contents of any `numeric` that this library makes.
#[derive(Clone, Copy, Debug)]
pub struct NumericBuffer([[u8; 2]; MOST_DIGITS + 2]);

impl Default for NumericBuffer {
    fn default() -> Self {
        Self([[0; 2]; MOST_DIGITS + 2])
    }
}

impl NumericBuffer {
    pub(super) fn fill(&mut self, words: impl IntoIterator<Item = u16>) -> &[u8] {
        let count = self.0.iter_mut().zip(words).map(|(to, word)| *to = word.to_le_bytes()).count();
        self.0.get(..count).unwrap_or_default().as_flattened()
    }
}

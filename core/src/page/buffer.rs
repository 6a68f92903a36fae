use core::ops::{Deref, DerefMut};

/// `SIZE` bytes, aligned as a page must be.
#[derive(Clone, Debug, PartialEq, Eq)]
#[repr(C, align(8))]
pub struct PageBuffer<const SIZE: usize = 8192>([u8; SIZE]);

impl<const SIZE: usize> PageBuffer<SIZE> {
    /// All zeros, which is a valid page without rows.
    pub const fn new() -> Self {
        Self([0; SIZE])
    }
}

impl<const SIZE: usize> Default for PageBuffer<SIZE> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const SIZE: usize> From<[u8; SIZE]> for PageBuffer<SIZE> {
    fn from(bytes: [u8; SIZE]) -> Self {
        Self(bytes)
    }
}

impl<const SIZE: usize> Deref for PageBuffer<SIZE> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl<const SIZE: usize> DerefMut for PageBuffer<SIZE> {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

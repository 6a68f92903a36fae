//! Hashing the values that are more than one word.

use core::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;

use crate::numeric::Numeric;

/// `Hasher::write` would link a panic into a library that is optimized for size. The caller hashes the length.
#[inline(always)]
pub(crate) fn add_bytes(hasher: &mut impl Hasher, bytes: &[u8]) {
    let (words, rest) = bytes.as_chunks();
    words.iter().for_each(|&word| hasher.write_u64(u64::from_le_bytes(word)));
    // The last eight bytes include the rest.
    hasher.write_u64(match bytes.last_chunk() {
        Some(&last) => u64::from_le_bytes(last),
        None => rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    });
}

#[inline(always)]
pub(crate) fn hash_of_bytes(bytes: &[u8]) -> u64 {
    let mut hasher = FixedState::with_seed(bytes.len() as u64).build_hasher();
    add_bytes(&mut hasher, bytes);
    hasher.finish()
}

/// Equal numbers have equal units at the finest scale, and so also where those wrap around.
#[inline(always)]
pub(crate) fn hash_of_numeric(numeric: Numeric) -> u64 {
    const FINEST_SCALE: u32 = 36;
    let (units, scale) = numeric.finite().unwrap_or((0, 0));
    FixedState::default().hash_one(units.wrapping_mul(10i128.wrapping_pow(FINEST_SCALE - u32::from(scale))))
}

#[inline(always)]
pub(crate) fn combine(earlier: u64, own: u64) -> u64 {
    FixedState::default().hash_one((earlier, own))
}

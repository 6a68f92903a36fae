//! The server's page checksum: 32 interleaved FNV-1a variants, folded to 16 bits.

use super::{CHECKSUM_AT, Page, UPPER_AT};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::SharedBytes;
use crate::simd::{Backend, with_lanes};

/// The starting values that the on-disk format fixes.
const SEEDS: [u32; 32] = [
    0x5b1f36e9, 0xb8525960, 0x02ab50aa, 0x1de66d2a, 0x79ff467a, 0x9bb9f8a3, 0x217e7cd2, 0x83e13d2c, 0xf8d4474f,
    0xe39eb970, 0x42c6ae16, 0x993216fa, 0x7b093b5d, 0x98daff3c, 0xf718902a, 0x0b1c9cdb, 0xe58f764b, 0x187636bc,
    0x5d7b3bb1, 0xe73de7de, 0x92bec979, 0xcca6c0b2, 0x304a0979, 0x85aa43d4, 0x783125bb, 0x6ca8eaa2, 0xe407eac6,
    0x4b5cfc3e, 0x9fbf8c76, 0x15ca20be, 0xf2ca9fd3, 0x959bd756,
];
const FNV_PRIME: u32 = 16_777_619;

/// The checksum that a page should carry. `block` counts within the whole relation, not its segment.
pub fn checksum(page: &[u8], block: u32) -> Result<u16> {
    SharedBytes::new(page)?;
    Ok(compute(page, block))
}

/// Checks the checksum of a page read from a file. A page of zeros has none, and passes.
///
/// In a server's buffer the stored checksum is stale, and a cluster without checksums stores none.
pub fn verify_checksum(page: &[u8], block: u32) -> Result<()> {
    let bytes = SharedBytes::new(page)?;
    if bytes.u16_at(UPPER_AT) == 0 {
        Page::new(page).map(drop)
    } else if bytes.u16_at(CHECKSUM_AT) == compute(page, block) {
        Ok(())
    } else {
        Err(Error::new(ErrorKind::ChecksumMismatch, c"the page's checksum does not match its contents"))
    }
}

/// Which pages of a file have their checksums verified.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Checksums {
    /// Those whose header holds one, for a host that has no control file to ask.
    #[default]
    WhereStored,
    /// All, as the control file says that the cluster has them.
    Always,
    /// None. A cluster whose checksums were turned off keeps stale ones.
    Never,
}

impl<'a> Page<'a> {
    /// Views a page that was read from a table's file. It verifies the checksum, and refuses any but a heap's page.
    /// `block` counts within the whole relation, not its segment.
    pub fn from_file(bytes: &'a [u8], block: u32, checksums: Checksums) -> Result<Self> {
        let page = Self::new(bytes);
        let verifies = match checksums {
            Checksums::WhereStored => page.is_ok_and(|page| page.stored_checksum() != 0),
            Checksums::Always => true,
            Checksums::Never => false,
        };
        if verifies {
            verify_checksum(bytes, block)?;
        }
        let page = page?;
        page.expect_heap()?;
        Ok(page)
    }
}

/// The compiler vectorizes the plain loop, but x86-64 can multiply 32-bit lanes only with a later instruction set.
pub(super) fn compute(page: &[u8], block: u32) -> u16 {
    with_lanes!(Backend::detect(), |_isa| fold(page, block))
}

#[inline(always)]
fn mix(sums: &mut [u32; 32], words: [u32; 32]) {
    for (sum, word) in sums.iter_mut().zip(words) {
        let mixed = *sum ^ word;
        *sum = mixed.wrapping_mul(FNV_PRIME) ^ (mixed >> 17);
    }
}

#[inline(always)]
fn fold(page: &[u8], block: u32) -> u16 {
    let mut sums = SEEDS;
    for (index, stripe) in page.as_chunks::<128>().0.iter().enumerate() {
        let mut words: [u32; 32] = bytemuck::cast(*stripe);
        if index == 0 {
            // The checksum's own field counts as zero.
            words[CHECKSUM_AT as usize / 4] &= !0xffff;
        }
        mix(&mut sums, words);
    }
    mix(&mut sums, [0; 32]);
    mix(&mut sums, [0; 32]);
    (sums.iter().fold(block, |folded, sum| folded ^ sum) % 65535 + 1) as u16
}

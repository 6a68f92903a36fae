//! Putting entries in the order of their keys: their numbers are sorted, and then each entry moves once.

use super::entries::Entries;
use crate::error::Result;
use crate::invariant::{Invariant, impossible};
use crate::poll::Pace;

/// Below this many, counting 256 digits takes longer than comparing.
const FEW: usize = 48;

/// `scratch` has two words for each entry.
#[inline(never)]
pub(super) fn sort(entries: &mut Entries<'_>, scratch: &mut [u32], pace: Pace<'_>) -> Result<()> {
    let (mut order, mut spare) = scratch.split_at_mut_checked(entries.count()).or_internal_error()?;
    if entries.count() < FEW {
        // Keys differ, so an entry's place is the number of lower keys.
        let keys = (0..entries.count()).map(|entry| entries.key(entry));
        for (entry, key) in (0..).zip(keys.clone()) {
            put(order, keys.clone().filter(|&other| other < key).count(), entry);
        }
    } else {
        let mut varying = 0;
        for (entry, place) in order.iter_mut().enumerate() {
            pace.at(entry)?;
            *place = entry as u32;
            varying |= entries.key(entry) ^ entries.key(0);
        }
        // A key has 33 bits, and so five bytes. One that is the same in all keys needs no pass.
        for shift in (0..5).map(|byte| 8 * byte).filter(|shift| (varying >> shift) as u8 != 0) {
            sort_by_digit(order, spare, |entry| (entries.key(entry) >> shift) as u8, pace)?;
            core::mem::swap(&mut order, &mut spare);
        }
    }
    arrange(entries, order, pace)
}

/// One stable pass of a radix sort.
fn sort_by_digit(from: &[u32], to: &mut [u32], digit: impl Fn(usize) -> u8, pace: Pace<'_>) -> Result<()> {
    let mut next = [0u32; 256];
    for entry in 0..from.len() {
        pace.at(entry)?;
        next[usize::from(digit(entry))] += 1;
    }
    // Each digit's count becomes the place of its first entry.
    let mut start = 0;
    for place in &mut next {
        let count = *place;
        *place = start;
        start += count;
    }
    for (step, &entry) in from.iter().enumerate() {
        pace.at(step)?;
        let place = &mut next[usize::from(digit(entry as usize))];
        put(to, *place as usize, entry);
        *place += 1;
    }
    Ok(())
}

/// Moves entry `order[n]` to place `n`, a cycle at a time.
fn arrange(entries: &mut Entries<'_>, order: &mut [u32], pace: Pace<'_>) -> Result<()> {
    // One cycle may hold nearly all entries.
    let mut step = 0;
    for start in 0..order.len() {
        let mut place = start;
        loop {
            pace.at(step)?;
            step += 1;
            // A place that names itself is done, so a later start skips this cycle.
            let source = core::mem::replace(order.get_mut(place).or_internal_error()?, place as u32) as usize;
            if source == start {
                break;
            }
            entries.swap(place, source);
            place = source;
        }
    }
    Ok(())
}

#[inline(always)]
fn put(numbers: &mut [u32], place: usize, number: u32) {
    match numbers.get_mut(place) {
        Some(place) => *place = number,
        None => impossible(()),
    }
}

//! Putting entries in the order of their keys: their numbers are sorted, and then each entry moves once.

use super::entries::Entries;
use crate::invariant::impossible;

/// Below this many, counting 256 digits takes longer than comparing.
const FEW: usize = 48;

/// `scratch` has two words for each entry.
#[inline(never)]
pub(super) fn sort(entries: &mut Entries<'_>, scratch: &mut [u32]) {
    let Some((mut order, mut spare)) = scratch.split_at_mut_checked(entries.count()) else { return impossible(()) };
    let keys = (0..entries.count()).map(|entry| entries.key(entry));
    if entries.count() < FEW {
        // Keys differ, so an entry's place is the number of lower keys.
        for (entry, key) in (0..).zip(keys.clone()) {
            put(order, keys.clone().filter(|&other| other < key).count(), entry);
        }
    } else {
        (0..).zip(&mut *order).for_each(|(entry, place)| *place = entry);
        // A key has 33 bits, and so five bytes. One that is the same in all keys needs no pass.
        let varying = keys.fold(0, |varying, key| varying | (key ^ entries.key(0)));
        for shift in (0..5).map(|byte| 8 * byte).filter(|shift| (varying >> shift) as u8 != 0) {
            sort_by_digit(order, spare, |entry| (entries.key(entry) >> shift) as u8);
            core::mem::swap(&mut order, &mut spare);
        }
    }
    arrange(entries, order);
}

/// One stable pass of a radix sort.
fn sort_by_digit(from: &[u32], to: &mut [u32], digit: impl Fn(usize) -> u8) {
    let mut next = [0u32; 256];
    (0..from.len()).for_each(|entry| next[usize::from(digit(entry))] += 1);
    // Each digit's count becomes the place of its first entry.
    let mut start = 0;
    for place in &mut next {
        let count = *place;
        *place = start;
        start += count;
    }
    for &entry in from {
        let place = &mut next[usize::from(digit(entry as usize))];
        put(to, *place as usize, entry);
        *place += 1;
    }
}

/// Moves entry `order[n]` to place `n`, a cycle at a time.
fn arrange(entries: &mut Entries<'_>, order: &mut [u32]) {
    for start in 0..order.len() {
        let mut place = start;
        loop {
            let Some(wanted) = order.get_mut(place) else { return impossible(()) };
            // A place that names itself is done, so a later start skips this cycle.
            let source = core::mem::replace(wanted, place as u32) as usize;
            if source == start {
                break;
            }
            entries.swap(place, source);
            place = source;
        }
    }
}

#[inline(always)]
fn put(numbers: &mut [u32], place: usize, number: u32) {
    match numbers.get_mut(place) {
        Some(place) => *place = number,
        None => impossible(()),
    }
}

//! From a batch's keys to its pairs.
//!
//! A probe goes over the batch in passes, each of which only starts the loads that the next one needs: signatures, then
//! slots, then the rows that those name. No branch depends on what a load brings, so the cache misses overlap.
//! The pairs are listed afterwards, 64 at a time, as one outer row can have any number of them.

use super::index::parts_of;
use super::keys::{canonical, each_key};
use super::layout::WRONG_KEYS;
use super::pairs::{NO_ROW, OWN_ROWS, Pairs};
use super::rules::{Matches, Unmatched};
use super::table::JoinTable;
use crate::chunk::Cell;
use crate::error::{Error, ErrorKind, Result};
use crate::mask::{BATCH_ROWS, PerRow, bit, first_rows, rows};
use crate::memory::prefetch;
use crate::tuple::Value;
use crate::types::{Class, SortKey, Type};
use crate::vector::{Values, Vector};

/// What a table has found for a batch, and how far its pairs have been listed.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Probe {
    /// The outer rows that still have pairs to come.
    ahead: u64,
    /// Those that have a partner.
    found: u64,
    /// How many pairs of the first row ahead have been listed.
    listed: u64,
    slots: [u32; BATCH_ROWS],
    /// The row that each slot names.
    firsts: [u32; BATCH_ROWS],
}

/// Checks that a key has been computed for all of `wanted`.
#[inline(always)]
pub(super) fn expect_decided(values: &Values<'_>, wanted: u64) -> Result<()> {
    if wanted & !values.asked != 0 {
        return Err(WRONG_KEYS);
    }
    if values.outcome.undecided & wanted != 0 {
        return Err(Error::new(ErrorKind::Undecided, c"only the host can compute a key"));
    }
    Ok(())
}

impl JoinTable<'_> {
    /// Looks up `wanted`. `key` gives the values of each key by its number, and none may be undecided.
    pub fn probe<'v>(&self, key: impl Fn(usize) -> Result<Values<'v>>, wanted: u64, probe: &mut Probe) -> Result<()> {
        let layout = self.records.layout;
        let mut signatures = PerRow::filled(0);
        let mut keyed = wanted;
        probe.ahead = 0;
        for (number, own) in layout.keys.iter().enumerate() {
            let values = key(number)?;
            own.expect_partner(values.ty)?;
            expect_decided(&values, wanted)?;
            keyed &= !values.outcome.nulls;
            // The usual key is its own signature as it stands.
            if let Vector::Words(words) = values.vector
                && layout.is_one_word
                && values.ty.class() == Class::Word(SortKey::Signed)
            {
                return self.find(words, wanted, keyed, probe, &|firsts, tagged| {
                    let stored = |row: usize| {
                        layout.signature.signed_in(self.records.word_with(layout.signature, firsts[row % BATCH_ROWS]))
                    };
                    Ok(rows(tagged).fold(0, |equal, row| equal | u64::from(stored(row) == words[row]) << row))
                });
            }
            each_key(
                &values,
                keyed,
                #[inline(always)]
                |row, key| signatures[row] = layout.sign(signatures[row], key),
            );
        }
        self.find(&signatures, wanted, keyed, probe, &|firsts, mut equal| {
            for (number, own) in layout.keys.iter().enumerate() {
                each_key(
                    &key(number)?,
                    equal,
                    #[inline(always)]
                    |row, key| {
                        equal &= !(u64::from(!own.equals(self.records.record(firsts[row % BATCH_ROWS]), key)) << row);
                    },
                );
            }
            Ok(equal)
        })
    }

    /// Like [`JoinTable::probe`] for one row that the host has settled itself, which becomes row 0. A value that is not
    /// plain, or too long a `numeric`, is undecided.
    pub fn probe_row(&self, keys: &[(Type, Value<'_>)], probe: &mut Probe) -> Result<()> {
        self.probe_with((keys.len(), |number| keys.get(number).copied().ok_or(WRONG_KEYS)), probe)
    }

    /// [`JoinTable::probe_row`] for keys that are not in a slice: how many there are, and each by its number.
    #[inline]
    pub fn probe_with<'v>(
        &self,
        (count, key): (usize, impl Fn(usize) -> Result<(Type, Value<'v>)>),
        probe: &mut Probe,
    ) -> Result<()> {
        let layout = self.records.layout;
        let cell = |number| key(number).and_then(|(ty, value)| Ok(canonical(ty, Cell::of_value(ty, value)?)));
        let mut signature = 0;
        let mut is_keyed = true;
        probe.ahead = 0;
        if count != layout.keys.len() {
            return Err(WRONG_KEYS);
        }
        for (number, own) in layout.keys.iter().enumerate() {
            own.expect_partner(key(number)?.0)?;
            let cell = cell(number)?;
            is_keyed &= !matches!(cell, Cell::Null);
            signature = layout.sign(signature, cell);
        }
        probe.firsts[0] = NO_ROW;
        if is_keyed && self.is_direct() {
            (probe.slots[0], probe.firsts[0]) = self.direct_slot(signature);
        } else if is_keyed {
            let (mut slot, tag) = self.header.shape.home(layout, signature);
            for _ in 0..self.header.shape.slots {
                let (its_tag, row) = self.hashed_slot(slot);
                let mut is_same = its_tag == tag;
                for (number, own) in layout.keys.iter().enumerate() {
                    is_same = is_same && own.equals(self.records.record(row), cell(number)?);
                }
                if row == NO_ROW || is_same {
                    (probe.slots[0], probe.firsts[0]) = (slot, row);
                    break;
                }
                slot = self.header.shape.slot_after(slot);
            }
        }
        probe.start(self, 1, (probe.firsts[0] != NO_ROW).into());
        Ok(())
    }

    /// A key's slot, and the row there. Keys that are out of range have the last slot, which is empty.
    #[inline(always)]
    fn direct_slot(&self, key: u64) -> (u32, u32) {
        let slots: &[u32] = bytemuck::must_cast_slice(self.slots);
        let last = self.header.shape.slots.wrapping_sub(1);
        let slot = key.wrapping_sub(self.header.survey.least as u64).min(last.into()) as u32;
        (slot, slots.get(slot as usize).copied().unwrap_or(NO_ROW))
    }

    #[inline(always)]
    fn hashed_slot(&self, slot: u32) -> (u32, u32) {
        parts_of(self.slots.get(slot as usize).copied().unwrap_or(0))
    }

    /// `compare` is given build rows of the same tag, and returns the outer rows whose keys are equal.
    fn find(
        &self,
        signatures: &PerRow<u64>,
        wanted: u64,
        keyed: u64,
        probe: &mut Probe,
        compare: &dyn Fn(&[u32; BATCH_ROWS], u64) -> Result<u64>,
    ) -> Result<()> {
        let found = match self.is_direct() {
            true => self.find_direct(signatures, keyed, probe),
            false => self.find_hashed(signatures, keyed, probe, compare)?,
        };
        if self.has_repeats() && self.is_large() {
            let slot = |row: usize| probe.slots[row % BATCH_ROWS];
            rows(found).for_each(|row| prefetch(self.starts.as_ptr().wrapping_add(slot(row) as usize)));
            rows(found).for_each(|row| prefetch(self.run(slot(row)).as_ptr()));
        }
        probe.start(self, wanted, found);
        Ok(())
    }

    #[inline(never)]
    fn find_direct(&self, keys: &PerRow<u64>, keyed: u64, probe: &mut Probe) -> u64 {
        let mut found = 0;
        for row in rows(keyed) {
            let (slot, first) = self.direct_slot(keys[row]);
            probe.slots[row % BATCH_ROWS] = slot;
            probe.firsts[row % BATCH_ROWS] = first;
            found |= u64::from(first != NO_ROW) << row;
        }
        found
    }

    /// Each round looks at one more slot for the rows that have met neither their key nor a free slot.
    #[inline(never)]
    fn find_hashed(
        &self,
        signatures: &PerRow<u64>,
        keyed: u64,
        probe: &mut Probe,
        compare: &dyn Fn(&[u32; BATCH_ROWS], u64) -> Result<u64>,
    ) -> Result<u64> {
        let (records, shape) = (self.records, self.header.shape);
        let mut tags = PerRow::filled(0);
        for row in rows(keyed) {
            (probe.slots[row % BATCH_ROWS], tags[row]) = shape.home(records.layout, signatures[row]);
            prefetch(self.slots.as_ptr().wrapping_add(probe.slots[row % BATCH_ROWS] as usize));
        }
        let (mut searching, mut tagged, mut found) = (keyed, 0, 0);
        // Only a damaged index has no free slot, where each search ends.
        for _ in 0..u64::from(shape.slots) * BATCH_ROWS as u64 {
            let mut taken = 0;
            for row in rows(searching) {
                let (tag, first) = self.hashed_slot(probe.slots[row % BATCH_ROWS]);
                probe.firsts[row % BATCH_ROWS] = first;
                taken |= u64::from(first != NO_ROW) << row;
                tagged |= u64::from((tag == tags[row]) & (first != NO_ROW)) << row;
            }
            searching = taken & !tagged;
            if searching == 0 {
                if self.is_large() {
                    rows(tagged).for_each(|row| records.prefetch(probe.firsts[row % BATCH_ROWS]));
                }
                let equal = compare(&probe.firsts, tagged)?;
                found |= equal;
                searching = core::mem::take(&mut tagged) & !equal;
            }
            if searching == 0 {
                break;
            }
            for row in rows(searching) {
                probe.slots[row % BATCH_ROWS] = shape.slot_after(probe.slots[row % BATCH_ROWS]);
            }
        }
        Ok(found)
    }
}

impl Probe {
    /// It has no pairs.
    pub const EMPTY: Self =
        Self { ahead: 0, found: 0, listed: 0, slots: [0; BATCH_ROWS], firsts: [NO_ROW; BATCH_ROWS] };

    #[inline(always)]
    fn start(&mut self, table: &JoinTable<'_>, wanted: u64, found: u64) {
        let rules = table.records.layout.rules;
        let matched = if rules.matches == Matches::None { 0 } else { found };
        let unmatched = match rules.unmatched {
            Unmatched::Never => 0,
            Unmatched::WithoutPartner => wanted & !found,
            Unmatched::Always => wanted,
        };
        self.ahead = matched | unmatched;
        self.found = matched;
        self.listed = 0;
    }

    /// Leaves out an outer row's pairs that have not been listed yet, as a semi join does after its first match.
    #[inline]
    pub fn skip(&mut self, row: usize) {
        if self.ahead.trailing_zeros() as usize == row {
            self.listed = 0;
        }
        self.ahead &= !bit(row);
    }

    /// Lists the next pairs. False if there are no more. The table is the one that was probed.
    ///
    /// Where an outer row can have several, it lists no more than `most`, and at least one. Give [`BATCH_ROWS`], unless
    /// you expect to [skip](Probe::skip) most of a row's pairs.
    #[inline]
    pub fn next_pairs(&mut self, table: &JoinTable<'_>, most: usize, pairs: &mut Pairs) -> bool {
        if self.ahead == 0 {
            pairs.rows = 0;
            return false;
        }
        if table.has_repeats() || table.records.layout.rules.unmatched == Unmatched::Always {
            self.list_runs(table, most.clamp(1, BATCH_ROWS), pairs);
        } else {
            self.list_in_place(pairs);
        }
        // A hashed key was compared with its first row, so that is in the cache already.
        if table.is_large() && !table.records.layout.columns.is_empty() && (table.is_direct() || table.has_repeats()) {
            rows(pairs.rows & !pairs.unmatched).for_each(|pair| table.records.prefetch(pairs.build[pair % BATCH_ROWS]));
        }
        true
    }

    /// With one pair a row at most, each keeps its row's place, and the outer columns need not be gathered.
    #[inline(always)]
    fn list_in_place(&mut self, pairs: &mut Pairs) {
        pairs.rows = core::mem::take(&mut self.ahead);
        pairs.starts = pairs.rows;
        pairs.unmatched = pairs.rows & !self.found;
        if pairs.rows == 1 {
            pairs.outer[0] = 0;
            pairs.build[0] = self.firsts[0];
        } else {
            pairs.outer = OWN_ROWS;
            pairs.build = self.firsts;
        }
        rows(pairs.unmatched).for_each(|pair| pairs.build[pair % BATCH_ROWS] = NO_ROW);
    }

    #[inline(never)]
    fn list_runs(&mut self, table: &JoinTable<'_>, most: usize, pairs: &mut Pairs) {
        let ends_unmatched = table.records.layout.rules.unmatched == Unmatched::Always;
        let (mut count, mut starts, mut unmatched) = (0, 0, 0);
        while self.ahead != 0 && count < most {
            let row = self.ahead.trailing_zeros() as usize % BATCH_ROWS;
            let partners = match self.found & bit(row) {
                0 => &[],
                _ if table.has_repeats() => table.run(self.slots[row]),
                _ => core::slice::from_ref(&self.firsts[row]),
            };
            let left = partners.get(self.listed as usize..).unwrap_or_default();
            let room = most - count;
            starts |= u64::from(self.listed == 0) << count;
            for &partner in left.iter().take(room) {
                pairs.outer[count % BATCH_ROWS] = row as u8;
                pairs.build[count % BATCH_ROWS] = partner;
                count += 1;
            }
            let has_last = ends_unmatched || partners.is_empty();
            if left.len() + usize::from(has_last) > room {
                self.listed = self.listed.wrapping_add(room as u64);
                break;
            }
            if has_last {
                pairs.outer[count % BATCH_ROWS] = row as u8;
                pairs.build[count % BATCH_ROWS] = NO_ROW;
                unmatched |= bit(count);
                count += 1;
            }
            self.ahead &= !bit(row);
            self.listed = 0;
        }
        pairs.rows = first_rows(count);
        pairs.starts = starts;
        pairs.unmatched = unmatched;
    }
}

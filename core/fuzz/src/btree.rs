//! A search finds what a filter of the leaf's keys does, whatever its hint. A damaged page gives errors and no panic.

use heapscan::Result;
use heapscan::btree::{BtreePage, Entry, IndexRows, KeyPart, Step};
use heapscan::tidbitmap::{Tid, tid};
use heapscan::tuple::{Column, Layout};
use heapscan::types::Type;

use crate::input::Input;
use crate::support::btree::{btree_page, leaf_tuple, pivot};

fn look_up(bytes: &[u8], key: &[KeyPart], share: Option<u16>) -> Result<Vec<Entry>> {
    let page = BtreePage::new(bytes)?;
    let _ = page.root();
    let Step::Leaf { first, .. } = page.search(key, share)? else { return Ok(Vec::new()) };
    let mut entries = vec![Entry::default(); 1400];
    let count = page.matches(key, first, true, &mut entries)?.count;
    entries.truncate(count);
    Ok(entries)
}

fn deform(bytes: &[u8], entries: &[Entry], columns: &[Column<'_>]) -> Result<[u64; 64]> {
    let mut memory = [std::mem::MaybeUninit::uninit(); 1024];
    let layout = Layout::new(columns.iter().copied(), &mut heapscan::memory::Arena::new(&mut memory))?;
    let positions: Vec<_> = entries.iter().take(64).map(|entry| entry.position).collect();
    let mut datums = [0; 64];
    let rows = u64::MAX.unbounded_shr(64 - positions.len() as u32);
    IndexRows::new(layout, bytes, &positions)?.datums(rows, columns.len() - 1, &mut datums)?;
    Ok(datums)
}

/// Checks one input.
pub fn check(bytes: &[u8]) {
    let input = &mut Input::new(bytes);
    let (is_descending, spread) = (input.one_in(3), input.pick(&[0, 3, 24]));
    let draw = |input: &mut Input<'_>| i32::from(input.byte() as i8) << input.below(spread + 1);
    let bulk = &mut input.fork();
    let mut rows: Vec<(i32, Vec<Tid>)> =
        bulk.some(150, |bulk| (draw(bulk), (0..=bulk.below(4)).map(|line| tid(7, line as u16 + 1)).collect()));
    rows.sort_by_key(|&(key, _)| if is_descending { !key } else { key });
    let right = u32::from(input.one_in(2));
    let high_key = pivot(if is_descending { i32::MIN } else { i32::MAX }, 0, true);
    let tuples = rows.iter().map(|(key, tids)| leaf_tuple(*key, tids));
    let mut page = btree_page(&Vec::from_iter((right != 0).then_some(high_key).into_iter().chain(tuples)), true, right);

    let value = if rows.is_empty() || input.one_in(4) { draw(input) } else { rows[input.below(rows.len())].0 };
    let key = KeyPart::integer(Type::Int4, value.into()).unwrap().ordered(is_descending, false);
    let share = input.one_in(2).then(|| u16::from_le_bytes(input.array()));
    let found = look_up(&page, &[key], share).unwrap();
    let wanted: Vec<_> = rows.iter().filter(|row| row.0 == value).flat_map(|row| row.1.clone()).collect();
    assert_eq!(found.iter().map(|entry| entry.tid).collect::<Vec<_>>(), wanted);
    assert!(
        deform(&page, &found, &[Column::INT4]).unwrap().iter().take(found.len()).all(|&datum| datum as i32 == value)
    );

    for _ in 0..=input.below(6) {
        let near_match = found.first().map_or(0, |entry| usize::from(entry.position)) + input.below(16);
        let places = [input.below(200), 8191 - input.below(40), near_match, input.below(8192)];
        let at = input.pick(&places);
        input.damage(&mut page[at]);
    }
    let second = input.pick(&[KeyPart::uuid([0; 16]), KeyPart::integer(Type::Int2, 0).unwrap(), KeyPart::default()]);
    let _ = look_up(&page, &[key, second], share);
    let entries = look_up(&page, &[key], share).unwrap_or(found);
    let _ = deform(&page, &entries, &[Column::INT4, Column::TEXT, input.pick(&[Column::UUID, Column::INT8])]);
}

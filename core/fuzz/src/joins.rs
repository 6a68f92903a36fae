//! Join tables beside a nested loop, and then with damage in their words, which another process may have shared.

use std::mem::MaybeUninit;

use heapscan::join::{JoinLayout, JoinRows, JoinTable, Pairs, Probe, Rules};
use heapscan::mask::{BATCH_ROWS, rows};
use heapscan::memory::Arena;
use heapscan::tuple::{Column, Layout, Value};
use heapscan::types::Type;

use crate::input::Input;

const TEXT: &[u8] = b"a text that is longer than two words, and than four";

fn draw_key(input: &mut Input<'_>, ty: Type) -> Value<'static> {
    match (input.below(8), ty) {
        (0, _) => Value::Null,
        (_, Type::Text) => Value::Bytes(&TEXT[input.below(3)..][..input.below(40)]),
        (shift, _) => Value::Word((input.below(5) as u64).wrapping_sub(2) << (9 * (shift - 1))),
    }
}

/// The first column of each partner, or `None` if the table refuses.
fn partners(table: &JoinTable<'_>, types: &[Type], keys: &[Value<'_>]) -> Option<Vec<u64>> {
    let (mut probe, mut pairs, mut found) = (Probe::EMPTY, Pairs::EMPTY, Vec::new());
    table.probe_row(&types.iter().copied().zip(keys.iter().copied()).collect::<Vec<_>>(), &mut probe).ok()?;
    while probe.next_pairs(table, BATCH_ROWS, &mut pairs) {
        for pair in rows(pairs.rows) {
            table.records().value(pairs.build[pair], 1).ok()?;
            found.push(table.records().value(pairs.build[pair], 0).ok()?.word()?);
        }
    }
    Some(found)
}

/// Runs one case.
pub fn check(bytes: &[u8]) {
    let input = &mut Input::new(bytes);
    let types: Vec<_> = (0..=input.below(2)).map(|_| [Type::Int8, Type::Text][input.below(2)]).collect();
    let keys: Vec<Vec<_>> =
        (0..input.below(100)).map(|_| types.iter().map(|&ty| draw_key(input, ty)).collect()).collect();
    let mut memory = [MaybeUninit::uninit(); 2048];
    let arena = &mut Arena::new(&mut memory);
    let columns = Layout::new([Column::INT8, Column::TEXT], arena).unwrap();
    let rules = Rules { keeps_null_keys: true, ..Rules::INNER };
    let layout = JoinLayout::new(types.iter().copied(), columns, rules, input.below(256) as u64, arena).unwrap();
    let mut words = vec![0; 4096];
    let mut gathered = JoinRows::new(layout, &mut words);
    for (number, key) in keys.iter().enumerate() {
        let text = key.iter().copied().find(|key| key.bytes().is_some()).unwrap_or(Value::Null);
        assert_eq!(gathered.add_row(key, &[Value::Word(number as u64), text]), Ok(true));
    }
    let mut index = vec![0; gathered.index_words()];
    let table = gathered.index(&mut index, &|| false).unwrap();
    for key in &keys {
        let is_partner = |&other: &u64| keys[other as usize] == *key && !key.contains(&Value::Null);
        assert_eq!(partners(&table, &types, key), Some((0..keys.len() as u64).rev().filter(is_partner).collect()));
    }

    let mut words = gathered.records().words().to_vec();
    for part in [&mut words, &mut index].into_iter().filter(|part| !part.is_empty()) {
        let place = input.below(part.len());
        part[place] ^= 1 << input.below(64);
    }
    if let Ok(damaged) = JoinTable::open(&layout, &words, &index) {
        keys.iter().for_each(|key| drop(partners(&damaged, &types, key)));
    }
}

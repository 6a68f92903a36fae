//! The HOT-update decision. It has no vector code, so the backends do not differ.

use heapscan::hot::{Decider, EXPRESSION, Index, Mode, Options};
use heapscan::simd::Backend;

use crate::tables::events::{ACCOUNT, AMOUNT, KIND, LATENCY, PEER, URL};
use crate::{Pass, Table, arena};

pub(crate) fn hot_released(table: &Table, _: Backend) -> Pass<'_> {
    let keys = [ACCOUNT, KIND, URL, LATENCY, AMOUNT, PEER].map(|column| column as u32);
    updates(table, Mode::Released, &keys.chunks(2).map(Index::new).collect::<Vec<_>>())
}

/// No index stores a column outright, so every changed row leads to questions.
pub(crate) fn hot_expanded(table: &Table, _: Backend) -> Pass<'_> {
    let [account, kind, url, peer] = [ACCOUNT, KIND, URL, PEER].map(|column| [column as u32]);
    let indexes = [
        Index::new(&[EXPRESSION]).expressions_read(&url),
        Index::new(&account).partial(&kind),
        Index::new(&peer).own_comparison(&[]),
    ];
    updates(table, Mode::Expanded, &indexes)
}

/// Odd lines are written back as they are, and even ones become the line before. The host says yes to everything.
fn updates<'t>(table: &'t Table, mode: Mode, indexes: &[Index<'_>]) -> Pass<'t> {
    let arena = &mut arena(Decider::memory_size(&table.layout, indexes.iter().copied()));
    let mut decider = Decider::new(table.layout, indexes.iter().copied(), Options::new(mode), arena).unwrap();
    Box::new(move || {
        let mut hot = 0;
        for page in table.pages() {
            for line in 1..page.line_count() + 1 {
                let (old, new) = (page.tuple(line).unwrap(), page.tuple((line - 1) | 1).unwrap());
                hot += u64::from(decider.decide(&old, &new, |_| Some(true)).unwrap().can_be_hot);
            }
        }
        hot
    })
}

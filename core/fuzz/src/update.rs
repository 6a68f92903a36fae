//! The update decision for any two rows of a page, intact or damaged, under any indexes and any answers.

use bumpalo::Bump;
use heapscan::deform::Fields;
use heapscan::hot::{Change, Decider, Decision, EXPRESSION, Index, Mode, Options, Question, WHOLE_ROW};
use heapscan::page::Page;
use heapscan::tuple::{Tuple, Value};
use heapscan::{ErrorKind, Result};

use crate::input::Input;
use crate::memory::{arena, read_guarded};
use crate::pages::damaged;
use crate::tables::Table;

pub fn check(bytes: &[u8]) {
    let (input, memory) = (&mut Input::new(bytes), &Bump::new());
    let table = Table::new(input, memory);
    if table.rows.is_empty() {
        return;
    }
    let indexes = input.some(5, |input| Described::new(input, memory, table.types.len()));
    let (all_columns, full_identity) = (input.one_in(2), input.one_in(8));
    let deciders = [Mode::Released, Mode::Expanded].map(|mode| {
        let options = if all_columns { Options::new(mode).all_columns() } else { Options::new(mode) };
        let options = if full_identity { options.full_identity() } else { options };
        let indexes = indexes.iter().map(|described| described.index);
        let room = &mut arena(memory, Decider::memory_size(&table.layout, indexes.clone()));
        Decider::new(table.layout, indexes, options, room).map_err(|error| error.kind())
    });
    let [Ok(mut released), Ok(mut expanded)] = deciders else {
        return assert_eq!(deciders.map(|decider| decider.err()), [Some(ErrorKind::InvalidArgument); 2]);
    };
    let lines = [1, 1 + input.below(table.rows.len()) as u16];
    let lines = if input.one_in(2) { lines } else { [lines[1], lines[0]] };

    // The same decider goes on after the damaged tuples, so nothing of them may linger in it.
    let outcome = read_guarded(&damaged(input, &table.page), |_, bytes| {
        let [old, new] = tuples(Page::new(bytes)?, lines)?;
        Result::Ok(expanded.decide(&old, &new, |_| Some(true))?.columns.to_vec())
    });
    assert!(outcome.is_ok() || outcome.is_err_and(|error| error.kind() != ErrorKind::BufferTooSmall));

    let [old, new] = tuples(table.page.view(), lines).unwrap();
    let values = |column| [old, new].map(|tuple| Fields::new(table.layout, &tuple).get(column).unwrap());
    let released = released.decide(&old, &new, |question| panic!("{question:?} in the released mode")).unwrap();
    for (column, &change) in released.columns.iter().enumerate().filter(|(_, change)| **change != Change::NotCompared) {
        let [old, new] = values(column);
        assert_eq!(change, if old == new { Change::Unchanged } else { Change::Changed });
    }
    let blocked = indexes.iter().any(|index| !index.summarizing && index.reads_a_change(released));
    assert_eq!(released.can_be_hot, !blocked);
    for (index, &needs_entry) in indexes.iter().zip(released.needs_entry) {
        assert_eq!(needs_entry, blocked || index.reads_a_change(released));
    }

    let mut asked = Vec::new();
    let host = |question| {
        assert!(!asked.contains(&question), "{question:?} came twice");
        asked.push(question);
        match question {
            Question::SameImage { column, .. } => Some(same_image(values(column))),
            _ => input.pick(&[Some(true), Some(true), Some(false), None]),
        }
    };
    let expanded = expanded.decide(&old, &new, host).unwrap();
    assert_eq!((expanded.key_changed, expanded.logs_old_identity), (released.key_changed, released.logs_old_identity));
    assert!(expanded.can_be_hot || !released.can_be_hot);
    for (column, changes) in released.columns.iter().zip(expanded.columns).enumerate() {
        assert!(
            changes.0 == changes.1 || changes == (&Change::Changed, &Change::SameImage) && same_image(values(column))
        );
    }
    for (number, (index, &needs_entry)) in indexes.iter().zip(expanded.needs_entry).enumerate() {
        // Only the host's word can spare an index that reads a changed column.
        let spared = asked.iter().any(|question| match *question {
            Question::NewRowMatches { index }
            | Question::SameEntries { index, .. }
            | Question::SameResults { index } => index == number,
            _ => false,
        });
        let affected = !expanded.can_be_hot || index.reads_a_change(expanded);
        assert!(needs_entry == affected || affected && expanded.can_be_hot && spared);
        assert!(!(needs_entry && expanded.can_be_hot) || index.summarizing);
    }
}

fn tuples(page: Page<'_>, lines: [u16; 2]) -> Result<[Tuple<'_>; 2]> {
    Ok([page.tuple(lines[0])?, page.tuple(lines[1])?])
}

fn same_image(values: [Value<'_>; 2]) -> bool {
    let [Value::Varlena(old), Value::Varlena(new)] = values else { panic!("{values:?} are no varlenas") };
    old.decompress(&mut [0; 256]) == new.decompress(&mut [0; 256])
}

struct Described<'m> {
    index: Index<'m>,
    reads: Vec<u32>,
    summarizing: bool,
}

impl<'m> Described<'m> {
    fn new(input: &mut Input<'_>, memory: &'m Bump, columns: usize) -> Self {
        let mut reads = Vec::new();
        let mut list = |input: &mut Input<'_>, marker: Option<u32>| {
            let list = memory.alloc_slice_fill_with(1 + input.below(2), |_| {
                marker.filter(|_| input.one_in(4)).unwrap_or_else(|| input.below(columns) as u32)
            });
            reads.extend_from_slice(list);
            &*list
        };
        let (keys, summarizing) = (list(input, Some(EXPRESSION)), input.one_in(3));
        let mut index = if summarizing { Index::new(keys).summarizing() } else { Index::new(keys) };
        if keys.contains(&EXPRESSION) {
            index = index.expressions_read(list(input, Some(WHOLE_ROW)));
        }
        if input.one_in(3) {
            index = index.partial(list(input, Some(WHOLE_ROW)));
        }
        if input.one_in(6) {
            index = index.including(list(input, None));
        }
        if input.one_in(2) {
            index = index.own_comparison(&keys[..usize::from(keys[0] != EXPRESSION && input.one_in(4))]);
        }
        if !summarizing && input.one_in(4) {
            index = if input.one_in(4) { index.unique().replica_identity() } else { index.unique() };
        }
        Self { index, reads, summarizing }
    }

    fn reads_a_change(&self, decision: Decision<'_>) -> bool {
        self.reads.iter().any(|&column| match column {
            EXPRESSION => false,
            WHOLE_ROW => true,
            _ => {
                assert_ne!(decision.columns[column as usize], Change::NotCompared);
                decision.columns[column as usize] == Change::Changed
            }
        })
    }
}

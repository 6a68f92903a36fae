//! GROUP BY and DISTINCT. Each includes fetching its columns.

use heapscan::aggregate::{Aggregate, Function, Unfolded};
use heapscan::expr::NoOperators;
use heapscan::group::GroupTable;
use heapscan::simd::Backend;
use heapscan::types::Type;

use crate::queries::{plan, run, scan};
use crate::tables::events::{ACCOUNT, AMOUNT, KIND, URL};
use crate::{Pass, Table, arena};

pub(crate) fn group_by_int(table: &Table, backend: Backend) -> Pass<'_> {
    group(table, backend, &[(1, Type::Int4)], (Function::Sum, 3, Type::Int4))
}

pub(crate) fn group_by_text(table: &Table, backend: Backend) -> Pass<'_> {
    group(table, backend, &[(KIND, Type::Text)], (Function::ShortSum, AMOUNT, Type::Numeric))
}

/// Nearly every row is a new group, and most keys have a tail.
pub(crate) fn group_many(table: &Table, backend: Backend) -> Pass<'_> {
    group(table, backend, &[(ACCOUNT, Type::Int4), (URL, Type::Text)], (Function::Count, KIND, Type::Text))
}

fn group<'t>(table: &'t Table, backend: Backend, keys: &[(usize, Type)], call: (Function, usize, Type)) -> Pass<'t> {
    const MOST_GROUPS: usize = 1 << 16;
    let (function, column, ty) = call;
    let mut plan = plan(table);
    let exprs: Vec<_> = keys.iter().map(|&(column, ty)| plan.column(column, ty).unwrap()).collect();
    let argument = Some(plan.column(column, ty).unwrap());
    let aggregate = Aggregate::new(function, ty).unwrap();
    let words = vec![0; 32 * MOST_GROUPS].leak();
    let arena = &mut arena(GroupTable::memory_size(keys.len()));
    let mut grouped = GroupTable::new(keys.iter().map(|key| key.1), aggregate.state_words(), 1, words, arena).unwrap();
    let mut groups = [0; 64];
    run(table, backend, scan(&plan, backend), move |page, rows| {
        if grouped.len() > MOST_GROUPS {
            grouped.clear();
        }
        let placed = page.group(&mut grouped, None, &exprs, rows, &mut groups, &mut NoOperators).unwrap();
        let left = page.fold_rows(&aggregate, grouped.states(0), Some(&groups), argument, rows, &mut NoOperators);
        assert_eq!((placed.missing, left), (0, Ok(Unfolded::NONE)));
    })
}

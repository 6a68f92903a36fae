//! The size queries.

use heapscan::ErrorKind::BufferTooSmall;
use heapscan::deform::Deformer;
use heapscan::expr::{Comparison, Plan, Quantifier};
use heapscan::hot::{Decider, Index, Mode, Options};
use heapscan::memory::Arena;
use heapscan::scan::Scan;
use heapscan::simd::Backend;
use heapscan::tuple::{Column, Layout};
use heapscan::types::Type;
use heapscan::visibility::{Collector, Snapshot};

use crate::support::random::{RandomPlan, RandomTable, for_seeds};
use crate::support::table::{plan, scan};
use crate::support::values::{bytes, compressed_text, name, numeric, toasted};
use crate::support::{arena, failure, layout};

/// `size` bytes are enough wherever they start, and none at all are refused.
#[track_caller]
fn check(size: usize, build: impl Fn(&mut Arena<'_>) -> heapscan::Result<()>) {
    let mut memory = Box::new_uninit_slice(size + 32);
    for start in 0..32 {
        assert_eq!(build(&mut Arena::new(&mut memory[start..start + size])), Ok(()), "from byte {start}");
    }
    assert_eq!(failure(build(&mut arena(0))), Some(BufferTooSmall));
}

#[test]
fn layouts_with_missing_values() {
    let texts = (0..20).chain([126, 127]).map(|length| bytes(vec![1; length])).chain([toasted(), compressed_text()]);
    for column in texts.map(|text| Column::TEXT.missing(text)).chain([Column::NAME.missing(name("n")), Column::INT4]) {
        for columns in [vec![column], vec![column; 50]] {
            check(Layout::memory_size(columns.clone()), |arena| Layout::new(columns.clone(), arena).map(drop));
        }
    }
}

#[test]
fn collectors() {
    for transactions in [0, 1, 3, 64, 1000] {
        check(Collector::memory_size(transactions), |arena| {
            Collector::new(Snapshot::LATEST, transactions, Backend::PORTABLE, arena).map(drop)
        });
    }
}

#[test]
fn deformers_plans_and_scans() {
    for_seeds(40, |rng| {
        let count = rng.usize(1..40);
        let (table, chosen, nodes) = (RandomTable::new(rng, 1024, count, 0), rng.usize(..=count), rng.usize(..50));
        let (layout, plan) = (table.layout, RandomPlan::new(rng, &table).plan);
        check(Deformer::memory_size(&layout, chosen), |arena| {
            Deformer::new(layout, 0..chosen, Backend::PORTABLE, arena).map(drop)
        });
        check(Plan::memory_size(&layout, nodes), |arena| Plan::new(layout, nodes, arena).map(drop));
        check(Scan::memory_size(&plan), |arena| Scan::new(&plan, Backend::PORTABLE, arena).map(drop));
    });
}

#[test]
fn lists() {
    for (ty, item) in [(Type::Int4, 1.into()), (Type::Text, "a".into()), (Type::Numeric, numeric("1"))] {
        let mut plan = plan(layout(&[]), 2);
        let operand = plan.parameter(ty).unwrap();
        let list = plan.quantified(operand, Comparison::Equal, Quantifier::Any, ty).unwrap();
        let mut scan = scan(&plan, Backend::PORTABLE);
        for length in [0, 1, 9] {
            for start in 0..32 {
                let memory = Box::leak(Box::new_uninit_slice(start + Scan::list_memory_size(length)));
                assert_eq!(scan.bind_list(list, vec![item; length], &mut Arena::new(&mut memory[start..])), Ok(()));
            }
        }
        assert_eq!(failure(scan.bind_list(list, [item], &mut arena(0))), Some(BufferTooSmall));
    }
}

#[test]
fn deciders() {
    let index = Index::new(&[0]).including(&[0; 3]).partial(&[0; 2]).own_comparison(&[0]);
    for (columns, indexes) in [(1, 0), (1, 1), (200, 40)] {
        let (layout, indexes) = (layout(&vec![Column::TEXT; columns]), vec![index; indexes]);
        let options = Options::new(Mode::Expanded).all_columns();
        check(Decider::memory_size(&layout, indexes.clone()), |arena| {
            Decider::new(layout, indexes.clone(), options, arena).map(drop)
        });
    }
}

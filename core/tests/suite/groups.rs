//! Group tables, and the aggregates that reports use.

use std::mem::MaybeUninit;

use fastrand::Rng;
use heapscan::ErrorKind::{InvalidArgument, TypeMismatch, Undecided};
use heapscan::aggregate::Function::{self, *};
use heapscan::aggregate::{Accumulator, Aggregate};
use heapscan::group::GroupTable;
use heapscan::memory::Arena;
use heapscan::tuple::{NumericBuffer, Value};
use heapscan::types::Type;

use crate::support::failure;
use crate::support::grouping::check_groups;
use crate::support::values::{NULL, numeric, printed, values};

#[test]
fn a_table_groups_as_a_btree_map_does() {
    for seed in 0..if cfg!(miri) { 1 } else { 300 } {
        let mut rng = Rng::with_seed(seed);
        check_groups(&mut |limit| rng.usize(..limit));
    }
}

#[test]
fn a_closed_table_keeps_its_groups_and_adds_none() {
    let (mut memory, mut words) = ([MaybeUninit::uninit(); 8192], [0; 64]);
    let arena = &mut Arena::new(&mut memory);
    assert_eq!(
        failure(GroupTable::new([Type::Other], 0, 0, &mut [], &mut Arena::new(&mut [MaybeUninit::uninit(); 99]))),
        Some(TypeMismatch)
    );
    let mut table = GroupTable::new([Type::Int4], 1, 0, &mut words, arena).unwrap();
    let (group, _) = table.place_row(values![1]).unwrap().unwrap();
    table.close();
    assert_eq!(table.place_row(values![1]), Ok(Some((group, false))));
    assert_eq!(table.place_row(values![2]), Ok(None));
    assert_eq!(failure(table.place_row(values![1, 2])), Some(TypeMismatch));
    assert_eq!(failure(table.state(group + 9)), Some(InvalidArgument));
    table.clear();
    assert_eq!(table.place_row(values![2]), Ok(Some((group, true))));
}

fn accumulated(function: Function, ty: Type, values: &[Value<'_>]) -> Accumulator {
    let mut accumulator = Accumulator::new(function, ty).unwrap();
    values.iter().for_each(|&value| accumulator.add(value).unwrap());
    accumulator
}

#[test]
fn variances_have_the_servers_scale_and_merge_exactly() {
    let buffer = &mut NumericBuffer::default();
    for (function, expected) in [
        (SampleVariance, "2.3333333333333333"),
        (PopulationVariance, "1.5555555555555556"),
        (SampleDeviation, "1.5275252316519467"),
        (PopulationDeviation, "1.2472191289246471"),
    ] {
        assert_eq!(printed(accumulated(function, Type::Int4, &values![1, 2, NULL, 4]).result(buffer)), expected);
        let mut merged = accumulated(function, Type::Numeric, &[numeric("1.0")]);
        merged.merge(&accumulated(function, Type::Numeric, &[numeric("2"), numeric("4.00")])).unwrap();
        assert_eq!(printed(merged.result(buffer)), expected);
    }
    assert_eq!(accumulated(SampleVariance, Type::Int4, &values![1]).result(buffer), NULL);
    assert_eq!(accumulated(PopulationDeviation, Type::Float8, &values![1.0, 5.0]).result(buffer), 2.0.into());
    assert_eq!(accumulated(And, Type::Int2, &values![-2i16, 7i16]).result(buffer), 6.into());
    assert_eq!(accumulated(Or, Type::Bool, &values![false, NULL, true]).result(buffer), true.into());
}

#[test]
fn a_value_that_a_state_cannot_hold_changes_nothing() {
    let long = "z".repeat(97);
    for (function, ty, first, refused) in [
        (Max, Type::Text, "m".into(), long.as_str().into()),
        (ShortSum, Type::Numeric, numeric("1.5"), numeric("NaN")),
        (ShortSum, Type::Numeric, numeric(&i128::MAX.to_string()), numeric("1")),
        (SampleVariance, Type::Numeric, numeric("1.5"), numeric("0.0000000000000000001")),
    ] {
        let aggregate = Aggregate::new(function, ty).unwrap();
        let mut state = [0; Aggregate::MAX_STATE_WORDS];
        aggregate.add(&mut state, first).unwrap();
        let before = state;
        assert_eq!(failure(aggregate.add(&mut state, refused)), Some(Undecided));
        assert_eq!(state, before);
    }
}

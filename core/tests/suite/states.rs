//! Aggregates on states of the caller's: their size, merging, and folding by group.

use fastrand::Rng;
use heapscan::ErrorKind::{BufferTooSmall, Overflow, TypeMismatch};
use heapscan::aggregate::Function::{self, Average, Count, Max, Min, Sum};
use heapscan::aggregate::{Accumulator, Aggregate, Unfolded};
use heapscan::expr::NoOperators;
use heapscan::simd::Backend;
use heapscan::tuple::{Numeric, NumericBuffer, Value};
use heapscan::types::Type::{self, Float8, Int4, Int8, Text};

use crate::support::failure;
use crate::support::table::{Table, scan};
use crate::support::values::{NULL, bytes, numeric, printed, values};

fn accumulated(function: Function, ty: Type, values: &[Value<'_>]) -> Accumulator {
    let mut accumulator = Accumulator::new(function, ty).unwrap();
    values.iter().for_each(|&value| accumulator.add(value).unwrap());
    accumulator
}

fn random_value(rng: &mut Rng, ty: Type) -> Value<'static> {
    match ty {
        _ if rng.u8(..6) == 0 => NULL,
        Int4 => rng.i32(..).into(),
        Int8 => rng.i64(..).into(),
        // Their sums are exact in any order.
        Float8 => f64::from(rng.i16(..)).into(),
        _ if rng.u8(..40) == 0 => numeric(["NaN", "Infinity", "-Infinity"][rng.usize(..3)]),
        _ => {
            let number = Numeric::new(rng.i128(..) >> rng.u32(1..127), rng.u8(..=36)).unwrap();
            bytes(number.encode(&mut NumericBuffer::default()))
        }
    }
}

#[test]
fn states_are_small() {
    let kinds = [(Count, Text), (Max, Int8), (Sum, Float8), (Sum, Int4), (Average, Float8), (Sum, Type::Numeric)];
    assert_eq!(kinds.map(|(function, ty)| Aggregate::new(function, ty).unwrap().state_words()), [1, 2, 2, 3, 3, 7]);
    assert_eq!(failure(Aggregate::new(Sum, Int4).unwrap().add(&mut [0; 2], 1.into())), Some(BufferTooSmall));
}

#[test]
fn merged_parts_and_groups_give_what_one_pass_gives() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let ty = [Int4, Int8, Float8, Type::Numeric][rng.usize(..4)];
        let values: Vec<_> = (0..rng.usize(1..=64)).map(|_| random_value(rng, ty)).collect();
        let cut = rng.usize(..=values.len());
        let groups = std::array::from_fn(|row| if row < cut { 0 } else { 8 });
        let table = Table::of(ty, &values);
        let (plan, columns @ [_]) = table.plan();
        let mut scan = scan(&plan, Backend::detect());
        let mut page = table.start(&mut scan);
        let rows = page.batch(0, &mut NoOperators).unwrap().rows;
        let [vector] = page.values(columns, rows, &mut NoOperators).unwrap();
        for function in [Count, Sum, Average, Min, Max] {
            let mut buffers = [NumericBuffer::default(); 3];
            let [first, second, third] = &mut buffers;
            let expected = accumulated(function, ty, &values).result(first);

            let mut merged = accumulated(function, ty, &values[..cut]);
            merged.merge(&accumulated(function, ty, &values[cut..])).unwrap();
            assert_eq!(merged.result(second), expected, "seed {seed}, {function:?}");

            let aggregate = Aggregate::new(function, ty).unwrap();
            let mut states = [[0; 8]; 2];
            assert_eq!(
                aggregate.fold_rows(states.as_flattened_mut(), Some(&groups), &vector, rows),
                Ok(Unfolded::NONE)
            );
            let [early, late] = &mut states;
            aggregate.merge(early, late).unwrap();
            assert_eq!(aggregate.result(early, third), Ok(expected), "seed {seed}, {function:?}");
        }
    }
}

#[test]
fn a_sum_of_numerics_is_exact_at_both_ends_of_its_range() {
    let (largest, finest) = (i128::MAX.to_string(), format!("0.{}1", "0".repeat(35)));
    let mut sum = accumulated(Sum, Type::Numeric, &[numeric(&format!("-{largest}"))]);
    for _ in 0..60 {
        sum.merge(&sum.clone()).unwrap();
    }
    sum.add(numeric(&finest)).unwrap();
    // (2^127 - 1) * 2^60, less 10^-36.
    let expected = format!("-196159429230833773869868419475239575502045686134894231551.{}", "9".repeat(36));
    assert_eq!(printed(sum.result(&mut NumericBuffer::default())), expected);
}

#[test]
fn a_failed_merge_changes_nothing() {
    for (function, values) in [(Sum, [f64::MAX, f64::MAX]), (Average, [1e200, -1e200])] {
        let mut first = accumulated(function, Float8, &values![values[0]]);
        assert_eq!(failure(first.merge(&accumulated(function, Float8, &values![values[1]]))), Some(Overflow));
        assert_eq!(failure(first.merge(&accumulated(Max, Float8, &[]))), Some(TypeMismatch));
        assert_eq!((first.count(), first.result(&mut NumericBuffer::default())), (1, values[0].into()));
    }
}

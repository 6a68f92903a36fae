//! The optional filters never drop a row that could have made it, and drop most others.

use std::collections::BTreeSet;

use heapscan::ErrorKind::{InvalidArgument, Undecided};
use heapscan::expr::NoOperators;
use heapscan::prune::{Best, KeySet, Order, fingerprint};
use heapscan::tuple::{Numeric, Value};
use heapscan::types::Type::{self, Bpchar, Float8, Int2, Int8, Text};

use crate::support::table::{Table, scan};
use crate::support::values::{NULL, bytes, long_numeric, numeric, toasted, values};
use crate::support::{arena, failure, on_all_backends};

fn set_of(fingerprints: &[i64]) -> KeySet<'static> {
    let range = *fingerprints.iter().min().unwrap_or(&0)..=*fingerprints.iter().max().unwrap_or(&0);
    let memory = &mut arena(KeySet::memory_size(fingerprints.len(), range.clone()));
    let mut set = KeySet::new(fingerprints.len(), range, memory).unwrap();
    set.add(fingerprints).unwrap();
    set
}

fn members<const N: usize>(table: &Table, set: &KeySet<'_>) -> u64 {
    let (plan, keys) = table.plan::<N>();
    on_all_backends(|backend| {
        let mut scan = scan(&plan, backend);
        let mut page = table.start(&mut scan);
        let rows = page.batch(0, &mut NoOperators).unwrap().rows;
        page.keep_members(set, &keys, rows, &mut NoOperators).unwrap()
    })
}

#[test]
fn each_form_of_set_holds_its_keys() {
    let random = &mut fastrand::Rng::with_seed(1);
    for (step, count) in [(1, 0), (1, 1), (1, 3000), (3, 50), (1 << 20, 3000), (i64::MAX / 2000, 3000)] {
        let keys: BTreeSet<i64> = (0..count).map(|index| (index - count / 2) * step).collect();
        let set = set_of(&keys.iter().copied().collect::<Vec<_>>());
        let mut strangers = 0;
        for _ in 0..20 {
            let mut near = || random.i64(-count / 2 - 2..count / 2 + 2) * step + random.i64(0..2) * (step / 2);
            let probes: Vec<_> = (0..64).map(|_| near()).collect();
            let kept = members::<1>(&Table::of(Int8, &probes.iter().map(|&key| key.into()).collect::<Vec<_>>()), &set);
            for (row, key) in probes.iter().enumerate() {
                let is_kept = kept >> row & 1 != 0;
                assert!(is_kept == set.may_hold(*key) && (is_kept || !keys.contains(key)));
                strangers += usize::from(is_kept && !keys.contains(key));
            }
        }
        assert!(strangers <= if step < 1 << 20 { 0 } else { 12 }, "{strangers} for steps of {step}");
    }
    assert_eq!(failure(set_of(&[1, 5]).add(&[6])), Some(InvalidArgument));
}

#[test]
fn keys_that_are_equal_in_sql_have_one_fingerprint() {
    let key = [(Int8, 7.into()), (Text, "a".into()), (Type::Numeric, numeric("1.5")), (Float8, 0.0.into())];
    let table = Table::new(&[
        (Int2, &values![7i16, 8i16, NULL, 7i16, 7i16]),
        (Bpchar, &values!["a  ", "a", "a", toasted(), "a"]),
        (Type::Numeric, &[numeric("1.500"), numeric("1.5"), numeric("1.5"), numeric("2"), long_numeric()]),
        (Float8, &values![-0.0, 0.0, 0.0, 0.0, 0.0]),
    ]);
    assert_eq!(members::<4>(&table, &set_of(&[fingerprint(key).unwrap().unwrap()])), 0b11001);
    assert_eq!(fingerprint([(Int8, 1.into()), (Text, NULL)]), Ok(None));
    assert_eq!(failure(fingerprint([(Text, toasted())])), Some(Undecided));
}

/// Values of each kind that ascend with a number.
fn ascending(ty: Type, number: i64, random: &mut fastrand::Rng) -> Value<'static> {
    match ty {
        Int8 => (number << 56).into(),
        Float8 => (number as f64 / 4.0).into(),
        Text => bytes(format!("a long way to the first difference {}", number + 500)),
        _ => {
            let zeros = random.choice([0, 0, 0, 0, 3, 20]).unwrap();
            let value = Numeric::new(i128::from(number) * 10i128.pow(zeros), 2 + zeros as u8).unwrap();
            bytes(value.encode(&mut Default::default()))
        }
    }
}

#[test]
fn only_rows_past_the_bound_are_dropped() {
    for seed in 0..400 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let ty = random.choice([Int8, Float8, Text, Type::Numeric]).unwrap();
        let order = Order { is_descending: random.bool(), nulls_come_first: random.bool(), keeps_ties: random.bool() };
        let count = random.usize(1..40);
        let null_share = random.choice([2, 20]).unwrap();
        let mut draw = |rows| -> Vec<_> {
            let mut number = || (random.u8(..null_share) != 0).then(|| random.i64(-20..20));
            (0..rows).map(|_| number()).collect()
        };
        let (seen, rows) = (draw(30), draw(64));
        let mut value = |number: &Option<i64>| number.map_or(NULL, |number| ascending(ty, number, random));
        let mut best = Best::new(ty, order, count, &mut arena(Best::memory_size(count))).unwrap();
        seen.iter().for_each(|number| best.add(value(number)).unwrap());
        let table = Table::of(ty, &rows.iter().map(value).collect::<Vec<_>>());
        let (plan, [key]) = table.plan();
        let kept = on_all_backends(|backend| {
            let mut scan = scan(&plan, backend);
            let mut page = table.start(&mut scan);
            let rows = page.batch(0, &mut NoOperators).unwrap().rows;
            page.keep_best(&best, key, rows, &mut NoOperators).unwrap()
        });

        let place = |number: &Option<i64>| match number {
            Some(number) => number * if order.is_descending { -1 } else { 1 },
            None if order.nulls_come_first => i64::MIN,
            None => i64::MAX,
        };
        let mut places: Vec<_> = seen.iter().map(place).collect();
        places.sort_unstable();
        let keeps_ties = order.keeps_ties || matches!(ty, Text | Type::Numeric);
        for (row, number) in rows.iter().enumerate() {
            let passes = |&bound: &i64| place(number) < bound || (place(number) == bound && keeps_ties);
            assert_eq!(kept >> row & 1 != 0, places.get(count - 1).is_none_or(passes), "seed {seed}, row {row}");
        }
    }
}

//! Arithmetic and casts. Where the server would raise an error, the row is undecided.

use heapscan::expr::Comparison::Equal;
use heapscan::expr::{NoOperators, Scalar};
use heapscan::tuple::Value;
use heapscan::types::Type::{self, *};

use crate::support::on_all_backends;
use crate::support::table::{Table, letters_of, scan};
use crate::support::values::{NULL, numeric, values};

/// Whether each `a operator b` equals the third value, which has the type that the result must have.
fn equations(types: [Type; 3], operator: Scalar, rows: &[[Value<'_>; 3]]) -> String {
    let columns = [0, 1, 2].map(|column| rows.iter().map(|row| row[column]).collect::<Vec<_>>());
    let table = Table::new(&[0, 1, 2].map(|column| (types[column], &columns[column][..])));
    let (mut plan, [a, b, expected]) = table.plan();
    let result = plan.call(operator, &[a, b]).unwrap();
    assert_eq!(plan.type_of(result), Ok(types[2]));
    let equal = plan.compare(result, Equal, expected).unwrap();
    table.answers(&plan, equal)
}

#[test]
fn integers_overflow_at_the_result_type() {
    for (ty, max) in [(Int2, i16::MAX.into()), (Int4, i32::MAX.into()), (Int8, i64::MAX)] {
        let min = -max - 1;
        assert_eq!(
            equations([ty; 3], Scalar::ADD, &[values![max - 1, 1, max], values![max, 1, 0], values![max, NULL, 0]]),
            "T?N"
        );
        assert_eq!(
            equations([ty; 3], Scalar::SUBTRACT, &[values![-1, max, min], values![0, min, 0], values![min, 1, NULL]]),
            "T??"
        );
        assert_eq!(
            equations([ty; 3], Scalar::MULTIPLY, &[values![min / 2, 2, min], values![min, -1, 0], values![2, 3, 5]]),
            "T?F"
        );
    }
    assert_eq!(equations([Int2, Int4, Int4], Scalar::ADD, &[values![i16::MAX, 1, 32768]]), "T");
    assert_eq!(equations([Int8, Int4, Int8], Scalar::MULTIPLY, &[values![2, i32::MIN, -1i64 << 32]]), "T");
}

/// Lanes write whole groups, and so also the rows of an earlier round, NULLs and rows that have overflowed.
#[test]
fn integers_of_mixed_widths_keep_their_values_over_several_rounds() {
    for (short, long, bits) in [(Int2, Int4, 32), (Int2, Int8, 64), (Int4, Int8, 64)] {
        let range = -(1i128 << (bits - 1))..1 << (bits - 1);
        let (mut columns, mut expected) = ([const { Vec::new() }; 3], String::new());
        for row in 0..64 {
            let (a, b) = ([-32768, -1, 0, 3, 32767][row % 5], (range.end - 1) >> (row * 7 % bits));
            let (is_null, exact) = (row % 9 == 4, a * b - 2);
            columns[0].push(if is_null { NULL } else { (a as i64).into() });
            columns[1].push((b as i64).into());
            columns[2].push((exact.clamp(range.start, range.end - 1) as i64).into());
            let fits = range.contains(&(a * b)) && range.contains(&exact);
            expected.push(if is_null {
                'N'
            } else if fits {
                'T'
            } else {
                '?'
            });
        }
        let table = Table::new(&[(short, &columns[0]), (long, &columns[1]), (long, &columns[2])]);
        let (mut plan, [a, b, stored]) = table.plan();
        let (product, two) = (plan.call(Scalar::MULTIPLY, &[a, b]).unwrap(), plan.constant(short, 2.into()).unwrap());
        let result = plan.call(Scalar::SUBTRACT, &[product, two]).unwrap();
        let equal = plan.compare(result, Equal, stored).unwrap();
        let letters = on_all_backends(|backend| {
            let mut scan = scan(&plan, backend);
            let mut frame = table.start(&mut scan);
            let all = frame.batch(0, &mut NoOperators).unwrap().rows;
            for round in [0x0101_0101_0101_0101, 0x6666_6666_6666_6666, all] {
                let _ = frame.evaluate(result, round, &mut NoOperators).unwrap();
            }
            letters_of(&mut frame, equal, all)
        });
        assert_eq!(letters, expected, "{short:?} and {long:?}");
    }
}

#[test]
fn full_batches_of_integers_overflow_at_the_same_values() {
    type Exact = fn(i128, i128) -> i128;
    let operators: [(Scalar, Exact); 3] =
        [(Scalar::ADD, |a, b| a + b), (Scalar::SUBTRACT, |a, b| a - b), (Scalar::MULTIPLY, |a, b| a * b)];
    for (ty, bits) in [(Int2, 16), (Int4, 32), (Int8, 64)] {
        let range = -(1i128 << (bits - 1))..1 << (bits - 1);
        let powers = [0, bits / 2 - 1, bits / 2, bits - 2, bits - 1].map(|power| 1i128 << power);
        let edges = powers.into_iter().flat_map(|edge| [edge, edge - 1, -edge, 1 - edge]);
        let edges: Vec<_> = edges.filter(|edge| range.contains(edge)).collect();
        let pairs = || edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b)));
        for (operator, exact) in operators {
            let stored = |a, b| exact(a, b).clamp(range.start, range.end - 1) as i64;
            let rows: Vec<_> = pairs().map(|(a, b)| values![a as i64, b as i64, stored(a, b)]).collect();
            let fits = |(a, b)| if range.contains(&exact(a, b)) { 'T' } else { '?' };
            assert_eq!(equations([ty; 3], operator, &rows), pairs().map(fits).collect::<String>(), "{ty:?}");
        }
    }
}

#[test]
fn floats_overflow_and_underflow_only_from_ordinary_operands() {
    let (infinity, nan) = (f64::INFINITY, f64::NAN);
    let sums = [values![1e308, 1e308, infinity], values![infinity, 1.0, infinity], values![infinity, -infinity, nan]];
    assert_eq!(equations([Float8; 3], Scalar::ADD, &sums), "?TT");
    let products = [values![1e-300, 1e-300, 0.0], values![1e-300, 0.0, 0.0], values![infinity, 0.0, nan]];
    assert_eq!(equations([Float8; 3], Scalar::MULTIPLY, &products), "?TT");
    assert_eq!(
        equations([Float4; 3], Scalar::ADD, &[values![16777216f32, 1f32, 16777216f32], values![3e38f32, 3e38f32, 0]]),
        "T?"
    );
    assert_eq!(equations([Float4; 3], Scalar::MULTIPLY, &[values![1e-30f32, 1e-30f32, 0]]), "?");
    assert_eq!(equations([Float4, Float8, Float8], Scalar::SUBTRACT, &[values![16777216f32, -1.0, 16777217.0]]), "T");
}

#[test]
fn numerics_are_exact_or_undecided() {
    let huge = "9".repeat(30);
    let answers = |operator, rows: &[[&str; 3]]| {
        equations([Numeric; 3], operator, &rows.iter().map(|row| row.map(numeric)).collect::<Vec<_>>())
    };
    assert_eq!(
        answers(Scalar::ADD, &[["0.1", "0.20", "0.3"], [&huge, "0.0000000001", "0"], ["NaN", "1", "NaN"]]),
        "T??"
    );
    assert_eq!(answers(Scalar::SUBTRACT, &[["1", "1.001", "-0.001"], ["Infinity", "Infinity", "NaN"]]), "T?");
    assert_eq!(
        answers(Scalar::MULTIPLY, &[["19.99", "-0.05", "-0.9995"], [&huge, &huge, "0"], ["Infinity", "0", "NaN"]]),
        "T??"
    );
}

#[test]
fn casts_widen() {
    for (from, value, to, expected) in [
        (Int2, (-5).into(), Int8, (-5).into()),
        (Int4, 16_777_217.into(), Float4, 16_777_216f32.into()),
        (Int8, i64::MAX.into(), Float8, 2f64.powi(63).into()),
        (Int8, i64::MIN.into(), Numeric, numeric("-9223372036854775808")),
        (Float4, 0.1f32.into(), Float8, 0.10000000149011612.into()),
    ] {
        let table = Table::of(from, &[value, NULL]);
        let (mut plan, [column]) = table.plan();
        let (cast, expected) = (plan.cast(column, to).unwrap(), plan.constant(to, expected).unwrap());
        let equal = plan.compare(cast, Equal, expected).unwrap();
        assert_eq!(table.answers(&plan, equal), "TN", "{from:?} to {to:?}");
    }
}

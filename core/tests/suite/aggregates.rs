//! Aggregates, folded by a scan and added one by one.

use heapscan::ErrorKind::{self, Overflow, TypeMismatch, Undecided};
use heapscan::aggregate::Accumulator;
use heapscan::aggregate::Function::{self, Average, Count, Max, Min, Sum};
use heapscan::expr::{NoOperators, Scalar};
use heapscan::simd::Backend;
use heapscan::tuple::{NumericBuffer, Value};
use heapscan::types::Type::{self, *};

use crate::support::table::{Table, scan};
use crate::support::values::{NULL, bytes, long_numeric, numeric, printed, toasted, values};
use crate::support::{blame, failure, on_all_backends};

fn result(accumulator: &Accumulator) -> Value<'static> {
    match accumulator.result(&mut NumericBuffer::default()) {
        Value::Word(word) => Value::Word(word),
        value => value.bytes().map_or(NULL, bytes),
    }
}

#[track_caller]
fn aggregate(function: Function, ty: Type, values: &[Value<'_>]) -> Result<Value<'static>, ErrorKind> {
    let table = Table::of(ty, values);
    let (plan, [column]) = table.plan();
    let folded = on_all_backends(|backend| {
        let (mut scan, mut accumulator) = (scan(&plan, backend), Accumulator::new(function, ty)?);
        let mut page = table.start(&mut scan);
        while let Some(found) = page.next_batch(&mut NoOperators)? {
            page.fold(&mut accumulator, Some(column), found.rows, &mut NoOperators)?;
        }
        heapscan::Result::Ok(result(&accumulator))
    });
    let added = Accumulator::new(function, ty).and_then(|mut accumulator| {
        values.iter().try_for_each(|&value| accumulator.add(value)).map(|()| result(&accumulator))
    });
    let [folded, added] = [folded, added].map(|result| result.map_err(|error| error.kind()));
    assert_eq!(folded, added);
    folded
}

#[track_caller]
fn of_numerics(function: Function, texts: &[&str]) -> String {
    printed(aggregate(function, Numeric, &texts.iter().copied().map(numeric).collect::<Vec<_>>()).unwrap())
}

#[test]
fn without_values_a_count_is_zero_and_the_rest_null() {
    for ty in [Int2, Int8, Float4, Float8, Numeric] {
        for rows in [&[][..], &[NULL; 70]] {
            assert_eq!(aggregate(Count, ty, rows), Ok(0.into()));
            assert_eq!([Sum, Average, Min, Max].map(|function| aggregate(function, ty, rows)), [Ok(NULL); 4]);
        }
    }
}

#[test]
fn a_count_needs_no_contents() {
    assert_eq!(aggregate(Count, Numeric, &[toasted(), NULL, long_numeric()]), Ok(2.into()));
    assert_eq!(aggregate(Count, Bool, &values![false, NULL, true]), Ok(2.into()));
}

#[test]
fn integer_sums_and_averages_are_exact() {
    assert_eq!(aggregate(Sum, Int2, &values![i16::MIN, NULL].repeat(100)), Ok((-3_276_800).into()));
    assert_eq!(aggregate(Sum, Int4, &[i32::MAX.into(); 3]), Ok(6_442_450_941i64.into()));
    assert_eq!(aggregate(Sum, Int8, &[i64::MIN.into(); 3]), Ok(numeric("-27670116110564327424")));
    let most_rows = |value: Value<'static>| [value, value, NULL, value].repeat(16);
    assert_eq!(aggregate(Sum, Int8, &most_rows(i64::MAX.into())), Ok(numeric("442721857769029238736")));
    assert_eq!(aggregate(Sum, Int8, &most_rows((-i64::MAX).into())), Ok(numeric("-442721857769029238736")));
    assert_eq!(aggregate(Sum, Int4, &most_rows(i32::MIN.into())), Ok((-48i64 << 31).into()));
    for (rows, average) in [
        (&values![1, 2, NULL][..], "1.5000000000000000"),
        (&values![1, 0, 0], "0.33333333333333333333"),
        (&values![-2, 0, 0], "-0.66666666666666666667"),
        (&values![0], "0.00000000000000000000"),
        (&values![100_000, 200_000], "150000.000000000000"),
        (&values![i64::MAX, i64::MAX], "9223372036854775807"),
    ] {
        assert_eq!(printed(aggregate(Average, Int8, rows).unwrap()), average);
    }
}

#[test]
fn floats_add_in_row_order_and_in_their_own_type() {
    assert_eq!(aggregate(Sum, Float4, &values![16777216f32, 1f32, 1f32]), Ok(16777216f32.into()));
    assert_eq!(aggregate(Sum, Float4, &values![1f32, 1f32, 16777216f32]), Ok(16777218f32.into()));
    assert_eq!(aggregate(Average, Float4, &values![16777216f32, 1f32]), Ok(8388608.5.into()));
    assert_eq!(aggregate(Sum, Float8, &values![-0.0]), Ok((-0.0).into()));
    assert_eq!(aggregate(Average, Float8, &values![-0.0]), Ok(0.0.into()));
}

#[test]
fn finite_floats_may_overflow() {
    assert_eq!(aggregate(Sum, Float8, &values![1e308, 1e308, -1e308]), Err(Overflow));
    assert_eq!(aggregate(Sum, Float4, &values![3e38f32, 3e38f32]), Err(Overflow));
    assert_eq!(aggregate(Average, Float8, &values![1e200, -1e200]), Err(Overflow));
    for function in [Sum, Average] {
        assert_eq!(aggregate(function, Float8, &values![1.0, f64::INFINITY, 1e308]), Ok(f64::INFINITY.into()));
    }
}

#[test]
fn extremes_follow_the_order_and_keep_the_later_of_a_tie() {
    assert_eq!([Min, Max].map(|end| aggregate(end, Int4, &values![3, -7, NULL, 5])), values![-7, 5].map(Ok));
    assert_eq!([Min, Max].map(|end| aggregate(end, Oid, &values![u32::MAX, 1])), values![1, u32::MAX].map(Ok));
    let floats = values![1.0, -f64::NAN, f64::INFINITY];
    assert_eq!([Min, Max].map(|end| aggregate(end, Float8, &floats)), values![1.0, -f64::NAN].map(Ok));
    for end in [Min, Max] {
        assert_eq!(aggregate(end, Float8, &values![0.0, -0.0]), Ok((-0.0).into()));
        assert_eq!(of_numerics(end, &["1.0", "1.00"]), "1.00");
    }
    assert_eq!([Min, Max].map(|end| of_numerics(end, &["NaN", "-Infinity", "5"])), ["-Infinity", "NaN"]);
}

#[test]
fn numeric_sums_keep_the_largest_scale_and_outgrow_128_bits() {
    let (nines, tiny) = ("9".repeat(36), format!("0.{}1", "0".repeat(35)));
    assert_eq!(of_numerics(Sum, &["1.50", "-1.5", "0"]), "0.00");
    assert_eq!(of_numerics(Sum, &[&*nines; 400]), format!("3{}600", "9".repeat(35)));
    assert_eq!(of_numerics(Sum, &[&format!("-{nines}"), &tiny]), format!("-{}8.{nines}", "9".repeat(35)));
    assert_eq!(of_numerics(Average, &["1.10", "2.25"]), "1.6750000000000000");
    assert_eq!(of_numerics(Average, &[&tiny, "0"]), format!("0.{}5{}", "0".repeat(36), "0".repeat(19)));
    for function in [Sum, Average] {
        assert_eq!(of_numerics(function, &["1", "-Infinity", "2"]), "-Infinity");
        assert_eq!(of_numerics(function, &["Infinity", "-Infinity", "Infinity"]), "NaN");
        assert_eq!(of_numerics(function, &["NaN", "Infinity"]), "NaN");
    }
    assert_eq!(aggregate(Sum, Numeric, &[long_numeric()]), Err(Undecided));
}

#[test]
fn a_partial_average_is_its_sum_and_survives_an_error() {
    let average = heapscan::aggregate::Aggregate::new(Average, Float8).unwrap();
    let mut state = vec![0; average.state_words()];
    values![1.0, 2.0, 6.0].into_iter().for_each(|value| average.add(&mut state, value).unwrap());
    assert_eq!(failure(average.add(&mut state, 1e300.into())), Some(Overflow));
    let mut buffers = Default::default();
    let partial = average.partial(&state, &mut buffers).unwrap();
    assert_eq!((state[0], partial.value, partial.squared_deviations), (3, 9.0.into(), 14.0));
}

#[test]
fn an_undecided_argument_folds_nothing_and_the_host_can_go_around_it() {
    let table = Table::of(Int4, &values![3, i32::MAX, 4]);
    let (mut plan, [column]) = table.plan();
    let square = plan.call(Scalar::MULTIPLY, &[column, column]).unwrap();
    for backend in Backend::available() {
        let (mut scan, [mut sum, mut count]) =
            (scan(&plan, backend), [Sum, Count].map(|f| Accumulator::new(f, Int4).unwrap()));
        let mut page = table.start(&mut scan);
        let rows = page.batch(0, &mut NoOperators).unwrap().rows;
        assert_eq!(blame(page.fold(&mut sum, Some(square), rows, &mut NoOperators)), Some((Undecided, 2)));
        assert_eq!(blame(page.fold(&mut count, Some(square), rows, &mut NoOperators)), Some((Undecided, 2)));
        page.fold(&mut sum, Some(square), 0b101, &mut NoOperators).unwrap();
        page.fold(&mut count, None, rows, &mut NoOperators).unwrap();
        assert_eq!([result(&sum), result(&count)], values![25, 3]);
        assert_eq!(failure(page.fold(&mut sum, None, rows, &mut NoOperators)), Some(TypeMismatch));
        assert_eq!(
            failure(page.fold(&mut Accumulator::new(Sum, Int8).unwrap(), Some(column), rows, &mut NoOperators)),
            Some(TypeMismatch)
        );
    }
}

#[test]
fn types_without_the_aggregate_are_refused() {
    for (function, ty) in [(Sum, Date), (Average, Text), (Min, Bool), (Max, Text), (Sum, Other)] {
        assert_eq!(failure(Accumulator::new(function, ty)), Some(TypeMismatch));
    }
}

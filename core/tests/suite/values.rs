//! Values that leave the library: of columns and of any expression, as Rust's types.

use heapscan::ErrorKind::{TypeMismatch, Undecided};
use heapscan::expr::{NoOperators, Scalar};
use heapscan::simd::Backend;
use heapscan::tuple::Numeric;
use heapscan::types::Type::{self, Bool, Bpchar, Float4, Float8, Int2, Int4, Name, Text};
use heapscan::vector::Kind;

use crate::support::failure;
use crate::support::table::{Table, scan};
use crate::support::values::{NULL, bytes, compressed_text, long_numeric, name, numeric, toasted, values};

#[test]
fn columns_are_held_at_once_and_read_as_their_types() {
    let table = Table::new(&[
        (Int4, &values![-1, NULL]),
        (Float4, &values![-1.5f32, 0f32]),
        (Text, &values!["é", toasted()]),
        (Name, &[name("ab"), NULL]),
        (Type::Numeric, &[numeric("-1.50"), long_numeric()]),
    ]);
    let (plan, [_, _, _, _, _]) = table.plan();
    let mut scan = scan(&plan, Backend::detect());
    let mut page = table.start(&mut scan);
    assert_eq!(page.batch(0, &mut NoOperators).unwrap().rows, 0b11);
    let [integers, floats, texts, names, numerics] = page.columns([0, 1, 2, 3, 4]).unwrap();
    assert_eq!(
        (integers.get(0), integers.get(0), integers.get::<i32>(1)),
        (Ok(Some(-1i32)), Ok(Some(-1i64)), Ok(None))
    );
    assert_eq!((floats.get(0), texts.get(0), names.get(0)), (Ok(Some(-1.5f32)), Ok(Some("é")), Ok(Some("ab"))));
    assert_eq!(numerics.get(0), Ok(Numeric::new(-150, 2)));
    assert_eq!([failure(texts.get::<&str>(1)), failure(numerics.get::<Numeric>(1))], [Some(Undecided); 2]);
    let mismatches = [failure(integers.get::<i16>(0)), failure(floats.get::<f64>(0)), failure(texts.get::<i64>(0))];
    assert_eq!(mismatches, [Some(TypeMismatch); 3]);
}

#[test]
fn every_kind_of_expression_gives_its_values() {
    let table = Table::new(&[(Int2, &values![3i16, NULL, i16::MIN]), (Bpchar, &values!["a  ", NULL, " "])]);
    let (mut plan, [number, padded]) = table.plan();
    let negated = plan.call(Scalar::NEGATE, &[number]).unwrap();
    let exact = plan.call(Scalar::TO_NUMERIC, &[number]).unwrap();
    let less = plan.call(Scalar::LESS, &[negated, number]).unwrap();
    let stripped = plan.call(Scalar::TO_TEXT, &[padded]).unwrap();
    for backend in Backend::available() {
        let mut scan = scan(&plan, backend);
        scan.set_decompression_buffer(vec![0; 1].leak());
        let mut page = table.start(&mut scan);
        let rows = page.batch(0, &mut NoOperators).unwrap().rows;
        let all = page.values([negated, exact, less, stripped, padded], rows, &mut NoOperators).unwrap();
        assert_eq!(
            all.map(|values| values.kind()),
            [Kind::Words, Kind::Numerics, Kind::Bools, Kind::Bytes, Kind::Bytes]
        );
        assert_eq!(all.map(|values| values.rows()), [0b001, 0b101, 0b001, 0b101, 0b101]);
        let [negated, exact, less, stripped, padded] = all;
        assert_eq!((negated.get(0), negated.get::<i16>(1)), (Ok(Some(-3i16)), Ok(None)));
        assert_eq!(failure(negated.get::<i16>(2)), Some(Undecided));
        assert_eq!(failure(negated.get::<f32>(0)), Some(TypeMismatch));
        assert_eq!((exact.get(2), less.ty(), less.get(0)), (Ok(Numeric::new(-32768, 0)), Bool, Ok(Some(true))));
        assert_eq!([stripped.get(0), stripped.get(2), padded.get(0)], ["a", "", "a  "].map(|text| Ok(Some(text))));
    }
}

#[test]
fn contents_that_were_handed_out_stay_for_the_batch() {
    let long = "x".repeat(300);
    let texts = [compressed_text(), bytes(long.clone()), toasted(), compressed_text()];
    let table = Table::new(&[(Text, &texts), (Text, &texts)]);
    let (plan, [first, second]) = table.plan();
    let mut scan = scan(&plan, Backend::detect());
    scan.set_decompression_buffer(vec![0; 36].leak());
    let mut page = table.start(&mut scan);
    // The second round starts with an empty buffer again.
    for _ in 0..2 {
        let rows = page.batch(0, &mut NoOperators).unwrap().rows;
        let [first, second] = page.values([first, second], rows, &mut NoOperators).unwrap();
        assert_eq!((first.outcome().undecided, second.outcome().undecided), (0b0100, 0b1100));
        assert_eq!([first.get(0), first.get(3), second.get(0)], [Ok(Some("abababababab")); 3]);
        assert_eq!(second.get(1), Ok(Some(long.as_str())));
    }
}

#[test]
fn negation_flips_the_sign_of_zeros_and_nans() {
    let table = Table::new(&[(Float4, &values![f32::NAN, 0f32, -2f32]), (Float8, &values![-f64::NAN, 0.0, 2.0])]);
    let (mut plan, columns @ [_, _]) = table.plan();
    let negated = columns.map(|column| plan.call(Scalar::NEGATE, &[column]).unwrap());
    let mut scan = scan(&plan, Backend::detect());
    let mut page = table.start(&mut scan);
    let rows = page.batch(0, &mut NoOperators).unwrap().rows;
    let [singles, doubles] = page.values(negated, rows, &mut NoOperators).unwrap();
    assert_eq!(singles.words().unwrap()[..3], values![-f32::NAN, -0f32, 2f32].map(|value| value.datum()));
    assert_eq!(doubles.words().unwrap()[..3], [f64::NAN, -0.0, -2.0].map(f64::to_bits));
}

#[test]
fn a_function_refuses_other_arguments() {
    let table = Table::new(&[(Int4, &values![1]), (Text, &values!["a"])]);
    let (mut plan, [number, text]) = table.plan();
    let calls: [(_, &[_]); 6] = [
        (Scalar::NEGATE, &[text]),
        (Scalar::NEGATE, &[number, number]),
        (Scalar::EQUAL, &[number]),
        (Scalar::ADD, &[number, number, number]),
        (Scalar::TO_INT4, &[number]),
        (Scalar::TO_TEXT, &[]),
    ];
    for (function, arguments) in calls {
        assert_eq!(failure(plan.call(function, arguments)), Some(TypeMismatch));
    }
}

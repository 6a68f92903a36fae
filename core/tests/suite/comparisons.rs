//! Comparisons of by-value types.

use heapscan::expr::Comparison::{Equal, Greater, GreaterOrEqual, Less, NotEqual};
use heapscan::tuple::Value;
use heapscan::types::Type::*;

use crate::support::table::{COMPARISONS, Table};
use crate::support::values::{NULL, bytes, name, numeric, values};

#[test]
fn all_six_on_every_type() {
    let uuid = |first, last| bytes([[first; 8], [last; 8]].concat());
    for (ty, [low, middle, high]) in [
        (Char, [1, 0x7f, 0x80].map(Value::Word)),
        (Int2, values![i16::MIN, -1, i16::MAX]),
        (Int4, values![i32::MIN, 0, i32::MAX]),
        (Int8, values![i64::MIN, 1i64 << 32, i64::MAX]),
        (Oid, [1, 4_000_000_000, 4_000_000_001].map(Value::Word)),
        (Float4, values![-2f32, -1f32, f32::MIN_POSITIVE / 2.0]),
        (Float8, values![f64::NEG_INFINITY, -5e-324, 0.0]),
        (Date, values![i32::MIN, -1, i32::MAX]),
        (Time, values![0, 1, 86_400_000_000i64]),
        (Timestamp, values![i64::MIN, -1, i64::MAX]),
        (Numeric, ["-1.5", "-1.49", "0"].map(numeric)),
        (Text, values!["a", "ab", "é"]),
        (Bpchar, values!["", "a ", "a\t"]),
        (Name, ["a", "ab", "b"].map(name)),
        (Bytea, [bytes([]), bytes([0]), bytes([0, 0])]),
        (Uuid, [uuid(1, 0xff), uuid(0x80, 0), uuid(0x80, 1)]),
    ] {
        // Three batches, and each value in every lane.
        let table = Table::of(ty, &[low, middle, high, NULL, middle].repeat(27));
        let answers = COMPARISONS.map(|comparison| table.compared(comparison, ty, middle));
        assert_eq!(
            answers,
            ["TFFNF", "TTFNT", "FTFNT", "TFTNF", "FTTNT", "FFTNF"].map(|five| five.repeat(27)),
            "{ty:?}"
        );
        assert_eq!(table.compared(NotEqual, ty, NULL), "N".repeat(135));
    }
}

#[test]
fn booleans_against_booleans() {
    let table = Table::new(&[
        (Bool, &values![false, false, true, true, NULL]),
        (Bool, &values![false, true, false, true, true]),
    ]);
    let (mut plan, [a, b]) = table.plan();
    let tests = COMPARISONS.map(|comparison| plan.compare(a, comparison, b).unwrap());
    assert_eq!(tests.map(|test| table.answers(&plan, test)), ["FTFFN", "TTFTN", "TFFTN", "FTTFN", "TFTTN", "FFTFN"]);
}

#[test]
fn nans_are_one_value_above_infinity_and_zeros_are_equal() {
    let floats = [f64::NAN, -f64::NAN, f64::INFINITY, 0.0, -0.0, f64::NEG_INFINITY];
    for table in
        [Table::of(Float8, &floats.map(Value::from)), Table::of(Float4, &floats.map(|float| (float as f32).into()))]
    {
        assert_eq!(table.compared(Equal, Float8, Value::Float8(0xfff0_0000_0000_0001)), "TTFFFF");
        assert_eq!(table.compared(Less, Float4, f32::NAN), "FFTTTT");
        assert_eq!(table.compared(Greater, Float8, f64::INFINITY), "TTFFFF");
        assert_eq!(table.compared(Equal, Float8, -0.0), "FFFTTF");
        assert_eq!(table.compared(Less, Float4, 0f32), "FFFFFT");
    }
}

#[test]
fn mixed_widths_compare_in_the_wider_type() {
    let small = Table::of(Int2, &values![-31072i16, -1, i16::MAX]);
    // 100000 has the low 16 bits of -31072.
    assert_eq!(small.compared(Equal, Int4, 100_000), "FFF");
    assert_eq!(small.compared(Less, Int4, 100_000), "TTT");
    assert_eq!(small.compared(Equal, Int8, -1), "FTF");
    assert_eq!(Table::of(Int8, &values![1i64 << 32, 0, -1]).compared(Greater, Int2, 0), "TFF");
    let floats = Table::of(Float4, &values![0.1f32, 0.5f32]);
    assert_eq!(floats.compared(Equal, Float8, 0.1), "FF");
    assert_eq!(floats.compared(Equal, Float8, 0.5), "FT");
    assert_eq!(floats.compared(Equal, Float4, 0.1f32), "TF");
}

#[test]
fn a_date_is_its_midnight_against_a_timestamp() {
    const DAY: i64 = 86_400_000_000;
    let dates = Table::of(Date, &values![i32::MIN, -1, 1, 106_751_982, 2_000_000_000, i32::MAX]);
    assert_eq!(dates.compared(Equal, Timestamp, -DAY), "FTFFFF");
    assert_eq!(dates.compared(Less, Timestamp, DAY + 1), "TTTFFF");
    assert_eq!(dates.compared(Equal, Timestamp, i64::MIN), "TFFFFF");
    assert_eq!(dates.compared(Greater, Timestamp, 106_751_983 * DAY - 1), "FFFFTT");
    assert_eq!(dates.compared(GreaterOrEqual, Timestamp, i64::MAX), "FFFFFT");
    assert_eq!(Table::of(Timestamp, &values![DAY - 1, DAY]).compared(Less, Date, 1), "TF");
}

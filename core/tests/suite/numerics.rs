//! Stored numerics: their bytes, their text and their order.

use heapscan::ErrorKind::Damaged;
use heapscan::expr::Comparison::{Equal, Greater, Less};
use heapscan::expr::NoOperators;
use heapscan::tuple::{Numeric, NumericBuffer};
use heapscan::types::Type;

use crate::support::random::for_seeds;
use crate::support::table::{Table, scan};
use crate::support::values::{bytes, long_numeric, numeric, printed, toasted, words};
use crate::support::{blame, failure, on_all_backends};

#[test]
fn values_have_these_digits_and_this_text() {
    for (text, stored) in [
        ("0", &[0x8000][..]),
        ("0.00", &[0x8100]),
        ("1", &[0x8000, 1]),
        ("10000", &[0x8001, 1]),
        ("-12345.678", &[0xa181, 1, 2345, 6780]),
        ("0.00001", &[0x82fe, 1000]),
        ("NaN", &[0xc000]),
        ("Infinity", &[0xd000]),
        ("-Infinity", &[0xf000]),
    ] {
        assert_eq!(numeric(text), words(stored), "{text}");
        assert_eq!(printed(words(stored)), text);
    }
    let long_header = words(&[0x4002, 0, 1, 5000]);
    assert_eq!(Numeric::decode(long_header.bytes().unwrap()), Ok(Numeric::new(-150, 2)));
    assert_eq!(Numeric::decode(long_numeric().bytes().unwrap()), Ok(None));
    assert_eq!(printed(long_numeric()), format!("1{}", "0".repeat(100)));
}

#[test]
fn malformed_values_are_damage() {
    for value in [bytes([]), bytes([0, 0x80, 1]), words(&[0x8000, 10_000]), words(&[0x0000]), words(&[0xe000])] {
        assert_eq!(failure(Numeric::decode(value.bytes().unwrap())), Some(Damaged), "{value:?}");
        let table = Table::of(Type::Numeric, &[numeric("1"), value]);
        let (plan, [column]) = table.plan();
        let result = on_all_backends(|backend| {
            let mut scan = scan(&plan, backend);
            let mut page = table.start(&mut scan);
            page.batch(0, &mut NoOperators).and_then(|found| page.evaluate(column, found.rows, &mut NoOperators))
        });
        assert_eq!(blame(result), Some((Damaged, 2)), "{value:?}");
    }
}

#[test]
fn order_ignores_the_scale() {
    let (huge, tiny) = ("9".repeat(36), format!("0.{}1", "0".repeat(35)));
    let rows = ["-Infinity", &format!("-{huge}"), "0", &tiny, "1.0", "1.000", &huge, "Infinity", "NaN"].map(numeric);
    let table = Table::of(Type::Numeric, &rows);
    assert_eq!(table.compared(Equal, Type::Numeric, numeric("1")), "FFFFTTFFF");
    assert_eq!(table.compared(Greater, Type::Numeric, numeric(&tiny)), "FFFFTTTTT");
    assert_eq!(table.compared(Less, Type::Numeric, numeric("Infinity")), "TTTTTTTFF");
    assert_eq!(table.compared(Equal, Type::Numeric, numeric("NaN")), "FFFFFFFFT");
}

#[test]
fn long_values_compare_and_toasted_ones_are_undecided() {
    let table = Table::of(Type::Numeric, &[long_numeric(), toasted(), numeric("1")]);
    assert_eq!(table.compared(Greater, Type::Numeric, numeric("0")), "T?T");
    assert_eq!(table.compared(Equal, Type::Numeric, long_numeric()), "T?F");
    assert_eq!(table.compared(Less, Type::Numeric, numeric("NaN")), "T?T");
}

/// Columns and constants are decoded by different code.
#[test]
fn a_value_of_any_shape_survives_encoding_and_equals_only_itself() {
    for_seeds(2000, |rng| {
        let (digits, scale) = (10i128.pow(rng.u32(0..20)), rng.u8(..=36) >> rng.u8(..3));
        let units = rng.i128(-digits..digits) * 10i128.pow(rng.u32(0..17));
        let numbers = [units - 1, units, units + 1].map(|units| Numeric::new(units, scale).unwrap());
        let rows = numbers.map(|number| bytes(number.encode(&mut NumericBuffer::default())));
        assert_eq!(Numeric::decode(rows[1].bytes().unwrap()), Ok(Some(numbers[1])));
        assert_eq!(numeric(&printed(rows[1])), rows[1]);
        assert_eq!(Table::of(Type::Numeric, &rows).compared(Equal, Type::Numeric, rows[1]), "FTF");
    });
}

//! Numerics that share a scale are read and computed in lanes. They must be what 128-bit integers give.

use heapscan::expr::{NoOperators, Scalar};
use heapscan::simd::Backend;
use heapscan::tuple::Numeric;
use heapscan::types::Type;

use crate::support::table::{Table, scan};
use crate::support::values::{bytes, words};

const ROWS: usize = 64;

/// Mostly of one scale. The lengths lie on both sides of every limit of the lanes.
fn column(random: &mut fastrand::Rng) -> Vec<(i128, u8)> {
    let (scale, most_bits) = (random.u8(0..=18), random.u32(1..=63));
    let mut value = || {
        let magnitude = random.i128(0..1 << most_bits) >> random.u32(0..3);
        let zeros = 10i128.pow(random.u32(0..3) * random.u32(0..5));
        let units = if random.u8(..16) == 0 { (1 << most_bits) - 1 } else { magnitude / zeros * zeros };
        (if random.bool() { -units } else { units }, if random.u8(..12) == 0 { random.u8(0..=18) } else { scale })
    };
    (0..ROWS).map(|_| value()).collect()
}

#[test]
fn lanes_are_exact() {
    for seed in 0..300 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let sides = [column(random), column(random)];
        let stored = |&(units, scale): &_| bytes(Numeric::new(units, scale).unwrap().encode(&mut Default::default()));
        let [a, b] = sides.each_ref().map(|side| side.iter().map(stored).collect::<Vec<_>>());
        let table = Table::new(&[(Type::Numeric, &a), (Type::Numeric, &b)]);
        let (mut plan, columns @ [left, right]) = table.plan();
        let constant = plan.constant(Type::Numeric, b[0]).unwrap();
        let below_constant = plan.call(Scalar::LESS, &[left, constant]).unwrap();
        let [sum, difference, product, less] = [Scalar::ADD, Scalar::SUBTRACT, Scalar::MULTIPLY, Scalar::LESS]
            .map(|function| plan.call(function, &columns).unwrap());
        let exprs = [left, right, sum, difference, product, less, below_constant];
        for backend in Backend::available() {
            let mut scan = scan(&plan, backend);
            let mut page = table.start(&mut scan);
            let rows = page.batch(0, &mut NoOperators).unwrap().rows;
            // A few rows first, which may choose another scale than the rest.
            let few = random.u64(..) & random.u64(..) & random.u64(..);
            page.values(exprs, few, &mut NoOperators).unwrap();
            let found = page.values(exprs, rows, &mut NoOperators).unwrap();
            for row in 0..ROWS {
                let (a, b) = (sides[0][row], sides[1][row]);
                let at = |(units, scale): (i128, u8), wanted: u8| units * 10i128.pow((wanted - scale).into());
                let scale = a.1.max(b.1);
                let (x, y) = (at(a, scale), at(b, scale));
                let expected = [a, b, (x + y, scale), (x - y, scale), (a.0 * b.0, a.1 + b.1)];
                for (values, (units, scale)) in found.iter().zip(expected) {
                    assert_eq!(values.get(row), Ok(Numeric::new(units, scale)), "seed {seed}, row {row}");
                }
                let is_below = at(a, 18) < at(sides[1][0], 18);
                assert_eq!([found[5].get(row), found[6].get(row)], [x < y, is_below].map(|truth| Ok(Some(truth))));
            }
        }
    }
}

#[test]
fn a_damaged_digit_is_an_error_in_lanes_too() {
    const SCALE_OF_TWO: u16 = 0x8000 | 2 << 7;
    for digit in [10_000, 0x8000, 0xffff] {
        let mut values = [words(&[SCALE_OF_TWO, 1, 2500]); ROWS];
        values[40] = words(&[SCALE_OF_TWO, digit, 2500]);
        let table = Table::of(Type::Numeric, &values);
        let (plan, [column]) = table.plan();
        for backend in Backend::available() {
            let mut scan = scan(&plan, backend);
            let mut page = table.start(&mut scan);
            let rows = page.batch(0, &mut NoOperators).unwrap().rows;
            assert_eq!(page.evaluate(column, rows, &mut NoOperators).unwrap_err().line(), Some(41));
        }
    }
}

//! Stored numerics: decoding, printing, order, arithmetic and sums, against big integers.

use bumpalo::Bump;
use heapscan::aggregate::{Accumulator, Function};
use heapscan::expr::{Comparison, NoOperators, Plan, Scalar};
use heapscan::mask::RowMask;
use heapscan::page::Page;
use heapscan::scan::Scan;
use heapscan::tuple::{Column, Numeric, NumericBuffer, Value};
use heapscan::types::Type;
use heapscan::{ErrorKind, Result};
use num_bigint::BigInt;

use crate::input::Input;
use crate::memory::{arena, layout, read_guarded};
use crate::support::page::TestPage;
use crate::support::values::printed;

/// No result has more decimals than this.
const SCALE: u32 = 80;

pub fn check(bytes: &[u8]) {
    let (input, memory) = (&mut Input::new(bytes), &Bump::new());
    let stored = [contents(input), contents(input)];
    let (sign, operator) = input.pick(&[('+', Scalar::ADD), ('-', Scalar::SUBTRACT), ('*', Scalar::MULTIPLY)]);
    let decoded = stored.each_ref().map(|contents| decode(contents));
    let scanned = scan(memory, &stored, operator);
    let [Ok(a), Ok(b)] = decoded else {
        return assert_eq!(scanned.map_err(|error| error.kind()).err(), Some(ErrorKind::Damaged));
    };
    let (less, result) = scanned.unwrap();
    let order = Numeric::compare_stored(&stored[0], &stored[1]).unwrap();
    assert_eq!(less, Some(order.is_lt()));
    if let [Some(x), Some(y)] = stored.each_ref().map(|contents| exact_stored(contents)) {
        assert_eq!(order, x.cmp(&y));
    }
    // A column's quick decoder takes a few values that are too long for the general one.
    let (Some(a), Some(b)) = (a, b) else { return };
    assert_eq!(less, Some(a.compare(b).is_lt()));
    assert_eq!(a.compare(b), b.compare(a).reverse());
    let (Some(x), Some(y)) = (exact(a), exact(b)) else { return };
    assert_eq!(a.compare(b), x.cmp(&y));

    if let Some(result) = result {
        let expected = match sign {
            '+' => &x + &y,
            '-' => &x - &y,
            _ => &x * &y / power(SCALE),
        };
        assert_eq!(parse(&result).0, expected);
    }
    let [(sum, _), (average, decimals)] = [Function::Sum, Function::Average].map(|function| {
        let mut total = Accumulator::new(function, Type::Numeric).unwrap();
        [0, 1, 1].iter().for_each(|&which| total.add(Value::Bytes(&stored[which])).unwrap());
        parse(&printed(total.result(&mut NumericBuffer::default())))
    });
    assert_eq!(sum, x + 2 * y);
    // Rounding moves the average by half of its last place at most.
    let error: BigInt = (average * 3 - sum) * 2;
    assert!(error.magnitude() <= (power(SCALE - decimals) * 3u8).magnitude());
}

/// A header and digits, most often such as the server writes.
fn contents(input: &mut Input<'_>) -> Vec<u8> {
    let limit = input.pick(&[4, 6, 13]);
    let digits = input.some(limit, |input| {
        let (digit, place) = (input.below(10_000) as u16, input.pick(&[1, 1, 10, 100, 1000]));
        if input.one_in(8) { input.pick(&[0, 1, 9999]) } else { digit / place * place }
    });
    let weight = (input.byte() as i8 >> input.pick(&[2, 4, 5, 6])) as i16;
    let scale = (4 * (digits.len() as i16 - 1 - weight) + input.pick(&[0, 0, -1, -2, -3, 1, 6, 20])).max(0) as u16;
    let sign = u16::from(input.one_in(2));
    let header = match input.below(16) {
        0 => vec![input.pick(&[0xc000, 0xd000, 0xf000])],
        1 | 2 => vec![sign << 14 | scale, weight as u16],
        _ => vec![0x8000 | sign << 13 | scale.min(63) << 7 | weight as u16 & 0x7f],
    };
    let mut contents = bytemuck::cast_slice(&[header, digits].concat()).to_vec();
    if input.one_in(8) {
        let at = input.below(contents.len());
        input.damage(&mut contents[at]);
        contents.truncate(contents.len() - input.pick(&[0, 0, 0, 1, 2]));
    }
    contents
}

/// Decodes a value, and checks that it prints as what it decodes and encodes to.
fn decode(contents: &[u8]) -> Result<Option<Numeric>> {
    let mut text = String::new();
    let printing = Numeric::print(contents, |byte| text.push(byte.into()));
    let decoded = Numeric::decode(contents);
    assert_eq!(printing.err(), decoded.err());
    if let Ok(Some(number)) = decoded {
        assert_eq!(Numeric::decode(number.encode(&mut NumericBuffer::default())), decoded);
        if let Some((_, scale)) = number.finite() {
            assert_eq!(parse(&text), (exact(number).unwrap(), scale.into()));
        }
    }
    decoded
}

/// Puts two values in a row, and returns whether the first is less, and the result of `operator`.
fn scan(memory: &Bump, stored: &[Vec<u8>; 2], operator: Scalar) -> Result<(Option<bool>, Option<String>)> {
    let layout = layout(memory, &[Column::TEXT; 2]);
    let page = TestPage::of(1024, &layout, [stored.iter().map(|contents| Value::Bytes(contents)).collect()]);
    let mut plan = Plan::new(layout, 4, &mut arena(memory, Plan::memory_size(&layout, 4)))?;
    let (a, b) = (plan.column(0, Type::Numeric)?, plan.column(1, Type::Numeric)?);
    let (less, result) = (plan.compare(a, Comparison::Less, b)?, plan.call(operator, &[a, b])?);
    let mut row = RowMask::EMPTY;
    row.insert(1)?;
    read_guarded(&page, |backend, bytes| {
        let mut scan = Scan::new(&plan, backend, &mut arena(memory, Scan::memory_size(&plan)))?;
        let mut scan = scan.rows(Page::new(bytes)?, &row);
        let found = scan.batch(0, &mut NoOperators)?;
        scan.evaluate(b, found.rows, &mut NoOperators).map(drop)?;
        let less = scan.evaluate(less, found.rows, &mut NoOperators)?;
        let mut only = Accumulator::new(Function::Max, Type::Numeric)?;
        let computed = scan.fold(&mut only, Some(result), found.rows, &mut NoOperators).ok();
        let result = computed.map(|()| printed(only.result(&mut NumericBuffer::default())));
        Ok(((less.undecided == 0).then_some(less.truth != 0), result))
    })
}

/// A finite value of any length, in units of 10000 to the power of -199.
fn exact_stored(contents: &[u8]) -> Option<BigInt> {
    let words: Vec<_> = contents.as_chunks().0.iter().map(|&word| u16::from_le_bytes(word)).collect();
    let (is_negative, weight, digits) = match words[0] >> 14 {
        3 => return None,
        2 => (words[0] & 0x2000 != 0, (words[0] << 9) as i16 >> 9, &words[1..]),
        sign => (sign == 1, words[1] as i16, &words[2..]),
    };
    // Only damage makes a weight so far from zero, and its powers would take too long.
    let exponent = u32::try_from(i32::from(weight) + 200 - digits.len() as i32).ok().filter(|&small| small < 400)?;
    let magnitude = digits.iter().fold(BigInt::ZERO, |sum, &digit| sum * 10_000 + digit) * power(4 * exponent);
    Some(if is_negative { -magnitude } else { magnitude })
}

fn power(exponent: u32) -> BigInt {
    BigInt::from(10).pow(exponent)
}

/// The value in units of [`SCALE`].
fn exact(number: Numeric) -> Option<BigInt> {
    number.finite().map(|(units, scale)| units * power(SCALE - u32::from(scale)))
}

/// The value in units of [`SCALE`], and how many decimals are shown.
fn parse(text: &str) -> (BigInt, u32) {
    let (whole, decimals) = text.split_once('.').unwrap_or((text, ""));
    let scale = decimals.len() as u32;
    ([whole, decimals].concat().parse::<BigInt>().unwrap() * power(SCALE - scale), scale)
}

//! LIKE in each of its kernels, against a table of which prefix of the pattern matches which of the text.

use bumpalo::Bump;
use heapscan::expr::{Encoding, NoOperators, Plan, Scalar, TextRules};
use heapscan::mask::RowMask;
use heapscan::page::Page;
use heapscan::scan::Scan;
use heapscan::tuple::{Column, Value};
use heapscan::types::Type;
use heapscan::vector::Outcome;

use crate::input::Input;
use crate::memory::{arena, layout, read_guarded};
use crate::support::page::TestPage;
use crate::tables::compressed;

const PIECES: [&str; 12] = ["a", "b", "a", "ab", " ", "é", "è", "€", "😀", "%", "_", "\\"];

pub fn check(bytes: &[u8]) {
    let (input, memory) = (&mut Input::new(bytes), &Bump::new());
    let (encoding, is_utf8) = input.pick(&[(Encoding::Utf8, true), (Encoding::SingleByte, false)]);
    let rules = TextRules { encoding, ..TextRules::default() };
    let kinds = input.pick(&[3, 9, PIECES.len()]);
    let pieces = |input: &mut Input<'_>, kinds, limit| input.some(limit, |input| input.pick(&PIECES[..kinds])).concat();
    let middle = pieces(input, kinds, 14);
    let mut pattern =
        [input.pick(&["", "%", "%", "%_"]), &middle, input.pick(&["", "%", "%", "_%a"])].concat().into_bytes();
    let mut texts = input.some(4, |input| {
        let filler = "a".repeat(input.pick(&[0, 0, 0, 7, 31, 100]));
        let body = if input.one_in(3) { pieces(input, PIECES.len(), 14) } else { middle.replace(['%', '_'], "é") };
        [filler, pieces(input, kinds, 3), body, pieces(input, kinds, 3)].concat().into_bytes()
    });
    for bytes in texts.iter_mut().chain([&mut pattern]).filter(|bytes| !bytes.is_empty()) {
        if input.one_in(8) {
            let at = input.below(bytes.len());
            input.damage(&mut bytes[at]);
        }
    }

    // The text comes last, so that the first row's may end where the page does.
    let column = if input.one_in(8) { Column::TEXT.plain() } else { Column::TEXT };
    let layout = layout(memory, &[Column::TEXT, column]);
    let stored = |text| if input.one_in(8) { compressed(memory, text) } else { Value::Bytes(text) };
    let values = texts.iter().map(Vec::as_slice).map(stored);
    let page = TestPage::of(2048, &layout, values.map(|text| vec![Value::Bytes(&pattern), text]));
    let mut plan = Plan::new(layout, 5, &mut arena(memory, Plan::memory_size(&layout, 5))).unwrap();
    let text = plan.column(1, input.pick(&[Type::Text, Type::Bpchar])).unwrap();
    let patterns = [plan.constant(Type::Text, Value::Bytes(&pattern)), plan.column(0, Type::Text)];
    let tests = patterns.map(|pattern| plan.call_with(Scalar::LIKE, rules, &[text, pattern.unwrap()]).unwrap());

    let mut all = RowMask::EMPTY;
    all.0[0] = (1 << texts.len()) - 1;
    let outcomes = read_guarded(&page, |backend, bytes| {
        let mut scan = Scan::new(&plan, backend, &mut arena(memory, Scan::memory_size(&plan))).unwrap();
        scan.set_decompression_buffer(memory.alloc_slice_fill_copy(512, 0));
        let mut scan = scan.rows(Page::new(bytes).unwrap(), &all);
        let found = scan.batch(0, &mut NoOperators).unwrap();
        tests.map(|test| scan.evaluate(test, found.rows, &mut NoOperators).unwrap())
    });
    for (row, text) in texts.iter().enumerate() {
        // The server stores no invalid text, so any answer will do for that.
        if let (Some(text), Some(pattern)) = (characters(text, is_utf8), characters(&pattern, is_utf8)) {
            let answer = matches(&text, &pattern);
            let (truth, undecided) = (u64::from(answer == Some(true)) << row, u64::from(answer.is_none()) << row);
            assert_eq!(outcomes.map(|outcome| outcome & 1 << row), [Outcome { truth, nulls: 0, undecided }; 2]);
        }
    }
}

fn characters(bytes: &[u8], is_utf8: bool) -> Option<Vec<char>> {
    match is_utf8 {
        true => str::from_utf8(bytes).ok().map(|text| text.chars().collect()),
        false => Some(bytes.iter().copied().map(char::from).collect()),
    }
}

/// `None` if the pattern ends in its escape.
fn matches(text: &[char], pattern: &[char]) -> Option<bool> {
    // Whether the pattern so far matches the first so many characters.
    let mut reached: Vec<_> = (0..=text.len()).map(|length| length == 0).collect();
    let mut pattern = pattern.iter();
    while let Some(&symbol) = pattern.next() {
        if symbol == '%' {
            (1..=text.len()).for_each(|length| reached[length] |= reached[length - 1]);
            continue;
        }
        let literal = if symbol == '\\' { *pattern.next()? } else { symbol };
        for (index, &character) in text.iter().enumerate().rev() {
            reached[index + 1] = reached[index] && (symbol == '_' || character == literal);
        }
        reached[0] = false;
    }
    reached.last().copied()
}

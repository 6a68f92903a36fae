//! Values of every type as text and in Arrow: whole ones against a plain model, and damaged ones for safety.

use bumpalo::Bump;
use heapscan::ErrorKind::{BufferTooSmall, Damaged, LimitExceeded, TypeMismatch};
use heapscan::export::arrow::{ArrowBatch, ArrowType};
use heapscan::export::{Exporter, Field, SqlType};
use heapscan::tuple::{Numeric, NumericBuffer, Value};

use crate::input::Input;
use crate::memory::arena;

const JSONB: u32 = 3802;
const TEXT_ARRAY: u32 = 1009;
const WORD_TYPES: [u32; 12] = [16, 18, 20, 21, 23, 26, 700, 701, 1082, 1083, 1114, 1184];
const BYTES_TYPES: [u32; 9] = [17, 19, 25, 650, 869, 1186, 1266, 1700, 2950];
const ARRAY_TYPES: [u32; 12] = [1000, 1001, 1003, 1005, 1016, 1021, 1041, 1187, 1231, 1270, 2951, 3807];
/// Only a numeric with a damaged weight or scale prints more.
const AMPLE: usize = 1 << 14;

pub fn check(bytes: &[u8]) {
    let input = &mut Input::new(bytes);
    let (mut oid, mut stored, model) = match input.below(4) {
        0 => return check_word(input),
        1 => {
            let (stored, text) = container(input, 0);
            (JSONB, stored, Some(text))
        }
        2 => {
            let (stored, text) = text_array(input);
            (TEXT_ARRAY, stored, Some(text))
        }
        _ => (input.pick(&BYTES_TYPES), loose_bytes(input), None),
    };
    let printed = export(input, oid, Value::Bytes(&stored));
    if let Some(model) = model {
        assert_eq!(printed, Some(model.into_bytes()));
    }
    if oid == TEXT_ARRAY {
        oid = input.pick(&ARRAY_TYPES);
    }
    for _ in 0..input.below(4).min(stored.len()) {
        let at = input.below(stored.len());
        input.damage(&mut stored[at]);
    }
    if input.one_in(4) {
        stored.truncate(input.below(stored.len() + 1));
    }
    // A box has no spare capacity, so AddressSanitizer sees a read past its end.
    export(input, oid, Value::Bytes(&stored.into_boxed_slice()));
}

fn check_word(input: &mut Input<'_>) {
    let oid = input.pick(&WORD_TYPES);
    let word = (i64::from_le_bytes(input.array()) >> input.pick(&[0, 0, 8, 28, 44])) as u64;
    let Some(text) = export(input, oid, Value::Word(word)) else { return };
    let text = String::from_utf8(text).unwrap();
    match oid {
        700 if text != "NaN" => assert_eq!(text.parse::<f32>().unwrap().to_bits(), word as u32),
        701 if text != "NaN" => assert_eq!(text.parse::<f64>().unwrap().to_bits(), word),
        _ => {}
    }
}

/// The value's text, after checking that a short buffer, COPY's form and Arrow all agree with it.
fn export(input: &mut Input<'_>, oid: u32, value: Value<'_>) -> Option<Vec<u8>> {
    let ty = SqlType::of(oid).unwrap().with_modifier(input.pick(&[-1, (38 << 16 | 4) + 4]));
    let print = |size| {
        let mut buffer = vec![0; size];
        ty.print(value, &mut buffer).map(|length| buffer[..length].to_vec()).map_err(|error| error.kind())
    };
    let text = print(AMPLE);
    assert!(matches!(text, Ok(_) | Err(Damaged | TypeMismatch | BufferTooSmall)));
    let cramped = print(input.below(text.as_ref().map_or(100, Vec::len) + 100));
    assert!(cramped == text || cramped == Err(BufferTooSmall));

    let (memory, field) = (&Bump::new(), Field::new(0, ty));
    let mut exporter = Exporter::new([field], 0, &mut arena(memory, Exporter::memory_size(1, 0))).unwrap();
    exporter.set_encoding(6); // UTF-8
    let size = ArrowBatch::memory_size(&exporter, 1, AMPLE);
    let mut batch = ArrowBatch::new(&exporter, 1, AMPLE, &mut arena(memory, size)).unwrap();
    let pushed = batch.push(&mut exporter, [value]).map_err(|error| error.kind());
    assert!(matches!(pushed, Ok(()) | Err(Damaged | TypeMismatch | BufferTooSmall | LimitExceeded)));
    let column = batch.column(0).unwrap();
    if column.ty == ArrowType::Utf8 {
        assert_eq!(pushed.ok().map(|_| column.bytes), text.as_deref().ok().filter(|text| str::from_utf8(text).is_ok()));
    }

    let text = text.ok()?;
    let mut line = vec![0; 2 * AMPLE + 1];
    let length = exporter.print_row([value], &mut line).unwrap();
    assert_eq!(line[..length - 1], escaped(&text, b"\\\x08\t\n\x0b\x0c\r", b"\\btnvfr"));
    Some(text)
}

fn escaped(text: &[u8], specials: &[u8], letters: &[u8]) -> Vec<u8> {
    let letter = |byte| specials.iter().position(|&special| special == byte).map(|index| letters[index]);
    text.iter().flat_map(|&byte| letter(byte).map_or(vec![byte], |letter| vec![b'\\', letter])).collect()
}

/// Of the lengths that the types have, often with the head of an address and with runs of zeros.
fn loose_bytes(input: &mut Input<'_>) -> Vec<u8> {
    let (head, length): (&[u8], usize) =
        input.pick(&[(&[2, 24][..], 4), (&[3, 128], 16), (&[], 16), (&[], 12), (&[], 4)]);
    head.iter().copied().chain((0..length).map(|_| if input.one_in(3) { input.byte() } else { 0 })).collect()
}

fn string(input: &mut Input<'_>) -> String {
    input.some(5, |input| input.pick(&["a", "é", "null", "\"", "\\", "\n", " ", ",", "{"])).concat()
}

fn with_header(contents: &[u8]) -> Vec<u8> {
    [&((contents.len() as u32 + 4) << 2).to_le_bytes(), contents].concat()
}

fn pad(bytes: &mut Vec<u8>) {
    bytes.resize(bytes.len().next_multiple_of(4), 0);
}

/// A jsonb array or object, and its text.
fn container(input: &mut Input<'_>, depth: usize) -> (Vec<u8>, String) {
    let json_string =
        |string: &str| format!("\"{}\"", str::from_utf8(&escaped(string.as_bytes(), b"\"\\\n", b"\"\\n")).unwrap());
    let count = if depth < 3 { input.below(5) } else { usize::from(depth < 40 && !input.one_in(4)) };
    let keys: Vec<String> = if input.one_in(2) { (0..count).map(|_| string(input)).collect() } else { Vec::new() };
    let mut children: Vec<(u32, Vec<u8>)> = keys.iter().map(|key| (0, key.clone().into_bytes())).collect();
    let mut texts = Vec::new();
    for index in 0..count {
        let kind = if depth >= 3 && !input.one_in(8) { 5 } else { input.below(6) as u32 };
        let (bytes, text) = match kind {
            0 => Some(string(input)).map(|string| (string.clone().into_bytes(), json_string(&string))).unwrap(),
            1 => {
                let number = i64::from(i32::from_le_bytes(input.array()));
                (with_header(Numeric::from(number).encode(&mut NumericBuffer::default())), number.to_string())
            }
            5 => container(input, depth + 1),
            _ => (Vec::new(), ["false", "true", "null"][kind as usize - 2].into()),
        };
        children.push((kind, bytes));
        texts.push(keys.get(index).map_or(text.clone(), |key| format!("{}: {text}", json_string(key))));
    }
    let mut words = vec![if keys.is_empty() { 4 << 28 } else { 2 << 28 } | count as u32];
    let mut data = Vec::new();
    for (kind, bytes) in children {
        let start = data.len();
        if kind == 1 || kind == 5 {
            pad(&mut data);
        }
        data.extend(bytes);
        words.push(kind << 28 | if input.one_in(4) { 1 << 31 | data.len() } else { data.len() - start } as u32);
    }
    let text = if keys.is_empty() { format!("[{}]", texts.join(", ")) } else { format!("{{{}}}", texts.join(", ")) };
    ([bytemuck::cast_slice(&words), &data[..]].concat(), text)
}

/// An array of text, and how it prints.
fn text_array(input: &mut Input<'_>) -> (Vec<u8>, String) {
    let lengths: Vec<u32> = (0..=input.below(3)).map(|_| 1 + input.below(3) as u32).collect();
    let elements: Vec<_> = (0..lengths.iter().product()).map(|_| (!input.one_in(6)).then(|| string(input))).collect();
    let mut bitmap = Vec::new();
    if elements.contains(&None) {
        bitmap.resize(elements.len().div_ceil(64) * 8, 0);
        elements.iter().enumerate().for_each(|(at, element)| bitmap[at / 8] |= u8::from(element.is_some()) << (at % 8));
    }
    let offset = if bitmap.is_empty() { 0 } else { 16 + 8 * lengths.len() + bitmap.len() };
    let words = [&[lengths.len() as u32, offset as u32, 25], &lengths[..], &vec![1; lengths.len()]].concat();
    let mut stored = [bytemuck::cast_slice(&words), &bitmap[..]].concat();
    let mut texts = Vec::new();
    for element in &elements {
        let Some(element) = element else {
            texts.push("NULL".to_owned());
            continue;
        };
        stored.extend(with_header(element.as_bytes()));
        pad(&mut stored);
        let is_plain = !element.is_empty() && element != "null" && element.chars().all(char::is_alphabetic);
        let inside = String::from_utf8(escaped(element.as_bytes(), b"\"\\", b"\"\\")).unwrap();
        texts.push(if is_plain { inside } else { format!("\"{inside}\"") });
    }
    for &length in lengths.iter().rev() {
        texts = texts.chunks(length as usize).map(|row| format!("{{{}}}", row.join(","))).collect();
    }
    (stored, texts.concat())
}

//! Values in their stored forms.

use heapscan::tuple::{Numeric, Value, Varlena};

pub(crate) const NULL: Value<'static> = Value::Null;
pub(crate) const PGLZ: u32 = 0;
pub(crate) const LZ4: u32 = 1;

/// `values![1, NULL]` converts each item to a [`Value`].
macro_rules! values {
    ($($value:expr),* $(,)?) => { [$(heapscan::tuple::Value::from($value)),*] };
}
pub(crate) use values;

pub(crate) fn bytes(bytes: impl Into<Vec<u8>>) -> Value<'static> {
    Value::Bytes(bytes.into().leak())
}

pub(crate) fn compressed(method: u32, size: u32, stream: &[u8]) -> Varlena<'static> {
    let header = [(stream.len() as u32 + 8) << 2 | 2, method << 30 | size];
    Varlena::new([bytemuck::cast_slice(&header), stream].concat().leak()).unwrap()
}

/// Twelve bytes, `abababababab`, compressed.
pub(crate) fn compressed_text() -> Value<'static> {
    Value::Varlena(compressed(PGLZ, 12, &[0b100, b'a', b'b', 7, 2]))
}

/// A pointer to value 77 of relation 88, which has 5000 bytes.
pub(crate) fn toast_pointer(stored_size_word: u32) -> Varlena<'static> {
    Varlena::new([&[1, 18], bytemuck::cast_slice(&[5004, stored_size_word, 77, 88])].concat().leak()).unwrap()
}

pub(crate) fn toasted() -> Value<'static> {
    Value::Varlena(toast_pointer(5000))
}

pub(crate) fn name(text: &str) -> Value<'static> {
    bytes(format!("{text:\0<64}"))
}

pub(crate) fn words(words: &[u16]) -> Value<'static> {
    bytes(bytemuck::cast_slice(words))
}

pub(crate) fn numeric(text: &str) -> Value<'static> {
    let number = match text {
        "NaN" => Numeric::NAN,
        "Infinity" => Numeric::INFINITY,
        "-Infinity" => Numeric::NEGATIVE_INFINITY,
        _ => {
            let (whole, decimals) = text.split_once('.').unwrap_or((text, ""));
            Numeric::new(format!("{whole}{decimals}").parse().unwrap(), decimals.len() as u8).unwrap()
        }
    };
    bytes(number.encode(&mut Default::default()))
}

/// Ten to the power of 100.
pub(crate) fn long_numeric() -> Value<'static> {
    words(&[0x8000 | 25, 1])
}

pub(crate) fn printed(numeric: Value<'_>) -> String {
    let mut text = String::new();
    Numeric::print(numeric.bytes().unwrap(), |byte| text.push(byte.into())).unwrap();
    text
}

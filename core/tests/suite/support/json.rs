//! `jsonb` values in their stored form.

use super::values::numeric;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Json {
    Null,
    Bool(bool),
    /// In decimal notation.
    Number(&'static str),
    String(String),
    Array(Vec<Json>),
    /// No key is there twice.
    Object(Vec<(String, Json)>),
}

impl Json {
    pub(crate) fn string(text: &str) -> Self {
        Self::String(text.into())
    }

    pub(crate) fn object<const N: usize>(pairs: [(&str, Self); N]) -> Self {
        Self::Object(pairs.map(|(key, value)| (key.into(), value)).into())
    }

    /// The contents of a whole value.
    pub(crate) fn stored(&self) -> Vec<u8> {
        match self {
            Self::Array(items) => container(4, items.len(), items),
            Self::Object(pairs) => {
                let mut pairs = pairs.clone();
                pairs.sort_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));
                let (keys, values): (Vec<_>, Vec<_>) =
                    pairs.into_iter().map(|(key, it)| (Self::String(key), it)).unzip();
                container(2, keys.len(), &[keys, values].concat())
            }
            scalar => container(5, 1, std::slice::from_ref(scalar)),
        }
    }
}

fn container(kind: u32, count: usize, children: &[Json]) -> Vec<u8> {
    let mut words = vec![kind << 28 | count as u32];
    let mut data = Vec::new();
    for (index, child) in children.iter().enumerate() {
        let (kind, bytes) = match child {
            Json::String(text) => (0, text.clone().into_bytes()),
            Json::Number(text) => {
                let contents = numeric(text).bytes().unwrap();
                (1, [&((contents.len() as u32 + 4) << 2).to_le_bytes(), contents].concat())
            }
            Json::Bool(truth) => (2 + u32::from(*truth), Vec::new()),
            Json::Null => (4, Vec::new()),
            Json::Array(_) | Json::Object(_) => (5, child.stored()),
        };
        let start = data.len();
        if kind == 1 || kind == 5 {
            data.resize(start.next_multiple_of(4), 0);
        }
        data.extend(bytes);
        let number = if index % 32 == 0 { 1 << 31 | data.len() } else { data.len() - start };
        words.push(kind << 28 | number as u32);
    }
    [bytemuck::cast_slice(&words), &data[..]].concat()
}

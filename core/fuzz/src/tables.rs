//! Valid values and pages of any layout.

use bumpalo::Bump;
use heapscan::ErrorKind;
use heapscan::tuple::{Column, Compression, Layout, Numeric, NumericBuffer, Origin, Value, Varlena};
use heapscan::types::Type;

use crate::input::Input;
use crate::memory::layout;
use crate::support::page::{SIZES, TestPage};
use crate::support::random::{OTHER_STORAGE, TYPES};
use crate::support::table::column_of;

/// The contents as a pglz stream of literals, behind the header of a compressed value.
pub(crate) fn compressed<'m>(memory: &'m Bump, contents: &[u8]) -> Value<'m> {
    let stream: Vec<u8> = contents.chunks(8).flat_map(|literals| [0].iter().chain(literals)).copied().collect();
    stored_stream(memory, Compression::Pglz, &stream, contents.len())
}

pub(crate) fn stored_stream<'m>(memory: &'m Bump, method: Compression, stream: &[u8], size: usize) -> Value<'m> {
    let header = [(stream.len() as u32 + 8) << 2 | 2, u32::from(method == Compression::Lz4) << 30 | size as u32];
    varlena(memory, bytemuck::cast_slice(&header), stream)
}

fn varlena<'m>(memory: &'m Bump, header: &[u8], body: &[u8]) -> Value<'m> {
    Value::Varlena(Varlena::new(memory.alloc_slice_copy(&[header, body].concat())).unwrap())
}

fn integer(input: &mut Input<'_>) -> i64 {
    match input.below(4) {
        0 => input.pick(&[i64::MIN, i64::MAX, i32::MIN.into(), i32::MAX.into(), i16::MIN.into(), i16::MAX.into()]),
        1 => i64::from_le_bytes(input.array()),
        _ => i64::from(input.byte() as i8 >> 4),
    }
}

fn float(input: &mut Input<'_>) -> f64 {
    match input.below(3) {
        0 => input.pick(&[-0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, 3e38, 1e-40, 1e-320]),
        1 => f64::from_le_bytes(input.array()),
        _ => integer(input) as f64,
    }
}

fn text(input: &mut Input<'_>) -> Vec<u8> {
    let mut text = input.some(12, |input| input.pick(b"aab%_ \\\xc3\xa9"));
    // 188 bytes give a four-byte header whose first byte looks like padding.
    text.resize(if input.one_in(16) { input.pick(&[40, 126, 127, 188]) } else { text.len() }, b' ');
    text
}

fn numeric(input: &mut Input<'_>) -> Vec<u8> {
    let units = i128::from(integer(input)) * input.pick(&[1, 1, 10_000, 1 << 63]);
    let finite = Numeric::new(units, input.pick(&[0, 0, 1, 2, 5, 18, 36])).unwrap();
    let special = input.pick(&[Numeric::NAN, Numeric::INFINITY, Numeric::NEGATIVE_INFINITY]);
    if input.one_in(16) { special } else { finite }.encode(&mut NumericBuffer::default()).to_vec()
}

pub(crate) fn value<'m>(input: &mut Input<'_>, memory: &'m Bump, ty: Type) -> Value<'m> {
    let bytes = |bytes: &[u8]| Value::Bytes(memory.alloc_slice_copy(bytes));
    match ty {
        Type::Bool => input.one_in(2).into(),
        Type::Char => i16::from(integer(input) as i8).into(),
        Type::Int2 => (integer(input) as i16).into(),
        Type::Int4 | Type::Oid | Type::Date => (integer(input) as i32).into(),
        Type::Int8 | Type::Time | Type::Timestamp => integer(input).into(),
        Type::Float4 => (float(input) as f32).into(),
        Type::Float8 => float(input).into(),
        Type::Name => bytes(&[text(input), vec![0; 64]].concat()[..64]),
        Type::Uuid => bytes(&i128::from(integer(input)).to_le_bytes()),
        _ => {
            let contents = if ty == Type::Numeric { numeric(input) } else { text(input) };
            match input.below(16) {
                0 => varlena(memory, &[1, 18], bytemuck::cast_slice(&[5004u32, 5000, 77, 88])),
                1 => compressed(memory, &contents),
                _ => bytes(&contents),
            }
        }
    }
}

struct Source<'m> {
    ty: Type,
    /// As it was when the oldest rows were written.
    column: Column<'m>,
    /// Each row has one of these. The first is also the missing value.
    values: Vec<Value<'m>>,
    dropped: bool,
}

impl<'m> Source<'m> {
    fn new(input: &mut Input<'_>, memory: &'m Bump, ty: Type) -> Self {
        let (length, alignment) = input.pick(&OTHER_STORAGE);
        let column = if ty == Type::Other { Column::new(length, alignment, false) } else { column_of(ty) };
        let mut values: Vec<_> = (0..=input.below(4))
            .map(|_| match (ty, length) {
                (Type::Other, -2) => Value::Bytes(memory.alloc_slice_copy(&[text(input), vec![0]].concat())),
                (Type::Other, 1..) => Value::Bytes(memory.alloc_slice_fill_copy(length as usize, input.byte())),
                _ => value(input, memory, ty),
            })
            .collect();
        if let (Type::Text | Type::Numeric, Value::Bytes(contents)) = (ty, values[0]) {
            values.extend(input.one_in(4).then(|| compressed(memory, contents)));
        }
        if input.one_in(4) {
            values.insert(input.below(2), Value::Null);
        }
        Self { ty, column: if input.one_in(8) { column.plain() } else { column }, values, dropped: input.one_in(16) }
    }

    fn as_of_now(&self) -> Column<'m> {
        if self.dropped { self.column.dropped() } else { self.column.missing(self.values[0]) }
    }
}

pub(crate) struct Table<'m> {
    pub(crate) types: Vec<Type>,
    pub(crate) layout: Layout<'m>,
    pub(crate) page: TestPage,
    /// What each row should read as.
    pub(crate) rows: Vec<Vec<Value<'m>>>,
}

impl<'m> Table<'m> {
    /// Some rows were written before the last columns were added and others dropped.
    pub(crate) fn new(input: &mut Input<'_>, memory: &'m Bump) -> Self {
        let (mut page, mut rows) = (TestPage::zeros(input.pick(&SIZES)), Vec::new());
        let (mut sources, mut bulk) = (Vec::new(), input.fork());
        for _ in 0..=input.below(6) {
            let ty = if input.one_in(10) { Type::Other } else { input.pick(&TYPES) };
            sources.push(Source::new(input, memory, ty));
            let more = if input.one_in(16) { input.pick(&[7, 31, 70]) } else { 0 };
            sources.extend((0..more).map(|_| Source::new(&mut bulk, memory, ty)));
        }
        let old_columns: Vec<_> = sources.iter().take(input.below(sources.len() + 1)).map(|it| it.column).collect();
        let old_layout = layout(memory, &old_columns);
        let layout = layout(memory, &sources.iter().map(Source::as_of_now).collect::<Vec<_>>());

        let (old_share, mut writer) = (input.pick(&[0, 0, 1, 4]), page.writer());
        for _ in 0..input.pick(&[1, 2, 3, 7, 8, 9, 17, 64, 65, 130]).min(1 + 1000 / sources.len()) {
            let old = bulk.below(4) < old_share;
            let layout = if old { old_layout } else { layout };
            let values = sources.iter().enumerate().map(|(index, source)| match index < layout.column_count() {
                stored if source.dropped && !(old && stored) => Value::Null,
                true => bulk.pick(&source.values),
                false => source.values[0],
            });
            let row: Vec<_> = values.collect();
            match writer.insert(&layout, row[..layout.column_count()].iter().copied(), Origin::FROZEN) {
                Ok(_) => rows.push(row),
                Err(error) => assert!(matches!(error.kind(), ErrorKind::PageFull | ErrorKind::LimitExceeded)),
            }
        }
        Self { types: sources.iter().map(|source| source.ty).collect(), layout, page, rows }
    }
}

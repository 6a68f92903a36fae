//! Random tables and plans.

use fastrand::Rng;
use heapscan::ErrorKind;
use heapscan::expr::{Encoding, Expr, Plan, Quantifier, Scalar, Test, TextRules};
use heapscan::tuple::{Column, Layout, Numeric, Origin, Value};
use heapscan::types::Type;

use super::layout;
use super::page::TestPage;
use super::table::{COMPARISONS, column_of, plan};
use super::values::{LZ4, bytes, compressed, compressed_text, long_numeric, name, numeric, toasted};

pub(crate) const TYPES: [Type; 17] = {
    use Type::*;
    [Bool, Char, Int2, Int4, Int8, Oid, Float4, Float8, Date, Time, Timestamp, Numeric, Text, Bpchar, Name, Bytea, Uuid]
};
/// Lengths and alignments of by-reference types that have no kernel.
pub(crate) const OTHER_STORAGE: [(i16, u8); 8] = [(6, 2), (6, 4), (8, 4), (12, 8), (16, 8), (3, 1), (-1, 8), (-2, 1)];

pub(crate) fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

/// Runs a case for each seed, and names the one that fails.
pub(crate) fn for_seeds(count: u64, mut case: impl FnMut(&mut Rng)) {
    for seed in 0..count {
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| case(&mut Rng::with_seed(seed))));
        assert!(result.is_ok(), "seed {seed} fails");
    }
}

/// A value that is not NULL.
pub(crate) fn value(rng: &mut Rng, ty: Type) -> Value<'static> {
    let integer = rng.i64(..) >> pick(rng, &[0, 40, 61]);
    let float = pick(rng, &[0.0, -0.0, 1.5, f64::NAN, f64::INFINITY, 1e300, integer as f64]);
    let text = |rng: &mut Rng, length| (0..length).map(|_| pick(rng, &['a', 'b', '%', '_', ' '])).collect::<String>();
    match (ty, rng.u8(..32)) {
        (Type::Bool, _) => rng.bool().into(),
        (Type::Char, _) => i16::from(integer as i8).into(),
        (Type::Int2, _) => (integer as i16).into(),
        (Type::Int4 | Type::Oid | Type::Date, _) => (integer as i32).into(),
        (Type::Int8 | Type::Time | Type::Timestamp, _) => integer.into(),
        (Type::Float4, _) => (float as f32).into(),
        (Type::Float8, _) => float.into(),
        (Type::Name, length) => name(&text(rng, length % 4)),
        (Type::Uuid, _) => bytes(i128::from(integer).to_le_bytes()),
        (_, 0) => toasted(),
        (Type::Numeric, 1) => pick(rng, &[numeric("NaN"), numeric("-Infinity"), long_numeric()]),
        (Type::Numeric, scale) => {
            bytes(Numeric::new(integer.into(), scale % 7).unwrap().encode(&mut Default::default()))
        }
        (_, 1) => compressed_text(),
        (_, 2) => Value::Varlena(compressed(LZ4, 3, b"\x30abc")),
        // 188 bytes give a four-byte header whose first byte looks like padding.
        (_, 3) => bytes(text(&mut rng.fork(), pick(rng, &[126, 127, 188]))),
        (_, length) => bytes(text(rng, length % 12)),
    }
}

#[derive(Clone, Copy)]
pub(crate) struct RandomColumn {
    pub(crate) ty: Type,
    /// Only for [`Type::Other`].
    length: i16,
    null_share: f32,
    dropped: bool,
    missing: Value<'static>,
    column: Column<'static>,
}

impl RandomColumn {
    fn new(rng: &mut Rng, types: &[Type], null_share: f32) -> Self {
        let (length, alignment) = pick(rng, &OTHER_STORAGE);
        let ty = if rng.u8(..10) == 0 { Type::Other } else { pick(rng, types) };
        let column = if ty == Type::Other { Column::new(length, alignment, false) } else { column_of(ty) };
        let column = if rng.u8(..8) == 0 { column.plain() } else { column };
        let mut made = Self { ty, length, null_share, dropped: rng.u8(..16) == 0, missing: Value::Null, column };
        if rng.bool() && !made.dropped {
            made.missing = made.value(rng);
        }
        made
    }

    fn value(&self, rng: &mut Rng) -> Value<'static> {
        match (self.ty, self.length) {
            _ if rng.f32() < self.null_share => Value::Null,
            (Type::Other, -1) => value(rng, Type::Text),
            (Type::Other, -2) => bytes("s".repeat(rng.usize(..6)) + "\0"),
            (Type::Other, length) => bytes(vec![rng.u8(..); length as usize]),
            (ty, _) => value(rng, ty),
        }
    }

    fn as_of_now(&self) -> Column<'static> {
        if self.dropped { self.column.dropped() } else { self.column.missing(self.missing) }
    }
}

pub(crate) struct RandomTable {
    pub(crate) columns: Vec<RandomColumn>,
    pub(crate) layout: Layout<'static>,
    pub(crate) page: TestPage,
    /// What each row should read as.
    pub(crate) rows: Vec<Vec<Value<'static>>>,
}

impl RandomTable {
    /// Up to `rows` rows, some of them written before the last columns were added and others dropped.
    pub(crate) fn new(rng: &mut Rng, size: usize, columns: usize, rows: usize) -> Self {
        let types = pick(rng, &[&TYPES[..], &TYPES[..], &TYPES[..11], &[Type::Int4]]);
        let null_shares = pick(rng, &[&[0.0][..], &[0.0, 0.0, 0.0, 0.02], &[0.0, 0.3, 1.0]]);
        let columns: Vec<_> =
            (0..columns).map(|_| RandomColumn::new(&mut rng.fork(), types, pick(rng, null_shares))).collect();
        let old_count = rng.usize(..=columns.len());
        let old_layout = layout(&columns[..old_count].iter().map(|column| column.column).collect::<Vec<_>>());
        let layout = layout(&columns.iter().map(RandomColumn::as_of_now).collect::<Vec<_>>());

        let mut table = Self { columns, layout, page: TestPage::zeros(size), rows: Vec::new() };
        let old_share = pick(rng, &[0.0, 0.0, 0.2, 1.0]);
        for _ in 0..rows {
            let old = rng.f32() < old_share;
            let (layout, count) = if old { (old_layout, old_count) } else { (layout, table.columns.len()) };
            let (stored, added) = table.columns.split_at(count);
            let mut row: Vec<_> = stored
                .iter()
                .map(|column| if column.dropped && !old { Value::Null } else { column.value(rng) })
                .collect();
            if let Err(error) = table.page.writer().insert(&layout, row.iter().copied(), Origin::FROZEN) {
                assert!(matches!(error.kind(), ErrorKind::PageFull | ErrorKind::LimitExceeded), "{error}");
                break;
            }
            row.extend(added.iter().map(|column| column.missing));
            table.rows.push(row);
        }
        table
    }
}

pub(crate) struct RandomPlan {
    pub(crate) plan: Plan<'static>,
    pub(crate) exprs: Vec<Expr>,
    pub(crate) lists: Vec<(Expr, Vec<Value<'static>>)>,
}

impl RandomPlan {
    /// Tries random nodes over earlier ones, and keeps those that the plan accepts.
    pub(crate) fn new(rng: &mut Rng, table: &RandomTable) -> Self {
        let mut plan = plan(table.layout, 96);
        let (mut exprs, mut lists) = (vec![plan.constant(Type::Bool, true.into()).unwrap()], Vec::new());
        for _ in 0..40 {
            let (a, b, column) = (pick(rng, &exprs), pick(rng, &exprs), rng.usize(..table.columns.len()));
            let (ty, comparison) = (plan.type_of(a).unwrap(), pick(rng, &COMPARISONS));
            let b = if rng.bool() { b } else { plan.constant(ty, value(rng, ty)).unwrap() };
            exprs.extend(match rng.u8(..16) {
                0..5 => plan.column(column, table.columns[column].ty),
                5 | 6 => plan.compare(a, comparison, b),
                7 => plan.distinct(a, b),
                8 => plan.call_with(
                    Scalar::LIKE,
                    TextRules { encoding: pick(rng, &[Encoding::Utf8, Encoding::SingleByte]), ..TextRules::default() },
                    &[a, b],
                ),
                9 => plan.call(pick(rng, &[Scalar::ADD, Scalar::SUBTRACT, Scalar::MULTIPLY]), &[a, b]),
                10 => plan.cast(a, pick(rng, &[Type::Int8, Type::Float4, Type::Float8, Type::Numeric])),
                11 => plan.is(a, pick(rng, &[Test::Null, Test::True, Test::False])),
                12 => plan.host_call(Type::Bool, &[a]),
                13 => plan.and([a, b]).and_then(|both| plan.not(both)),
                14 => plan.or([a, b]),
                _ => plan.quantified(a, comparison, pick(rng, &[Quantifier::Any, Quantifier::All]), ty).inspect(
                    |&list| {
                        lists.push((list, (0..pick(rng, &[0, 1, 3, 20])).map(|_| value(rng, ty)).collect()));
                    },
                ),
            });
        }
        let booleans: Vec<_> = exprs.iter().copied().filter(|&expr| plan.type_of(expr) == Ok(Type::Bool)).collect();
        for _ in 0..rng.u8(..3) {
            plan.filter(pick(rng, &booleans)).unwrap();
        }
        Self { plan, exprs, lists }
    }
}

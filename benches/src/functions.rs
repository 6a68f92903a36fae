//! Quals that call a function. Each includes fetching its column, and comparing the result.

use heapscan::expr::{Comparison, Scalar};
use heapscan::simd::Backend;
use heapscan::tuple::{Numeric, Value};
use heapscan::types::{Type, ZoneSpan};

use crate::queries::filter;
use crate::tables::events::{AMOUNT, AT, KIND, URL};
use crate::tables::{BODY, object_of};
use crate::{Pass, Table};

const HOUR: i64 = 3_600_000_000;

#[derive(Clone, Copy)]
enum Argument {
    Column(usize, Type),
    Constant(Type, Value<'static>),
}
use Argument::{Column, Constant};

pub(crate) fn modulo_by_constant(table: &Table, backend: Backend) -> Pass<'_> {
    calling(table, backend, Scalar::MODULO, &[Column(3, Type::Int4), Constant(Type::Int4, 7.into())], 3.into())
}

pub(crate) fn divide_numeric(table: &Table, backend: Backend) -> Pass<'_> {
    let arguments = [Column(AMOUNT, Type::Numeric), Constant(Type::Numeric, numeric(7))];
    calling(table, backend, Scalar::DIVIDE, &arguments, numeric(100))
}

pub(crate) fn extract_in_zone(table: &Table, backend: Backend) -> Pass<'_> {
    calling(table, backend, Scalar::EXTRACT, &[text("isodow"), Column(AT, Type::Timestamp), zone()], numeric(6))
}

pub(crate) fn truncate_in_zone(table: &Table, backend: Backend) -> Pass<'_> {
    let arguments = [text("month"), Column(AT, Type::Timestamp), zone()];
    calling(table, backend, Scalar::DATE_TRUNC, &arguments, (7000 * HOUR).into())
}

pub(crate) fn text_length(table: &Table, backend: Backend) -> Pass<'_> {
    calling(table, backend, Scalar::LENGTH, &[Column(URL, Type::Text)], 30.into())
}

pub(crate) fn text_upper(table: &Table, backend: Backend) -> Pass<'_> {
    calling(table, backend, Scalar::UPPER, &[Column(KIND, Type::Text)], "VIEW".into())
}

pub(crate) fn text_ilike(table: &Table, backend: Backend) -> Pass<'_> {
    calling(table, backend, Scalar::ILIKE, &[Column(URL, Type::Text), text("%AB%")], true.into())
}

pub(crate) fn jsonb_field(table: &Table, backend: Backend) -> Pass<'_> {
    calling(table, backend, Scalar::JSONB_GET_TEXT, &[Column(BODY, Type::Jsonb), text("type")], "visit".into())
}

pub(crate) fn jsonb_contains(table: &Table, backend: Backend) -> Pass<'_> {
    let pattern = Constant(Type::Jsonb, Value::Bytes(object_of(&[("type", "order")]).leak()));
    calling(table, backend, Scalar::JSONB_CONTAINS, &[Column(BODY, Type::Jsonb), pattern], true.into())
}

fn text(text: &'static str) -> Argument {
    Constant(Type::Text, text.into())
}

fn numeric(integer: i64) -> Value<'static> {
    Value::Bytes(Numeric::from(integer).encode(Box::leak(Box::default())))
}

/// Two changes a year, for a century on either side of the rows.
fn zone() -> Argument {
    let spans = (-200..200).map(|half| ZoneSpan { start: (half * 4383 + 2000) * HOUR, offset: (half & 1) * HOUR });
    Constant(Type::Bytea, Value::Bytes(ZoneSpan::bytes_of(spans.collect::<Vec<_>>().leak())))
}

/// `function(arguments) >= least`
fn calling<'t>(
    table: &'t Table,
    backend: Backend,
    function: Scalar,
    arguments: &[Argument],
    least: Value<'static>,
) -> Pass<'t> {
    filter(table, backend, |plan| {
        let nodes = arguments.iter().map(|&argument| match argument {
            Column(column, ty) => plan.column(column, ty),
            Constant(ty, value) => plan.constant(ty, value),
        });
        let nodes = nodes.collect::<Result<Vec<_>, _>>()?;
        let call = plan.call(function, &nodes)?;
        let least = plan.constant(plan.type_of(call)?, least)?;
        plan.compare(call, Comparison::GreaterOrEqual, least)
    })
}

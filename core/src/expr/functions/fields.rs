//! `extract`, `date_part` and `date_trunc`: the functions that name a unit of the calendar or the clock.

use super::local::{find_local_times, infinity, instant_in, interval_at, zone_of};
use crate::error::{Error, Result};
use crate::expr::function::{Call, Inputs, Kernel, Prepared, Scalar, each, each_numeric};
use crate::invariant::Invariant;
use crate::mask::PerRow;
use crate::numeric::Numeric;
use crate::tuple::Datum;
use crate::types::Type;
use crate::types::calendar::{
    DAY, Day, HOUR, MINUTE, SECOND, date_of, day_of, days_into_year, iso_week_of, iso_year_of, ordinary, part_of,
    weekday_of, year_of,
};
use crate::vector::Outcome;

/// From 1970 to 2000.
const UNIX_EPOCH: i64 = -10_957 * DAY;

impl Scalar {
    /// `extract` of a unit's name, as a text constant, and a `date` or a `timestamp`. For a `timestamptz` a
    /// [zone](crate::types::ZoneSpan) follows. Infinities are undecided, as are `julian` and the zone's own fields.
    /// Of an `interval` it gives `epoch`, `year`, `month`, `day` and the fields of the clock.
    pub const EXTRACT: Self = Self {
        result: |types| match types {
            [Type::Text, Type::Date | Type::Interval] => Ok(Type::Numeric),
            _ => unit_and_timestamp(types, Type::Numeric),
        },
        prepare: |inputs| prepare(inputs, extract, has_field),
    };
    /// `date_part`, likewise but not for a `date`.
    pub const DATE_PART: Self = Self {
        result: |types| match types {
            [Type::Text, Type::Interval] => Ok(Type::Float8),
            _ => unit_and_timestamp(types, Type::Float8),
        },
        prepare: |inputs| prepare(inputs, date_part, has_field),
    };
    /// `date_trunc`, likewise but only for timestamps. Infinities stay as they are.
    pub const DATE_TRUNC: Self = Self {
        result: |types| unit_and_timestamp(types, Type::Timestamp),
        prepare: |inputs| prepare(inputs, truncate, |unit, _| unit <= Unit::Millennium),
    };
}

fn unit_and_timestamp(types: &[Type], result: Type) -> Result<Type> {
    match types {
        [Type::Text, Type::Timestamp] | [Type::Text, Type::Timestamp, Type::Bytea] => Ok(result),
        _ => Err(Error::mismatch(c"the function takes a unit as text, a timestamp, and perhaps a zone")),
    }
}

/// First those of the clock, then those of the calendar, and last what nothing can be truncated to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Unit {
    Microsecond,
    Millisecond,
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
    Decade,
    Century,
    Millennium,
    DayOfWeek,
    IsoDayOfWeek,
    DayOfYear,
    IsoYear,
    Epoch,
}

/// The usual spellings. The server knows more, and gets the rows for those.
const NAMES: [(Unit, &str); 18] = [
    (Unit::Microsecond, "microsecond microseconds"),
    (Unit::Millisecond, "millisecond milliseconds ms"),
    (Unit::Second, "second seconds sec"),
    (Unit::Minute, "minute minutes min"),
    (Unit::Hour, "hour hours h"),
    (Unit::Day, "day days d"),
    (Unit::Week, "week weeks w"),
    (Unit::Month, "month months mon"),
    (Unit::Quarter, "quarter qtr"),
    (Unit::Year, "year years y"),
    (Unit::Decade, "decade decades"),
    (Unit::Century, "century centuries"),
    (Unit::Millennium, "millennium millennia"),
    (Unit::DayOfWeek, "dow"),
    (Unit::IsoDayOfWeek, "isodow"),
    (Unit::DayOfYear, "doy"),
    (Unit::IsoYear, "isoyear"),
    (Unit::Epoch, "epoch"),
];

fn has_field(unit: Unit, ty: Type) -> bool {
    match ty {
        Type::Date => unit >= Unit::Day,
        Type::Interval => unit <= Unit::Day || matches!(unit, Unit::Month | Unit::Year | Unit::Epoch),
        _ => true,
    }
}

fn prepare(inputs: &Inputs<'_>, kernel: Kernel, is_allowed: fn(Unit, Type) -> bool) -> Prepared {
    let name = inputs[0].constant.bytes().unwrap_or(&[]);
    let has_name = |names: &str| names.as_bytes().split(|&byte| byte == b' ').any(|it| it.eq_ignore_ascii_case(name));
    match NAMES.iter().position(|&(unit, names)| is_allowed(unit, inputs[1].ty) && has_name(names)) {
        Some(index) => Prepared::with(kernel, index),
        None => Prepared::UNDECIDED,
    }
}

fn unit_of(call: &Call<'_>) -> Result<Unit> {
    Ok(NAMES.get(*call.prepared::<usize>()?).or_internal_error()?.0)
}

/// The loop for one unit: from the local times in `scratch[0]` to `scratch[1]`.
#[inline(always)]
fn fill([times, results]: &mut [PerRow<u64>; 2], rows: u64, result_of: impl Fn(i64) -> i64) -> Outcome {
    each(rows, results, |row| Some(result_of(ordinary(times[row] as i64)?) as u64))
}

/// [`find_fields`] for intervals. In an epoch, a year has 365.25 days and any further month has 30.
fn find_interval_fields(call: &mut Call<'_>, unit: Unit, rows: u64) -> Result<Outcome> {
    let intervals = call.arguments[1].vector.bytes()?;
    Ok(each(rows, &mut call.scratch[1], |row| {
        let interval = interval_at(intervals, row)?;
        let (time, days, months) = (interval.microseconds, i64::from(interval.days), i64::from(interval.months));
        let field = match unit {
            Unit::Minute => time % HOUR / MINUTE,
            Unit::Hour => time / HOUR,
            Unit::Day => days,
            Unit::Month => months % 12,
            Unit::Year => months / 12,
            Unit::Epoch => {
                (months / 12 * 1461 + 4 * (months % 12 * 30 + days)).checked_mul(DAY / 4)?.checked_add(time)?
            }
            _ => time % MINUTE,
        };
        Some(field as u64)
    }))
}

/// The server rounds after each part that it adds.
fn interval_epochs(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let intervals = call.arguments[1].vector.bytes()?;
    Ok(each(rows, call.output.words()?, |row| {
        let interval = interval_at(intervals, row)?;
        let days =
            [365.25 * f64::from(interval.months / 12), f64::from(interval.months % 12 * 30), interval.days.into()];
        Some(days.iter().fold(interval.microseconds as f64 / 1e6, |sum, days| sum + days * 86_400.0).to_bits())
    }))
}

/// Leaves each row's field in `scratch[1]`. Seconds, their parts and the epoch are all in microseconds.
#[inline(never)]
fn find_fields(call: &mut Call<'_>, unit: Unit, rows: u64) -> Result<Outcome> {
    if call.arguments[1].ty == Type::Interval {
        return find_interval_fields(call, unit, rows);
    }
    let zone = zone_of(&call.arguments[2], rows)?.filter(|_| unit != Unit::Epoch);
    find_local_times(call, 1, zone, rows)?;
    let scratch = &mut *call.scratch;
    Ok(match unit {
        Unit::Microsecond | Unit::Millisecond | Unit::Second => fill(scratch, rows, part_of::<MINUTE>),
        Unit::Minute => fill(scratch, rows, |local| part_of::<HOUR>(local) / MINUTE),
        Unit::Hour => fill(scratch, rows, |local| part_of::<DAY>(local) / HOUR),
        Unit::Day => fill(scratch, rows, |local| day_of(local).day.into()),
        Unit::Week => fill(scratch, rows, iso_week_of),
        Unit::Month => fill(scratch, rows, |local| day_of(local).month.into()),
        Unit::Quarter => fill(scratch, rows, |local| day_of(local).month.div_ceil(3).into()),
        Unit::Year => fill(scratch, rows, |local| year_of(local).into()),
        Unit::Decade => fill(scratch, rows, |local| (year_of(local) / 10).into()),
        Unit::Century => fill(scratch, rows, |local| ((year_of(local) + 99) / 100).into()),
        Unit::Millennium => fill(scratch, rows, |local| ((year_of(local) + 999) / 1000).into()),
        Unit::DayOfWeek => fill(scratch, rows, |local| weekday_of(local + DAY)),
        Unit::IsoDayOfWeek => fill(scratch, rows, |local| weekday_of(local) + 1),
        Unit::DayOfYear => fill(scratch, rows, |local| days_into_year(local) + 1),
        Unit::IsoYear => fill(scratch, rows, iso_year_of),
        Unit::Epoch => fill(scratch, rows, |instant| instant - UNIX_EPOCH),
    })
}

fn extract(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let unit = unit_of(call)?;
    let outcome = find_fields(call, unit, rows)?;
    let (valued, fields, output) = (outcome.valued(rows), &call.scratch[1], call.output.numerics()?);
    if unit == Unit::Epoch && call.arguments[1].ty == Type::Date {
        return Ok(outcome | each_numeric(valued, output, |row| Some((fields[row] as i64 / SECOND).into())));
    }
    let scale = match unit {
        Unit::Millisecond => 3,
        Unit::Second | Unit::Epoch => 6,
        _ => 0,
    };
    Ok(outcome | each_numeric(valued, output, |row| Numeric::new((fields[row] as i64).into(), scale)))
}

fn date_part(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let unit = unit_of(call)?;
    if unit == Unit::Epoch && call.arguments[1].ty == Type::Interval {
        return interval_epochs(call, rows);
    }
    let outcome = find_fields(call, unit, rows)?;
    let fields = &call.scratch[1];
    let converted = each(outcome.valued(rows), call.output.words()?, |row| {
        let field = fields[row] as i64;
        // The server converts whole seconds and their fraction apart, which rounds differently.
        let value = match unit {
            Unit::Millisecond => (field / SECOND * 1000) as f64 + (field % SECOND) as f64 / 1e3,
            Unit::Second => (field / SECOND) as f64 + (field % SECOND) as f64 / 1e6,
            Unit::Epoch => field as f64 / 1e6,
            _ => field as f64,
        };
        Some(value.to_bits())
    });
    Ok(outcome | converted)
}

/// Midnight on the first of the month that `first` gives, as its year and number.
#[inline(always)]
fn month_start(local: i64, first: impl Fn(Day) -> (i32, u32)) -> i64 {
    let (year, month) = first(day_of(local));
    Day::first_of(year, month) * DAY
}

fn truncate(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let (unit, zone) = (unit_of(call)?, zone_of(&call.arguments[2], rows)?);
    find_local_times(call, 1, zone, rows)?;
    let scratch = &mut *call.scratch;
    let odd = match unit {
        Unit::Millisecond => fill(scratch, rows, |local| local - part_of::<1000>(local)),
        Unit::Second => fill(scratch, rows, |local| local - part_of::<SECOND>(local)),
        Unit::Minute => fill(scratch, rows, |local| local - part_of::<MINUTE>(local)),
        Unit::Hour => fill(scratch, rows, |local| local - part_of::<HOUR>(local)),
        Unit::Day => fill(scratch, rows, |local| date_of(local) * DAY),
        Unit::Week => fill(scratch, rows, |local| (date_of(local) - weekday_of(local)) * DAY),
        Unit::Month => fill(scratch, rows, |local| month_start(local, |day| (day.year, day.month))),
        Unit::Quarter => {
            fill(scratch, rows, |local| month_start(local, |day| (day.year, day.month - (day.month - 1) % 3)))
        }
        Unit::Year => fill(scratch, rows, |local| month_start(local, |day| (day.year, 1))),
        Unit::Decade => fill(scratch, rows, |local| month_start(local, |day| (day.year / 10 * 10, 1))),
        // These two start with a year that ends in 1.
        Unit::Century => fill(scratch, rows, |local| month_start(local, |day| ((day.year - 1) / 100 * 100 + 1, 1))),
        Unit::Millennium => {
            fill(scratch, rows, |local| month_start(local, |day| ((day.year - 1) / 1000 * 1000 + 1, 1)))
        }
        _ => fill(scratch, rows, |local| local),
    };
    let (moments, [times, starts]) = (call.arguments[1].vector.words()?, &*call.scratch);
    let output = call.output.words()?;
    let valued = odd.valued(rows);
    // A unit of the clock keeps the row's own offset. One of the calendar takes that of its start.
    let truncated = if unit < Unit::Day {
        each(valued, output, |row| Some(moments[row].wrapping_sub(times[row]).wrapping_add(starts[row])))
    } else {
        let (earliest, latest) = crate::mask::rows(valued)
            .map(|row| starts[row] as i64)
            .fold((i64::MAX, i64::MIN), |(earliest, latest), start| (earliest.min(start), latest.max(start)));
        let zone = zone.map(|zone| zone.between(earliest.saturating_sub(DAY), latest.saturating_add(DAY)));
        each(valued, output, |row| Some(instant_in(zone, starts[row] as i64)? as Datum))
    };
    Ok(truncated | each(odd.undecided, output, |row| infinity(moments[row], Type::Timestamp, Type::Timestamp)))
}

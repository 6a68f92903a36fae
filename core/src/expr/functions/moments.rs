//! Casts and arithmetic of dates and timestamps.
//!
//! [`Type::Timestamp`] stands for both of the server's types. It is a zone among the arguments that makes
//! it a `timestamptz`.

use super::local::{find_local_times, infinity, instant_in, interval_at, zone_of};
use super::views::{each_bytes, write_copy};
use crate::error::{Error, Result};
use crate::expr::function::{Call, Inputs, Kernel, Prepared, Scalar, each};
use crate::tuple::Datum;
use crate::types::Type::{self, Bytea, Date, Int4, Time, Timestamp};
use crate::types::Zone;
use crate::types::calendar::{DATES, DAY, Day, Interval, date_of, ordinary, part_of};
use crate::vector::Outcome;

const NO_SUCH_CAST: Error = Error::mismatch(c"there is no such cast of a date or a timestamp");

macro_rules! cast {
    ($from:pat => $to:expr, $kernel:expr) => {
        Scalar {
            result: |types| if matches!(types, $from) { Ok($to) } else { Err(NO_SUCH_CAST) },
            prepare: |_| Prepared::plain($kernel),
        }
    };
}

impl Scalar {
    /// A `timestamp` as `date`, or a `timestamptz` that is followed by a [zone](crate::types::ZoneSpan).
    ///
    /// All functions of dates and timestamps leave years before 1 and after 290,000 or so undecided.
    pub const TO_DATE: Self =
        cast!([Timestamp] | [Timestamp, Bytea] => Date, |call, rows| from_local(call, rows, date_of));
    /// The same as `time`.
    pub const TO_TIME: Self =
        cast!([Timestamp] | [Timestamp, Bytea] => Time, |call, rows| from_local(call, rows, part_of::<DAY>));
    /// A `date` as `timestamp`, or a `timestamptz` that is followed by a zone.
    pub const TO_TIMESTAMP: Self =
        cast!([Date] | [Timestamp, Bytea] => Timestamp, |call, rows| from_local(call, rows, |local| local));
    /// A `date` or a `timestamp`, followed by a zone, as `timestamptz`.
    pub const TO_TIMESTAMPTZ: Self = cast!([Date | Timestamp, Bytea] => Timestamp, to_instants);
    /// `+` of a `date` and an `int4`, or of a `date` or a `timestamp` and an `interval`. For a `timestamptz`
    /// a zone follows.
    pub const ADD_TO_MOMENT: Self = Self { result: moved, prepare: prepare::<1> };
    /// `-`, likewise, and of two dates or two timestamps. Intervals take room in the scan's decompression buffer.
    pub const SUBTRACT_FROM_MOMENT: Self = Self {
        result: |types| match types {
            [Date, Date] => Ok(Int4),
            [Timestamp, Timestamp] => Ok(Type::Interval),
            _ => moved(types),
        },
        prepare: prepare::<-1>,
    };
    /// `date_bin` of a stride, a timestamp and an origin.
    pub const DATE_BIN: Self = Self {
        result: |types| match types {
            [Type::Interval, Timestamp, Timestamp] => Ok(Timestamp),
            _ => Err(Error::mismatch(c"date_bin takes an interval and two timestamps")),
        },
        prepare: |_| Prepared::plain(bins),
    };
}

fn moved(types: &[Type]) -> Result<Type> {
    match types {
        [Date, Int4] => Ok(Date),
        [Date | Timestamp, Type::Interval] | [Timestamp, Type::Interval, Bytea] => Ok(Timestamp),
        _ => Err(Error::mismatch(c"a date is moved by an int4 or an interval, and a timestamp by an interval")),
    }
}

fn prepare<const SIGN: i32>(inputs: &Inputs<'_>) -> Prepared {
    let kernel: Kernel = match inputs[1].ty {
        Int4 => add_days::<SIGN>,
        Date => days_between,
        Timestamp => times_between,
        _ => |call, rows| add_intervals(call, rows, SIGN),
    };
    Prepared::plain(kernel)
}

#[inline(always)]
fn from_local(call: &mut Call<'_>, rows: u64, convert: impl Fn(i64) -> i64) -> Result<Outcome> {
    find_local_times(call, 0, zone_of(&call.arguments[1], rows)?, rows)?;
    let (from, to) = (call.arguments[0].ty, call.result);
    let (words, times) = (call.arguments[0].vector.words()?, &call.scratch[0]);
    Ok(each(rows, call.output.words()?, |row| match ordinary(times[row] as i64) {
        Some(local) => Some(convert(local) as Datum),
        None => infinity(words[row], from, to).filter(|_| to != Time),
    }))
}

fn to_instants(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    find_local_times(call, 0, None, rows)?;
    let (from, zone) = (call.arguments[0].ty, zone_of(&call.arguments[1], rows)?);
    let (words, times) = (call.arguments[0].vector.words()?, &call.scratch[0]);
    Ok(each(rows, call.output.words()?, |row| match instant_in(zone, times[row] as i64) {
        Some(instant) => Some(instant as Datum),
        None => infinity(words[row], from, Timestamp),
    }))
}

fn add_days<const SIGN: i32>(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let (dates, days) = (call.arguments[0].vector.words()?, call.arguments[1].vector.words()?);
    Ok(each(rows, call.output.words()?, |row| {
        let sum = dates[row] as i64 + i64::from(SIGN) * days[row] as i64;
        infinity(dates[row], Date, Date).or(DATES.contains(&sum).then_some(sum as Datum))
    }))
}

fn days_between(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let (a, b) = (call.arguments[0].vector.words()?, call.arguments[1].vector.words()?);
    Ok(each(rows, call.output.words()?, |row| {
        let (a, b) = (a[row] as i64, b[row] as i64);
        (DATES.contains(&a) && DATES.contains(&b)).then_some((a - b) as Datum)
    }))
}

/// Whole days become the interval's days, and the rest its time.
fn times_between(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let (a, b) = (call.arguments[0].vector.words()?, call.arguments[1].vector.words()?);
    Ok(each_bytes(rows, call.output.bytes()?, |row, output| {
        let time = ordinary(a[row] as i64)?.checked_sub(ordinary(b[row] as i64)?)?;
        let interval = Interval { microseconds: time % DAY, days: (time / DAY) as i32, months: 0 };
        write_copy(output, row, bytemuck::bytes_of(&interval))
    }))
}

#[inline(never)]
fn add_intervals(call: &mut Call<'_>, rows: u64, sign: i32) -> Result<Outcome> {
    find_local_times(call, 0, None, rows)?;
    let [moments, intervals, zone, ..] = &call.arguments;
    let (words, intervals, zone) = (moments.vector.words()?, intervals.vector.bytes()?, zone_of(zone, rows)?);
    let times = &call.scratch[0];
    Ok(each(rows, call.output.words()?, |row| {
        let interval = interval_at(intervals, row)?;
        let months = interval.months.checked_mul(sign)?;
        let days = interval.days.checked_mul(sign)?;
        let microseconds = interval.microseconds.checked_mul(sign.into())?;
        let Some(mut moment) = ordinary(times[row] as i64) else { return infinity(words[row], moments.ty, Timestamp) };
        // Months and then days are counted on the zone's clocks, each with a way there and back of its own.
        let local = |moment| ordinary(zone.map_or(Some(moment), |zone: Zone<'_>| zone.local_time(moment))?);
        if months != 0 {
            moment = instant_in(zone, add_months(local(moment)?, months)?)?;
        }
        if days != 0 {
            moment = instant_in(zone, local(moment)?.checked_add(DAY.checked_mul(days.into())?)?)?;
        }
        Some(ordinary(moment.checked_add(microseconds)?)? as Datum)
    }))
}

/// A day that the new month lacks becomes its last.
fn add_months(local: i64, months: i32) -> Option<i64> {
    let from = Day::of(date_of(local));
    let months = u32::try_from((12 * from.year + from.month as i32 - 1).checked_add(months)?).ok()?;
    let (year, month) = ((months / 12) as i32, months % 12 + 1);
    let date = Day { year, month, day: from.day }.date().min(Day::first_of(year, month + 1) - 1);
    date.checked_mul(DAY)?.checked_add(part_of::<DAY>(local))
}

fn bins(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let [strides, moments, origins, ..] = &call.arguments;
    let (strides, moments, origins) = (strides.vector.bytes()?, moments.vector.words()?, origins.vector.words()?);
    Ok(each(rows, call.output.words()?, |row| {
        let stride = interval_at(strides, row).filter(|stride| stride.months == 0)?;
        let stride = DAY.checked_mul(stride.days.into())?.checked_add(stride.microseconds).filter(|&it| it > 0)?;
        let moment = ordinary(moments[row] as i64)?;
        let distance = moment.checked_sub(ordinary(origins[row] as i64)?)?;
        let excess = distance.checked_rem_euclid(stride)?;
        // Minor versions disagree about the start of a bin before the origin.
        if distance < 0 && excess == 0 {
            return None;
        }
        Some(ordinary(moment.checked_sub(excess)?)? as Datum)
    }))
}

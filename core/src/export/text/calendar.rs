//! Dates and times in ISO style, and intervals in the server's own. They count from 2000-01-01.

use super::Text;
use crate::error::{Error, Result};
use crate::numeric::text::two_digits;
use crate::types::calendar::{DATES, DAY, Day, Interval};

const SECOND: u64 = 1_000_000;
const HOUR: u64 = 3600 * SECOND;

const BAD_DATE: Error = Error::damaged(c"a date or a timestamp is out of range");
const BAD_TIME: Error = Error::damaged(c"a time of day is out of range");

pub(super) fn put_date(days: i32, text: &mut Text<'_>) -> Result<()> {
    if days == i32::MIN || days == i32::MAX {
        put_infinity(days < 0, text);
        return Ok(());
    }
    let day = day_of(days.into())?;
    put_day(day, text);
    put_era(day, text);
    Ok(())
}

pub(super) fn put_timestamp(microseconds: i64, with_zone: bool, text: &mut Text<'_>) -> Result<()> {
    if microseconds == i64::MIN || microseconds == i64::MAX {
        put_infinity(microseconds < 0, text);
        return Ok(());
    }
    let day = day_of(microseconds.div_euclid(DAY))?;
    put_day(day, text);
    text.byte(b' ');
    put_clock(microseconds.rem_euclid(DAY) as u64, text);
    if with_zone {
        text.put(b"+00");
    }
    put_era(day, text);
    Ok(())
}

pub(super) fn put_time(microseconds: i64, text: &mut Text<'_>) -> Result<()> {
    if !(0..=DAY).contains(&microseconds) {
        return Err(BAD_TIME);
    }
    put_clock(microseconds as u64, text);
    Ok(())
}

/// A time, and then its zone in seconds west of Greenwich.
pub(super) fn put_timetz(stored: &[u8; 12], text: &mut Text<'_>) -> Result<()> {
    let [time @ .., a, b, c, d] = *stored;
    let west = i32::from_le_bytes([a, b, c, d]);
    let seconds = west.unsigned_abs();
    put_time(i64::from_le_bytes(time), text)?;
    text.byte(if west > 0 { b'-' } else { b'+' });
    // Input stops short of 16 hours, but AT TIME ZONE takes any interval.
    put_hours((seconds / 3600).into(), text);
    if !seconds.is_multiple_of(3600) {
        text.byte(b':');
        text.put(&two_digits(seconds / 60 % 60));
    }
    if !seconds.is_multiple_of(60) {
        text.byte(b':');
        text.put(&two_digits(seconds % 60));
    }
    Ok(())
}

/// As `-1 years -2 mons +3 days 04:05:06.7`. Parts that are zero are left out, and a positive part has a plus
/// sign only right after a negative one.
pub(super) fn put_interval(stored: &[u8; 16], has_infinities: bool, text: &mut Text<'_>) {
    let interval = Interval::read(stored);
    if has_infinities && interval.is_extreme() {
        return put_infinity(interval.months < 0, text);
    }
    let parts: [(i32, &[u8]); 3] =
        [(interval.months / 12, b" year"), (interval.months % 12, b" mon"), (interval.days, b" day")];
    let mut previous = 0;
    for &(count, unit) in parts.iter().filter(|&&(count, _)| count != 0) {
        put_separator(previous, count > 0, text);
        text.integer(count.into());
        text.bytes(unit);
        if count != 1 {
            text.byte(b's');
        }
        previous = count;
    }
    if interval.microseconds != 0 || previous == 0 {
        put_separator(previous, interval.microseconds > 0, text);
        if interval.microseconds < 0 {
            text.byte(b'-');
        }
        put_clock(interval.microseconds.unsigned_abs(), text);
    }
}

fn put_separator(previous: i32, next_is_positive: bool, text: &mut Text<'_>) {
    if previous != 0 {
        text.byte(b' ');
    }
    if previous < 0 && next_is_positive {
        text.byte(b'+');
    }
}

fn put_infinity(negative: bool, text: &mut Text<'_>) {
    text.bytes(if negative { b"-infinity" } else { b"infinity" });
}

#[inline]
fn put_hours(hours: u64, text: &mut Text<'_>) {
    if hours >= 100 {
        text.integer((hours / 100) as i64);
    }
    text.put(&two_digits((hours % 100) as u32));
}

/// As `04:05:06.7`, without trailing zeros in the fraction.
#[inline]
fn put_clock(microseconds: u64, text: &mut Text<'_>) {
    let seconds = (microseconds % HOUR / SECOND) as u32;
    put_hours(microseconds / HOUR, text);
    let ([a, b], [c, d]) = (two_digits(seconds / 60), two_digits(seconds % 60));
    text.put(&[b':', a, b, b':', c, d]);

    let fraction = (microseconds % SECOND) as u32;
    if fraction != 0 {
        let [[a, b], [c, d], [e, f]] = [fraction / 10_000, fraction / 100 % 100, fraction % 100].map(two_digits);
        let decimals = [b'.', a, b, c, d, e, f];
        let zeros = decimals.iter().rev().take_while(|&&decimal| decimal == b'0').count();
        text.put_front(&decimals, decimals.len() - zeros);
    }
}

#[inline]
fn day_of(days: i64) -> Result<Day> {
    if DATES.contains(&days) { Ok(Day::of(days)) } else { Err(BAD_DATE) }
}

#[inline]
fn put_day(day: Day, text: &mut Text<'_>) {
    let year = if day.year > 0 { day.year } else { 1 - day.year } as u32;
    if year >= 10_000 {
        text.integer((year / 10_000).into());
    }
    let [[a, b], [c, d], [e, f], [g, h]] = [year / 100 % 100, year % 100, day.month, day.day].map(two_digits);
    text.put(&[a, b, c, d, b'-', e, f, b'-', g, h]);
}

#[inline]
fn put_era(day: Day, text: &mut Text<'_>) {
    if day.year <= 0 {
        text.put(b" BC");
    }
}

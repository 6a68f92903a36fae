//! Dates and times in ISO style, and intervals in the server's own. They count from 2000-01-01.

use super::Text;
use crate::error::{Error, Result};
use crate::export::sql_type::Interval;
use crate::tuple::numeric_text::two_digits;

const SECOND: u64 = 1_000_000;
const HOUR: u64 = 3600 * SECOND;
const DAY: i64 = 24 * HOUR as i64;
/// 4714-11-24 BC, where Julian days begin, and the day after 5874897-12-31.
const DATES: core::ops::Range<i64> = -2_451_545..2_145_031_949;

const BAD_DATE: Error = Error::damaged(c"a date or a timestamp is out of range");
const BAD_TIME: Error = Error::damaged(c"a time of day is out of range");

pub(super) fn put_date(days: i32, text: &mut Text<'_>) -> Result<()> {
    if days == i32::MIN || days == i32::MAX {
        put_infinity(days < 0, text);
        return Ok(());
    }
    let day = Day::of(days.into())?;
    day.put(text);
    day.put_era(text);
    Ok(())
}

pub(super) fn put_timestamp(microseconds: i64, with_zone: bool, text: &mut Text<'_>) -> Result<()> {
    if microseconds == i64::MIN || microseconds == i64::MAX {
        put_infinity(microseconds < 0, text);
        return Ok(());
    }
    let day = Day::of(microseconds.div_euclid(DAY))?;
    day.put(text);
    text.byte(b' ');
    put_clock(microseconds.rem_euclid(DAY) as u64, text);
    if with_zone {
        text.put(b"+00");
    }
    day.put_era(text);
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

/// A day of the Gregorian calendar, whose year 0 is 1 BC.
struct Day {
    year: i32,
    month: u32,
    day: u32,
}

impl Day {
    /// Years are taken to start in March, so that a leap day ends its year, its four years and its 400.
    #[inline]
    fn of(days: i64) -> Result<Self> {
        const DAYS_IN_400_YEARS: u64 = 146_097;
        const DAYS_IN_4_YEARS: u32 = 1461;
        /// Counting starts on March 1 of this year, 17 times 400 years before 2000 and before every date.
        const FIRST_YEAR: i32 = -4800;
        const FIRST_DAY: i64 = 31 + 29 - 17 * DAYS_IN_400_YEARS as i64;
        if !DATES.contains(&days) {
            return Err(BAD_DATE);
        }
        // A century and a year each last a whole number of quarter days on average. Counting to a day's last
        // quarter makes the fourth of them the long one.
        let quarters = 4 * (days - FIRST_DAY) as u64 + 3;
        let century = (quarters / DAYS_IN_400_YEARS) as u32;
        let day_of_century = (quarters % DAYS_IN_400_YEARS / 4) as u32;
        let quarters = 4 * day_of_century + 3;
        let year = FIRST_YEAR + (100 * century + quarters / DAYS_IN_4_YEARS) as i32;
        let day_of_year = quarters % DAYS_IN_4_YEARS / 4;
        // From March on, months go 31, 30, 31, 30, 31 and again: 153 days for every five.
        let months = (5 * day_of_year + 2) / 153;
        let day = day_of_year - (153 * months + 2) / 5 + 1;
        Ok(if months < 10 {
            Self { year, month: months + 3, day }
        } else {
            Self { year: year + 1, month: months - 9, day }
        })
    }

    #[inline]
    fn put(&self, text: &mut Text<'_>) {
        let year = if self.year > 0 { self.year } else { 1 - self.year } as u32;
        if year >= 10_000 {
            text.integer((year / 10_000).into());
        }
        let [[a, b], [c, d], [e, f], [g, h]] = [year / 100 % 100, year % 100, self.month, self.day].map(two_digits);
        text.put(&[a, b, c, d, b'-', e, f, b'-', g, h]);
    }

    #[inline]
    fn put_era(&self, text: &mut Text<'_>) {
        if self.year <= 0 {
            text.put(b" BC");
        }
    }
}

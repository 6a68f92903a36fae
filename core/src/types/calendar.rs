//! The calendar behind dates and timestamps, which count days and microseconds from 2000-01-01.

use core::ops::Range;

pub(crate) const SECOND: i64 = 1_000_000;
pub(crate) const MINUTE: i64 = 60 * SECOND;
pub(crate) const HOUR: i64 = 60 * MINUTE;
pub(crate) const DAY: i64 = 24 * HOUR;
/// 4714-11-24 BC, where Julian days begin, and the day after 5874897-12-31.
pub(crate) const DATES: Range<i64> = -2_451_545..2_145_031_949;

/// 0001-01-01, a Monday.
const FIRST_ORDINARY_DAY: i64 = -730_119;
/// The timestamps that functions work on: from the year 1, until some centuries before the type ends.
const ORDINARY: Range<i64> = FIRST_ORDINARY_DAY * DAY..106_000_000 * DAY;

const DAYS_IN_400_YEARS: u64 = 146_097;
const DAYS_IN_4_YEARS: u32 = 1461;
/// Counting starts on March 1 of this year, 17 times 400 years before 2000 and before every date.
const FIRST_YEAR: i32 = -4800;
const FIRST_DAY: i64 = 31 + 29 - 17 * DAYS_IN_400_YEARS as i64;

/// `None` for a timestamp that is infinite, before Christ, or near the end of its type.
#[inline(always)]
pub(crate) fn ordinary(timestamp: i64) -> Option<i64> {
    ORDINARY.contains(&timestamp).then_some(timestamp)
}

/// How far an ordinary timestamp is from the first. Division is cheaper without a sign.
#[inline(always)]
pub(crate) fn elapsed(timestamp: i64) -> u64 {
    timestamp.wrapping_sub(ORDINARY.start) as u64
}

/// The date of an ordinary timestamp.
#[inline(always)]
pub(crate) fn date_of(timestamp: i64) -> i64 {
    (elapsed(timestamp) / DAY as u64) as i64 + FIRST_ORDINARY_DAY
}

/// How far an ordinary timestamp is into its second, minute, hour or day.
#[inline(always)]
pub(crate) fn part_of<const UNIT: i64>(timestamp: i64) -> i64 {
    (elapsed(timestamp) % UNIT as u64) as i64
}

/// The days since Monday, of an ordinary timestamp.
#[inline(always)]
pub(crate) fn weekday_of(timestamp: i64) -> i64 {
    ((elapsed(timestamp) / DAY as u64) as u32 % 7).into()
}

#[inline(always)]
pub(crate) fn day_of(timestamp: i64) -> Day {
    Day::of(date_of(timestamp))
}

#[inline(always)]
pub(crate) fn year_of(timestamp: i64) -> i32 {
    day_of(timestamp).year
}

/// The days since New Year.
#[inline(always)]
pub(crate) fn days_into_year(timestamp: i64) -> i64 {
    date_of(timestamp) - Day::first_of(year_of(timestamp), 1)
}

/// An ISO week belongs to the year that its Thursday does.
#[inline(always)]
fn thursday_of(timestamp: i64) -> i64 {
    timestamp + (3 - weekday_of(timestamp)) * DAY
}

#[inline(always)]
pub(crate) fn iso_week_of(timestamp: i64) -> i64 {
    days_into_year(thursday_of(timestamp)) / 7 + 1
}

#[inline(always)]
pub(crate) fn iso_year_of(timestamp: i64) -> i64 {
    year_of(thursday_of(timestamp)).into()
}

/// A day of the Gregorian calendar, whose year 0 is 1 BC.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Day {
    pub(crate) year: i32,
    pub(crate) month: u32,
    pub(crate) day: u32,
}

impl Day {
    /// That of one of the [`DATES`].
    ///
    /// Years are taken to start in March, so that a leap day ends its year, its four years and its 400.
    #[inline]
    pub(crate) fn of(days: i64) -> Self {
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
        if months < 10 {
            Self { year, month: months + 3, day }
        } else {
            Self { year: year + 1, month: months - 9, day }
        }
    }

    /// The way back, for a year that dates have. Month 13 is the January after, and days may pass the month's end.
    #[inline]
    pub(crate) fn date(self) -> i64 {
        let (year, months) =
            if self.month >= 3 { (self.year, self.month - 3) } else { (self.year - 1, self.month + 9) };
        let years = (year - FIRST_YEAR) as u32;
        let leap_days = years / 4 - years / 100 + years / 400;
        let day_of_year = (153 * months + 2) / 5 + self.day - 1;
        FIRST_DAY + 365 * i64::from(years) + i64::from(leap_days + day_of_year)
    }

    /// The date on which a month starts.
    #[inline]
    pub(crate) fn first_of(year: i32, month: u32) -> i64 {
        Self { year, month, day: 1 }.date()
    }
}

/// An `interval`. Its three parts do not convert into each other.
#[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Interval {
    pub(crate) microseconds: i64,
    pub(crate) days: i32,
    pub(crate) months: i32,
}

impl Interval {
    pub(crate) fn read(stored: &[u8; 16]) -> Self {
        bytemuck::must_cast(*stored)
    }

    /// From version 17 on, these two are the infinities.
    pub(crate) fn is_extreme(self) -> bool {
        self == Self { microseconds: i64::MAX, days: i32::MAX, months: i32::MAX }
            || self == Self { microseconds: i64::MIN, days: i32::MIN, months: i32::MIN }
    }
}

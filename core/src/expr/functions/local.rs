//! What the functions of dates and timestamps share: the zone among their arguments, and each row's local time.

use crate::error::Result;
use crate::expr::function::{Argument, Call};
use crate::mask::{PerRow, rows};
use crate::simd::{Lanes, groups, with_lanes};
use crate::tuple::Datum;
use crate::types::calendar::{DAY, Interval, ordinary};
use crate::types::{Type, Zone, ZoneSpan};
use crate::vector::Bytes;

/// With up to so many spans in a batch, trying each on all rows is quicker than a search for each row.
const FEW_SPANS: usize = 8;
/// Stands for a time that only the host can work out. It is not ordinary.
const NO_TIME: i64 = i64::MIN;

/// The zone that an argument is, if there is such an argument. One that is no constant leaves all rows undecided.
pub(super) fn zone_of<'c>(argument: &Argument<'c>, wanted: u64) -> Result<Option<Zone<'c>>> {
    if argument.ty != Type::Bytea {
        return Ok(None);
    }
    let bytes = argument.vector.bytes()?;
    Ok(Some(Zone::new(if bytes.spans.shared & wanted == wanted { bytes.shared } else { &[] })))
}

/// The instant of an ordinary local time. Without a zone the two are the same.
#[inline(always)]
pub(super) fn instant_in(zone: Option<Zone<'_>>, local: i64) -> Option<i64> {
    let local = ordinary(local)?;
    zone.map_or(Some(local), |zone| zone.instant(local))
}

/// The infinities of a date or a timestamp are the ends of its integer. Gives that of `to` for that of `from`.
#[inline(always)]
pub(super) fn infinity(datum: Datum, from: Type, to: Type) -> Option<Datum> {
    let largest = |ty| if ty == Type::Date { i32::MAX.into() } else { i64::MAX } as Datum;
    match datum {
        _ if datum == largest(from) => Some(largest(to)),
        _ if datum == !largest(from) => Some(!largest(to)),
        _ => None,
    }
}

/// `None` for those that are infinite from version 17 on.
#[inline(always)]
pub(super) fn interval_at(intervals: &Bytes<'_>, row: usize) -> Option<Interval> {
    Some(Interval::read(intervals.get(row)?.first_chunk()?)).filter(|interval| !interval.is_extreme())
}

/// Puts what the clocks show for each row of an argument in the call's `scratch[0]`. For a date that is midnight.
/// Whoever reads such a time checks that it is [`ordinary`].
#[inline(never)]
pub(super) fn find_local_times(call: &mut Call<'_>, index: usize, zone: Option<Zone<'_>>, wanted: u64) -> Result<()> {
    let Some(argument) = call.arguments.get(index) else { return Ok(()) };
    let (words, times) = (argument.vector.words()?, &mut call.scratch[0]);
    match zone {
        _ if argument.ty == Type::Date => {
            rows(wanted).for_each(|row| times[row] = (words[row] as i64).saturating_mul(DAY) as u64);
        }
        Some(zone) => with_lanes!(call.backend, |isa| cross_zone(isa, zone, words, times, wanted)),
        None => *times = *words,
    }
    Ok(())
}

#[inline(always)]
fn cross_zone<L: Lanes>(isa: L, zone: Zone<'_>, instants: &PerRow<Datum>, times: &mut PerRow<u64>, wanted: u64) {
    let (mut earliest, mut latest) = (i64::MAX, i64::MIN);
    for row in rows(wanted) {
        earliest = earliest.min(instants[row] as i64);
        latest = latest.max(instants[row] as i64);
    }
    let zone = zone.between(earliest, latest);
    if zone.spans().len() > FEW_SPANS {
        for row in rows(wanted) {
            times[row] = zone.local_time(instants[row] as i64).unwrap_or(NO_TIME) as u64;
        }
        return;
    }
    for first in groups(isa, wanted) {
        let mut offsets = [ZoneSpan::UNKNOWN; 8];
        const { assert!(L::WIDTH <= 8) };
        for span in zone.spans() {
            for (lane, offset) in offsets.iter_mut().enumerate().take(L::WIDTH) {
                *offset = if span.start > instants[first + lane] as i64 { *offset } else { span.offset };
            }
        }
        for (lane, &offset) in offsets.iter().enumerate().take(L::WIDTH) {
            // An infinity may wrap around, to a time that is no more ordinary.
            let local = (instants[first + lane] as i64).wrapping_add(offset);
            times[first + lane] = if offset == ZoneSpan::UNKNOWN { NO_TIME } else { local } as u64;
        }
    }
}

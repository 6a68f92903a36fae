//! Time zones, as the host describes them. The library has no database of its own.

use bytemuck::{Pod, Zeroable};

/// A stretch of time in which a zone's clocks do not change. It lasts until the next one starts.
///
/// A function takes a zone as a `bytea` constant that holds its spans in order: see [`ZoneSpan::bytes_of`].
/// A local time counts as part of the last span that has started by that span's own clocks, which is how
/// the server settles one that is skipped or repeated. That takes offsets of less than a day, and spans of
/// at least two days. Around other changes the host gives a span whose offset is [`ZoneSpan::UNKNOWN`],
/// with two days to spare at either end. Rows in such a span, or before the first, are undecided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct ZoneSpan {
    /// Its first instant, as a `timestamptz`. That of the first span may be `i64::MIN`.
    pub start: i64,
    /// How many microseconds its clocks are ahead of UTC.
    pub offset: i64,
}

type StoredSpan = [u8; size_of::<ZoneSpan>()];

impl ZoneSpan {
    /// The offset of a span that is left to the host.
    pub const UNKNOWN: i64 = i64::MIN;

    /// The contents of the constant that stands for a zone.
    pub fn bytes_of(spans: &[Self]) -> &[u8] {
        bytemuck::must_cast_slice(spans)
    }

    #[inline(always)]
    fn read(stored: &StoredSpan) -> Self {
        bytemuck::must_cast(*stored)
    }

    #[inline(always)]
    fn known_offset(self) -> Option<i64> {
        (self.offset != Self::UNKNOWN).then_some(self.offset)
    }
}

/// A zone's spans. Whatever they hold, nothing worse than a wrong time comes of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Zone<'z>(&'z [StoredSpan]);

impl<'z> Zone<'z> {
    pub(crate) fn new(contents: &'z [u8]) -> Self {
        Self(contents.as_chunks().0)
    }

    #[inline(always)]
    fn started_by(self, instant: i64) -> usize {
        self.0.partition_point(|span| ZoneSpan::read(span).start <= instant)
    }

    /// Only the spans that these instants and those between them lie in.
    #[inline(always)]
    pub(crate) fn between(self, earliest: i64, latest: i64) -> Self {
        Self(self.0.get(self.started_by(earliest).saturating_sub(1)..self.started_by(latest)).unwrap_or(&[]))
    }

    #[inline(always)]
    pub(crate) fn spans(self) -> impl ExactSizeIterator<Item = ZoneSpan> {
        self.0.iter().map(ZoneSpan::read)
    }

    #[inline(always)]
    pub(crate) fn local_time(self, instant: i64) -> Option<i64> {
        let span = ZoneSpan::read(self.0.get(self.started_by(instant).checked_sub(1)?)?);
        instant.checked_add(span.known_offset()?)
    }

    #[inline(always)]
    pub(crate) fn instant(self, local: i64) -> Option<i64> {
        let started = self.0.partition_point(|span| {
            let span = ZoneSpan::read(span);
            span.start <= local.wrapping_sub(span.known_offset().unwrap_or(0))
        });
        local.checked_sub(ZoneSpan::read(self.0.get(started.checked_sub(1)?)?).known_offset()?)
    }
}

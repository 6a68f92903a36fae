//! Decompressing values that are stored compressed inside their tuple.

use super::{Compression, Form, Varlena};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::copy_front;

const BAD_STREAM: Error = Error::damaged(c"a compressed value's stream is damaged");

impl<'a> Varlena<'a> {
    /// The contents, decompressed into `buffer` if need be. [`Varlena::form`] tells their size.
    ///
    /// A value that is stored out of line gives [`ErrorKind::Undecided`]: only the host can fetch it.
    pub fn decompress<'b>(self, buffer: &'b mut [u8]) -> Result<&'b [u8]>
    where
        'a: 'b,
    {
        match self.form()? {
            Form::Plain(contents) => Ok(contents),
            Form::Compressed { method, size, stream } => {
                let output = buffer.get_mut(..size);
                let output = output.ok_or(Error::too_small(c"the buffer is shorter than the decompressed value"))?;
                method.decompress(stream, output)?;
                Ok(output)
            }
            Form::External(_) => Err(Error::new(ErrorKind::Undecided, c"the value is stored out of line")),
        }
    }
}

impl Compression {
    /// Decompresses a stream, which must fill `output` exactly. That of a value stored out of line is its
    /// chunks joined in order, without their first 4 bytes.
    pub fn decompress(self, stream: &[u8], output: &mut [u8]) -> Result<()> {
        let filled = match self {
            Self::Pglz => pglz(stream, output),
            Self::Lz4 => lz4(stream, output),
        };
        filled.ok_or(BAD_STREAM)
    }

    /// Whether a stream decompresses to `contents`; a damaged one does not. It needs no buffer, because
    /// up to the first difference `contents` is the output that matches refer to.
    pub(crate) fn expands_to(self, stream: &[u8], contents: &[u8]) -> bool {
        match self {
            Self::Pglz => pglz(stream, Expected(contents)).is_some(),
            Self::Lz4 => lz4(stream, Expected(contents)).is_some(),
        }
    }
}

/// Where a stream's items go. `None` ends the stream as a failure.
trait Output {
    /// How many bytes the stream must give.
    fn size(&self) -> usize;

    /// The `count` bytes from `at` on are the first of `stream`.
    fn literals(&mut self, at: usize, stream: &[u8], count: usize) -> Option<()>;

    /// The `count` bytes from `at` on repeat those `distance` before them. The two may overlap.
    /// The parser has checked that `distance` is in `1..=at`.
    fn repeat(&mut self, at: usize, distance: usize, count: usize) -> Option<()>;
}

/// Most items are short, and a copy of a fixed size needs no call and no branch on the length. It writes
/// past the item's end, where later items write again.
const LITERAL_BLOCK: usize = 16;
const MATCH_BLOCK: usize = 32;
/// A longer match is left to `memcpy`, which has wider stores. No match of pglz is that long.
const LONGEST_STAMPED: usize = 512;
/// A pattern that would take more turns than this is doubled first.
const MOST_TURNS: usize = 16;

impl Output for &mut [u8] {
    #[inline(always)]
    fn size(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn literals(&mut self, at: usize, stream: &[u8], count: usize) -> Option<()> {
        let room = self.get_mut(at..)?;
        if count <= LITERAL_BLOCK
            && let Some(from) = stream.first_chunk::<LITERAL_BLOCK>()
            && let Some(to) = room.first_chunk_mut()
        {
            *to = *from;
        } else {
            copy_front(room.get_mut(..count)?, stream.get(..count)?);
        }
        Some(())
    }

    #[inline(always)]
    fn repeat(&mut self, at: usize, distance: usize, count: usize) -> Option<()> {
        let source = at - distance;
        if count <= distance.min(MATCH_BLOCK)
            && let Some(window) = self.get_mut(source..at + MATCH_BLOCK)
        {
            let block: [u8; MATCH_BLOCK] = *window.first_chunk()?;
            *window.last_chunk_mut()? = block;
            return Some(());
        }
        let end = at.checked_add(count)?;
        if (2..=MATCH_BLOCK).contains(&distance)
            && count <= LONGEST_STAMPED
            && let Some(window) = self.get_mut(source..end + MATCH_BLOCK - 1)
        {
            return stamp_pattern(window, distance, count);
        }
        extend_pattern(self.get_mut(source..end)?, distance)
    }
}

/// Follows the first `period` bytes of `window` with `count` more that repeat them, a block for each turn.
/// The window goes on for one byte less than a block, so a block fits just where a turn is still needed.
#[inline(always)]
fn stamp_pattern(window: &mut [u8], mut period: usize, count: usize) -> Option<()> {
    // The block starts with one turn of the pattern. The next turn overwrites the rest.
    let mut block: [u8; MATCH_BLOCK] = *window.first_chunk()?;
    // Two turns of a pattern are a pattern too.
    while period <= MATCH_BLOCK / 2 && count > period * MOST_TURNS {
        *window.get_mut(period..)?.first_chunk_mut()? = block;
        block = *window.first_chunk()?;
        period *= 2;
    }
    let mut rest = window.get_mut(period..)?;
    while let Some(turn) = rest.first_chunk_mut() {
        *turn = block;
        rest = rest.get_mut(period.min(MATCH_BLOCK)..)?;
    }
    Some(())
}

/// Fills `window` with repeats of its first `filled` bytes, of which there is at least one.
#[inline(always)]
fn extend_pattern(window: &mut [u8], mut filled: usize) -> Option<()> {
    if filled == 1 {
        let byte = *window.first()?;
        window.fill(byte);
        return Some(());
    }
    // The repeating stretch doubles with each copy.
    while filled < window.len() {
        let (done, rest) = window.split_at_mut_checked(filled)?;
        copy_front(rest, done);
        filled *= 2;
    }
    Some(())
}

/// An output that is compared instead of written.
struct Expected<'a>(&'a [u8]);

impl Output for Expected<'_> {
    fn size(&self) -> usize {
        self.0.len()
    }

    fn literals(&mut self, at: usize, stream: &[u8], count: usize) -> Option<()> {
        self.0.get(at..)?.starts_with(stream.get(..count)?).then_some(())
    }

    fn repeat(&mut self, at: usize, distance: usize, count: usize) -> Option<()> {
        self.literals(at, self.0.get(at - distance..)?, count)
    }
}

/// A match must start within the `written` bytes before it.
#[inline(always)]
fn check_distance(distance: usize, written: usize) -> Option<()> {
    // A distance of 0 wraps, and so fails too.
    (distance.wrapping_sub(1) < written).then_some(())
}

/// Each control byte governs eight items, low bit first: 0 is a literal byte, and 1 a match.
fn pglz(mut stream: &[u8], mut output: impl Output) -> Option<()> {
    /// Set above the control bits. It ends the last run of literals, and is alone when they are used up.
    const STOP: u32 = 1 << 8;
    let size = output.size();
    let mut written = 0;
    while written < size {
        let mut control = u32::from(*stream.split_off_first()?) | STOP;
        while control != 1 {
            if control & 1 == 0 {
                let run = control.trailing_zeros();
                let count = (run as usize).min(size - written);
                output.literals(written, stream, count)?;
                stream = stream.get(count..)?;
                written += count;
                control >>= run;
            } else {
                let (distance, length) = pglz_match(&mut stream)?;
                check_distance(distance, written)?;
                // The server cuts a last match off at the stated size, and so accepts such streams.
                let count = length.min(size - written);
                output.repeat(written, distance, count)?;
                written += count;
                control >>= 1;
            }
            if written == size {
                break;
            }
        }
    }
    stream.is_empty().then_some(())
}

/// A match has 12 bits of distance and 4 of length. If those four are all set, a third byte adds to the length.
#[inline(always)]
fn pglz_match(stream: &mut &[u8]) -> Option<(usize, usize)> {
    const SHORTEST: usize = 3;
    let (&[first, second], rest) = stream.split_first_chunk()?;
    *stream = rest;
    let distance = usize::from(first >> 4) << 8 | usize::from(second);
    let mut length = usize::from(first & 0x0f);
    if length == 0x0f {
        length += usize::from(*stream.split_off_first()?);
    }
    Some((distance, SHORTEST + length))
}

/// Each sequence is a token with two lengths, literals, and a match. The last has no match.
fn lz4(mut stream: &[u8], mut output: impl Output) -> Option<()> {
    const SHORTEST_MATCH: usize = 4;
    let mut written = 0;
    loop {
        let token = *stream.split_off_first()?;
        let count = lz4_length(token >> 4, &mut stream)?;
        output.literals(written, stream, count)?;
        stream = stream.get(count..)?;
        written += count;

        let Some((&distance, rest)) = stream.split_first_chunk() else {
            return (stream.is_empty() && written == output.size()).then_some(());
        };
        stream = rest;
        let distance = usize::from(u16::from_le_bytes(distance));
        check_distance(distance, written)?;
        let count = lz4_length(token & 0x0f, &mut stream)?.checked_add(SHORTEST_MATCH)?;
        output.repeat(written, distance, count)?;
        written += count;
    }
}

/// If a token's four bits are all set, bytes follow that add to them, up to the first that is not 255.
#[inline(always)]
fn lz4_length(nibble: u8, stream: &mut &[u8]) -> Option<usize> {
    let mut length = usize::from(nibble);
    let mut goes_on = nibble == 0x0f;
    while goes_on {
        let byte = *stream.split_off_first()?;
        length = length.checked_add(byte.into())?;
        goes_on = byte == u8::MAX;
    }
    Some(length)
}

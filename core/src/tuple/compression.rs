//! Decompressing values that are stored compressed inside their tuple.

use super::{Compression, Form, Varlena};
use crate::error::{Error, ErrorKind, Result};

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
        let size = output.len();
        let filled = match self {
            Self::Pglz => pglz(stream, size, output).is_some(),
            Self::Lz4 => lz4_flex::block::decompress_into(stream, output).ok() == Some(size),
        };
        if filled { Ok(()) } else { Err(BAD_STREAM) }
    }

    /// Whether a stream decompresses to `contents`; a damaged one does not. It needs no buffer, because
    /// up to the first difference `contents` is the output that matches refer to.
    pub(crate) fn expands_to(self, stream: &[u8], contents: &[u8]) -> bool {
        match self {
            Self::Pglz => pglz(stream, contents.len(), Expected(contents)).is_some(),
            Self::Lz4 => lz4_matches(stream, Expected(contents)).is_some(),
        }
    }
}

/// Where a stream's items go. `None` ends the stream as a failure.
trait Output {
    fn literal(&mut self, at: usize, byte: u8) -> Option<()>;

    /// The bytes `at..end` repeat those from `source` on, which is before `at`. The two may overlap.
    fn repeat(&mut self, source: usize, at: usize, end: usize) -> Option<()>;
}

impl Output for &mut [u8] {
    fn literal(&mut self, at: usize, byte: u8) -> Option<()> {
        self.get_mut(at).map(|place| *place = byte)
    }

    fn repeat(&mut self, source: usize, mut at: usize, end: usize) -> Option<()> {
        // The repeating stretch doubles with each copy.
        while at < end {
            let (done, rest) = self.get_mut(source..end)?.split_at_mut_checked(at - source)?;
            at += done.iter().zip(rest).map(|(from, to)| *to = *from).count();
        }
        Some(())
    }
}

/// An output that is compared instead of written.
struct Expected<'a>(&'a [u8]);

impl Output for Expected<'_> {
    fn literal(&mut self, at: usize, byte: u8) -> Option<()> {
        (*self.0.get(at)? == byte).then_some(())
    }

    fn repeat(&mut self, source: usize, at: usize, end: usize) -> Option<()> {
        let copy = self.0.get(at..end)?;
        self.0.get(source..)?.starts_with(copy).then_some(())
    }
}

/// Each control byte governs eight items, low bit first: a literal byte, or a copy of earlier output.
fn pglz(stream: &[u8], size: usize, mut output: impl Output) -> Option<()> {
    let mut input = stream.iter().copied();
    let mut written = 0;
    while written < size {
        let control = input.next()?;
        for item in 0..8 {
            if written == size {
                break;
            }
            let first = input.next()?;
            if control >> item & 1 == 0 {
                output.literal(written, first)?;
                written += 1;
                continue;
            }
            let distance = usize::from(first >> 4) << 8 | usize::from(input.next()?);
            let mut length = usize::from(first & 0x0f) + 3;
            if length == 18 {
                length += usize::from(input.next()?);
            }
            // The server cuts a last match off at the stated size, and so accepts such streams.
            let end = size.min(written + length);
            output.repeat(written.checked_sub(distance).filter(|_| distance != 0)?, written, end)?;
            written = end;
        }
    }
    input.next().is_none().then_some(())
}

/// Each sequence is a token with two lengths, literals, and a copy of earlier output. The last has no copy.
fn lz4_matches(mut stream: &[u8], mut expected: Expected<'_>) -> Option<()> {
    fn length(nibble: u8, stream: &mut &[u8]) -> Option<usize> {
        let (mut length, mut goes_on) = (usize::from(nibble), nibble == 15);
        while goes_on {
            let byte = *stream.split_off_first()?;
            (length, goes_on) = (length.checked_add(byte.into())?, byte == 255);
        }
        Some(length)
    }
    let mut at = 0;
    loop {
        let token = *stream.split_off_first()?;
        let count = length(token >> 4, &mut stream)?;
        let (literals, rest) = stream.split_at_checked(count)?;
        let unmatched = expected.0.get(at..)?.strip_prefix(literals)?;
        at += count;
        let Some((&distance, rest)) = rest.split_first_chunk() else {
            return (rest.is_empty() && unmatched.is_empty()).then_some(());
        };
        stream = rest;
        let source = at.checked_sub(u16::from_le_bytes(distance).into()).filter(|&source| source != at)?;
        let end = length(token & 15, &mut stream)?.checked_add(at + 4)?;
        expected.repeat(source, at, end)?;
        at = end;
    }
}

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
    /// Decompresses a stream, such as one joined from TOAST chunks. It must fill `output` exactly.
    pub fn decompress(self, stream: &[u8], output: &mut [u8]) -> Result<()> {
        let size = match self {
            Self::Pglz => pglz(stream, output),
            Self::Lz4 => lz4_flex::block::decompress_into(stream, output).ok(),
        };
        if size == Some(output.len()) { Ok(()) } else { Err(BAD_STREAM) }
    }
}

/// Each control byte governs eight items, low bit first: a literal byte, or a copy of earlier output.
fn pglz(stream: &[u8], output: &mut [u8]) -> Option<usize> {
    let mut input = stream.iter().copied();
    let mut written = 0;
    while written < output.len() {
        let control = input.next()?;
        for item in 0..8 {
            if written == output.len() {
                break;
            }
            let first = input.next()?;
            if control >> item & 1 == 0 {
                *output.get_mut(written)? = first;
                written += 1;
                continue;
            }
            let distance = usize::from(first >> 4) << 8 | usize::from(input.next()?);
            let mut length = usize::from(first & 0x0f) + 3;
            if length == 18 {
                length += usize::from(input.next()?);
            }
            // The server cuts a last match off at the stated size, and so accepts such streams.
            let end = output.len().min(written + length);
            let source = written.checked_sub(distance).filter(|_| distance != 0)?;
            // A match may overlap its own output. The repeating stretch doubles with each copy.
            while written < end {
                let (done, rest) = output.get_mut(source..end)?.split_at_mut_checked(written - source)?;
                written += done.iter().zip(rest).map(|(from, to)| *to = *from).count();
            }
        }
    }
    input.next().is_none().then_some(written)
}

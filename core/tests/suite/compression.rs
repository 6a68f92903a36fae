//! pglz and lz4.

use heapscan::ErrorKind::{self, BufferTooSmall, Damaged, Undecided};
use heapscan::tuple::Compression::{self, Lz4, Pglz};
use heapscan::tuple::Varlena;

use crate::support::failure;
use crate::support::guarded::{Edge, Guarded};
use crate::support::random::{for_seeds, pick};
use crate::support::values::{LZ4, compressed, toast_pointer};

/// `abc`, a match of 6 at distance 3, `X`, a match of 20 at distance 1, and `12345`.
const PGLZ_STREAM: &[u8] = b"\x28abc\x03\x03X\x0f\x01\x0212\x00345";
const LZ4_STREAM: &[u8] = b"\x32abc\x03\x00\x1fX\x01\x00\x01\x5012345";
const CONTENTS: &[u8] = b"abcabcabcXXXXXXXXXXXXXXXXXXXXX12345";

fn decompress(method: Compression, stream: &[u8], size: usize) -> Result<Vec<u8>, ErrorKind> {
    let mut output = vec![0; size];
    method.decompress(stream, &mut output).map(|()| output).map_err(|error| error.kind())
}

#[test]
fn a_stream_must_end_together_with_its_output() {
    for (method, stream) in [(Pglz, PGLZ_STREAM), (Lz4, LZ4_STREAM)] {
        assert_eq!(decompress(method, stream, 35).as_deref(), Ok(CONTENTS));
        assert_eq!(decompress(method, stream, 34), Err(Damaged));
        assert_eq!(decompress(method, stream, 36), Err(Damaged));
        assert_eq!(decompress(method, &[stream, b"\0"].concat(), 35), Err(Damaged));
        for length in 0..stream.len() {
            assert_eq!(decompress(method, &stream[..length], 35), Err(Damaged), "{method:?} cut at {length}");
        }
    }
}

#[test]
fn a_pglz_match_reaches_far_back() {
    // `ab`, 273 more of `b`, then three bytes from 275 back.
    let output = decompress(Pglz, b"\x0cab\x0f\x01\xff\x10\x13", 278).unwrap();
    assert_eq!(output, [b"a", &[b'b'; 274][..], b"abb"].concat());
}

#[test]
fn a_match_must_start_within_the_output_so_far() {
    for (distance, expected) in [(0, Err(Damaged)), (1, Ok(b"aaaaa12345".to_vec())), (2, Err(Damaged))] {
        assert_eq!(decompress(Pglz, &[b"\x02a\x01", &[distance][..], b"12345"].concat(), 10), expected);
        assert_eq!(decompress(Lz4, &[b"\x10a", &[distance][..], b"\0\x5012345"].concat(), 10), expected);
    }
}

#[test]
fn a_value_needs_a_buffer_only_if_it_is_compressed() {
    let value = compressed(LZ4, 35, LZ4_STREAM);
    assert_eq!(value.decompress(&mut [0; 99]), Ok(CONTENTS));
    assert_eq!(failure(value.decompress(&mut [0; 34])), Some(BufferTooSmall));
    assert_eq!(Varlena::new(b"\x05a").unwrap().decompress(&mut []), Ok(&b"a"[..]));
    assert_eq!(failure(toast_pointer(5000).decompress(&mut [0; 5000])), Some(Undecided));
}

#[test]
fn damaged_streams_stay_in_their_buffers_and_show_nothing_of_the_old_contents() {
    let (mut input, mut output) = (Guarded::new(), Guarded::new());
    for_seeds(20_000, |rng| {
        let (method, stream) = pick(rng, &[(Pglz, PGLZ_STREAM), (Lz4, LZ4_STREAM)]);
        let (mut stream, size) = (stream.to_vec(), pick(rng, &[35, 35, 35, 0, 20, 300]));
        for _ in 0..rng.u8(1..4) {
            let at = rng.usize(..stream.len());
            stream[at] = rng.u8(..) >> rng.u8(..8);
        }
        let [first, second] = [(Edge::Start, 0x00), (Edge::End, 0xff)].map(|(edge, old)| {
            let output = output.place(&vec![old; size], edge);
            method.decompress(input.place(&stream, edge), output).map(|()| output.to_vec())
        });
        assert_eq!(first, second);
    });
}

/// Literals and matches of all lengths and distances around the sizes of the block copies, as pglz and as contents.
fn random_pglz(rng: &mut fastrand::Rng) -> (Vec<u8>, Vec<u8>) {
    let (mut stream, mut contents) = (Vec::new(), Vec::new());
    let mut control = 0;
    let literals_in_ten = rng.u8(..10);
    for item in 0..rng.usize(..120) {
        if item % 8 == 0 {
            control = stream.len();
            stream.push(0);
        }
        if contents.is_empty() || rng.u8(..10) < literals_in_ten {
            contents.push(rng.u8(..));
            stream.extend(contents.last());
            continue;
        }
        let longest = pick(rng, &[17, 40, 273]);
        let length = rng.usize(3..=longest);
        let farthest = pick(rng, &[3, 40, 4095]).min(contents.len());
        let distance = rng.usize(1..=farthest);
        (0..length).for_each(|_| contents.push(contents[contents.len() - distance]));
        stream[control] |= 1 << (item % 8);
        stream.extend([(distance >> 8 << 4 | (length - 3).min(15)) as u8, distance as u8]);
        stream.extend(length.checked_sub(18).map(|more| more as u8));
    }
    (stream, contents)
}

#[test]
fn block_copies_give_the_same_bytes_as_copying_one_at_a_time() {
    for_seeds(2_000, |rng| {
        let (stream, contents) = random_pglz(rng);
        assert_eq!(decompress(Pglz, &stream, contents.len()), Ok(contents));
    });
}

#[test]
fn lz4_reads_what_another_implementation_writes() {
    for_seeds(2_000, |rng| {
        let (_, contents) = random_pglz(rng);
        let mut stream = vec![0; lz4_flex::block::get_maximum_output_size(contents.len())];
        let length = lz4_flex::block::compress_into(&contents, &mut stream).unwrap();
        assert_eq!(decompress(Lz4, &stream[..length], contents.len()), Ok(contents));
    });
}

//! pglz and LZ4 streams, written from a list of literals and matches, and then damaged.

use bumpalo::Bump;
use heapscan::ErrorKind;
use heapscan::hot::{Change, Decider, Mode, Options};
use heapscan::tuple::{Column, Compression, Origin, Tuple, Value, Varlena};

use crate::input::Input;
use crate::memory::{arena, layout};
use crate::tables::stored_stream;

pub fn check(bytes: &[u8]) {
    let input = &mut Input::new(bytes);
    let method = input.pick(&[Compression::Pglz, Compression::Pglz, Compression::Lz4]);
    let (mut stream, contents) = if method == Compression::Pglz { pglz(input) } else { lz4(input) };
    assert_eq!(decompress(method, &stream, contents.len()), Ok(contents.clone()));
    assert!(compares_equal(method, &stream, &contents));

    for _ in 0..input.below(4).min(stream.len()) {
        let at = input.below(stream.len());
        input.damage(&mut stream[at]);
    }
    stream.resize_with(stream.len().saturating_add_signed(input.pick(&[0, 0, 0, -1, -2, 1])), || input.byte());
    let still_the_same = decompress(method, &stream, contents.len()).as_ref() == Ok(&contents);
    assert_eq!(compares_equal(method, &stream, &contents), still_the_same);
    let size = contents.len().saturating_add_signed(input.pick(&[0, 0, 0, -1, 1, -40, 300]));
    for (stream, size) in [(&stream[..], size), (bytes, input.below(4096))] {
        assert!(matches!(decompress(method, stream, size), Ok(_) | Err(ErrorKind::Damaged)));
    }

    // The input itself as a stored value, whose header may claim any size.
    if let Ok(value) = Varlena::new(bytes) {
        assert_eq!(value.decompress(&mut [0; 1024]), value.decompress(&mut [0xff; 1024]));
    }
}

/// Uses buffers of exactly the right size, and checks that nothing shows of what the output held before.
fn decompress(method: Compression, stream: &[u8], size: usize) -> Result<Vec<u8>, ErrorKind> {
    let stream = Box::<[u8]>::from(stream);
    let [first, second] = [0, 0xff].map(|old| {
        let mut output = vec![old; size];
        method.decompress(&stream, &mut output).map(|()| output).map_err(|error| error.kind())
    });
    assert_eq!(first, second);
    first
}

/// The update decision reads streams with code of its own, which compares and does not write.
fn compares_equal(method: Compression, stream: &[u8], contents: &[u8]) -> bool {
    let memory = &Bump::new();
    let layout = layout(memory, &[Column::TEXT]);
    let [old, new] = [stored_stream(memory, method, stream, contents.len()), Value::Bytes(contents)].map(|value| {
        let mut tuple = vec![0; layout.formed_length([value]).unwrap()];
        layout.form([value], Origin::FROZEN, &mut tuple).unwrap();
        tuple
    });
    let (options, room) = (Options::new(Mode::Expanded).all_columns(), Decider::memory_size(&layout, []));
    let mut decider = Decider::new(layout, [], options, &mut arena(memory, room)).unwrap();
    let decision = decider.start(&Tuple::new(&old).unwrap(), &Tuple::new(&new).unwrap());
    decision.is_ok_and(|decision| decision.columns == [Change::SameImage])
}

/// Appends a match to the contents, and returns how far back it starts.
fn repeat(input: &mut Input<'_>, contents: &mut Vec<u8>, length: usize, farthest: usize) -> usize {
    let reach = input.pick(&[4, 20, farthest]).min(contents.len());
    let distance = 1 + input.below(reach);
    (0..length).for_each(|_| contents.push(contents[contents.len() - distance]));
    distance
}

fn pglz(input: &mut Input<'_>) -> (Vec<u8>, Vec<u8>) {
    let (mut stream, mut contents, mut control) = (Vec::new(), Vec::new(), 0);
    for item in 0..input.below(48) {
        if item % 8 == 0 {
            control = stream.len();
            stream.push(0);
        }
        if contents.is_empty() || input.one_in(2) {
            contents.push(input.byte());
            stream.extend(contents.last());
        } else {
            let longest = input.pick(&[17, 271]);
            let length = 3 + input.below(longest);
            let distance = repeat(input, &mut contents, length, 4095);
            stream[control] |= 1 << (item % 8);
            stream.extend([(distance >> 8 << 4 | (length - 3).min(15)) as u8, distance as u8]);
            stream.extend(length.checked_sub(18).map(|more| more as u8));
        }
    }
    (stream, contents)
}

fn lz4(input: &mut Input<'_>) -> (Vec<u8>, Vec<u8>) {
    /// What follows a length that does not fit its four bits.
    fn excess(length: usize) -> impl Iterator<Item = u8> {
        let more = length.checked_sub(15).into_iter();
        more.flat_map(|more| std::iter::repeat_n(255, more / 255).chain([(more % 255) as u8]))
    }
    let (mut stream, mut contents) = (Vec::new(), Vec::new());
    for sequences_left in (0..=input.below(12)).rev() {
        let (literals, length) = (input.below(20) + usize::from(contents.is_empty()), input.pick(&[16, 600]));
        let (literals, length) = (if sequences_left == 0 { literals + 12 } else { literals }, input.below(length));
        stream.push((literals.min(15) << 4 | length.min(15)) as u8);
        stream.extend(excess(literals));
        contents.extend((0..literals).map(|_| input.byte()));
        stream.extend(&contents[contents.len() - literals..]);
        if sequences_left != 0 {
            stream.extend((repeat(input, &mut contents, length + 4, 65535) as u16).to_le_bytes());
            stream.extend(excess(length));
        }
    }
    (stream, contents)
}

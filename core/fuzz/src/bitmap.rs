//! Any series of operations on two TID bitmaps, in any budget, beside ordered sets.

use std::collections::{BTreeMap, BTreeSet};

use bumpalo::Bump;
use heapscan::page::max_lines;
use heapscan::tidbitmap::{Bitmap, tid};
use heapscan::{ErrorKind, Result};

use crate::input::Input;
use crate::memory::arena;
use crate::support::page::SIZES;

/// What is held of one block. A lossy one has no lines.
#[derive(Clone, Debug, Default, PartialEq)]
struct Held {
    lines: BTreeSet<u16>,
    recheck: bool,
}

const LOSSY: Held = Held { lines: BTreeSet::new(), recheck: true };

type Content = BTreeMap<u32, Held>;

pub fn check(bytes: &[u8]) {
    let (input, memory) = (&mut Input::new(bytes), &Bump::new());
    let page_size = input.pick(&SIZES);
    let [mut ours, mut other] = [(); 2].map(|()| Modelled::new(memory, page_size, input.pick(&[1, 2, 4, 9, 60, 300])));
    for _ in 0..input.below(16) {
        match input.below(10) {
            0..4 => ours.add(input),
            4 => {
                let block = block(input);
                ours.grow_by(&[(block, LOSSY)].into(), |bitmap| bitmap.add_page(block));
            }
            5 => ours.grow_by(&other.content, |bitmap| bitmap.union(&other.bitmap)),
            6 => ours.intersect(&mut other),
            7 => ours.seek(block(input)),
            _ => std::mem::swap(&mut ours, &mut other),
        }
    }
    for mut modelled in [ours, other] {
        assert_eq!(read(&mut modelled.bitmap), modelled.content);
    }
}

fn block(input: &mut Input<'_>) -> u32 {
    let base = input.pick(&[0, 0, 0, 250, 1020, 1 << 16, 1 << 31, u32::MAX - 7]);
    base.wrapping_add(u32::from(input.byte()) >> input.pick(&[0, 5, 5]))
}

fn read(bitmap: &mut Bitmap<'_>) -> Content {
    let pages: Vec<_> = bitmap.pages().collect();
    assert!(pages.is_sorted_by(|a, b| a.block < b.block));
    assert!(pages.iter().all(|page| page.lossy == (page.roots.count() == 0)));
    assert_eq!(bitmap.is_empty(), pages.is_empty());
    pages.iter().map(|page| (page.block, Held { lines: page.roots.lines().collect(), recheck: page.recheck })).collect()
}

struct Modelled<'m> {
    memory: &'m Bump,
    page_size: usize,
    pages: usize,
    bitmap: Bitmap<'m>,
    content: Content,
}

impl<'m> Modelled<'m> {
    fn new(memory: &'m Bump, page_size: usize, pages: usize) -> Self {
        let bitmap = Bitmap::new(page_size, &mut arena(memory, Bitmap::memory_size(page_size, pages))).unwrap();
        assert_eq!(bitmap.room(), pages);
        Self { memory, page_size, pages, bitmap, content: Content::new() }
    }

    fn add(&mut self, input: &mut Input<'_>) {
        let (first, step, recheck) = (block(input), input.pick(&[0, 1, 3, 255, 1 << 24, u32::MAX]), input.one_in(4));
        let (last_line, run, mut bulk) = (max_lines(self.page_size), input.pick(&[1, 1, 3]), input.fork());
        let (mut tids, mut added, reach) = (Vec::new(), Content::new(), input.pick(&[4, last_line]));
        for index in 0..input.pick(&[1, 2, 5, 20, 70]) {
            let (block, line) = (first.wrapping_add(step.wrapping_mul(index / run)), last_line - bulk.below(reach));
            added.entry(block).or_insert(Held { recheck, ..LOSSY }).lines.insert(line as u16);
            tids.push(tid(block, line as u16));
        }
        match input.below(8) {
            0 => {
                tids.push(tid(first, input.pick(&[0, last_line as u16 + 1, u16::MAX])));
                assert_eq!(self.bitmap.add(&tids, recheck).unwrap_err().kind(), ErrorKind::InvalidArgument);
            }
            1 => {
                let padded: Vec<_> = tids.iter().flat_map(|tid| tid.iter().chain(&[0xff; 3])).copied().collect();
                self.grow_by(&added, |bitmap| bitmap.add_strided(&padded[..padded.len() - 3], 9, recheck));
            }
            2 => {
                self.grow_by(&added, |bitmap| {
                    while let Some(&tid) = tids.last() {
                        bitmap.push(tid, recheck)?;
                        tids.pop();
                    }
                    Ok(())
                });
            }
            _ => self.grow_by(&added, |bitmap| bitmap.add(&tids, recheck)),
        }
    }

    /// Makes a change that adds this content, moving to more memory for as long as the bitmap is full.
    fn grow_by(&mut self, added: &Content, mut change: impl FnMut(&mut Bitmap<'m>) -> Result<()>) {
        // A block may come as an exact page and as a lossy one.
        let has_room = self.bitmap.room() >= added.values().map(|held| 1 + usize::from(*held == LOSSY)).sum();
        while let Err(error) = change(&mut self.bitmap) {
            assert!(error.kind() == ErrorKind::BitmapFull && !has_room, "{error}");
            self.pages *= 2;
            let room = &mut arena(self.memory, Bitmap::memory_size(self.page_size, self.pages));
            self.bitmap = self.bitmap.copy_to(room).unwrap();
        }
        for (&block, new) in added {
            let held = self.content.entry(block).or_default();
            *held = match *held == LOSSY || *new == LOSSY {
                true => LOSSY,
                false => Held { lines: &held.lines | &new.lines, recheck: held.recheck | new.recheck },
            };
        }
        // Reading sorts the bitmap, so it is left alone where the model knows what it must hold.
        if !has_room {
            for (block, _) in read(&mut self.bitmap).into_iter().filter(|(_, held)| *held == LOSSY) {
                *self.content.get_mut(&block).expect("a block that nobody added") = LOSSY;
            }
        }
    }

    fn intersect(&mut self, other: &mut Self) {
        self.bitmap.intersect(&mut other.bitmap).unwrap();
        self.content.retain(|block, held| match other.content.get(block) {
            None => false,
            Some(theirs) if *held == LOSSY || *theirs == LOSSY => {
                held.recheck = true;
                true
            }
            Some(theirs) => {
                *held = Held { lines: &held.lines & &theirs.lines, recheck: held.recheck | theirs.recheck };
                !held.lines.is_empty()
            }
        });
    }

    fn seek(&mut self, from: u32) {
        let found = self.bitmap.next_page(&mut from.into()).map(|page| page.block);
        assert_eq!(found.as_ref(), self.content.range(from..).next().map(|(block, _)| block));
    }
}

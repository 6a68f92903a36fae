//! Values from their chunks, which lie in any order and may be missing, doubled or damaged.

use bumpalo::Bump;
use heapscan::Result;
use heapscan::cluster::toast::{self, Room, Run};
use heapscan::page::Page;
use heapscan::tuple::{Column, Form, Value, Varlena};

use crate::input::Input;
use crate::memory::layout;
use crate::pages::damaged;
use crate::support::page::TestPage;

const PAGE_SIZE: usize = 1024;
const CHUNK_SIZE: usize = 40;

pub fn check(bytes: &[u8]) {
    let (input, memory) = (&mut Input::new(bytes), &Bump::new());
    let values: Vec<_> = (0..1 + input.below(5)).map(|_| input.fork().some(600, Input::byte)).collect();
    let mut chunks = Vec::new();
    for (id, value) in (0u32..).zip(&values) {
        chunks.extend((0u32..).zip(value.chunks(CHUNK_SIZE)).map(|(sequence, bytes)| (id, sequence, bytes)));
    }
    if chunks.is_empty() {
        return;
    }
    let victim = input.below(chunks.len());
    let spoiled = match input.below(4) {
        0 if chunks.len() > 1 => Some(chunks.remove(victim).0),
        1 => {
            chunks.push(chunks[victim]);
            Some(chunks[victim].0)
        }
        _ => None,
    };
    for _ in 0..input.pick(&[0, 1, 3, 40]) {
        let (a, b) = (input.below(chunks.len()), input.below(chunks.len()));
        chunks.swap(a, b);
    }
    let layout = layout(memory, &[Column::INT4, Column::INT4, Column::TEXT]);
    let page_of = |chunks: &[(u32, u32, &[u8])]| {
        let rows = chunks.iter().map(|&(id, sequence, bytes)| vec![id.into(), sequence.into(), Value::Bytes(bytes)]);
        TestPage::of(PAGE_SIZE, &layout, rows)
    };
    let mut pages: Vec<_> = chunks.chunks(1 + input.below(10)).map(page_of).collect();
    for (id, value) in (0..).zip(&values) {
        let expected = (spoiled != Some(id)).then_some(value);
        assert_eq!(fetch(&pages, id, value.len(), value.len()).ok().as_ref(), expected);
    }

    // Damage, and bytes that claim to be compressed, may give anything but a panic.
    let block = input.below(pages.len());
    pages[block] = damaged(input, &pages[block]);
    for (id, value) in (0..).zip(&values) {
        let _ = fetch(&pages, id, value.len() * input.pick(&[1, 2]), value.len());
    }
}

fn fetch(pages: &[TestPage], id: u32, size: usize, stored_size: usize) -> Result<Vec<u8>> {
    let mut runs = Vec::new();
    for (block, page) in (0..).zip(pages) {
        let mut room = [Run::default(); heapscan::page::max_lines(PAGE_SIZE)];
        let count = toast::index_page(Page::new(page)?, block, &mut room)?;
        runs.extend_from_slice(&room[..count]);
    }
    toast::sort(&mut runs);
    assert!(runs.is_sorted());
    let stored = [&[1, 18], bytemuck::cast_slice(&[size as u32 + 4, stored_size as u32, id, 0])].concat();
    let Form::External(pointer) = Varlena::new(&stored)?.form()? else { panic!("this is a pointer") };
    let room = Room { page: &mut TestPage::zeros(PAGE_SIZE), compressed: &mut vec![0; stored_size] };
    let read = |block: u32, page: &mut [u8]| pages.get(block as usize).map(|own| page.copy_from_slice(own)).is_some();
    let mut contents = vec![0; size];
    toast::fetch(&runs, &pointer, room, read, &mut contents)?;
    Ok(contents)
}

//! `pg_multixact` against the lists that were written to it, also where its numbers wrap around.

use std::collections::HashMap;

use heapscan::visibility::{CommitLog, MultixactFolder, Transactions, XactPosition};

use crate::control::put;
use crate::input::Input;

const PAGE_SIZE: usize = 1024;
const OFFSETS_PER_PAGE: u32 = 256;
const MEMBERS_PER_PAGE: u32 = 204;

/// Pages by whether they are of `members`, and by their number.
type Pages = HashMap<(bool, u32), Vec<u8>>;

pub fn check(bytes: &[u8]) {
    let input = &mut Input::new(bytes);
    let mut pages = Pages::new();
    let mut multixact = input.pick(&[1, 250, 8190, u32::MAX - 2]);
    let mut index = input.pick(&[1, 200, 6520, u32::MAX - 5]);
    let mut updaters = Vec::new();
    for _ in 0..1 + input.below(12) {
        put(
            page_of(&mut pages, false, multixact / OFFSETS_PER_PAGE),
            (multixact % OFFSETS_PER_PAGE * 4) as usize,
            index,
        );
        let count = 1 + input.below(9);
        let updating = input.below(count + 1);
        let mut updater = 0;
        for member in 0..count {
            let xid = 3 + input.below(1000) as u32;
            let status = if member == updating { 4 + input.below(2) } else { input.below(4) };
            updater = if member == updating { xid } else { updater };
            write_member(&mut pages, index, xid, status as u8);
            index = index.wrapping_add(1).max(1);
        }
        updaters.push((multixact, updater));
        multixact = multixact.wrapping_add(1).max(1);
    }
    page_of(&mut pages, true, index / MEMBERS_PER_PAGE);
    for &(multixact, updater) in &updaters {
        assert_eq!(updater_of(&pages, multixact), Some(updater));
    }
    assert_eq!(updater_of(&pages, multixact), None);

    // Damage may give any answer, but must give one.
    let mut keys: Vec<_> = pages.keys().copied().collect();
    keys.sort();
    for _ in 0..8 {
        let page = pages.get_mut(&input.pick(&keys)).unwrap();
        let used = page.iter().position(|&byte| byte != 0).unwrap_or(0);
        let at = (used + input.below(64)) % PAGE_SIZE;
        input.damage(&mut page[at]);
        updater_of(&pages, input.pick(&updaters).0);
    }
}

fn page_of(pages: &mut Pages, is_members: bool, number: u32) -> &mut [u8] {
    pages.entry((is_members, number)).or_insert_with(|| vec![0; PAGE_SIZE])
}

fn write_member(pages: &mut Pages, index: u32, xid: u32, status: u8) {
    let page = page_of(pages, true, index / MEMBERS_PER_PAGE);
    let group = (index % MEMBERS_PER_PAGE / 4 * 20) as usize;
    let place = (index % 4) as usize;
    page[group + place] = status;
    put(page, group + 4 + 4 * place, xid);
}

fn updater_of(pages: &Pages, multixact: u32) -> Option<u32> {
    let read = |folder, position: XactPosition, page: &mut [u8]| {
        let number = position.segment * 32 + position.offset / PAGE_SIZE as u32;
        pages.get(&(folder == MultixactFolder::Members, number)).map(|stored| page.copy_from_slice(stored)).is_some()
    };
    CommitLog::new(&mut [0; PAGE_SIZE], |_, _| false).unwrap().with_multixacts(read).multixact_updater(multixact)
}

//! Changes to a valid page.

use heapscan::page::Line;

use crate::input::Input;
use crate::support::host::*;
use crate::support::page::TestPage;

/// A transaction or multixact of the tests' history, or a special one.
pub(crate) fn xid(input: &mut Input<'_>) -> u32 {
    let xid = input.pick(&[COMMITTED, ABORTED, RUNNING, RUNNING_CHILD, JUST_COMMITTED, MINE, MY_CHILD, FUTURE, 0, 2]);
    xid + input.pick(&[0, 0, 0, 0, 0, 0, MULTIXACT, 1 << 31])
}

/// Gives a tuple any transactions and hint bits. Its shape stays valid.
pub(crate) fn stamp(input: &mut Input<'_>, page: &mut TestPage, line: u16) {
    const SHAPE: u8 = 0x07;
    let at = page.position(line);
    page.put(at, xid(input).to_le_bytes());
    page.put(at + 4, xid(input).to_le_bytes());
    page.put(at + 8, u32::from(input.byte()).to_le_bytes());
    let flags = [page[at + 20] & SHAPE | input.byte() & !SHAPE, input.byte() & input.pick(&[0x1f, 0x1f, 0x0f, 0xff])];
    page.put(at + 20, flags);
}

/// A copy with a few bytes changed, mostly those that steer reading.
pub(crate) fn damaged(input: &mut Input<'_>, intact: &TestPage) -> TestPage {
    let (mut page, lines) = (intact.clone(), intact.view().line_count());
    for _ in 0..input.pick(&[1, 1, 2, 3, 8]) {
        // The first line's tuple touches the end of the page.
        let line = if input.one_in(2) { 1 } else { 1 + input.below(usize::from(lines.max(1))) };
        let (start, length) = match intact.view().line(line as u16) {
            Ok(Line::Normal { position, length }) => (position.into(), length.into()),
            _ => (0, page.len()),
        };
        let at = match input.below(16) {
            0 => 10 + input.below(10),
            1..4 => 20 + 4 * line + input.below(4),
            4..8 => start + 12 + input.below(12),
            _ => start + input.below(length),
        };
        input.damage(&mut page[at]);
    }
    page
}

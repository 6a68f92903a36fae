//! `jsonb`.
//!
//! The server nests containers as deep as its stack allows, which may be more than ours does. So this does not
//! recurse: the containers that are open wait at the end of the output buffer.

use bytemuck::{Pod, Zeroable};

use super::{Text, put_numeric};
use crate::error::{Error, Result};
use crate::tuple::jsonb::{
    ARRAY, BARE_SCALAR, CONTAINER, Entry, FALSE, Item, NULL, NUMERIC, OBJECT, STRING, TRUE, split_header,
};

const DAMAGED: Error = Error::damaged(c"a jsonb value is malformed");

/// A child's entry and the start of its bytes. Like all positions here, they count from the value's start.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Cursor {
    entry: u32,
    start: u32,
}

/// A container that is being printed.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Container {
    kind: u32,
    /// The elements or pairs that are still to come.
    left: u32,
    /// Where the children's bytes start, and where they must end.
    start: u32,
    end: u32,
    keys: Cursor,
    values: Cursor,
}

type Waiting = [u8; size_of::<Container>()];

struct Child {
    kind: u32,
    start: u32,
    end: u32,
}

pub(super) fn put(contents: &[u8], text: &mut Text<'_>) -> Result<()> {
    let length = u32::try_from(contents.len()).map_err(|_| DAMAGED)?;
    let mut container = Container::open(contents, 0, length, text).ok_or(DAMAGED)?;
    let mut depth = 0;
    let mut is_first = true;
    loop {
        if container.left == 0 {
            container.close(text);
            if depth == 0 {
                return Ok(());
            }
            depth -= 1;
            container = bytemuck::must_cast::<Waiting, _>(*text.stack_slot(depth)?);
            is_first = false;
            continue;
        }
        if !is_first {
            text.put(b", ");
        }
        let child = container.next_value(contents, text).ok_or(DAMAGED)?;
        is_first = child.kind == CONTAINER;
        if child.kind == CONTAINER {
            *text.stack_slot(depth)? = bytemuck::must_cast::<_, Waiting>(container);
            depth += 1;
            let inner = Container::open(contents, child.start, child.end, text);
            container = inner.filter(|inner| inner.kind != BARE_SCALAR).ok_or(DAMAGED)?;
        } else {
            put_scalar(child.kind, child.bytes(contents).ok_or(DAMAGED)?, text)?;
        }
        text.finish()?;
    }
}

impl Container {
    fn open(contents: &[u8], start: u32, end: u32, text: &mut Text<'_>) -> Option<Self> {
        let (kind, count) = split_header(word_at(contents, start)?);
        let key_count = if kind == OBJECT { count } else { 0 };
        let first_entry = start.checked_add(4)?;
        let start = first_entry.checked_add(4 * (key_count + count)).filter(|&start| start <= end)?;
        let first = Cursor { entry: first_entry, start };
        let mut container = Self { kind, left: count, start, end, keys: first, values: first };
        for _ in 0..key_count {
            container.values = container.child_at(contents, container.values)?.1;
        }
        match kind {
            OBJECT => text.byte(b'{'),
            ARRAY => text.byte(b'['),
            BARE_SCALAR if count == 1 => {}
            _ => return None,
        }
        Some(container)
    }

    fn close(&self, text: &mut Text<'_>) {
        match self.kind {
            OBJECT => text.byte(b'}'),
            ARRAY => text.byte(b']'),
            _ => {}
        }
    }

    /// Steps to the next element. In an object it prints the key, and gives the value.
    fn next_value(&mut self, contents: &[u8], text: &mut Text<'_>) -> Option<Child> {
        if self.kind == OBJECT {
            let (key, after) = self.child_at(contents, self.keys).filter(|(key, _)| key.kind == STRING)?;
            self.keys = after;
            put_string(key.bytes(contents)?, text)?;
            text.put(b": ");
        }
        let (value, after) = self.child_at(contents, self.values)?;
        self.values = after;
        self.left -= 1;
        Some(value)
    }

    /// A child, and the cursor after it. Each child starts where the last ended and stays within its container,
    /// so however the entries are damaged, no byte is printed twice.
    fn child_at(&self, contents: &[u8], cursor: Cursor) -> Option<(Child, Cursor)> {
        let entry = Entry(word_at(contents, cursor.entry)?);
        let kind = entry.kind();
        let end = self.start.checked_add(entry.end(cursor.start - self.start))?;
        let start = entry.after_padding(cursor.start);
        if start < cursor.start || start > end || end > self.end {
            return None;
        }
        Some((Child { kind, start, end }, Cursor { entry: cursor.entry + 4, start: end }))
    }
}

impl Child {
    fn bytes<'v>(&self, contents: &'v [u8]) -> Option<&'v [u8]> {
        contents.get(self.start as usize..self.end as usize)
    }
}

fn word_at(contents: &[u8], position: u32) -> Option<u32> {
    Some(u32::from_le_bytes(*contents.get(position as usize..)?.first_chunk()?))
}

fn put_scalar(kind: u32, bytes: &[u8], text: &mut Text<'_>) -> Result<()> {
    match kind {
        STRING => put_string(bytes, text).ok_or(DAMAGED)?,
        NUMERIC => put_numeric(Item { kind, bytes }.number().ok_or(DAMAGED)?, text)?,
        FALSE => text.put(b"false"),
        TRUE => text.put(b"true"),
        NULL => text.put(b"null"),
        _ => return Err(DAMAGED),
    }
    Ok(())
}

/// `None` for a zero byte, which the server does not let in.
fn put_string(mut rest: &[u8], text: &mut Text<'_>) -> Option<()> {
    text.byte(b'"');
    while let Some(plain) = rest.iter().position(|&byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
        let (front, back) = rest.split_at_checked(plain)?;
        let (&special, after) = back.split_first()?;
        text.bytes(front);
        text.byte(b'\\');
        match special {
            0 => return None,
            b'"' | b'\\' => text.byte(special),
            b'\x08' => text.byte(b'b'),
            b'\x0c' => text.byte(b'f'),
            b'\n' => text.byte(b'n'),
            b'\r' => text.byte(b'r'),
            b'\t' => text.byte(b't'),
            _ => {
                text.put(b"u00");
                text.hex(&[special]);
            }
        }
        rest = after;
    }
    text.bytes(rest);
    text.byte(b'"');
    Some(())
}

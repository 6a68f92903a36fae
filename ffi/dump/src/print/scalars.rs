//! The small types that the library does not print.

use heapscan::tuple::Value;

use super::{MALFORMED, Stored, Text};
use crate::failure::Result;
use crate::types::Names;
use crate::types::built_in::TEXT;

pub(crate) fn unsigned(value: Value<'_>, text: &mut Text) -> Result<()> {
    text.show(Stored::word(value)?);
    Ok(())
}

/// As under `lc_monetary = C`. What is stored is a count of the smallest coin.
pub(crate) fn money(value: Value<'_>, text: &mut Text) -> Result<()> {
    let cents = Stored::word(value)? as i64;
    let dollars = (cents.unsigned_abs() / 100).to_string();
    text.put(if cents < 0 { b"-$" } else { b"$" });
    for (index, group) in dollars.as_bytes().rchunks(3).rev().enumerate() {
        text.put(if index > 0 { b"," } else { b"" });
        text.put(group);
    }
    text.show(format_args!(".{:02}", cents.unsigned_abs() % 100));
    Ok(())
}

/// Their number, and the bits from each byte's highest on.
pub(crate) fn bits(value: Value<'_>, text: &mut Text) -> Result<()> {
    let stored = Stored::of(value)?;
    let count = stored.size(0)?;
    let bytes = stored.bytes(4, count.div_ceil(8))?;
    (0..count).for_each(|index| text.put(&[b'0' + (bytes[index / 8] >> (7 - index % 8) & 1)]));
    Ok(())
}

pub(crate) fn mac_address(value: Value<'_>, text: &mut Text) -> Result<()> {
    for (index, byte) in Stored::of(value)?.0.iter().enumerate() {
        text.show(format_args!("{}{byte:02x}", if index > 0 { ":" } else { "" }));
    }
    Ok(())
}

pub(crate) fn wal_position(value: Value<'_>, text: &mut Text) -> Result<()> {
    let position = Stored::word(value)?;
    text.show(format_args!("{:X}/{:X}", position >> 32, position as u32));
    Ok(())
}

/// The block, with its upper half first, and the line.
pub(crate) fn tid(value: Value<'_>, text: &mut Text) -> Result<()> {
    let stored = Stored::of(value)?;
    text.show(format_args!("({},{})", stored.u32(0)?.rotate_left(16), stored.u16(4)?));
    Ok(())
}

/// How many transactions are running, xmin, xmax, and those.
pub(crate) fn snapshot(value: Value<'_>, text: &mut Text) -> Result<()> {
    let stored = Stored::of(value)?;
    text.show(format_args!("{}:{}:", stored.u64(4)?, stored.u64(12)?));
    for index in 0..stored.size(0)? {
        text.show(format_args!("{}{}", if index > 0 { "," } else { "" }, stored.u64(20 + 8 * index)?));
    }
    Ok(())
}

/// The declaration loses its encoding, and goes altogether if the rest of it is the default.
pub(crate) fn xml(value: Value<'_>, text: &mut Text) -> Result<()> {
    let document = Stored::of(value)?.0;
    let is_declared = document.starts_with(b"<?xml") && document.get(5).is_some_and(u8::is_ascii_whitespace);
    let end = if is_declared { document.windows(2).position(|pair| pair == b"?>").map_or(0, |at| at + 2) } else { 0 };
    let (declaration, content) = document.split_at(end);
    let declaration = String::from_utf8_lossy(declaration);
    let setting = |name| declaration.split_once(name).and_then(|(_, rest)| rest.split(['"', '\'']).nth(1));
    let (version, standalone) = (setting("version").unwrap_or("1.0"), setting("standalone"));
    if version == "1.0" && standalone.is_none() {
        return text.value(TEXT, Value::Bytes(content.strip_prefix(b"\n").unwrap_or(content)));
    }
    text.show(format_args!("<?xml version=\"{version}\""));
    standalone.iter().for_each(|standalone| text.show(format_args!(" standalone=\"{standalone}\"")));
    text.put(b"?>");
    text.value(TEXT, Value::Bytes(content))
}

/// The grantee, the grantor, and a word whose lower half has the rights and whose upper half may grant them on.
pub(super) fn grant(stored: Stored<'_>, roles: &Names, text: &mut Text) -> Result<()> {
    const RIGHTS: &[u8] = b"arwdDxtXUCTcsAm";
    let (rights, options) = match stored.0.len() {
        12 => (stored.u16(8)?.into(), stored.u16(10)?.into()),
        16 => (stored.u32(8)?, stored.u32(12)?),
        _ => return Err(MALFORMED()),
    };
    // The grantee 0 is everyone.
    if stored.u32(0)? != 0 {
        role(stored.u32(0)?, roles, text);
    }
    text.put(b"=");
    for (bit, &letter) in RIGHTS.iter().enumerate() {
        text.put(if rights >> bit & 1 != 0 { std::slice::from_ref(&letter) } else { b"" });
        text.put(if options >> bit & 1 != 0 { b"*" } else { b"" });
    }
    text.put(b"/");
    role(stored.u32(4)?, roles, text);
    Ok(())
}

fn role(oid: u32, roles: &Names, text: &mut Text) {
    match roles.get(&oid) {
        Some(name) if name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_') => text.put(name),
        Some(name) => text.put_quoted(b"\"", name, |byte| (byte == b'"').then_some([byte, byte])),
        None => text.show(oid),
    }
}

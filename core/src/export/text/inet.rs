//! `inet` and `cidr`: a byte for the family, one for the length of the mask, and the address.

use super::Text;
use crate::error::{Error, Result};

const IPV4: u8 = 2;
const IPV6: u8 = 3;

/// An `inet` leaves out a mask that covers its whole address.
pub(super) fn put(contents: &[u8], is_cidr: bool, text: &mut Text<'_>) -> Result<()> {
    const DAMAGED: Error = Error::damaged(c"a network address is malformed");
    let &[family, mask, ref address @ ..] = contents else { return Err(DAMAGED) };
    let bits = 8 * address.len();
    if usize::from(mask) > bits {
        return Err(DAMAGED);
    }
    match family {
        IPV4 => put_ipv4(address.try_into().map_err(|_| DAMAGED)?, text),
        IPV6 => put_ipv6(address.try_into().map_err(|_| DAMAGED)?, text),
        _ => return Err(DAMAGED),
    }
    if is_cidr || usize::from(mask) != bits {
        text.byte(b'/');
        text.integer(mask.into());
    }
    Ok(())
}

fn put_ipv4(address: &[u8; 4], text: &mut Text<'_>) {
    for (index, &byte) in address.iter().enumerate() {
        if index > 0 {
            text.byte(b'.');
        }
        text.integer(byte.into());
    }
}

/// `core::net` would print `::1.2.3.4` in hex, and bring the formatting machinery with its panics.
fn put_ipv6(address: &[u8; 16], text: &mut Text<'_>) {
    let groups = address.as_chunks::<2>().0;
    let zeros = longest_zeros(groups);
    let [.., marker_high, marker_low, a, b, c, d] = *address;
    let is_mapped = zeros == (0..5) && [marker_high, marker_low] == [0xff; 2];
    if is_mapped || zeros == (0..6) {
        text.bytes(if is_mapped { b"::ffff:" } else { b"::" });
        return put_ipv4(&[a, b, c, d], text);
    }
    for (index, &group) in groups.iter().enumerate() {
        if zeros.contains(&index) {
            if index == zeros.start {
                text.put(b"::");
            }
            continue;
        }
        if index != 0 && index != zeros.end {
            text.byte(b':');
        }
        let mut digits = [0; 4];
        Text::new(&mut digits).hex(&group);
        let leading_zeros = (u16::from_be_bytes(group).leading_zeros() / 4).min(3);
        digits.iter().skip(leading_zeros as usize).for_each(|&digit| text.byte(digit));
    }
}

/// The first of the longest runs of two or more zero groups, or `0..0`.
fn longest_zeros(groups: &[[u8; 2]]) -> core::ops::Range<usize> {
    let mut longest = 0..0;
    let mut start = 0;
    for (index, &group) in groups.iter().enumerate() {
        if group != [0; 2] {
            start = index + 1;
        } else if index + 1 - start > longest.len().max(1) {
            longest = start..index + 1;
        }
    }
    longest
}

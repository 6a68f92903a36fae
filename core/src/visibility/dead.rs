//! Whether an index entry can go, because no snapshot will ever see a member of its HOT chain.

use super::snapshot::precedes;
use crate::error::{Error, Result};
use crate::page::{Line, Page};
use crate::tuple::Header;
use crate::tuple::header::{XMAX_COMMITTED, XMAX_INVALID, XMAX_IS_MULTI, XMIN_COMMITTED, XMIN_INVALID};

pub(super) const CIRCLE: Error = Error::damaged(c"the HOT chain that starts here runs in a circle");

/// The server's `all_dead`: whether every member of the chain that starts at line `root` is dead to all snapshots.
/// So is a chain without members. No snapshot counts a transaction before `horizon` as running.
///
/// Only hint bits count, as they prove that a commit is on disk. So ask after a search has found no visible
/// member, and its hints have been set.
pub fn is_all_dead(page: Page<'_>, root: u16, horizon: u32) -> Result<bool> {
    // The transaction that must have made the next member, or 0.
    let (mut line, mut updater) = (root, 0);
    for step in 0..=page.line_count() {
        if !(1..=page.line_count()).contains(&line) {
            return Ok(true);
        }
        let tuple = match page.line(line)? {
            Line::Normal { position, .. } => page.header_at(position.into()),
            Line::Redirect(target) if step == 0 => {
                line = target;
                continue;
            }
            _ => return Ok(true),
        };
        if !tuple.continues_chain(step == 0, updater) {
            return Ok(true);
        }
        if !is_dead(&tuple, horizon) {
            return Ok(false);
        }
        if !tuple.is_hot_updated() {
            return Ok(true);
        }
        (line, updater) = (tuple.ctid().1, tuple.xmax());
    }
    Err(CIRCLE.at_line(root))
}

fn is_dead(tuple: &Header, horizon: u32) -> bool {
    if !tuple.has(XMIN_COMMITTED) {
        return tuple.has(XMIN_INVALID);
    }
    let may_live = tuple.has(XMAX_INVALID) || tuple.is_only_locked() || tuple.has(XMAX_IS_MULTI);
    !may_live && tuple.has(XMAX_COMMITTED) && precedes(tuple.xmax(), horizon)
}

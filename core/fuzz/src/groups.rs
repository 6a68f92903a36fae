//! Group tables of any keys, filled, moved and merged beside a `BTreeMap`.

use crate::input::Input;
use crate::support::grouping::check_groups;

/// Runs one case.
pub fn check(bytes: &[u8]) {
    let mut input = Input::new(bytes);
    check_groups(&mut |limit| input.below(limit));
}

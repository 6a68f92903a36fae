//! The kinds of join, as far as the keys decide them.

/// Which partners of an outer row make a pair with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matches {
    /// All of them, the one that was added last first.
    All,
    /// Only the one that was added last.
    First,
    /// None.
    None,
}

/// When an outer row makes a pair with [`NO_ROW`](super::NO_ROW), whose columns are all NULL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unmatched {
    /// Never.
    Never,
    /// If it has no partner.
    WithoutPartner,
    /// After its other pairs. This is for a host with more conditions than the keys, which keeps that last pair only if
    /// it has rejected all the others.
    Always,
}

/// What a table keeps, and which pairs it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// The pairs of an outer row with its partners.
    pub matches: Matches,
    /// Its pair without a partner.
    pub unmatched: Unmatched,
    /// Whether build rows with a NULL key are kept, for [`Records::unmarked`](super::Records::unmarked).
    pub keeps_null_keys: bool,
    /// The last column is always the first key. A table may then keep only one of the two.
    pub last_column_is_key: bool,
}

impl Rules {
    /// An inner join.
    pub const INNER: Self =
        Self { matches: Matches::All, unmatched: Unmatched::Never, keeps_null_keys: false, last_column_is_key: false };
    /// A left join, which keeps all outer rows.
    pub const LEFT: Self = Self { unmatched: Unmatched::WithoutPartner, ..Self::INNER };
    /// A right join. The host marks the build rows of its pairs, and takes the unmarked ones at the end.
    pub const RIGHT: Self = Self { keeps_null_keys: true, ..Self::INNER };
    /// Both of those.
    pub const FULL: Self = Self { keeps_null_keys: true, ..Self::LEFT };
    /// `EXISTS`.
    pub const SEMI: Self = Self { matches: Matches::First, ..Self::INNER };
    /// `NOT EXISTS`.
    pub const ANTI: Self = Self { matches: Matches::None, ..Self::LEFT };
}

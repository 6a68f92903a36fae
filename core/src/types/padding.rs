//! The bytes at the end of a value that comparisons ignore.

/// What follows a value's significant bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Padding {
    None,
    Spaces,
    Nul,
}

impl Padding {
    #[inline(always)]
    pub(crate) fn strip(self, mut bytes: &[u8]) -> &[u8] {
        match self {
            Self::None => bytes,
            Self::Nul => bytes.split(|&byte| byte == 0).next().unwrap_or(bytes),
            Self::Spaces => {
                while let [rest @ .., b' ', b' ', b' ', b' ', b' ', b' ', b' ', b' '] = bytes {
                    bytes = rest;
                }
                while let [rest @ .., b' '] = bytes {
                    bytes = rest;
                }
                bytes
            }
        }
    }

    /// The padding that is not even part of the value: a `char(n)` shows its spaces, a `name` not its NULs.
    pub(crate) fn hidden(self) -> Self {
        if self == Self::Nul { self } else { Self::None }
    }
}

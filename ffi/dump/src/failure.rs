//! Why something could not be done.

use std::fmt::Display;

use heapscan::ErrorKind;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) message: String,
    /// The arguments are to blame, and not the files.
    pub(crate) is_usage: bool,
    /// The line of a page that is to blame.
    pub(crate) line: Option<u16>,
}

macro_rules! failed {
    ($($words:tt)*) => { $crate::failure::Failure { message: format!($($words)*), is_usage: false, line: None } };
}

macro_rules! usage {
    ($($words:tt)*) => { $crate::failure::Failure { message: format!($($words)*), is_usage: true, line: None } };
}

pub(crate) use {failed, usage};

impl Failure {
    /// Says what was being done.
    pub(crate) fn within(self, context: impl Display) -> Self {
        Self { message: format!("{context}: {}", self.message), ..self }
    }

    pub(crate) fn at_line(self, line: u16) -> Self {
        Self { line: Some(line), ..self }
    }
}

impl From<heapscan::Error> for Failure {
    #[cold]
    fn from(error: heapscan::Error) -> Self {
        let kind = if error.kind() == ErrorKind::Damaged { "damaged: " } else { "" };
        Self { line: error.line(), ..failed!("{kind}{}", error.message().to_string_lossy()) }
    }
}

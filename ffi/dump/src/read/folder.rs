//! The files of a data directory, as the library asks for them.

use std::cell::RefCell;
use std::ffi::CStr;
use std::fs::File;
use std::path::PathBuf;
use std::rc::Rc;

use heapscan::cluster::{Files, ReadError};

use super::files::{read_at, read_error};

/// The last file that was asked for, and what came of it. The library's errors cannot say that.
#[derive(Debug, Default)]
pub(crate) struct LastRead {
    pub(crate) path: PathBuf,
    pub(crate) offset: u64,
    pub(crate) problem: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Folder {
    data: PathBuf,
    /// It may lie elsewhere, or have another name.
    xact: PathBuf,
    /// The library asks for one page at a time.
    open: Option<(PathBuf, File)>,
    pub(crate) last: Rc<RefCell<LastRead>>,
}

impl Folder {
    pub(crate) fn new(data: PathBuf, xact: PathBuf) -> Self {
        Self { data, xact, open: None, last: Rc::default() }
    }
}

impl Files for Folder {
    fn read(&mut self, path: &CStr, offset: u64, buffer: &mut [u8]) -> Result<usize, ReadError> {
        let path = path.to_string_lossy();
        let path = path.strip_prefix("pg_xact/").map_or_else(|| self.data.join(&*path), |name| self.xact.join(name));
        let kept = self.open.take().filter(|open| open.0 == path);
        let read = kept.map_or_else(|| File::open(&path), |open| Ok(open.1)).and_then(|file| {
            let length = read_at(&file, offset, buffer)?;
            self.open = Some((path.clone(), file));
            Ok(length)
        });
        let problem = match &read {
            Ok(length) => (*length < buffer.len()).then(|| "the file is too short".to_owned()),
            Err(error) => Some(error.to_string()),
        };
        self.last.replace(LastRead { path, offset, problem });
        read.map_err(|error| read_error(&error))
    }
}

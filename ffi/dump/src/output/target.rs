//! Where the output goes. A file gets its name only once it is whole.

use std::fs::{self, File};
use std::io::stdout;
use std::os::fd::AsFd;
use std::path::Path;

use tempfile::{Builder, TempPath};

use crate::failure::{Failure, Result, failed};

pub(crate) struct Target {
    file: File,
    /// Dropping it removes the file.
    unfinished: Option<TempPath>,
}

pub(crate) fn cannot_write(error: impl std::fmt::Display) -> Failure {
    failed!("cannot write the output: {error}")
}

impl Target {
    /// Stdout if there is no path. A device or a pipe is written as it is.
    pub(crate) fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            return Ok(Self {
                file: stdout().as_fd().try_clone_to_owned().map_err(cannot_write)?.into(),
                unfinished: None,
            });
        };
        let cannot_create = |error| failed!("cannot write {}: {error}", path.display());
        if fs::symlink_metadata(path)
            .is_ok_and(|found| !found.is_file() && !fs::metadata(path).is_ok_and(|end| end.is_file()))
        {
            return Ok(Self { file: File::create(path).map_err(cannot_create)?, unfinished: None });
        }
        let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = real.parent().unwrap_or(path).join(".");
        let (file, unfinished) =
            Builder::new().prefix(".unfinished-").tempfile_in(folder).map_err(cannot_create)?.into_parts();
        Ok(Self { file, unfinished: Some(unfinished) })
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    /// Gives the file its name, which is in the folder of the path that it was opened for.
    pub(crate) fn finish(self, path: Option<&Path>) -> Result<()> {
        let (Some(unfinished), Some(path)) = (self.unfinished, path) else { return Ok(()) };
        self.file.sync_all().map_err(cannot_write)?;
        let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        unfinished.persist(real).map_err(|error| failed!("cannot write {}: {}", path.display(), error.error))
    }
}

//! Whether a cluster's files can be trusted without its WAL.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use heapscan::cluster::{ControlFile, State};
use heapscan::page::Checksums;

use crate::failure::{Result, failed};
use crate::read::Paging;
use crate::report::Report;

const CONSEQUENCE: &str = "so rows may be missing, doubled or out of date";
const TO_REPLAY: &str = "Start a server on a copy, with copies of its tablespaces, and stop that cleanly";

/// A data directory as it was when the program started.
#[derive(Debug)]
pub(crate) struct Directory {
    pub(crate) path: PathBuf,
    /// `None` if it is lost or damaged.
    pub(crate) control: Option<ControlFile>,
    pub(crate) is_running: bool,
    control_bytes: Option<Vec<u8>>,
}

fn is_same_folder(left: &Path, right: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().map(|found| (found.dev(), found.ino()));
    identity(left).is_some() && identity(left) == identity(right)
}

/// `postmaster.pid` starts with a line for the process and one for its folder. A crash leaves the file behind, and a
/// copy of a running cluster has it too, so the process must be at work in this very folder.
fn has_server(folder: &Path) -> Option<bool> {
    let lines = fs::read_to_string(folder.join("postmaster.pid")).ok()?;
    let mut lines = lines.lines();
    let process = PathBuf::from(format!("/proc/{}", lines.next()?.parse::<i64>().ok()?.unsigned_abs()));
    if !fs::metadata(process.join("cwd")).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied) {
        return Some(is_same_folder(&process.join("cwd"), folder));
    }
    // It is another user's. Only the folder's owner can run its server.
    let is_owners = fs::metadata(process).ok()?.uid() == fs::metadata(folder).ok()?.uid();
    Some(is_owners && is_same_folder(Path::new(lines.next()?), folder))
}

impl Directory {
    pub(crate) fn open(path: &Path, report: &Report<'_>) -> Result<Self> {
        let control_path = path.join("global/pg_control");
        let bytes = fs::read(&control_path);
        let label = fs::read(path.join("backup_label")).ok().map(|label| String::from_utf8_lossy(&label).into_owned());
        if label.as_ref().is_some_and(|label| label.contains("INCREMENTAL FROM LSN")) {
            return Err(failed!("this is an incremental backup; make a full one of it with pg_combinebackup"));
        }
        let parsed = match &bytes {
            Ok(bytes) => ControlFile::parse(bytes).map_err(|error| error.to_string()),
            Err(error) if path.join("PG_VERSION").exists() => Err(error.to_string()),
            Err(error) => return Err(failed!("cannot read {}: {error}; {}", control_path.display(), advice_for(path))),
        };
        let mut directory = Self {
            path: path.to_owned(),
            control: parsed.as_ref().ok().copied(),
            is_running: has_server(path) == Some(true),
            control_bytes: bytes.ok(),
        };
        let (cause, remedy) = match parsed.map(|control| control.state) {
            _ if directory.is_running => ("the server is running".to_owned(), "Stop it"),
            _ if label.is_some() => ("this is a backup whose WAL has not been replayed".to_owned(), TO_REPLAY),
            Err(cause) => (format!("{} cannot be read ({cause})", control_path.display()), "Restore it"),
            Ok(State::Stopped) => return Ok(directory),
            Ok(State::StoppedStandby) => (
                "this is a standby, which may have stopped without writing all that it had replayed".to_owned(),
                "Start a server on a copy without standby.signal, and stop that cleanly",
            ),
            Ok(_) => (
                "the cluster crashed or was copied while it ran, and its WAL has not been replayed".to_owned(),
                TO_REPLAY,
            ),
        };
        report.doubt(&format!("{cause}, {CONSEQUENCE}"), remedy)?;
        // A backup's control file is copied last, and the server may have been stopped by then.
        directory.control.iter_mut().for_each(|control| control.state = State::Open);
        Ok(directory)
    }

    /// By the control file, or else by `PG_VERSION`.
    pub(crate) fn major_version(&self) -> Option<u32> {
        let stated = || fs::read_to_string(self.path.join("PG_VERSION")).ok()?.trim().parse().ok();
        self.control.and_then(|control| control.major_version).or_else(stated)
    }

    /// A server that starts changes the control file before any table. So this comes after the last row.
    pub(crate) fn expect_unchanged(&self, report: &Report<'_>) -> Result<()> {
        if self.is_running || fs::read(self.path.join("global/pg_control")).ok() == self.control_bytes {
            return Ok(());
        }
        report
            .doubt(&format!("a server has started on the cluster meanwhile, {CONSEQUENCE}"), "Stop it and begin again")
    }
}

fn advice_for(path: &Path) -> &'static str {
    let is_archive = |name: &str| name.starts_with("base.tar");
    if fs::read_dir(path).into_iter().flatten().flatten().any(|entry| is_archive(&entry.file_name().to_string_lossy()))
        || path.is_file()
    {
        return "if this is a backup in base.tar, unpack it first";
    }
    "--pgdata takes the folder that has PG_VERSION, base and global"
}

impl Paging {
    /// Without a control file, a page's checksum counts if it has one.
    pub(crate) fn of(control: Option<ControlFile>, page_size: usize, report: &Report<'_>) -> Self {
        const USUAL_SEGMENT_SIZE: usize = 1 << 30;
        let arguments = report.arguments;
        let checksums = match control.map(|control| control.has_checksums) {
            _ if arguments.no_checksums => Checksums::Never,
            // A cluster whose checksums were turned off keeps stale ones in its pages.
            Some(false) => Checksums::Never,
            Some(true) => Checksums::Always,
            None => Checksums::WhereStored,
        };
        let segment_blocks = arguments.segment_blocks.or(control.map(|control| control.segment_blocks));
        Self {
            page_size,
            segment_blocks: segment_blocks.unwrap_or((USUAL_SEGMENT_SIZE / page_size) as u32),
            checksums,
            end: control.and_then(|control| control.end()),
            is_unclean: control.is_some_and(|control| control.state != State::Stopped),
        }
    }
}

//! `global/pg_control`: what kind of cluster this is, and whether its files are whole.

use super::fields::Fields;
use crate::error::{Error, ErrorKind, Result};
use crate::memory::check_page_size;

const VERSION_AT: usize = 8;
const CATALOG_VERSION_AT: usize = 12;
const STATE_AT: usize = 16;
const CHECKPOINT_AT: usize = 32;
const REDO_AT: usize = 40;
const NEXT_TRANSACTION_AT: usize = 64;
const REPLAYED_AT: usize = 136;
const MAX_ALIGNMENT_AT: usize = 204;
const PAGE_SIZE_AT: usize = 216;
const SEGMENT_BLOCKS_AT: usize = 220;
const WAL_PAGE_SIZE_AT: usize = 224;
const CHECKSUM_VERSION_AT: usize = 252;

/// How the server left the files. In any state but the first, some changes may be only in the WAL or in the
/// server's memory, so that rows are missing, doubled or of half a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// It was stopped cleanly. A standby counts if it has replayed nothing since its last checkpoint.
    Stopped,
    /// Any other standby that was stopped. Unlike a primary, it need not have written its buffers first.
    StoppedStandby,
    /// It is running, or it crashed, or this is a copy that was taken while it ran.
    Open,
    /// Likewise, while it was replaying WAL.
    Recovering,
}

impl State {
    /// Any state but a clean stop is an error that names it.
    pub fn expect_stopped(self) -> Result<()> {
        let cause = match self {
            Self::Stopped => return Ok(()),
            Self::StoppedStandby => c"the cluster is a standby, which need not have written all that it had replayed",
            Self::Open => c"the cluster is running, or has crashed, or was copied while it ran",
            Self::Recovering => c"the cluster is replaying WAL, or crashed or was copied while it did",
        };
        Err(Error::new(ErrorKind::UncleanCluster, cause))
    }
}

/// How far a stopped cluster has come. Nothing in its files can be later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct End {
    /// Where its last checkpoint lies in the WAL.
    checkpoint: u64,
    /// The id that its next transaction would get, and in the upper half how often the ids have wrapped around.
    pub(super) next_transaction: u64,
}

impl End {
    /// Refuses a page that was changed later. A copied cluster has such pages if it links to the original's tablespaces.
    pub fn expect_earlier(&self, page: &[u8]) -> Result<()> {
        // A page starts with its place in the WAL, the upper half first.
        if Fields(page).u64(0)?.rotate_left(32) > self.checkpoint {
            return Err(Error::damaged(c"the page is newer than the cluster's last checkpoint"));
        }
        Ok(())
    }
}

/// What the control file says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ControlFile {
    /// 15 to 18, or `None` for a version whose catalogs the library cannot read.
    pub major_version: Option<u32>,
    /// It changes with the catalogs' layout.
    pub catalog_version: u32,
    /// Whether the files can be trusted.
    pub state: State,
    /// In bytes.
    pub page_size: usize,
    /// The pages in each file of a relation but its last.
    pub segment_blocks: u32,
    /// Without this a page's checksum field means nothing, even where it is not zero.
    pub has_checksums: bool,
    last_checkpoint: End,
}

impl ControlFile {
    /// No field lies past so many bytes of the file.
    pub const SIZE: usize = 512;

    /// Reads the control file of PostgreSQL 13 to 18. That of another gives [`ErrorKind::LimitExceeded`].
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let fields = Fields(bytes);
        let crc_at = match fields.u32(VERSION_AT)? {
            1300 | 1700 => 288,
            1800 => 292,
            _ => return Err(Error::limit(c"the control file is not one of PostgreSQL 13 to 18")),
        };
        if !fields.is_crc(crc_at)? {
            return Err(Error::new(ErrorKind::ChecksumMismatch, c"the control file's CRC does not match its contents"));
        }
        if fields.u32(MAX_ALIGNMENT_AT)? != 8 {
            return Err(Error::limit(c"the cluster was not made on a machine with 8-byte alignment"));
        }
        let page_size = fields.u32(PAGE_SIZE_AT)? as usize;
        let segment_blocks = fields.u32(SEGMENT_BLOCKS_AT)?;
        if check_page_size(page_size).is_err() || segment_blocks == 0 {
            return Err(Error::damaged(c"the control file names an impossible size of pages or segments"));
        }
        let catalog_version = fields.u32(CATALOG_VERSION_AT)?;
        Ok(Self {
            major_version: major_version(catalog_version),
            catalog_version,
            state: match state(fields.u32(STATE_AT)?)? {
                State::StoppedStandby if ends_at_checkpoint(fields)? => State::Stopped,
                state => state,
            },
            page_size,
            segment_blocks,
            has_checksums: fields.u32(CHECKSUM_VERSION_AT)? != 0,
            last_checkpoint: End {
                checkpoint: fields.u64(CHECKPOINT_AT)?,
                next_transaction: fields.u64(NEXT_TRANSACTION_AT)?,
            },
        })
    }

    /// A stand-in for a lost file: that of a usual build of this version, which was not stopped and has no checksums.
    pub fn assumed(major_version: u32) -> Option<Self> {
        let &(_, catalog_version) = CATALOG_VERSIONS.iter().find(|&&(major, _)| major == major_version)?;
        Some(Self {
            major_version: Some(major_version),
            catalog_version,
            state: State::Open,
            page_size: 8192,
            segment_blocks: 131_072,
            has_checksums: false,
            last_checkpoint: End { checkpoint: 0, next_transaction: 0 },
        })
    }

    /// `None` unless the cluster was stopped cleanly.
    pub fn end(&self) -> Option<End> {
        (self.state == State::Stopped).then_some(self.last_checkpoint)
    }
}

/// Whether a standby has replayed only the checkpoint's own record since the place up to which all is written.
/// That is so if its primary was stopped first. `minRecoveryPoint` says where the replay ended.
fn ends_at_checkpoint(fields: Fields<'_>) -> Result<bool> {
    const RECORD_SIZE: u64 = 120;
    const WAL_PAGE_HEADER_SIZE: u64 = 24;
    let checkpoint = fields.u64(CHECKPOINT_AT)?;
    let wal_page_size = u64::from(fields.u32(WAL_PAGE_SIZE_AT)?);
    let crosses_page = checkpoint.checked_rem(wal_page_size).is_some_and(|at| at + RECORD_SIZE > wal_page_size);
    let size = RECORD_SIZE + if crosses_page { WAL_PAGE_HEADER_SIZE } else { 0 };
    Ok(fields.u64(REDO_AT)? == checkpoint && fields.u64(REPLAYED_AT)?.checked_sub(checkpoint) == Some(size))
}

/// Minor releases never change the catalog version.
const CATALOG_VERSIONS: [(u32, u32); 4] = [(15, 202209061), (16, 202307071), (17, 202406281), (18, 202506291)];

fn major_version(catalog_version: u32) -> Option<u32> {
    CATALOG_VERSIONS.iter().find(|&&(_, catalog)| catalog == catalog_version).map(|&(major, _)| major)
}

fn state(number: u32) -> Result<State> {
    match number {
        1 => Ok(State::Stopped),
        2 => Ok(State::StoppedStandby),
        // Starting, stopping, and in production.
        0 | 3 | 6 => Ok(State::Open),
        // After a crash, and from an archive or a primary.
        4 | 5 => Ok(State::Recovering),
        _ => Err(Error::damaged(c"the control file names an unknown state")),
    }
}

//! A cluster's files without its server.

mod catalog;
mod table_end;
mod toast;

use core::ffi::{CStr, c_char, c_void};

use heapscan_core::cluster::{self, Cluster, ControlFile, Files, Location, Path, ReadError, State, Tolerance};
use heapscan_core::visibility::Transactions;

use crate::collector::heapscan_host;
use crate::handle::{build_in, size_of_handle};
use crate::status::{Failure, call, heapscan_error, heapscan_status};

// Their constants are places in enums of the core, and only C names them.
pub use catalog::*;
pub use table_end::*;

/// How the server left the files: HEAPSCAN_CLUSTER_*. In any state but the first, some changes may be only in
/// the WAL or in the server's memory, so that rows are missing, doubled or of half a transaction.
pub type heapscan_cluster_state = u32;
/// It was stopped cleanly. A standby counts if it has replayed nothing since its last checkpoint.
pub const HEAPSCAN_CLUSTER_STOPPED: heapscan_cluster_state = 1;
/// Any other standby that was stopped. Unlike a primary, it need not have written its buffers first.
pub const HEAPSCAN_CLUSTER_STOPPED_STANDBY: heapscan_cluster_state = 2;
/// It is running, or it crashed, or this is a copy that was taken while it ran.
pub const HEAPSCAN_CLUSTER_OPEN: heapscan_cluster_state = 3;
/// Likewise, while it was replaying WAL.
pub const HEAPSCAN_CLUSTER_RECOVERING: heapscan_cluster_state = 4;

/// What global/pg_control says.
#[repr(C)]
pub struct heapscan_control {
    /// 15 to 18, or 0 for a version whose catalogs the library cannot read.
    pub major_version: u32,
    /// Whether the files can be trusted.
    pub state: heapscan_cluster_state,
    /// In bytes.
    pub page_size: u32,
    /// The pages in each file of a relation but its last.
    pub segment_blocks: u32,
    /// Without this a page's checksum field means nothing, even where it is not zero.
    pub has_checksums: bool,
    /// Zero.
    pub reserved: [u64; 4],
}

impl heapscan_control {
    fn of(control: ControlFile) -> Self {
        Self {
            major_version: control.major_version.unwrap_or(0),
            state: match control.state {
                State::Stopped => HEAPSCAN_CLUSTER_STOPPED,
                State::StoppedStandby => HEAPSCAN_CLUSTER_STOPPED_STANDBY,
                State::Recovering => HEAPSCAN_CLUSTER_RECOVERING,
                _ => HEAPSCAN_CLUSTER_OPEN,
            },
            page_size: control.page_size as u32,
            segment_blocks: control.segment_blocks,
            has_checksums: control.has_checksums,
            reserved: [0; 4],
        }
    }
}

/// Reads the first 512 or more bytes of the control file of PostgreSQL 13 to 18. That of another version gives
/// HEAPSCAN_LIMIT_EXCEEDED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_control_read(
    file: *const c_void,
    length: usize,
    control: *mut heapscan_control,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            Ok(arg!(output, control).write(heapscan_control::of(ControlFile::parse(arg!(bytes, file, length))?)))
        })
    }
}

/// What a heapscan_file_reader returns if there is no such file.
pub const HEAPSCAN_FILE_ABSENT: i64 = -1;
/// What it returns for any other failure. The call that needed the file then gives HEAPSCAN_UNDECIDED.
pub const HEAPSCAN_FILE_FAILED: i64 = -2;

/// Fills a buffer from `offset` of the file at `path`, which is relative to the data directory. Returns how many
/// bytes that was, fewer than `size` only at the end of the file, or one of the two numbers above.
pub type heapscan_file_reader = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        path: *const c_char,
        offset: u64,
        buffer: *mut c_void,
        size: usize,
    ) -> i64,
>;

pub(crate) struct HostFiles {
    read: heapscan_file_reader,
    context: *mut c_void,
}

impl Files for HostFiles {
    fn read(&mut self, path: &CStr, offset: u64, buffer: &mut [u8]) -> Result<usize, ReadError> {
        let read = self.read.ok_or(ReadError::Failed)?;
        match unsafe { read(self.context, path.as_ptr(), offset, buffer.as_mut_ptr().cast(), buffer.len()) } {
            HEAPSCAN_FILE_ABSENT => Err(ReadError::Absent),
            length => length.try_into().map_err(|_| ReadError::Failed),
        }
    }
}

/// A data directory of PostgreSQL 15 to 18. It sees what was committed.
pub struct heapscan_cluster(Cluster<'static, HostFiles>);

/// For heapscan_cluster_init: read pages whose checksum is wrong.
pub const HEAPSCAN_IGNORE_CHECKSUMS: u32 = 1;
/// For heapscan_cluster_init: go on in any state, and believe a commit log that seems blanked or old.
/// Rows may then be missing, doubled or of half a transaction.
pub const HEAPSCAN_ALLOW_UNCLEAN: u32 = 2;
/// For heapscan_cluster_init: read tables and catalogs that show a sign of lost pages, or are newer than the cluster.
pub const HEAPSCAN_ALLOW_SHORT_TABLES: u32 = 4;
const KNOWN_FLAGS: u32 = HEAPSCAN_IGNORE_CHECKSUMS | HEAPSCAN_ALLOW_UNCLEAN | HEAPSCAN_ALLOW_SHORT_TABLES;

/// The memory that heapscan_cluster_init needs.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_cluster_size() -> usize {
    size_of_handle::<heapscan_cluster>(cluster::memory_size())
}

/// Reads a cluster's control file, and keeps `read` and `context`. A cluster that was not stopped cleanly gives
/// HEAPSCAN_UNCLEAN_CLUSTER, and `control` is set all the same. A backup that has not been replayed never counts as
/// stopped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_cluster_init(
    memory: *mut c_void,
    size: usize,
    read: heapscan_file_reader,
    context: *mut c_void,
    flags: u32,
    control: *mut heapscan_control,
    cluster: *mut *mut heapscan_cluster,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (control, cluster) = (arg!(output, control), arg!(output, cluster));
            crate::status::expect_zero(&[(flags & !KNOWN_FLAGS).into()])?;
            read.ok_or(Failure::NULL_READER)?;
            let tolerance = Tolerance {
                // The state is refused below, once the host has been told it.
                unclean: true,
                wrong_checksums: flags & HEAPSCAN_IGNORE_CHECKSUMS != 0,
                short_tables: flags & HEAPSCAN_ALLOW_SHORT_TABLES != 0,
                suspect_log: flags & HEAPSCAN_ALLOW_UNCLEAN != 0,
                ..Tolerance::default()
            };
            Ok(cluster.write(build_in(memory, size, heapscan_cluster_size(), |arena| {
                let opened = Cluster::open_with(HostFiles { read, context }, tolerance, arena)?;
                control.write(heapscan_control::of(opened.control()));
                if flags & HEAPSCAN_ALLOW_UNCLEAN == 0 {
                    opened.control().state.expect_stopped()?;
                }
                Ok(heapscan_cluster(opened))
            })?))
        })
    }
}

unsafe extern "C" fn did_commit(cluster: *mut c_void, xid: u32, answer: *mut bool) -> bool {
    unsafe {
        let known = (*cluster.cast::<heapscan_cluster>()).0.transactions().did_commit(xid);
        known.map(|known| answer.write(known)).is_some()
    }
}

unsafe extern "C" fn multixact_updater(cluster: *mut c_void, multixact: u32, answer: *mut u32) -> bool {
    unsafe {
        let known = (*cluster.cast::<heapscan_cluster>()).0.transactions().multixact_updater(multixact);
        known.map(|known| answer.write(known)).is_some()
    }
}

/// Makes a host that answers from the cluster's pg_xact and pg_multixact, for a collector with
/// HEAPSCAN_SNAPSHOT_LATEST. Using that collector uses the cluster.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_cluster_host(
    cluster: *mut heapscan_cluster,
    host: *mut heapscan_host,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            Ok(arg!(output, host).write(heapscan_host {
                context: arg!(checked, cluster).as_ptr().cast(),
                did_commit: Some(did_commit),
                multixact_updater: Some(multixact_updater),
                ..heapscan_host::IGNORANT
            }))
        })
    }
}

/// Which files hold a relation's rows.
#[repr(C)]
pub struct heapscan_location {
    /// The tablespace's OID.
    pub tablespace: u32,
    /// The database's OID.
    pub database: u32,
    /// The number that names the files.
    pub file_number: u32,
    /// How many pages they had when the relation was last vacuumed or analyzed, or 0. Fewer are a sign of loss.
    pub known_blocks: u32,
}

impl heapscan_location {
    fn read(&self) -> Location {
        Location {
            tablespace: self.tablespace,
            database: self.database,
            file_number: self.file_number,
            known_blocks: self.known_blocks,
        }
    }
}

/// No path that the library makes needs more bytes, its NUL included.
pub const HEAPSCAN_PATH_SIZE: usize = 80;

static_assertions::const_assert_eq!(HEAPSCAN_PATH_SIZE, Path::SIZE);

/// Writes the path of one of a relation's files, relative to the data directory. Segments count from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_cluster_path(
    cluster: *const heapscan_cluster,
    location: *const heapscan_location,
    segment: u32,
    path: *mut c_char,
    capacity: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    let path = path.cast::<c_void>();
    unsafe {
        call(error, || {
            let made = arg!(input, cluster).0.path(arg!(input, location).read(), segment);
            let bytes = made.as_c_str().to_bytes_with_nul();
            let room = arg!(buffer, path, capacity).get_mut(..bytes.len());
            let room = room.ok_or(Failure::too_small(c"the buffer is shorter than the path"))?;
            room.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
            Ok(())
        })
    }
}

/// Reads one page of a relation, and checks that it is a sound heap page. Past the last, `found` is false.
/// In place of that it gives HEAPSCAN_DAMAGED if the relation shows a sign of lost pages: see heapscan_loss.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_cluster_read_block(
    cluster: *mut heapscan_cluster,
    location: *const heapscan_location,
    block: u32,
    page: *mut c_void,
    size: usize,
    found: *mut bool,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (found, location) = (arg!(output, found), arg!(input, location).read());
            Ok(found.write(arg!(object, cluster).0.read_block(location, block, arg!(buffer, page, size))?.is_some()))
        })
    }
}

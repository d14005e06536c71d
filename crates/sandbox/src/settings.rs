use std::path::PathBuf;

use novo_network::{AddressGuard, Allowlist};
use serde::{Deserialize, Serialize};

const GIB: u64 = 1 << 30;

pub struct BubblewrapSettings {
    /// Where the trees are kept.
    pub directory: PathBuf,
    /// A program that calls [`supervise`](crate::supervise) when given `supervisor_arguments`.
    pub supervisor: PathBuf,
    pub supervisor_arguments: Vec<String>,
    /// A path, or a name to look up in `PATH`.
    pub bubblewrap: PathBuf,
    /// Folders that agents see read-only beside the system's. Each one's `bin` joins their `PATH`.
    pub toolchains: Vec<PathBuf>,
    pub limits: Limits,
    pub guard: AddressGuard,
}

impl BubblewrapSettings {
    pub fn new(directory: PathBuf, supervisor: PathBuf) -> Self {
        Self {
            directory,
            supervisor,
            supervisor_arguments: Vec::new(),
            bubblewrap: "bwrap".into(),
            toolchains: Vec::new(),
            limits: Limits::default(),
            guard: AddressGuard::system(Allowlist::default()),
        }
    }
}

/// What one sandbox may use.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    /// How many processes and threads may exist at once.
    pub processes: u64,
    /// How many files each process may have open.
    pub open_files: u64,
    /// How much processor time each process may use.
    pub cpu_seconds: u64,
    /// The kernel holds each process to twice this, since runtimes reserve more than they use.
    /// The total is polled.
    pub memory_bytes: u64,
    /// The kernel holds each file to this. The total is polled.
    pub disk_bytes: u64,
    /// The size of each of `/tmp` and `/dev/shm`, which are kept in memory.
    pub scratch_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            processes: 1024,
            open_files: 8192,
            cpu_seconds: 4 * 60 * 60,
            memory_bytes: 4 * GIB,
            disk_bytes: 20 * GIB,
            scratch_bytes: GIB,
        }
    }
}

use std::time::Duration;

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

/// What git may cost this node. Organizations get fair shares of the first three.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// For all mirrors together. Those that were used longest ago go first.
    pub mirror_bytes: u64,
    /// How many pushes may be in quarantine at once. Others wait.
    pub pushes: usize,
    /// How many mirrors may download at once, so that git processes are left for other work.
    pub downloads: usize,
    pub push_bytes: u64,
    pub push_objects: u32,
    /// For one file in a push, uncompressed.
    pub file_bytes: u64,
    /// The heap of one git process. It is enforced on Linux.
    pub git_memory_bytes: u64,
    /// How long one git process may run, a download included.
    pub git_time: Duration,
    /// How long GitHub or the source of a push may send nothing.
    pub stall: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            mirror_bytes: 20 * GIB,
            pushes: 16,
            downloads: 16,
            // GitHub's own limits on a push and on a file.
            push_bytes: 2 * GIB,
            file_bytes: 100 * MIB,
            push_objects: 1_000_000,
            git_memory_bytes: 2 * GIB,
            git_time: Duration::from_mins(30),
            stall: Duration::from_mins(2),
        }
    }
}

//! Totals that no per-process limit covers. They are polled, so a burst can overshoot them.

use std::{
    fs, io,
    os::unix::fs::MetadataExt,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use ignore::WalkBuilder;
use rustix::process::{Pid, Signal, kill_process};

use super::children::Children;
use crate::{
    Limits,
    platform::{HOME, WORKSPACE},
};

const POLL: Duration = Duration::from_millis(500);
/// Measuring the disk takes at most one part in this many of a processor's time.
const DISK_REST_FACTOR: u32 = 50;
/// The unit of a file's block count, on every file system.
const BLOCK_BYTES: u64 = 512;
const MIB: u64 = 1 << 20;

pub(super) fn start(children: &Arc<Children>, limits: Limits) -> io::Result<()> {
    let (for_memory, for_disk) = (children.clone(), children.clone());
    thread::Builder::new().spawn(move || watch_memory(&for_memory, limits.memory_bytes))?;
    thread::Builder::new().spawn(move || watch_disk(&for_disk, limits.disk_bytes))?;
    Ok(())
}

fn watch_memory(children: &Children, limit: u64) -> ! {
    loop {
        thread::sleep(POLL);
        let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids =
            processes.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
        let usage: Vec<_> = pids
            .filter(|pid| !pid.is_init())
            .filter_map(|pid| Some((memory_of(pid)?, pid)))
            .collect();
        if usage.iter().map(|(bytes, _)| bytes).sum::<u64>() > limit
            && let Some(&(_, largest)) = usage.iter().max_by_key(|(bytes, _)| bytes)
        {
            let limit = limit / MIB;
            children.note(format!(
                "the workspace passed its {limit} MiB of memory, so its largest process was ended"
            ));
            let _ = kill_process(largest, Signal::KILL);
        }
    }
}

/// What a process holds that no file on disk backs.
fn memory_of(pid: Pid) -> Option<u64> {
    let status = fs::read(format!("/proc/{}/status", pid.as_raw_nonzero())).ok()?;
    let status = String::from_utf8_lossy(&status);
    let sizes = status
        .lines()
        .filter_map(|line| line.strip_prefix("RssAnon:").or(line.strip_prefix("RssShmem:")));
    Some(
        sizes
            .filter_map(|size| size.trim_end_matches("kB").trim().parse::<u64>().ok())
            .sum::<u64>()
            << 10,
    )
}

/// Only growth past the limit is stopped, so that the agent can still delete files.
fn watch_disk(children: &Children, limit: u64) -> ! {
    let (mut before, mut rest) = (u64::MAX, POLL);
    loop {
        thread::sleep(rest);
        if !children.take_activity() {
            continue;
        }
        let start = Instant::now();
        let entries = WalkBuilder::new(WORKSPACE).add(HOME).standard_filters(false).build();
        let sizes = entries.flatten().filter_map(|entry| entry.metadata().ok());
        let used = sizes.map(|file| file.blocks() * BLOCK_BYTES).sum();
        children.set_over_disk_limit(used > limit);
        if used > limit.max(before) {
            let limit = limit / MIB;
            children.kill_all(format!("the workspace passed its {limit} MiB of disk, so its processes were ended. Delete some files"));
        }
        (before, rest) = (used, POLL.max(start.elapsed() * DISK_REST_FACTOR));
    }
}

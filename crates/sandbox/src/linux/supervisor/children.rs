//! Starting and reaping processes. Every orphan in the sandbox becomes the supervisor's child.

use std::{
    collections::HashMap,
    io::{self, PipeReader, PipeWriter, Write},
    os::unix::process::CommandExt,
    process::Command,
    sync::Arc,
    thread,
    time::Instant,
};

use parking_lot::{Condvar, Mutex};
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, kill_process_group, wait, waitid,
};

/// A shell reports death by a signal as this plus the signal's number.
const SIGNALLED: i32 = 128;

#[derive(Default)]
pub(super) struct Children {
    state: Mutex<State>,
    spawned: Condvar,
}

#[derive(Default)]
struct State {
    /// Where to write each running command's exit code.
    commands: HashMap<Pid, PipeWriter>,
    /// Whether any process is alive, and whether one was since the watchdog last asked.
    is_busy: bool,
    was_busy: bool,
    is_over_disk_limit: bool,
    last_intervention: Option<(Instant, String)>,
}

impl Children {
    pub(super) fn start() -> io::Result<Arc<Self>> {
        let children = Arc::new(Self::default());
        let reaper = children.clone();
        thread::Builder::new().spawn(move || reaper.reap())?;
        Ok(children)
    }

    /// Starts a process group. The pipe yields its leader's exit code as one byte.
    pub(super) fn spawn(&self, mut command: Command) -> io::Result<(Pid, PipeReader)> {
        let (exit, report) = io::pipe()?;
        let mut state = self.state.lock();
        let pid = Pid::from_child(&command.process_group(0).spawn()?);
        state.commands.insert(pid, report);
        (state.is_busy, state.was_busy) = (true, true);
        self.spawned.notify_one();
        Ok((pid, exit))
    }

    /// Does nothing once the leader is reaped, when its id may belong to another.
    pub(super) fn kill_group(&self, leader: Pid) {
        let state = self.state.lock();
        if state.commands.contains_key(&leader) {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }

    /// Records why processes are about to be killed, for the commands that notice.
    pub(super) fn note(&self, reason: String) {
        self.state.lock().last_intervention = Some((Instant::now(), reason));
    }

    pub(super) fn note_since(&self, start: Instant) -> Option<String> {
        let last = self.state.lock().last_intervention.clone();
        last.filter(|(time, _)| *time >= start).map(|(_, reason)| reason)
    }

    pub(super) fn kill_all(&self, reason: String) {
        self.note(reason);
        // The group of the first process is written -1, which means every other process.
        let _ = kill_process_group(Pid::INIT, Signal::KILL);
    }

    /// At the limit on processes nothing could start, not even `kill`. Returns what to report.
    pub(super) fn make_room(&self) -> String {
        let reason = "the workspace reached its limit on processes, so they were all ended";
        self.kill_all(reason.into());
        format!("{reason}. Repeat the call")
    }

    /// Whether any process has run since the last time this was asked.
    pub(super) fn take_activity(&self) -> bool {
        let state = &mut *self.state.lock();
        std::mem::replace(&mut state.was_busy, state.is_busy)
    }

    pub(super) fn set_over_disk_limit(&self, is_over: bool) {
        self.state.lock().is_over_disk_limit = is_over;
    }

    /// A file tool starts no process for the watchdog to notice or end. Over the limit it may only
    /// replace files, which is how an agent without a shell makes room.
    pub(super) fn admit_write(&self, path: &std::path::Path) -> io::Result<()> {
        let mut state = self.state.lock();
        state.was_busy = true;
        if state.is_over_disk_limit && !path.exists() {
            return Err(io::Error::other(
                "the workspace is over its disk limit. Delete or empty some files",
            ));
        }
        Ok(())
    }

    fn reap(&self) -> ! {
        loop {
            // This wait reaps nothing, because a spawn that fails collects its own child under the lock.
            let _ = waitid(WaitId::All, WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
            let mut state = self.state.lock();
            match wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) => {
                    let signalled = || SIGNALLED + status.terminating_signal().unwrap_or_default();
                    let [code, ..] = status.exit_status().unwrap_or_else(signalled).to_le_bytes();
                    if let Some(mut report) = state.commands.remove(&pid) {
                        let _ = report.write_all(&[code]);
                    }
                }
                Ok(None) => {}
                Err(_) => {
                    state.is_busy = false;
                    self.spawned.wait(&mut state);
                }
            }
        }
    }
}

//! Starts the command so that it behaves as if the shell had started it.
//!
//! The command shares the launcher's terminal and process group, so keys such as Ctrl-C and Ctrl-Z
//! reach it directly. Bubblewrap passes no signal on and would die of one, so it is kept out of that
//! group, and signals for the launcher go straight to the command.

mod child;
mod signals;

use std::{ffi::OsString, io, os::unix::process::ExitStatusExt, path::Path, process::ExitCode};

use rustix::process::Pid;
use tokio::{
    io::AsyncWriteExt,
    net::{UnixListener, UnixStream},
    process::{Child, Command},
};

pub use self::child::become_command_if_asked;
use self::signals::Forwarder;
use crate::{Error, Launch, environment::Environment};

/// Shells and bubblewrap report a death by signal as this plus the signal's number.
const SIGNAL_CODES: i32 = 128;

/// Starts copies of this program that wait on a socket, and then become the command.
pub(crate) struct Starter<'a> {
    pub(crate) program: &'a Path,
    pub(crate) socket: &'a Path,
    pub(crate) listener: &'a UnixListener,
    pub(crate) command: &'a [OsString],
    pub(crate) environment: &'a Environment,
}

/// A process that is about to become the command.
pub(crate) struct Waiting {
    child: Child,
    link: UnixStream,
}

impl Starter<'_> {
    pub(crate) async fn plainly(&self) -> io::Result<Waiting> {
        self.start(Command::new(self.program), None).await
    }

    pub(crate) async fn in_bubblewrap(&self, arguments: Vec<OsString>) -> io::Result<Waiting> {
        let (mut bubblewrap, group) = (Command::new("bwrap"), own_process_group());
        bubblewrap.args(arguments).arg("--").arg(self.program);
        if group.is_some() {
            bubblewrap.process_group(0);
        }
        self.start(bubblewrap, group).await
    }

    async fn start(&self, mut process: Command, group: Option<Pid>) -> io::Result<Waiting> {
        process.args(child::arguments(self.socket, group)).args(self.command);
        let mut child = process.env_clear().envs(self.environment.variables()).spawn()?;
        tokio::select! {
            accepted = self.listener.accept() => Ok(Waiting { link: accepted?.0, child }),
            status = child.wait() => Err(io::Error::other(format!("it ended with {}", status?))),
        }
    }
}

/// None if the group's leader is outside this PID namespace, where `getpgrp` has no valid answer.
fn own_process_group() -> Option<Pid> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let ids = status.lines().find_map(|line| line.strip_prefix("NSpgid:"))?;
    Pid::from_raw(ids.split_whitespace().last()?.parse().ok()?)
}

/// A command that has started, with the relay and the files that it needs.
pub struct Running {
    child: Child,
    forwarder: Forwarder,
    _launch: Launch,
}

impl Waiting {
    /// Signals are caught only now, so that the command still ignores those that the launcher did.
    pub(crate) async fn release(mut self, launch: Launch) -> io::Result<Running> {
        let command = self.link.peer_cred()?.pid().and_then(Pid::from_raw);
        let forwarder = Forwarder::start(command.ok_or(io::ErrorKind::Unsupported)?)?;
        self.link.write_all(&[1]).await?;
        Ok(Running { child: self.child, forwarder, _launch: launch })
    }
}

/// How the command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Code(u8),
    Signal(i32),
}

impl Running {
    /// Waits for the command, then stops the relay and removes the files.
    pub async fn wait(mut self) -> Result<End, Error> {
        let status = self.child.wait().await.map_err(Error::cannot("wait for the command"))?;
        let code = status.code().unwrap_or_default();
        let seen = Some(code - SIGNAL_CODES).filter(|&signal| self.forwarder.has_seen(signal));
        Ok(status
            .signal()
            .or(seen)
            .map_or(End::Code(code.try_into().unwrap_or(u8::MAX)), End::Signal))
    }
}

impl End {
    /// Ends this process by the command's signal where that matters, or else gives its exit code.
    /// A shell stops a script on Ctrl-C only if the program died of it.
    pub fn pass_on(self) -> ExitCode {
        match self {
            Self::Code(code) => code.into(),
            Self::Signal(signal) => {
                signals::die_of(signal);
                u8::try_from(SIGNAL_CODES + signal).unwrap_or(u8::MAX).into()
            }
        }
    }
}

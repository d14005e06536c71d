//! The copy of this program that becomes the command.
//!
//! Its connection tells the launcher that bubblewrap has worked, and which process to signal.

use std::{
    ffi::OsString,
    io::{self, ErrorKind, Read},
    os::unix::{net::UnixStream, process::CommandExt},
    path::Path,
    process::{Command, ExitCode},
};

use rustix::process::{Pid, setpgid};

const FIRST_ARGUMENT: &str = "become-command";
/// As shells report them.
const NOT_EXECUTABLE: u8 = 126;
const NOT_FOUND: u8 = 127;

/// The arguments before the command. `group` is the process group to join.
pub(super) fn arguments(socket: &Path, group: Option<Pid>) -> [OsString; 3] {
    [FIRST_ARGUMENT.into(), socket.into(), Pid::as_raw(group).to_string().into()]
}

/// Call this first in `main`. In a copy that the launcher started, it returns only if the command
/// cannot be run, with the code to exit with.
pub fn become_command_if_asked() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    arguments.next().filter(|first| first == FIRST_ARGUMENT)?;
    let (socket, group, program) = (arguments.next()?, arguments.next()?, arguments.next()?);
    let group = Pid::from_raw(group.to_str()?.parse::<u32>().ok()?.try_into().ok()?);
    let error = match wait_for_launcher(socket.as_ref(), group) {
        Ok(()) => Command::new(&program).args(arguments).exec(),
        Err(error) => error,
    };
    eprintln!("error: cannot run {}: {error}", program.display());
    Some(if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { NOT_EXECUTABLE }.into())
}

fn wait_for_launcher(socket: &Path, group: Option<Pid>) -> io::Result<()> {
    if group.is_some() {
        setpgid(None, group)?;
    }
    UnixStream::connect(socket)?.read_exact(&mut [0])
}

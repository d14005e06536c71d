//! One command, from its start until the last of its background jobs lets go of its output.

use std::{
    io::{self, PipeReader, Read, Write},
    os::{
        fd::{AsFd, BorrowedFd, OwnedFd},
        unix::net::UnixStream,
    },
    process::{Command, Stdio},
    time::Instant,
};

use rustix::{
    event::{PollFd, PollFlags, poll},
    io::{ioctl_fionread, retry_on_intr},
    process::Pid,
};

use super::{about, children::Children, finish};
use crate::platform::wire::{self, CHUNK_BYTES, Channel};

struct Running {
    leader: Pid,
    exit: PipeReader,
    /// The streams that are still open.
    outputs: Vec<(Channel, PipeReader)>,
    chunk: Vec<u8>,
}

pub(super) fn run(
    mut socket: &UnixStream,
    command: Command,
    input: Option<OwnedFd>,
    children: &Children,
) -> io::Result<()> {
    let (start, program) = (Instant::now(), command.get_program().display().to_string());
    let mut running = match Running::start(command, input, children) {
        Ok(running) => running,
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
            return finish::<()>(socket, &Err(children.make_room()));
        }
        Err(error) => return finish::<()>(socket, &Err(about(&program)(error))),
    };
    let code =
        running.relay(socket, children).inspect_err(|_| children.kill_group(running.leader))?;
    if let Some(note) = children.note_since(start) {
        socket.write_all(&wire::frame(Channel::Stderr, format!("novo: {note}\n").as_bytes()))?;
    }
    finish(socket, &Ok(code))?;
    // A background job would die of its next write if nobody were reading.
    while !running.outputs.is_empty() {
        running.pump(&[], &mut io::sink())?;
    }
    Ok(())
}

impl Running {
    fn start(
        mut command: Command,
        input: Option<OwnedFd>,
        children: &Children,
    ) -> io::Result<Self> {
        let ((stdout, their_stdout), (stderr, their_stderr)) = (io::pipe()?, io::pipe()?);
        command.stdin(input.map_or_else(Stdio::null, Stdio::from));
        command.stdout(their_stdout).stderr(their_stderr);
        let (leader, exit) = children.spawn(command)?;
        let outputs = vec![(Channel::Stdout, stdout), (Channel::Stderr, stderr)];
        Ok(Self { leader, exit, outputs, chunk: vec![0; CHUNK_BYTES] })
    }

    /// Passes output on until the command exits, and returns its code.
    fn relay(&mut self, mut socket: &UnixStream, children: &Children) -> io::Result<u8> {
        let mut exit = self.exit.try_clone()?;
        let mut watched = vec![exit.as_fd(), socket.as_fd()];
        loop {
            match self.pump(&watched, &mut { socket })?[..] {
                [true, ..] => break,
                // The gateway sends nothing more, so it has hung up.
                [_, true] => {
                    children.kill_group(self.leader);
                    watched.pop();
                }
                _ => {}
            }
        }
        // All that the command wrote is in the pipes now. What follows is a background job's.
        for (channel, pipe) in &self.outputs {
            let mut rest = Vec::new();
            pipe.take(ioctl_fionread(pipe)?).read_to_end(&mut rest)?;
            socket.write_all(&wire::frame(*channel, &rest))?;
        }
        let mut code = [0];
        exit.read_exact(&mut code)?;
        Ok(code[0])
    }

    /// Waits, copies whatever output has come, and says which of `watched` are ready.
    fn pump(&mut self, watched: &[BorrowedFd<'_>], to: &mut dyn Write) -> io::Result<Vec<bool>> {
        let all = watched.iter().copied().chain(self.outputs.iter().map(|(_, pipe)| pipe.as_fd()));
        let mut polled: Vec<_> =
            all.map(|each| PollFd::from_borrowed_fd(each, PollFlags::IN)).collect();
        retry_on_intr(|| poll(&mut polled, None))?;
        let mut ready: Vec<_> = polled.iter().map(|each| !each.revents().is_empty()).collect();
        let has_output = ready.split_off(watched.len());
        for index in (0..has_output.len()).rev().filter(|&index| has_output[index]) {
            let (channel, pipe) = &mut self.outputs[index];
            match pipe.read(&mut self.chunk)? {
                0 => drop(self.outputs.remove(index)),
                length => to.write_all(&wire::frame(*channel, &self.chunk[..length]))?,
            }
        }
        Ok(ready)
    }
}

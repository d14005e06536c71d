//! The first process of a sandbox. The others cannot signal or trace it.

mod children;
mod exec;
mod files;
mod ignores;
mod walk;
mod watchdog;
mod write;

use std::{
    fs::{self, Permissions},
    io::{self, Write},
    net::TcpListener,
    os::{
        fd::{AsFd, OwnedFd},
        unix::{fs::PermissionsExt, net::UnixStream},
    },
    process::ExitCode,
    sync::Arc,
    thread,
};

use rustix::fs::Mode;
use rustix::process::{
    DumpableBehavior, PidfdFlags, Resource, Rlimit, getpid, getrlimit, pidfd_open,
    set_dumpable_behavior, setrlimit,
};
use serde::Serialize;

use self::children::Children;
use super::{
    AGENT_ID, HOME, PROXY_ADDRESS, WORKSPACE,
    wire::{self, Request, Setup},
};
use crate::Limits;

const FIRST_INHERITED_DESCRIPTOR: i32 = 3;
/// Makes a host that is short of memory end a sandbox's processes before the gateway.
const KILL_FIRST: &str = "1000";

/// Runs as a sandbox's supervisor until the gateway hangs up. Call it before starting any thread.
pub fn supervise() -> ExitCode {
    match run() {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => {
            eprintln!("supervisor: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run() -> io::Result<()> {
    // It signals every process that it can see, so it must not run among the host's.
    if !getpid().is_init() {
        return Err(io::Error::other("only the gateway starts this, inside a sandbox"));
    }
    // Bubblewrap passes on whatever the gateway itself inherited.
    close_fds::set_fds_cloexec(FIRST_INHERITED_DESCRIPTOR, &[]);
    let control = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let setup: Setup = wire::read_json(&control)?;
    prepare(&setup)?;
    let children = Children::start()?;
    watchdog::start(&children, setup.limits)?;
    let process = pidfd_open(getpid(), PidfdFlags::empty())?;
    wire::send_descriptors(
        &control,
        &[process.as_fd(), TcpListener::bind(PROXY_ADDRESS)?.as_fd()],
    )?;
    loop {
        let [Some(socket), input] = wire::receive_descriptors(&control)? else { continue };
        let socket = Arc::new(UnixStream::from(socket));
        let operation = {
            let (socket, children) = (socket.clone(), children.clone());
            move || serve(&socket, input, &children)
        };
        if thread::Builder::new().spawn(operation).is_err() {
            let _ = wire::read_json::<Request>(&*socket);
            let _ = finish::<()>(&socket, &Err(children.make_room()));
        }
    }
}

fn prepare(setup: &Setup) -> io::Result<()> {
    // Commands get the usual umask, whatever the gateway's is. The folders above the tree keep others out.
    rustix::process::umask(Mode::WGRP | Mode::WOTH);
    for (path, content) in [
        ("/etc/gitconfig", &*setup.git_config),
        ("/etc/passwd", &format!("agent:x:{AGENT_ID}:{AGENT_ID}::{HOME}:/bin/bash\n")),
        ("/etc/group", &format!("agent:x:{AGENT_ID}:\n")),
        ("/etc/hosts", "127.0.0.1 localhost workspace\n::1 localhost\n"),
        ("/proc/self/oom_score_adj", KILL_FIRST),
    ] {
        fs::write(path, content)?;
    }
    // An earlier command may have locked the agent out of its own folder.
    fs::set_permissions(WORKSPACE, Permissions::from_mode(0o700))?;
    std::env::set_current_dir(WORKSPACE)?;
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    limit(&setup.limits)
}

fn limit(limits: &Limits) -> io::Result<()> {
    for (resource, wanted) in [
        (Resource::Core, 0),
        (Resource::Cpu, limits.cpu_seconds),
        (Resource::Data, limits.memory_bytes.saturating_mul(2)),
        (Resource::Fsize, limits.disk_bytes),
        (Resource::Nofile, limits.open_files),
        (Resource::Nproc, limits.processes),
    ] {
        let allowed = Some(getrlimit(resource).maximum.map_or(wanted, |most| most.min(wanted)));
        setrlimit(resource, Rlimit { current: allowed, maximum: allowed })?;
    }
    Ok(())
}

fn serve(socket: &UnixStream, input: Option<OwnedFd>, children: &Children) -> io::Result<()> {
    match wire::read_json(socket)? {
        Request::Exec { program, arguments, environment } => {
            let mut command = std::process::Command::new(program);
            command.args(arguments).envs(environment);
            exec::run(socket, command, input, children)
        }
        Request::Read(query) => {
            finish(socket, &files::read(socket, &query).map_err(about(&query.path)))
        }
        Request::Write(path) => {
            let written = children
                .admit_write(path.as_ref())
                .and_then(|()| write::write(path.as_ref(), input));
            finish(socket, &written.map_err(about(&path)))
        }
        Request::List(query) => finish(socket, &walk::list(&query).map_err(about(&query.path))),
        Request::Search(query) => {
            finish(socket, &walk::search(&query).map_err(about(&query.files.path)))
        }
    }
}

fn about(subject: &str) -> impl Fn(io::Error) -> String {
    move |error| format!("{subject}: {error}")
}

fn finish<T: Serialize>(mut socket: &UnixStream, result: &Result<T, String>) -> io::Result<()> {
    socket.write_all(&wire::json_frame(result))
}

//! Git over HTTP. The simulator decides who may do what, and `git http-backend` does the rest.

use std::{
    fs::File,
    io::{self, Read, Seek},
    process::{Command, Stdio},
};

use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use tokio_util::io::ReaderStream;

use crate::{
    LoggedRequest,
    git::Git,
    http::{Outcome, Reply, match_path},
    world::{Caller, Scheme, SharedWorld, World, presented_token},
};

const ENDPOINTS: [&str; 3] = ["info/refs", "git-upload-pack", "git-receive-pack"];
const SETTINGS: [&str; 6] = [
    "http.receivePack=true",
    "receive.autoGc=false",
    "receive.fsckObjects=true",
    "receive.hideRefs=refs/pull",
    "uploadpack.allowAnySHA1InWant=true",
    "uploadpack.allowFilter=true",
];
const STREAM_CHUNK_BYTES: usize = 64 * 1024;
const FLUSH: &str = "0000";
const WORKFLOW_TIMEOUT: &str = "Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required.";

/// A reply, and the stream that is its body if it has one.
pub(crate) type Answer = (Reply, Option<Download>);

/// The output of a git that is still running.
pub(crate) struct Download(tokio::process::Child);

impl Download {
    pub(crate) fn into_stream(mut self) -> impl Stream<Item = io::Result<Bytes>> {
        let output = self.0.stdout.take().expect("stdout is piped");
        // The stream owns the process, which ends when the client leaves.
        ReaderStream::with_capacity(output, STREAM_CHUNK_BYTES).inspect(move |_| _ = &self)
    }
}

pub(crate) fn serves(path: &str) -> bool {
    locate(path).is_some()
}

/// The repository's name and the endpoint.
fn locate(path: &str) -> Option<(String, &'static str)> {
    ENDPOINTS.into_iter().find_map(|endpoint| Some((repository_before(path, endpoint)?, endpoint)))
}

/// The repository's name, if the path is that of one of its endpoints.
pub(crate) fn repository_before(path: &str, endpoint: &str) -> Option<String> {
    let name = match_path(&format!("/*/*/{endpoint}"), path)?.join("/");
    Some(name.strip_suffix(".git").unwrap_or(&name).into())
}

pub(crate) fn serve(
    world: &SharedWorld,
    request: &LoggedRequest,
    mut upload: File,
) -> io::Result<Answer> {
    let (name, endpoint) = locate(&request.path).ok_or(io::ErrorKind::NotFound)?;
    let mut world = world.lock();
    let (caller, repo) = match admit(&mut world, request, &name, endpoint) {
        Ok(admitted) => admitted,
        Err(refusal) => return Ok((refusal, None)),
    };
    let backend = backend(world.git(repo), request, endpoint);
    if endpoint != "git-receive-pack" {
        drop(world);
        return fetch(backend, upload);
    }
    // The world stays locked, so no other write comes between a push's checks and its effect.
    let Some(push) = Push::read(&mut upload) else {
        return Ok((refuse(400, "Malformed push."), None));
    };
    if !world.grants(&caller, repo, "workflows:write")
        && world.quirks.slow_workflow_checks.remove(&repo)
    {
        return Ok((push.rejection(WORKFLOW_TIMEOUT), None));
    }
    if let Some(reason) = push.judge(&world, &caller, repo, &upload)? {
        return Ok((push.rejection(&reason), None));
    }
    upload.rewind()?;
    let output = { backend }.stdin(upload).output()?.stdout;
    for branch in push.updates.iter().filter_map(|update| update.name.strip_prefix("refs/heads/")) {
        world.branch_moved(repo, branch);
    }
    let mut rest = output.as_slice();
    let reply = read_head(|byte| rest.read_exact(byte))?;
    Ok((Reply { body: rest.to_vec().into(), ..reply }, None))
}

fn refuse(status: u16, message: &str) -> Reply {
    let reply = Reply::bytes(status, "text/plain", format!("{message}\n"));
    if status == 401 { reply.header("www-authenticate", "Basic realm=\"GitHub\"") } else { reply }
}

fn admit(
    world: &mut World,
    request: &LoggedRequest,
    name: &str,
    endpoint: &str,
) -> Outcome<(Caller, u64)> {
    let service = if endpoint == "info/refs" {
        request.query.strip_prefix("service=")
    } else {
        Some(endpoint)
    };
    let permission = match service {
        Some("git-upload-pack") => "contents:read",
        Some("git-receive-pack") => "contents:write",
        _ => return Err(refuse(403, "Please upgrade your git client.")),
    };
    authorize(world, request, name, permission)
}

pub(crate) fn authorize(
    world: &mut World,
    request: &LoggedRequest,
    name: &str,
    permission: &str,
) -> Outcome<(Caller, u64)> {
    let unauthenticated = || refuse(401, "Invalid username or token.");
    let scheme = presented_token(&request.headers).map(|(scheme, _)| scheme);
    if scheme.is_some_and(|scheme| scheme != Scheme::Basic { user: "x-access-token".into() }) {
        return Err(unauthenticated());
    }
    let mut is_anonymous = false;
    let admitted = world.authenticate(&request.headers).and_then(|caller| {
        is_anonymous = matches!(caller, Caller::Anonymous);
        let repo = world.follow_name(name).ok_or_else(Reply::not_found)?;
        world.require(&caller, repo, permission)?;
        Ok((caller, repo))
    });
    admitted.map_err(|refusal| match refusal.status {
        403 if !is_anonymous => refuse(403, "Write access to repository not granted."),
        404 if !is_anonymous => refuse(404, "Repository not found."),
        _ => unauthenticated(),
    })
}

fn backend(git: &Git, request: &LoggedRequest, endpoint: &str) -> Command {
    let mut command = git.command(&SETTINGS.map(|setting| ["-c", setting]).concat());
    command.arg("http-backend").env("GIT_PROJECT_ROOT", git.path()).env("GIT_HTTP_EXPORT_ALL", "1");
    command.env("PATH_INFO", format!("/{endpoint}"));
    command.envs([("REQUEST_METHOD", &request.method), ("QUERY_STRING", &request.query)]);
    let forwarded = [
        ("CONTENT_TYPE", "content-type"),
        ("HTTP_CONTENT_ENCODING", "content-encoding"),
        ("GIT_PROTOCOL", "git-protocol"),
    ];
    command.envs(
        forwarded
            .into_iter()
            .filter_map(|(variable, header)| Some((variable, request.header(header)?))),
    );
    command.stdout(Stdio::piped()).stderr(Stdio::null());
    command
}

fn fetch(backend: Command, upload: File) -> io::Result<Answer> {
    use tokio::io::AsyncReadExt;

    let mut child =
        tokio::process::Command::from(backend).stdin(upload).kill_on_drop(true).spawn()?;
    let output = child.stdout.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
    let runtime = tokio::runtime::Handle::current();
    let reply = read_head(|byte| runtime.block_on(output.read_exact(byte)).map(drop))?;
    Ok((reply, Some(Download(child))))
}

/// Reads CGI headers a byte at a time, so that none of the body is consumed.
fn read_head(mut read: impl FnMut(&mut [u8]) -> io::Result<()>) -> io::Result<Reply> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        let mut byte = [0];
        read(&mut byte)?;
        head.extend(byte);
    }
    let mut reply = Reply::empty(200);
    for (name, value) in
        String::from_utf8_lossy(&head).lines().filter_map(|line| line.split_once(": "))
    {
        match name {
            "Status" => reply.status = value[..3].parse().map_err(io::Error::other)?,
            _ => reply = reply.header(&name.to_ascii_lowercase(), value),
        }
    }
    Ok(reply)
}

struct Update {
    name: String,
    /// `None` deletes the ref.
    new: Option<String>,
}

#[derive(Default)]
struct Push {
    updates: Vec<Update>,
    side_band: bool,
}

impl Push {
    /// Reads the commands, leaving the file at the start of the pack.
    fn read(upload: &mut File) -> Option<Self> {
        let mut push = Self::default();
        loop {
            let mut prefix = [0; 4];
            upload.read_exact(&mut prefix).ok()?;
            if prefix == FLUSH.as_bytes() {
                return Some(push);
            }
            let length = usize::from_str_radix(str::from_utf8(&prefix).ok()?, 16).ok()?;
            let mut line = vec![0; length.checked_sub(prefix.len())?];
            upload.read_exact(&mut line).ok()?;
            let line = String::from_utf8_lossy(&line);
            let (command, capabilities) = line.split_once('\0').unwrap_or((&line, ""));
            push.side_band |= capabilities.contains("side-band-64k");
            if let [_, new, name] = command.trim_end().splitn(3, ' ').collect::<Vec<_>>()[..] {
                let new = new.contains(|digit| digit != '0').then(|| new.into());
                push.updates.push(Update { name: name.into(), new });
            }
        }
    }

    /// Why GitHub would refuse the push. What git itself refuses, such as a bad pack, is left to it.
    fn judge(
        &self,
        world: &World,
        caller: &Caller,
        repo: u64,
        pack: &File,
    ) -> io::Result<Option<String>> {
        let folder = tempfile::tempdir_in(world.folder.path())?;
        std::fs::create_dir(folder.path().join("pack"))?;
        let git = world.git(repo).quarantined(folder.path());
        git.command(&["index-pack", "--stdin", "--fix-thin"]).stdin(pack.try_clone()?).output()?;
        let violation = self.updates.iter().find_map(|update| {
            world.check_ref_update(caller, repo, &git, &update.name, update.new.as_deref()).err()
        });
        Ok(violation.map(|violation| violation.to_string()))
    }

    fn rejection(&self, reason: &str) -> Reply {
        let packet = |text: &str| format!("{:04x}{text}", text.len() + FLUSH.len());
        let mut lines = vec![packet("unpack ok\n")];
        lines.extend(
            self.updates.iter().map(|update| packet(&format!("ng {} {reason}\n", update.name))),
        );
        lines.push(FLUSH.into());
        if self.side_band {
            lines = lines
                .iter()
                .map(|line| packet(&format!("\x01{line}")))
                .chain([FLUSH.into()])
                .collect();
        }
        Reply::bytes(200, "application/x-git-receive-pack-result", lines.concat())
    }
}

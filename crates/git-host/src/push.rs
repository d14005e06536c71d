//! `git-receive-pack`. Each ref of a push is a call of its own, and they wait for approval together.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::{
    body::Body,
    http::{HeaderMap, StatusCode},
    response::Response,
};
use futures_util::future::join_all;
use novo_git_boundary::{
    BRANCHES_AND_TAGS, BranchName, ClientPush, OfferedRefs, SpooledPack,
    protocol::{self, Command, Malformed, PREFIX_BYTES, PushRequest},
};
use novo_runtime::{AgentSetup, CallRequest, CallStatus, GatewayError, RunAccess, ToolCall};
use novo_tool_catalog::github::{ClientPushTools, GitUse::Push};
use novo_tools::{ErrorCode, RETRY_OF, ToolFamily, visible};
use serde_json::{Map, Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, DuplexStream},
    sync::mpsc,
    time::{sleep, timeout},
};

use crate::{
    bodies::{self, Reader},
    caller::Caller,
    failure::Failure,
    git_reply,
    verdict::Refusal,
};

const TAKE_BRANCH: &str = "take-branch";
const DELETE_BRANCH: &str = "github_delete_branch";
const MAX_REFS: usize = 16;
const MAX_SECTION_BYTES: usize = 256 << 10;
const MAX_OPTION_BYTES: usize = 100;
/// For the commands to arrive, and for the rest of a push that is refused unread.
const PATIENCE: Duration = Duration::from_mins(1);
const KEEP_ALIVE: Duration = Duration::from_secs(5);

pub(crate) async fn advertise(caller: &Caller) -> Result<String, Failure> {
    let (git, mut listed) = (caller.git(Push)?, None);
    let read = async {
        listed = Some(git.boundary().offered_refs(&git.permit, BRANCHES_AND_TAGS).await?);
        Ok(git.audience())
    };
    caller.host.gateway.calls().note_preparation(&caller.access, read).await?;
    let offered = Arc::new(listed.ok_or(GatewayError::Interrupted)?);
    caller.keep_listing(&git, Push, offered.clone());
    Ok(protocol::advertise_push(&offered))
}

pub(crate) async fn serve(
    caller: Caller,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Failure> {
    let mut reader = bodies::decoded(&headers, body)?;
    let (request, options) = timeout(PATIENCE, read_head(&mut reader))
        .await
        .map_err(|_| Failure::new(StatusCode::REQUEST_TIMEOUT, "the commands did not arrive"))??;
    let body = if request.commands.is_empty() {
        // Git tries its credential with an empty push before it sends a large one.
        Body::empty()
    } else {
        let received = Received::of(caller, &request, &options, &mut reader).await;
        if received.is_err() {
            // A client that is still sending would see a broken connection instead of the answer.
            let _ = timeout(PATIENCE, tokio::io::copy(&mut reader, &mut tokio::io::sink())).await;
        }
        bodies::written_by(|sink| async move { drop(answer(request, received, sink).await) })
    };
    Ok(git_reply("git-receive-pack", "result", body))
}

/// The commands and the options, which leaves the reader at the pack.
async fn read_head(reader: &mut Reader) -> Result<(PushRequest, Vec<String>), Malformed> {
    let request = PushRequest::read(&read_section(reader).await?)?;
    let options = if request.has_options { read_section(reader).await? } else { Vec::new() };
    Ok((request, PushRequest::read_options(&options)?))
}

/// The packets before the next flush.
async fn read_section(reader: &mut Reader) -> Result<Vec<u8>, Malformed> {
    let (mut section, cut) = (Vec::new(), |_| Malformed("it ends before its commands do"));
    while section.len() < MAX_SECTION_BYTES {
        let mut prefix = [0; PREFIX_BYTES];
        reader.read_exact(&mut prefix).await.map_err(cut)?;
        let Some(length) = protocol::content_bytes(prefix)? else { return Ok(section) };
        section.extend(prefix);
        let start = section.len();
        section.resize(start + length, 0);
        reader.read_exact(&mut section[start..]).await.map_err(cut)?;
    }
    Err(Malformed("it has too many commands"))
}

async fn answer(
    request: PushRequest,
    received: Result<Received, Failure>,
    mut sink: DuplexStream,
) -> std::io::Result<()> {
    let (say, mut said) = mpsc::unbounded_channel::<String>();
    let (commands, has_side_band) = (&request.commands, request.has_side_band);
    let deciding = async move {
        let refusals = match received {
            Ok(received) => join_all(commands.iter().map(|each| received.run(each, &say))).await,
            Err(failure) => vec![Some(Refusal::from(failure)); commands.len()],
        };
        let mut messages: Vec<_> = refusals.iter().flatten().map(|each| &each.message).collect();
        messages.dedup();
        for message in messages {
            let _ = say.send(message.clone());
        }
        refusals
    };
    let telling = async {
        loop {
            let packet = tokio::select! {
                message = said.recv() => match message {
                    Some(message) => protocol::remark(&message),
                    None => return std::io::Result::Ok(()),
                },
                () = sleep(KEEP_ALIVE) => protocol::keep_alive(),
            };
            if has_side_band {
                sink.write_all(packet.as_bytes()).await?;
            }
        }
    };
    let (refusals, told) = tokio::join!(deciding, telling);
    told?;
    let shown = |Refusal { reason, message }| if has_side_band { reason } else { message };
    let reasons: Vec<_> = refusals.into_iter().map(|refusal| refusal.map(shown)).collect();
    sink.write_all(request.report(&reasons).as_bytes()).await
}

/// A push whose pack is on disk.
struct Received {
    caller: Caller,
    pack: Arc<dyn SpooledPack>,
    shown: Option<Arc<OfferedRefs>>,
    takes_branch: bool,
}

impl Received {
    async fn of(
        caller: Caller,
        request: &PushRequest,
        options: &[String],
        pack: &mut Reader,
    ) -> Result<Self, Failure> {
        let refuse = |message| Err(Failure::new(StatusCode::BAD_REQUEST, message));
        if let Some(unknown) = options.iter().find(|option| *option != TAKE_BRANCH) {
            let unknown = visible(unknown, MAX_OPTION_BYTES);
            return refuse(format!("`{unknown}` is no push option here. There is `{TAKE_BRANCH}`"));
        }
        if request.commands.len() > MAX_REFS {
            return refuse(format!("push at most {MAX_REFS} refs at once"));
        }
        let git = caller.git(Push)?;
        let pack = git.boundary().remote().spool(&git.permit, pack).await?;
        let shown = caller.listing(&git, Push);
        caller.forget_listing(&git, Push);
        Ok(Self { caller, pack, shown, takes_branch: !options.is_empty() })
    }

    /// Makes one command's call, and repeats it once a person has decided.
    async fn run(&self, command: &Command, say: &mpsc::UnboundedSender<String>) -> Option<Refusal> {
        let gateway = &self.caller.host.gateway;
        let patience = gateway.settings().approval_wait;
        // What the client was shown is out of date by the time of a repeat.
        let mut shown = self.shown.clone();
        let is_forced = &AtomicBool::new(false);
        let call = |access| self.settle(access, command, shown.take(), is_forced);
        let on_waiting = |call: &ToolCall| {
            if let Some(url) = call.approval_id.map(|id| gateway.approval_url(id)) {
                let (name, seconds) = (branch_of(command), patience.as_secs());
                let _ =
                    say.send(format!("`{name}` needs approval. Waiting up to {seconds} s: {url}"));
            }
        };
        let access = self.caller.access.clone();
        match gateway.calls().call_until_decided(access, patience, call, on_waiting).await {
            Ok(call) => {
                let mut refusal = Refusal::of(gateway, &call)?;
                if let Some(advice) = self.advice(command, &call).await {
                    refusal.message = format!("{}. {advice}", refusal.message);
                }
                Some(refusal)
            }
            Err(error) => Some(Failure::from(error).into()),
        }
    }

    /// What can be done about an existing branch that the thread may not write.
    async fn advice(&self, command: &Command, call: &ToolCall) -> Option<String> {
        let code = call.error.as_ref()?.code;
        let is_not_ours = matches!(code, ErrorCode::BranchNotOwned | ErrorCode::BranchNotAllowed);
        if !is_not_ours || self.takes_branch || command.old.is_none() || command.new.is_none() {
            return None;
        }
        let (git, branch) =
            (self.caller.git(Push).ok()?, branch_of(command).parse::<BranchName>().ok()?);
        let default = self.shown.as_ref().map(|shown| &shown.default_branch);
        git.write_warning(self.caller.access.thread(), &branch, default).await.ok()?
    }

    /// Makes the call, and then says for git what an agent would add to its input.
    async fn settle(
        &self,
        access: RunAccess,
        command: &Command,
        shown: Option<Arc<OfferedRefs>>,
        is_forced: &AtomicBool,
    ) -> Result<ToolCall, GatewayError> {
        let mut input = self.caller.input();
        input.insert("branch".into(), branch_of(command).into());
        if self.takes_branch && command.new.is_some() {
            input.insert("takeBranch".into(), true.into());
        }
        if is_forced.load(Relaxed) {
            input.insert("force".into(), true.into());
        }
        let mut call = self.call(&access, command, &input, shown.clone()).await?;
        // The protocol has no word for force, but git sends a rewrite only when it is given one.
        if detail(&call, "field") == Some("force") {
            is_forced.store(true, Relaxed);
            input.insert("force".into(), true.into());
            call = self.call(&access, command, &input, shown).await?;
        }
        // A repeat sends nothing, and looks at GitHub for what became of the write.
        if call.status == CallStatus::OutcomeUnknown && !call.replayed {
            call = self.call(&access, command, &input, None).await?;
        }
        // Running git again is the only way that it has to ask for a retry.
        if detail(&call, "verdict") == Some("not_found") {
            input.insert(RETRY_OF.into(), json!(call.action_id));
            call = self.call(&access, command, &input, None).await?;
        }
        Ok(call)
    }

    async fn call(
        &self,
        access: &RunAccess,
        Command { old, new, .. }: &Command,
        input: &Map<String, Value>,
        shown: Option<Arc<OfferedRefs>>,
    ) -> Result<ToolCall, GatewayError> {
        let (gateway, access) = (&self.caller.host.gateway, access.clone());
        let request =
            |name: &str| CallRequest { id: None, name: name.into(), input: Some(input.clone()) };
        let Some(new) = new.clone() else {
            return gateway.call_tool(access, request(DELETE_BRANCH)).await;
        };
        let push = ClientPush { old: old.clone(), new, pack: self.pack.clone(), shown };
        let own = gateway.clone();
        let provider = move |setup: &AgentSetup<'_>| {
            let tools = own.calls().github_tools_of(setup)?;
            Some(Arc::new(ClientPushTools { tools, push: push.clone() }) as Arc<dyn ToolFamily>)
        };
        gateway.calls().call_through(access, request(Push.tool()), Arc::new(provider)).await
    }
}

/// Any other ref keeps its full name, for which it is refused.
fn branch_of(command: &Command) -> String {
    match command.name.strip_prefix("refs/heads/") {
        Some(branch) => branch.to_owned(),
        None => format!("refs/{}", command.name.strip_prefix("refs/").unwrap_or(&command.name)),
    }
}

fn detail<'a>(call: &'a ToolCall, name: &str) -> Option<&'a str> {
    call.error.as_ref()?.details.get(name)?.as_str()
}

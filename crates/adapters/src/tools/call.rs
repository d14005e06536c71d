//! Calling an imported tool.

use std::sync::Arc;

use http::{Method, StatusCode};
use novo_journal::{Evidence, Outcome};
use novo_signing::Digest;
use novo_tools::{
    Audience, Call, CallContext, Disclosure, Effect, ErrorCode, Plan, Read, Repeat, Reply, Text,
    ToolError, Write, no_such_tool, visible,
};
use serde_json::{Map, Value, json};

use super::{
    AdapterTools, MAX_SUMMARY_BYTES,
    catalog::{Target, Tool},
    held,
    present::Presenter,
    shape::Shape,
    source::Source,
};
use crate::{
    Failure, HttpReply, HttpRequest, MAX_REPLY_BYTES, RemoteResult, RemoteTool, Sign,
    ToolServerSession, adapters::Freshness, openapi::Prepared, schema::arguments,
    secrets::Credential,
};

/// A call that has been read and checked, and has not been sent.
struct Bound {
    tools: AdapterTools,
    context: CallContext,
    source: Source,
    tool: Arc<Tool>,
}

enum Request {
    Http(Box<Prepared>),
    Remote(Arc<dyn ToolServerSession>, Arc<RemoteTool>, Map<String, Value>),
}

impl AdapterTools {
    pub(super) async fn bind_imported(
        &self,
        context: &CallContext,
        source: Source,
        name: &str,
        mut input: Map<String, Value>,
    ) -> Result<Call, ToolError> {
        let attached = self.attachments.tool_sources().find(|(id, _)| *id == source.id());
        let approval = attached.map(|(_, approval)| approval).unwrap_or_default();
        let (catalog, refusal) = match self.catalog_for_call(context, &source).await {
            Ok(catalog) => (catalog, self.require_skill(context, source.gates()).await.err()),
            // A write that the source took before it failed must still replay.
            Err(error) => match self.adapters.catalogs.known(&source, context.run).await {
                Some(catalog) => (catalog, Some(error)),
                None => return Ok(Call::Write(Write::new(input, error))),
            },
        };
        if catalog.held.iter().any(|each| each == name) {
            return Ok(Call::Write(Write::new(input, held::refusal(&source))));
        }
        let tool = catalog.find(name).ok_or_else(|| no_such_tool(name))?.clone();
        let shape = catalog.shape_of(name).await.ok_or_else(|| no_such_tool(name))?;
        let (request, summary) = request(&source, &tool, &shape, &mut input)?;
        let accepts_private_data = source.gates().accepts_private_data;
        let (digest, repeat) = (request.digest(&source, &tool), request.repeat(&source));
        let effect = tool.effect;
        let bound = Bound { tools: self.clone(), context: context.clone(), source, tool };
        let write = match (effect, refusal) {
            (Effect::Read, None) => {
                let read = Read::new(bound.read(request));
                return Ok(Call::Read(if accepts_private_data {
                    Read { input: Some(input), ..read }
                } else {
                    let disclosure = Disclosure { input, summary, request: digest };
                    Read { disclosure: Some(disclosure.into()), ..read }
                }));
            }
            (Effect::Read, Some(refusal)) => return Err(refusal),
            (Effect::Write, None) => {
                let verify = catalog.verifying_read(&bound.tool, &input);
                let evidence = Evidence { verify, ..Evidence::default() };
                let plan = Plan::after(summary, bound.ready(request));
                Write::new(input, Plan { request: Some(digest), evidence, ..plan })
            }
            (Effect::Write, Some(refusal)) => Write::new(input, refusal),
        };
        let destination =
            if accepts_private_data { Audience::Internal } else { Audience::External };
        Ok(Call::Write(Write { destination, approval, repeat, ..write }))
    }
}

impl Request {
    /// Where it goes, as whom, and what the description or the server makes of it. With the input,
    /// that is all that it does.
    fn digest(&self, source: &Source, tool: &Tool) -> Digest {
        let target = match self {
            Self::Http(request) => {
                let line = [json!(request.method.as_str()), json!(request.url)];
                line.into_iter().chain(request.defaults.iter().cloned()).collect::<Value>()
            }
            Self::Remote(_, remote, _) => {
                json!([remote.name, source.server_url(), tool.revision()])
            }
        };
        Digest::of(json!([source.id(), source.gates().auth, target]).to_string())
    }

    fn repeat(&self, source: &Source) -> Repeat {
        let sets_state = match self {
            // A patch of fields sets them, but a list of operations can add the same item twice.
            Self::Http(request) if request.method == Method::PATCH => {
                !request.body.starts_with(b"[")
            }
            Self::Http(request) => request.method.is_idempotent(),
            Self::Remote(_, tool, _) => {
                source.gates().is_trusted && tool.annotations["idempotentHint"] == true
            }
        };
        if sets_state { Repeat::SetsState } else { Repeat::Duplicates }
    }
}

/// Brings `input` into its normal form, and gives the request and a line that describes it.
fn request(
    source: &Source,
    tool: &Tool,
    shape: &Shape,
    input: &mut Map<String, Value>,
) -> Result<(Request, String), ToolError> {
    let schema = &shape.spec.input_schema;
    let (request, action) = match &tool.target {
        Target::Operation { operation, .. } => {
            let request = operation.prepare(schema, input)?;
            let action = format!("Send {} {} to", request.method, request.url.path());
            (Request::Http(request.into()), action)
        }
        Target::Remote { tool: remote, label, session, .. } => {
            arguments::normalize(schema, input)?;
            let arguments = shape.with_original_names(input.clone());
            let action = format!("Call `{label}` on");
            (Request::Remote(session.clone(), remote.clone(), arguments), action)
        }
    };
    Ok((request, format!("{} {source}", visible(&action, MAX_SUMMARY_BYTES))))
}

impl Bound {
    async fn read(self, request: Request) -> Result<Reply, ToolError> {
        let credential = self.credential(Freshness::Recent).await?;
        self.send(request, &credential).await.map_err(|failure| self.failed(&failure))?
    }

    async fn ready(self, request: Request) -> Result<impl Future<Output = Outcome>, ToolError> {
        let (adapters, organization) = (&self.tools.adapters, self.context.organization);
        let current = adapters.source(organization, self.source.id(), Freshness::Current).await?;
        if current.version() != self.source.version() {
            let message = format!("{} was changed a moment ago. Repeat the call", self.source);
            return Err(ToolError::new(ErrorCode::ToolNotAvailable, message));
        }
        let credential = self.credential(Freshness::Current).await?;
        Ok(async move {
            match self.send(request, &credential).await {
                Ok(result) => result.map_or_else(Outcome::Failed, Outcome::Completed),
                Err(failure @ Failure::NotDone(_)) => Outcome::Failed(self.failed(&failure)),
                Err(failure) => Outcome::Unknown { cause: self.failed(&failure).message },
            }
        })
    }

    async fn credential(&self, freshness: Freshness) -> Result<Credential, ToolError> {
        let (organization, auth) = (self.context.organization, self.source.gates().auth);
        let credential = self.tools.adapters.credential(organization, auth, freshness).await;
        credential.map_err(|failure| self.failed(&failure))
    }

    fn failed(&self, failure: &Failure) -> ToolError {
        ToolError::new(ErrorCode::AdapterFailed, format_args!("{} failed: {failure}", self.source))
    }

    /// The outer error is the source's failure, and the inner one is the tool's own.
    async fn send(
        &self,
        request: Request,
        credential: &Credential,
    ) -> Result<Result<Reply, ToolError>, Failure> {
        match request {
            Request::Http(request) => self.send_to_api(&request, credential).await.map(Ok),
            Request::Remote(session, tool, arguments) => {
                let result = self.send_to_server(&*session, &tool, &arguments, credential).await?;
                Ok(self.presenter().remote_reply(result, credential).await)
            }
        }
    }

    /// The end of its run cancels a read. A write gets one more timeout, so that its outcome is known.
    /// So does any call once the node is stopping, whatever progress it reports.
    async fn send_to_server(
        &self,
        session: &dyn ToolServerSession,
        tool: &RemoteTool,
        arguments: &Map<String, Value>,
        credential: &Credential,
    ) -> Result<RemoteResult, Failure> {
        let Self { tools, context, source, .. } = self;
        let (catalogs, timeout) = (&tools.adapters.catalogs, source.gates().timeout);
        let abandoned = async {
            catalogs.end_of(context.run).await;
            if self.tool.effect == Effect::Write {
                tokio::time::sleep(timeout).await;
            }
        };
        let stopped = async {
            tools.adapters.stopping().await;
            tokio::time::sleep(timeout).await;
        };
        let answer = tokio::select! {
            biased;
            answer = session.call(tool, arguments, &credential.headers, timeout) => answer,
            () = abandoned => return Err(Failure::Uncertain("the run ended before it answered".into())),
            () = stopped => return Err(Failure::Uncertain("the gateway stopped before it answered".into())),
        };
        match answer {
            Ok(result) => {
                catalogs.standings.note_answer(source, context.run);
                Ok(result)
            }
            Err(mut failed) => {
                if failed.sign == Sign::Refusal {
                    credential.retire_token();
                }
                failed.failure = credential.hidden_in_failure(failed.failure);
                tools.note_failed_call(context, source, &failed).await;
                Err(failed.failure)
            }
        }
    }

    /// If the API has withdrawn an access token, a read is repeated with a new one. A write never is.
    async fn send_to_api(
        &self,
        request: &Prepared,
        credential: &Credential,
    ) -> Result<Reply, Failure> {
        let (reply, is_stale) = self.exchange(request, credential).await?;
        let operation = self.tool.operation().expect("an HTTP request is an operation's");
        if !is_stale {
            return Ok(self.presenter().http_reply(reply, operation, credential).await);
        }
        if self.tool.effect == Effect::Write {
            let cause =
                "it answered HTTP 401 to its access token. Repeat the call to use a new one";
            return Err(Failure::NotDone(cause.into()));
        }
        let (organization, auth) = (self.context.organization, self.source.gates().auth);
        let renewed = self.tools.adapters.credential(organization, auth, Freshness::Recent).await?;
        let (reply, _) = self.exchange(request, &renewed).await?;
        Ok(self.presenter().http_reply(reply, operation, &renewed).await)
    }

    /// The reply, and whether it refuses an access token that had served before.
    async fn exchange(
        &self,
        request: &Prepared,
        credential: &Credential,
    ) -> Result<(HttpReply, bool), Failure> {
        let reply = self.tools.adapters.http.send(HttpRequest {
            method: request.method.clone(),
            url: request.url.clone(),
            headers: credential.sign(request.headers.clone()),
            secret_query: credential.query.clone(),
            body: request.body.clone(),
            timeout: self.source.gates().timeout,
            max_reply_bytes: MAX_REPLY_BYTES,
        });
        let reply = reply.await.map_err(|failure| credential.hidden_in_failure(failure))?;
        let is_stale = reply.status == StatusCode::UNAUTHORIZED && credential.retire_token();
        Ok((reply, is_stale))
    }

    fn presenter(&self) -> Presenter {
        let gates = self.source.gates();
        Presenter {
            context: self.context.clone(),
            tool: self.tool.name.clone(),
            author: (!gates.is_trusted).then(|| self.source.to_string()),
            max_bytes: gates.max_result_bytes.unwrap_or(Text::DEFAULT_CAP),
            archive: self.tools.results(|artifacts| artifacts.overflow),
        }
    }
}

//! Calling an imported tool.

use std::{borrow::Cow, sync::Arc};

use http::header;
use novo_journal::Outcome;
use novo_tool_catalog::{
    BoxFuture, Call, CallContext, Effect, ErrorCode, Reply, ToolError, no_such_tool, visible,
};
use serde::Serialize;
use serde_json::{
    Map, Value, json,
    value::{RawValue, to_raw_value},
};

use super::{
    AdapterTools,
    catalog::{Target, Tool},
    discovery::within,
    present::Presenter,
    source::Source,
    steps::{self, Steps},
};
use crate::{
    Failure, HttpReply, HttpRequest, MAX_REPLY_BYTES, RemoteResult, RemoteTool, ToolServerSession,
    adapters::Freshness,
    openapi::Prepared,
    schema::{arguments, list},
    secrets::Credential,
    transport::is_shallow,
};

/// Outputs are kept in events and in the journal.
const MAX_OUTPUT_BYTES: usize = 1024 * 1024;
const MAX_SUMMARY_BYTES: usize = 300;
/// The reply headers that tell a model how to go on. Others may hold a session.
const SHOWN_HEADERS: [header::HeaderName; 3] =
    [header::LOCATION, header::LINK, header::RETRY_AFTER];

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
        let (catalog, refusal) = match self.catalog(context, &source).await {
            Ok(catalog) => (catalog, self.require_skill(context, source.gates()).await.err()),
            // A write that the source took before it failed must still replay.
            Err(error) => match self.adapters.catalogs.known(&source, context.run).await {
                Some(catalog) => (catalog, Some(error)),
                None => return Ok(Call::Write(Steps::refused(error).into_write(input, approval))),
            },
        };
        let tool = catalog.find(name).ok_or_else(|| no_such_tool(name))?.clone();
        let (request, summary) = request(&source, &tool, &mut input)?;
        let effect = tool.effect;
        let bound = Bound { tools: self.clone(), context: context.clone(), source, tool };
        let steps = match (effect, refusal) {
            (Effect::Read, None) => return Ok(steps::read(bound.read(request))),
            (Effect::Read, Some(refusal)) => return Err(refusal),
            (Effect::Write, None) => {
                let verify = catalog.verifying_read(&bound.tool, &input);
                Steps::new(summary, verify, bound.ready(request))
            }
            (Effect::Write, Some(refusal)) => Steps::refused(refusal),
        };
        Ok(Call::Write(steps.into_write(input, approval)))
    }
}

/// Brings `input` into its normal form, and gives the request and a line that describes it.
fn request(
    source: &Source,
    tool: &Tool,
    input: &mut Map<String, Value>,
) -> Result<(Request, String), ToolError> {
    let schema = &tool.spec().input_schema;
    let (request, action) = match &tool.target {
        Target::Operation { operation, api } => {
            operation.drop_unused(input);
            arguments::normalize(schema, input)?;
            let request = operation.prepare(&api.0, schema, input)?;
            let action = format!("Send {} {} to", request.method, request.url.path());
            (Request::Http(request.into()), action)
        }
        Target::Remote { tool: remote, session } => {
            arguments::normalize(schema, input)?;
            let arguments = tool.with_original_names(input.clone());
            let action = format!("Call `{}` on", remote.name);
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

    async fn ready(self, request: Request) -> Result<BoxFuture<Outcome>, ToolError> {
        let (adapters, organization) = (&self.tools.adapters, self.context.organization);
        let current = adapters.source(organization, self.source.id(), Freshness::Current).await?;
        if current.record().version != self.source.record().version {
            let message = format!("{} was changed a moment ago. Repeat the call", self.source);
            return Err(ToolError::new(ErrorCode::ToolNotAvailable, message));
        }
        let credential = self.credential(Freshness::Current).await?;
        Ok(Box::pin(async move {
            match self.send(request, &credential).await {
                Ok(result) => result.map_or_else(Outcome::Failed, Outcome::Completed),
                Err(failure @ Failure::NotDone(_)) => Outcome::Failed(self.failed(&failure)),
                Err(failure) => Outcome::Unknown { cause: self.failed(&failure).message },
            }
        }))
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
        let timeout = self.source.gates().timeout;
        match request {
            Request::Http(request) => {
                let Prepared { method, url, mut headers, body } = *request;
                headers.extend(credential.headers.clone());
                let max_reply_bytes = MAX_REPLY_BYTES;
                let request = HttpRequest { method, url, headers, body, timeout, max_reply_bytes };
                let reply = self.tools.adapters.http.send(request).await?;
                Ok(Ok(self.http_reply(reply, credential).await))
            }
            Request::Remote(session, tool, arguments) => {
                match within(timeout, session.call(&tool, &arguments, &credential.headers)).await {
                    Ok(result) => Ok(self.remote_reply(result, credential).await),
                    Err(failure) => {
                        let failure = credential.hidden_in_failure(failure);
                        self.tools
                            .drop_out(&self.context, &self.source, &failure.to_string())
                            .await;
                        Err(failure)
                    }
                }
            }
        }
    }

    /// Whatever its status, a reply is the tool's output.
    async fn http_reply(&self, reply: HttpReply, credential: &Credential) -> Reply {
        let mut heading = vec![format!("HTTP {}", reply.status)];
        heading.extend(
            reply.cut_short.iter().map(|cause| format!("The reply is incomplete: {cause}.")),
        );
        let (mut headers, mut content) = (Map::new(), String::new());
        for name in SHOWN_HEADERS {
            if let Some(value) =
                reply.headers.get(&name).map(|value| credential.hidden_in(value.as_bytes()))
            {
                content.extend([name.as_str(), ": ", &value, "\n"]);
                headers.insert(name.to_string(), value.into());
            }
        }
        let is_text =
            str::from_utf8(&reply.body).err().is_none_or(|error| error.error_len().is_none());
        if !is_text {
            heading
                .push(format!("The body is {} bytes that are not UTF-8 text.", reply.body.len()));
        }
        let is_cut = reply.cut_short.is_some();
        let body =
            if is_text { credential.hidden_in_body(reply.body, is_cut) } else { String::new() };
        content.push_str(&body);
        let text = self.presenter().text(&heading, &content).await;
        let body = Body::of(&body);
        let (status, ok) = (reply.status.as_u16(), reply.status.is_success());
        reply_of(text, &HttpOutput { status, ok, headers, body })
    }

    async fn remote_reply(
        &self,
        result: RemoteResult,
        credential: &Credential,
    ) -> Result<Reply, ToolError> {
        let mut result = match result {
            RemoteResult::Returned(result) => result,
            RemoteResult::Declined(reason) => {
                json!({"isError": true, "content": [{"text": reason}]})
            }
        };
        credential.hide_in_strings(&mut result);
        let mut parts: Vec<_> = list(&result["content"]).iter().map(content_text).collect();
        if let (true, Some(data)) = (parts.is_empty(), result.get("structuredContent")) {
            parts.push(data.to_string().into());
        }
        let content = parts.join("\n");
        if result["isError"] == true {
            let message = self
                .presenter()
                .for_error()
                .text(&["The tool reported an error.".into()], &content)
                .await;
            return Err(ToolError::new(ErrorCode::ToolFailed, message));
        }
        let heading = content.is_empty().then(|| "The tool returned nothing.".to_owned());
        let text = self.presenter().text(heading.as_slice(), &content).await;
        if let Value::Object(fields) = &mut result {
            fields.retain(|name, value| {
                matches!(name.as_str(), "content" | "structuredContent") && is_shallow(value)
            });
        }
        Ok(reply_of(text, &result))
    }

    fn presenter(&self) -> Presenter {
        let gates = self.source.gates();
        Presenter {
            context: self.context.clone(),
            tool: self.tool.name.clone(),
            author: (!gates.is_trusted).then(|| self.source.to_string()),
            max_bytes: gates.max_result_bytes.unwrap_or(self.context.max_text_bytes),
            archive: self.tools.results(|artifacts| artifacts.overflow),
        }
    }
}

#[derive(Serialize)]
struct HttpOutput<'a> {
    status: u16,
    ok: bool,
    headers: Map<String, Value>,
    body: Body<'a>,
}

/// JSON is passed on unparsed, so that no number loses a digit.
#[derive(Serialize)]
#[serde(untagged)]
enum Body<'a> {
    Json(&'a RawValue),
    Text(&'a str),
}

impl<'a> Body<'a> {
    /// JSON that a strict parser refuses, or that is nested too deeply to store, counts as text.
    fn of(text: &'a str) -> Self {
        let is_storable = text.len() <= MAX_OUTPUT_BYTES
            && serde_json::from_str(text).is_ok_and(|value| is_shallow(&value));
        serde_json::from_str(text).ok().filter(|_| is_storable).map_or(Self::Text(text), Self::Json)
    }
}

/// One part of an MCP result. Images and audio are named, and stay in the call's `output`.
fn content_text(part: &Value) -> Cow<'_, str> {
    let resource = part.get("resource").unwrap_or(part);
    if let Some(text) = resource["text"].as_str() {
        return text.into();
    }
    let facts = [&part["type"], &resource["mimeType"], &resource["name"], &resource["uri"]];
    format!("[{}]", facts.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "))
        .into()
}

fn reply_of(text: String, output: &impl Serialize) -> Reply {
    let output = to_raw_value(output).expect("outputs are plain JSON data");
    Reply { output: bounded_output(output), text, url: None, head: None }
}

pub(super) fn bounded_output(output: Box<RawValue>) -> Box<RawValue> {
    let size = output.get().len();
    if size <= MAX_OUTPUT_BYTES {
        return output;
    }
    to_raw_value(&json!({"truncated": true, "size": size})).expect("a JSON value serializes")
}

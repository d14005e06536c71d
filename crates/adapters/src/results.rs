//! Result handlers: exporting artifacts, and archiving and recovering oversized results.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use novo_primitives::ResultHandlerId;
use novo_signing::Digest;
use novo_tools::{CallContext, ErrorCode, Reply, ToolError, visible};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    AdapterEvent, Adapters, Failure, ResultHandler, RunLog, adapters::Freshness, callback::Callback,
};

/// A reference is shown to the model whole, and must fit under the smallest result cap.
const MAX_REF_BYTES: usize = 1_024;
/// A handler may cut a slice through a character. Asking for this much more keeps that out of view.
const SLICE_MARGIN_BYTES: usize = 4;

/// One agent's result handler.
#[derive(Clone)]
pub(crate) struct Results {
    pub(crate) adapters: Arc<Adapters>,
    pub(crate) log: Arc<dyn RunLog>,
    pub(crate) handler: ResultHandlerId,
}

#[derive(Deserialize)]
struct Stored {
    r#ref: String,
}

#[derive(Deserialize)]
struct Slice {
    content: String,
}

impl Results {
    /// The same bytes from the same path of a thread always carry the same key.
    pub(crate) async fn export(
        &self,
        context: &CallContext,
        path: &str,
        bytes: &[u8],
    ) -> Result<Reply, ToolError> {
        let (digest, thread) = (Digest::of(bytes), context.thread.to_string());
        let key = Digest::of_parts(&[thread.as_bytes(), path.as_bytes(), digest.as_bytes()]);
        let mut artifact = json!({"path": path, "size": bytes.len(), "sha256": digest.to_string()});
        let mut fields = artifact.clone();
        fields["encoding"] = "base64".into();
        fields["content"] = BASE64_STANDARD.encode(bytes).into();
        let stored = self.store(context, "artifact.export", key, fields).await;
        let reference = stored.map_err(|failure| failed("export the file", &failure))?;

        let mut text = context.text();
        text.line(format_args!("Exported {} bytes as {reference}", bytes.len()));
        artifact["ref"] = reference.into();
        let reply = text.reply(&artifact);
        artifact["toolCallId"] = json!(context.call_id);
        self.log.emit(context, AdapterEvent::ArtifactExported, &artifact);
        Ok(reply)
    }

    /// Returns the reference under which this run may read `result` back.
    pub(crate) async fn archive(
        &self,
        context: &CallContext,
        tool: &str,
        result: &str,
    ) -> Option<String> {
        let key = Digest::of_parts(&[context.run.to_string().as_bytes(), result.as_bytes()]);
        let fields = json!({"toolCallId": context.call_id, "tool": tool, "size": result.len(), "content": result});
        let archived = async {
            let reference = self.store(context, "tool_result.archive", key, fields).await?;
            let flagged = self.log.set_flag(context, &archive_flag(&reference)).await;
            flagged.map_err(crate::AdapterError::from)?;
            Ok::<_, Failure>(reference)
        };
        let archived = archived.await;
        let mut report = match &archived {
            Ok(reference) => json!({"status": "archived", "ref": reference}),
            Err(failure) => json!({"status": "archive_failed", "error": failure.to_string()}),
        };
        report["tool"] = tool.into();
        report["size"] = result.len().into();
        self.report(context, report);
        archived.ok()
    }

    pub(crate) async fn recover(
        &self,
        context: &CallContext,
        reference: &str,
        offset: usize,
    ) -> Result<Reply, ToolError> {
        // One handler may hold the results of many agents.
        if !self.log.has_flag(context, &archive_flag(reference)).await? {
            return Err(ToolError::invalid_input("ref", "this run has archived no such result"));
        }
        let mut text = context.text();
        let length = text.room() + SLICE_MARGIN_BYTES;
        let fields = json!({"ref": reference, "offset": offset, "length": length});
        let key = Digest::of(format!("{}{fields}", context.run));
        let shape = r#"{"content": "..."}"#;
        let Slice { content } =
            match self.post(context, "tool_result.recover", key, fields, shape).await {
                Ok(slice) => slice,
                Err(failure) => {
                    let error = failure.to_string();
                    let report =
                        json!({"status": "recover_failed", "ref": reference, "error": error});
                    self.report(context, report);
                    return Err(failed("read the result back", &failure));
                }
            };
        let shown = text.fence("an archived tool result").prose(&content);
        let next = (shown.len() < content.len()).then(|| offset.saturating_add(shown.len()));
        match next {
            Some(next) => text.line(format_args!("Read on with offset {next}.")),
            None => text.line("That is the end of the result."),
        };
        Ok(text.reply(&json!({"content": shown, "offset": offset, "nextOffset": next})))
    }

    fn report(&self, context: &CallContext, mut report: Value) {
        report["toolCallId"] = json!(context.call_id);
        report["resultHandlerId"] = json!(self.handler);
        self.log.emit(context, AdapterEvent::ToolResultOverflow, &report);
    }

    async fn store(
        &self,
        context: &CallContext,
        kind: &str,
        key: Digest,
        fields: Value,
    ) -> Result<String, Failure> {
        let Stored { r#ref } = self.post(context, kind, key, fields, r#"{"ref": "..."}"#).await?;
        if r#ref.is_empty() || visible(&r#ref, MAX_REF_BYTES) != r#ref {
            let fault = format!("its `ref` is not one line of 1 to {MAX_REF_BYTES} bytes");
            return Err(Failure::Uncertain(fault));
        }
        Ok(r#ref)
    }

    async fn post<T: DeserializeOwned>(
        &self,
        context: &CallContext,
        kind: &str,
        key: Digest,
        mut body: Value,
        shape: &str,
    ) -> Result<T, Failure> {
        let handler = self.adapters.receiver::<ResultHandler>(
            context.organization,
            self.handler,
            Freshness::Current,
        );
        let handler = handler.await?;
        let key = key.to_string();
        body["id"] = json!(key);
        body["type"] = json!(kind);
        body["runId"] = json!(context.run);
        body["threadId"] = json!(context.thread);
        body["agentId"] = json!(context.agent);
        let callback = Callback { body, idempotency_key: Some(&key), ..Callback::default() };
        self.adapters.post(&handler, callback).await?.json(shape)
    }
}

fn archive_flag(reference: &str) -> String {
    format!("archived:{}", Digest::of(reference))
}

/// Every callback here is idempotent, so even one that may have arrived is safe to repeat.
fn failed(task: &str, failure: &Failure) -> ToolError {
    let message =
        format!("the result handler could not {task}: {failure}. It is safe to try again");
    ToolError::new(ErrorCode::AdapterFailed, message)
}

//! A read is served at once, unless a rule denies it, or a rule or the guard on data flow holds it.

use std::sync::Arc;

use novo_signing::Digest;
use novo_tool_catalog::github::tool_arguments;
use novo_tools::{Audience, Call, Disclosure, Read, Reply, ToolError, Write};
use serde_json::{Map, Value};

use super::{
    Calling,
    approvals::record::shown_input,
    decide::{Facts, Ruling, decide},
    record::Trace,
    rules::Seen,
};
use crate::DecidingRule;

impl Calling {
    /// Gives the read back if it may go. One that must be asked about becomes a write, so that it
    /// can wait for an approval and use it up.
    pub(super) async fn screen(
        &self,
        mut read: Read,
        trace: &mut Trace,
    ) -> Result<Call, ToolError> {
        trace.rule = self.judge_read(&read)?;
        let (destination, has_read_private) = match read.disclosure {
            Some(_) => {
                (Audience::External, self.gateway.has_read_private(&self.access.state).await?)
            }
            None => (Audience::Internal, false),
        };
        let then = trace.rule.as_ref().map(|rule| rule.then);
        match (decide(Facts::of_read(then, destination, has_read_private)), &trace.rule) {
            (Ruling::Allow, _) => Ok(Call::Read(read)),
            (Ruling::DenyByRule, Some(rule)) => Err(rule.denial()),
            _ => {
                let disclosure = read.disclosure.take().map(|disclosure| *disclosure);
                let disclosure = disclosure.unwrap_or_else(|| self.disclosure_of(&mut read));
                let write = self.tracked(read)?.held(disclosure);
                Ok(Call::Write(Write { destination, ..write }))
            }
        }
    }

    /// The same read, which puts on record that the thread has read something private before it
    /// gives any of that.
    pub(super) fn tracked(&self, read: Read) -> Result<Read, ToolError> {
        let (source, reply) = (read.source, read.reply);
        if !matches!(source, Audience::Private | Audience::Public) {
            return Ok(Read { reply, ..read });
        }
        let (gateway, state) = (self.gateway.clone(), Arc::clone(&self.access.state));
        let (family, repository) = (self.family()?, read.repository.clone());
        let reply = Box::pin(async move {
            if source == Audience::Private {
                gateway.note_private_read(&state).await?;
            }
            let reply: Result<Reply, ToolError> = reply.await;
            if source == Audience::Public && family.has_turned_private(repository.as_ref()) {
                gateway.note_private_read(&state).await?;
            }
            reply
        });
        Ok(Read { reply, ..read })
    }

    fn judge_read(&self, read: &Read) -> Result<Option<DecidingRule>, ToolError> {
        let Some(rules) = self.rulebook()?.filter(|_| !read.is_exempt) else { return Ok(None) };
        let repository = read.repository.as_ref();
        let input = match normal_input(read) {
            Some(input) => Some(shown_input(input, repository)),
            // An edge's request is not the tool's input, and must not pass for it.
            None if self.edge_provider.is_some() => None,
            None => Some(shown_input(&self.sent_input(), repository)),
        };
        let seen = self.seen(read.effect, input.as_ref(), repository, &read.spans);
        let schemas = input.is_none().then(|| tool_arguments(&self.name)).flatten();
        let names: Option<Vec<&str>> =
            schemas.as_ref().map(|it| it.keys().map(String::as_str).collect());
        let arguments = names.as_deref();
        let judgement =
            Seen { arguments, files: Some(&[]), owned: Some(false), ..seen }.judged_by(rules);
        Ok(self.deciding_rule(&judgement))
    }

    fn disclosure_of(&self, read: &mut Read) -> Disclosure {
        let place = read.repository.as_ref().map(|repository| format!(" in {}", repository.name));
        Disclosure {
            input: read.input.take().unwrap_or_else(|| self.sent_input()),
            summary: format!("Call {}{}", self.shown_name(), place.unwrap_or_default()),
            request: Digest::of(&self.name),
        }
    }
}

pub(crate) fn normal_input(read: &Read) -> Option<&Map<String, Value>> {
    read.input.as_ref().or(read.disclosure.as_ref().map(|disclosure| &disclosure.input))
}

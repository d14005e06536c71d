//! Keeps the notes by which a command that is run again repeats none of its writes.

use std::slice;

use novo_api_boundary::writes::{Call, Facts, FirstStep, Step};
use novo_grants::RepositoryId;
use novo_journal::{CallId, Note};
use novo_tools::{ErrorCode, ToolError};
use serde_json::Value;

use crate::{caller::Caller, failure::Failure, writes::Writing};

impl Caller {
    /// Whether this thread's `gh` has lately begun to open a pull request from `branch`.
    pub(crate) async fn has_begun_opening(
        &self,
        repository: RepositoryId,
        branch: &str,
    ) -> Result<bool, ToolError> {
        let context = self.context();
        let note = self.github.note(&context, repository, Step::note_on_branch(branch));
        Ok(read(&note).await?.is_some_and(|step| step.is_remembered(context.ambient.now())))
    }
}

async fn read(note: &Note) -> Result<Option<FirstStep>, ToolError> {
    Ok(note.read::<Option<FirstStep>>().await?.flatten())
}

async fn write(note: &Note, step: Option<FirstStep>) -> Result<(), ToolError> {
    Ok(note.write(&step).await?)
}

impl Writing<'_> {
    /// Makes the write's calls, and gives the last one's output.
    pub(crate) async fn send_as_part_of_command(&self, calls: &[Call]) -> Result<Value, Failure> {
        let step = calls.first().and_then(|first| Some((first, self.placed.step(first)?)));
        let Some((first, step)) = step else { return self.send_all(calls).await };
        let (Step::OpensIssue(name)
        | Step::OpensPull(name)
        | Step::Comments(name)
        | Step::ChangesState(name)) = &step;
        let context = self.caller.context();
        let note = self.caller.github.note(&context, self.placed.repository().id, name.clone());
        let (earlier, now) = (read(&note).await?, context.ambient.now());
        let equal = earlier.clone().filter(|earlier| earlier.equals(first, now));

        let repeated = match step {
            Step::ChangesState(_) => {
                let comment = earlier.filter(|comment| comment.leads_to_change_at(now));
                return self.send_after_comment(calls, &note, comment).await;
            }
            Step::Comments(_) => equal.filter(|comment| comment.is_followed),
            Step::OpensIssue(_) => self.if_still_open(equal).await?,
            Step::OpensPull(_) => match self.facts.open_pull_request() {
                Some(url) => Some(equal.ok_or_else(|| already_open(url))?),
                // Noted before it is sent, since its reply may be lost.
                None => write(&note, Some(FirstStep::new(first, now))).await.map(|()| None)?,
            },
        };
        let is_followed = repeated.as_ref().is_some_and(|step| step.is_followed);
        let id: Option<CallId> = repeated.and_then(|step| step.call);
        let sent = self.send(first, id).await?;

        let mut step = FirstStep::new(first, context.ambient.now());
        (step.call, step.number) = (Some(sent.id), sent.output["number"].as_u64());
        step.is_followed = is_followed;
        write(&note, Some(step)).await?;
        Ok(sent.output)
    }

    /// The mark is made first, so that it stands however the calls end.
    async fn send_after_comment(
        &self,
        calls: &[Call],
        note: &Note,
        comment: Option<FirstStep>,
    ) -> Result<Value, Failure> {
        let Some(mut comment) = comment else { return self.send_all(calls).await };
        comment.is_followed = true;
        write(note, Some(comment)).await?;
        let output = self.send_all(calls).await?;
        write(note, None).await?;
        Ok(output)
    }

    async fn if_still_open(&self, step: Option<FirstStep>) -> Result<Option<FirstStep>, ToolError> {
        let Some(number) = step.as_ref().and_then(|step| step.number) else { return Ok(None) };
        let repository = self.placed.repository();
        let lookup = Facts::lookup(repository, number);
        let response = self.caller.github.read(slice::from_ref(repository), &lookup).await?;
        let is_open = Facts::read(&response, repository.id)?.is_open();
        Ok(step.filter(|_| is_open))
    }
}

fn already_open(url: &str) -> ToolError {
    let message =
        format!("a pull request for that branch already exists: {url} . Use `gh pr edit`");
    ToolError::new(ErrorCode::GithubRejected, message)
}

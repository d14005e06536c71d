//! The checkout's state, beside what GitHub has.

use novo_grants::{Permission::Contents, Permissions};
use novo_tools::{Reply, ToolError, visible};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{MAX_NAME_BYTES, position};
use crate::github::{
    context::Github,
    declare::{ReadTool, Tool},
};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Status {}

impl Tool for Status {
    const NAME: &'static str = "github_status";
    const DESCRIPTION: &'static str = "Show the checkout's branch, HEAD and uncommitted changes, \
        and whether GitHub has moved since the last checkout or push.";
    const PERMISSIONS: Permissions = Permissions::read(Contents);
}

impl ReadTool for Status {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let mut status = github.git().status(&github.checkout()?).await?;
        let mut text = github.text();
        text.line(format_args!(
            "{} is in the folder `{}`, {}.",
            github.name(),
            visible(&status.path, MAX_NAME_BYTES),
            position(status.branch.as_deref(), status.sha.as_ref())
        ));
        match &status.remote_sha {
            None => text.line("GitHub has no such branch."),
            same if *same == status.sha => text.line("GitHub has it at the same commit."),
            Some(other) => text.line(format_args!("GitHub has it at {other}.")),
        };
        for branch in &status.outdated {
            let branch = visible(branch.as_str(), MAX_NAME_BYTES);
            text.line(format_args!(
                "`{branch}` has moved on GitHub. github_checkout {{\"fetchOnly\": true}} fetches \
                 it as origin/{branch}, and stays on this branch."
            ));
        }
        if status.changes.is_empty() {
            text.line("Nothing is uncommitted.");
            return Ok(text.reply(&status));
        }
        let mut fence = text.fence("uncommitted changes");
        let fitting =
            status.changes.iter().take_while(|each| fence.row(&[&each.status, &each.path]));
        let shown = fitting.count();
        drop(fence);
        status.has_more_changes |= shown < status.changes.len();
        status.changes.truncate(shown);
        if status.has_more_changes {
            text.line("There are more. List them with `git status` in the shell.");
        }
        Ok(text.reply(&status))
    }
}

//! What a checkout needs beyond its own commits: its submodules, and the agent's set-up command.
//!
//! Each is a call of its own. The tree names the submodules, and an agent can edit the tree, so
//! they must pass the rules and the guard on data flow as any other checkout does.

use novo_tools::{FollowUp, Text, visible};
use novo_workspace_git::{CheckedOut, StartPoint, Submodule};
use serde_json::{Map, Value};

use super::{MAX_NAME_BYTES, checkout::Checkout};
use crate::github::{context::Github, declare::Tool, targets::REPOSITORY};

const SET_UP: &str = include_str!("set-up.sh");
/// The longest that `shell` allows.
const SET_UP_SECONDS: u64 = 1800;
const MAX_NAMED_SUBMODULES: usize = 20;
/// The end of the output, which is where a failure is explained.
const SHOWN_LOG_BYTES: usize = 2000;

fn follow_up<const N: usize>(purpose: String, name: &str, input: [(&str, Value); N]) -> FollowUp {
    let input: Map<_, _> =
        input.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    FollowUp { purpose, name: name.to_owned(), input }
}

/// The checkouts of the granted submodules. The others are named in `text`.
pub(super) fn submodules(github: &Github, done: &CheckedOut, text: &mut Text) -> Vec<FollowUp> {
    let (mut follow_ups, mut left, mut is_any_missing) = (Vec::new(), 0, false);
    for Submodule { folder, commit, repository, is_moved } in &done.outstanding_submodules {
        let subject = format!("Submodule `{}`", visible(folder, MAX_NAME_BYTES));
        let reason = match repository {
            _ if *is_moved => format!("it stays where you moved it, and its pin is {commit}"),
            Some(name) if github.access.grant.repository(Some(name)).is_ok() => {
                let input = [
                    (REPOSITORY, name.to_string().into()),
                    ("ref", commit.as_str().into()),
                    ("submodule", folder.as_str().into()),
                ];
                follow_ups.push(follow_up(subject, Checkout::NAME, input));
                continue;
            }
            Some(name) => format!("{name} is not granted to this agent"),
            None => "it is not on this GitHub".to_owned(),
        };
        left += 1;
        is_any_missing |= !is_moved;
        if left <= MAX_NAMED_SUBMODULES {
            text.line(format_args!("{subject} was not fetched: {reason}."));
        }
    }
    if left > MAX_NAMED_SUBMODULES {
        text.line(format_args!("Nor were {} more.", left - MAX_NAMED_SUBMODULES));
    }
    if is_any_missing {
        text.line(
            "`git submodule update --init` gets a public one, if the network allows its host. For \
             one that is granted under a new name, check that out with its folder as `submodule` \
             and its pinned commit as `ref`.",
        );
    }
    follow_ups
}

/// A pull request or a bare commit can be a stranger's, and its scripts would get the workspace's
/// secrets before anyone has read them. So the command waits until the checkout is
/// level with a branch or a tag of the repository.
pub(super) fn set_up(
    github: &Github,
    source: &StartPoint,
    done: &CheckedOut,
    text: &mut Text,
) -> Option<FollowUp> {
    let command =
        github.access.workspace.setup_command.as_deref().filter(|_| done.awaits_set_up)?;
    if done.ahead > 0 || matches!(source, StartPoint::PullRequest { .. } | StartPoint::Commit(_)) {
        let command = visible(command, SHOWN_LOG_BYTES);
        text.line(format_args!(
            "The set-up command was not run, since this code may be a stranger's. It is `{command}`."
        ));
        return None;
    }
    let script = format!(
        "folder={} commit={} command={} shown_bytes={SHOWN_LOG_BYTES}\n{SET_UP}",
        shell_word(&format!("./{}", done.path)),
        done.sha.as_ref()?,
        shell_word(command),
    );
    let path = visible(&done.path, MAX_NAME_BYTES);
    let purpose = format!("The set-up command, whose output is in `{path}/.git/novo-set-up.log`");
    let input = [("command", script.into()), ("timeoutSeconds", SET_UP_SECONDS.into())];
    Some(follow_up(purpose, "shell", input))
}

fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

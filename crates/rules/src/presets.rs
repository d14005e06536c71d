//! Rules to start from. One that allows names its tools, so that it frees no tool added later.

use novo_primitives::ObjectTag;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Rule, Then};

const BRANCH_WORK: &[&str] = &[
    "github_push_branch",
    "github_{create,delete}_branch",
    "github_create_or_update_file",
    "github_commit_files",
    "github_{create,upsert,update,comment}_pull_request",
    "github_mark_pull_request_ready",
    "github_create_review_comment",
    "github_reply_to_review_comment",
    "github_resolve_review_thread",
    "github_request_reviewers",
    "github_add_labels",
    "github_remove_label",
    "github_{rerun,cancel}_workflow_run",
];
const TRIAGE: &[&str] =
    &["github_add_labels", "github_remove_label", "github_{comment,close}_issue"];

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "rule_preset")]
#[schemars(rename = "RulePreset", transform = ObjectTag("rule_preset"))]
pub struct Preset {
    pub id: &'static str,
    pub name: &'static str,
    pub description: &'static str,
    pub rules: Vec<Rule>,
}

fn rule(tools: &[&str], when: Option<&str>, then: Then, reason: &str) -> Rule {
    Rule {
        tools: (!tools.is_empty()).then(|| tools.iter().map(|&glob| glob.into()).collect()),
        when: when.map(Into::into),
        then,
        reason: Some(reason.into()),
    }
}

pub fn presets() -> Vec<Preset> {
    let sensitive = "files.exists(path, path.matches('(^|/)(migrations/|Dockerfile$)|[.-]lock([.](json|yaml))?$'))";
    vec![
        Preset {
            id: "own-branches",
            name: "Own branches are free, merges ask",
            description: "The agent pushes to its own branches and works on their pull requests \
                          unasked. Each merge asks.",
            rules: vec![
                rule(&["github_merge_pull_request"], None, Then::Ask, "Merges need approval"),
                rule(BRANCH_WORK, Some("owned"), Then::Allow, "The thread's own work"),
            ],
        },
        Preset {
            id: "triage",
            name: "Triage is free",
            description: "The agent labels, comments on, assigns and closes issues unasked. \
                          Changing an issue's text is left to its other settings.",
            rules: vec![
                rule(TRIAGE, None, Then::Allow, "Triage"),
                rule(
                    &["github_update_issue"],
                    Some("!has(input.title) && !has(input.body) && !has(input.clear)"),
                    Then::Allow,
                    "Triage",
                ),
            ],
        },
        Preset {
            id: "sensitive-files",
            name: "Sensitive files ask",
            description: "A change to a migration, a lock file or a Dockerfile asks. Put it above \
                          any rule that allows.",
            rules: vec![rule(&[], Some(sensitive), Then::Ask, "It changes a sensitive file")],
        },
        Preset {
            id: "read-only",
            name: "GitHub is read-only",
            description: "Every write to GitHub is denied.",
            rules: vec![rule(
                &["github_*"],
                Some("effect == 'write'"),
                Then::Deny,
                "This agent only reads GitHub",
            )],
        },
    ]
}

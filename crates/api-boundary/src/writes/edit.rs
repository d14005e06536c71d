//! An edit of an issue or a pull request, and the calls that it needs given how that stands now.

use novo_tools::ToolError;
use serde_json::{Map, Value, json};

use super::{Call, Facts, Placed};
use crate::{invalid, quoted};

pub(super) const CLOSE_REASONS: &[&str] = &["completed", "not_planned", "duplicate"];

/// Each field that is None stays as it is.
#[derive(Debug, Default)]
pub(super) struct Edit {
    pub(super) title: Option<String>,
    pub(super) body: Option<String>,
    pub(super) base: Option<String>,
    pub(super) is_closed: Option<bool>,
    pub(super) close_reason: Option<&'static str>,
    /// The id of the issue that it is closed as a duplicate of.
    pub(super) original: Option<String>,
    pub(super) is_draft: Option<bool>,
    pub(super) milestone: Option<Milestone>,
    pub(super) labels: Option<Names>,
    pub(super) assignees: Option<Names>,
    pub(super) reviewers: Option<Names>,
    pub(super) teams: Option<Names>,
}

#[derive(Debug)]
pub(super) enum Milestone {
    Removed,
    Id(String),
    Number(u32),
}

#[derive(Debug)]
pub(super) enum Name {
    Word(String),
    Id(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Add,
    Remove,
    Replace,
}

#[derive(Debug)]
pub(super) struct Names {
    pub(super) mode: Mode,
    pub(super) names: Vec<Name>,
}

#[derive(Default)]
struct Difference {
    added: Vec<String>,
    removed: Vec<String>,
}

/// GitHub compares names without case, and its APIs differ on a bot's suffix.
fn has(names: &[String], name: &str) -> bool {
    let plain = |name: &str| name.trim_end_matches("[bot]").to_lowercase();
    names.iter().any(|each| plain(each) == plain(name))
}

impl Mode {
    fn difference(self, given: Vec<String>, current: Vec<String>) -> Difference {
        let (held, mut added): (Vec<_>, Vec<_>) =
            given.into_iter().partition(|name| has(&current, name));
        let mut removed = current;
        removed.retain(|name| match self {
            Self::Add => false,
            Self::Remove => has(&held, name),
            Self::Replace => !has(&held, name),
        });
        if self == Self::Remove {
            added.clear();
        }
        // `gh` lists names in no fixed order, and a repeat is known by its content.
        added.sort();
        added.dedup();
        Difference { added, removed }
    }
}

impl Names {
    fn words(&self, facts: &Facts, types: &[&str]) -> Result<Vec<String>, ToolError> {
        let word = |name: &Name| match name {
            Name::Word(word) => Ok(word.clone()),
            Name::Id(id) => facts.word(id, types),
        };
        self.names.iter().map(word).collect()
    }
}

fn difference(
    names: Option<&Names>,
    facts: &Facts,
    types: &[&str],
    current: Vec<String>,
) -> Result<Difference, ToolError> {
    let Some(names) = names else { return Ok(Difference::default()) };
    Ok(names.mode.difference(names.words(facts, types)?, current))
}

const ACCOUNTS: &[&str] = &["User", "Bot"];

impl Edit {
    pub(super) fn ids(&self) -> Vec<&str> {
        let lists = [&self.labels, &self.assignees, &self.reviewers, &self.teams];
        let names = lists.into_iter().flatten().flat_map(|list| &list.names);
        let mut ids: Vec<_> = names
            .filter_map(|name| if let Name::Id(id) = name { Some(id.as_str()) } else { None })
            .collect();
        if let Some(Milestone::Id(id)) = &self.milestone {
            ids.push(id);
        }
        ids.extend(self.original.as_deref());
        ids
    }

    /// The title that it sets. The empty one stands for none.
    fn milestone_title(&self, facts: &Facts) -> Result<Option<String>, ToolError> {
        let title = |milestone: &Milestone| match milestone {
            Milestone::Removed => Ok(String::new()),
            Milestone::Id(id) => facts.word(id, &["Milestone"]),
            Milestone::Number(number) => facts.milestone(*number),
        };
        self.milestone.as_ref().map(title).transpose()
    }

    /// The call that opens an issue with these fields.
    pub(super) fn opening(&self, facts: &Facts) -> Result<Call, ToolError> {
        let input = json!({
            "title": self.title,
            "body": self.body,
            "labels": difference(self.labels.as_ref(), facts, &["Label"], Vec::new())?.added,
            "assignees": difference(self.assignees.as_ref(), facts, ACCOUNTS, Vec::new())?.added,
            "milestone": self.milestone_title(facts)?.filter(|title| !title.is_empty()),
        });
        Ok(Call::new("github_create_issue", input))
    }

    pub(super) fn calls(&self, placed: &Placed, facts: &Facts) -> Result<Vec<Call>, ToolError> {
        let is_pull = facts.is_pull_request();
        let update = if is_pull { "github_update_pull_request" } else { "github_update_issue" };
        let (mut fields, mut calls) = (self.changed_fields(facts)?, Vec::new());
        let is_closed = facts.flag("closed");
        match self.is_closed {
            Some(false) if is_closed => fields.extend([("state".to_owned(), json!("open"))]),
            Some(true) if is_pull && !is_closed => {
                fields.extend([("state".to_owned(), json!("closed"))]);
            }
            _ => {}
        }
        if let Some(base) = self.base.as_ref().filter(|base| *base != facts.text("baseRefName")) {
            // The tool cannot change the base together with these.
            if ["assignees", "milestone", "clear"].iter().any(|name| fields.contains_key(*name)) {
                calls.push(Call::new(update, json!({"base": base})));
            } else {
                fields.insert("base".into(), json!(base));
            }
        }
        if !fields.is_empty() {
            calls.push(Call::new(update, fields.into()));
        }

        let labels = difference(self.labels.as_ref(), facts, &["Label"], facts.words("labels"))?;
        if !labels.added.is_empty() {
            calls.push(Call::new("github_add_labels", json!({"labels": labels.added})));
        }
        let remove = |label: &String| Call::new("github_remove_label", json!({"label": label}));
        calls.extend(labels.removed.iter().map(remove));
        calls.extend(self.review_requests(placed, facts)?);
        if let Some(undo) = self.is_draft.filter(|wanted| *wanted != facts.flag("isDraft")) {
            calls.push(Call::new("github_mark_pull_request_ready", json!({"undo": undo})));
        }
        calls.extend(self.closing_issue(facts)?);
        Ok(calls.into_iter().map(|call| call.with("number", placed.number)).collect())
    }

    /// The arguments that the tools for editing an issue and a pull request have alike.
    fn changed_fields(&self, facts: &Facts) -> Result<Map<String, Value>, ToolError> {
        let milestone = self.milestone_title(facts)?;
        let texts = [
            ("title", self.title.as_deref(), facts.text("title")),
            ("body", self.body.as_deref(), facts.text("body")),
            ("milestone", milestone.as_deref(), facts.current_milestone()),
        ];
        let (mut fields, mut clear) = (Map::new(), Vec::new());
        for (name, new, old) in texts {
            match new.filter(|new| new.trim() != old.trim()) {
                None => {}
                Some("") => clear.push(name),
                Some(new) => fields.extend([(name.to_owned(), json!(new))]),
            }
        }
        let mut assignees = facts.words("assignees");
        let Difference { added, removed } =
            difference(self.assignees.as_ref(), facts, ACCOUNTS, assignees.clone())?;
        if !added.is_empty() || !removed.is_empty() {
            assignees.retain(|login| !has(&removed, login));
            assignees.extend(added);
            if assignees.is_empty() {
                clear.push("assignees");
            } else {
                fields.insert("assignees".into(), assignees.into());
            }
        }
        if !clear.is_empty() {
            fields.insert("clear".into(), clear.into());
        }
        Ok(fields)
    }

    fn review_requests(&self, placed: &Placed, facts: &Facts) -> Result<Vec<Call>, ToolError> {
        let people = facts.awaited(ACCOUNTS);
        let people = difference(self.reviewers.as_ref(), facts, ACCOUNTS, people)?;
        let teams = match &self.teams {
            None => Difference::default(),
            Some(teams) => {
                let words = teams.words(facts, &["Team"])?;
                let slugs: Result<_, _> = words.iter().map(|team| slug(placed, team)).collect();
                teams.mode.difference(slugs?, facts.awaited(&["Team"]))
            }
        };
        let changes = [(people.added, teams.added, false), (people.removed, teams.removed, true)];
        Ok(changes
            .into_iter()
            .filter(|(reviewers, teams, _)| !reviewers.is_empty() || !teams.is_empty())
            .map(|(reviewers, teams, remove)| {
                let input = json!({"reviewers": reviewers, "teams": teams, "remove": remove});
                Call::new("github_request_reviewers", input)
            })
            .collect())
    }

    fn closing_issue(&self, facts: &Facts) -> Result<Option<Call>, ToolError> {
        let is_closing = self.is_closed == Some(true) && !facts.is_pull_request();
        if self.close_reason.is_some() && !is_closing {
            return Err(invalid("a reason goes only with closing an issue. Leave it out"));
        }
        let is_same = |reason: &str| reason.eq_ignore_ascii_case(facts.text("stateReason"));
        let is_done = facts.flag("closed") && self.close_reason.is_none_or(is_same);
        let original = self.original.as_ref().map(|id| facts.issue_number(id)).transpose()?;
        let call = || {
            Call::new(
                "github_close_issue",
                json!({"reason": self.close_reason, "duplicateOf": original}),
            )
        };
        Ok((is_closing && !is_done).then(call))
    }
}

/// `team` is a slug, which may follow its organization and a slash.
fn slug(placed: &Placed, team: &str) -> Result<String, ToolError> {
    let owner = placed.repository.name.owner();
    match team.split_once('/') {
        None => Ok(team.to_owned()),
        Some((organization, slug)) if organization.eq_ignore_ascii_case(owner) => Ok(slug.into()),
        Some(_) => Err(invalid(format_args!("{} is not a team of {owner}", quoted(team)))),
    }
}

//! Tells what `gh` is doing from the queries that it sends.

use serde_json::json;

use super::{
    Confined, Request,
    check::{Checked, fetched},
};

/// Fields that `gh pr view` or `gh pr checkout` selects, and that no write's own read does.
const SHOWING: [&str; 4] = ["additions", "changedFiles", "files", "maintainerCanModify"];
/// With either beside it, `headRefOid` may be read by `gh` for itself, and never printed.
const BEFORE_A_MERGE: [&str; 2] = ["mergeStateStatus", "mergeable"];

impl Request {
    /// Whether its text begins with the operation `name`. `gh` sends no `operationName`.
    pub(crate) fn is_named(&self, name: &str) -> bool {
        let mut words = self.query.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty());
        words.nth(1) == Some(name)
    }

    /// The branch, if this is `gh pr create` checking that it has no open pull request yet.
    pub fn branch_checked_before_opening(&self) -> Option<&str> {
        let variables =
            self.variables.as_ref().filter(|_| self.is_named("PullRequestForBranch"))?;
        let is_for_open = *variables.get("states")? == json!(["OPEN"]);
        variables.get("headRefName").filter(|_| is_for_open)?.as_str()
    }
}

impl Confined {
    /// Whether the reply shows a pull request's code or its head to whoever ran the command.
    pub fn is_inspection(&self) -> bool {
        is_inspection(&self.query.roots)
    }
}

fn is_inspection(selection: &[Checked]) -> bool {
    let has = |name: &str| fetched(selection).any(|(_, field)| field.definition.name == name);
    SHOWING.into_iter().any(has)
        || (has("headRefOid") && !BEFORE_A_MERGE.into_iter().any(has))
        || fetched(selection).any(|(_, field)| is_inspection(&field.selection))
}

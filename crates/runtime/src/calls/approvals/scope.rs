//! How far an approval can reach, and the sentence that tells an approver so.

use novo_grants::RepositoryName;
use novo_tools::Routine;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ApprovalRequest;

/// Said as a condition, since a branch can change hands while the approval lasts.
const ON_OWN_BRANCH: &str = " Only while the branch is the thread's own, it may also commit, push \
    and force-push to it, delete it, and close or reopen its pull request. It does not cover \
    merging or retargeting.";
const ANSWERS_RULE: &str = " The rule that asked about this call will not ask again about these.";

/// What an approval covers in its thread: this call, its branch and that branch's pull request,
/// the triage of its repository's issues, or its tool on its repository or adapter.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schemars(rename = "ApprovalScope")]
pub enum Scope {
    #[default]
    Call,
    Branch,
    Triage,
    Tool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ScopeOffer {
    pub scope: Scope,
    /// For a button.
    pub label: String,
    /// What it lets through.
    pub description: String,
}

/// The names that a scope's sentence is made from.
#[derive(Clone, Copy)]
pub(super) struct Reach<'a> {
    pub(super) tool: &'a str,
    pub(super) repository: Option<&'a RepositoryName>,
    pub(super) branch: Option<&'a str>,
    /// Whether a rule asked for the approval.
    pub(super) answers_rule: bool,
}

impl Scope {
    fn label(self) -> &'static str {
        match self {
            Self::Call => "This call",
            Self::Branch => "This branch and its pull request",
            Self::Triage => "Triage of this repository's issues",
            Self::Tool => "This tool here",
        }
    }

    /// With `is_for_run`, the sentence is that of the mode `once`.
    pub(super) fn describe(self, reach: Reach<'_>, is_for_run: bool) -> String {
        let Reach { tool, repository, branch, answers_rule } = reach;
        let place = repository.map(|name| format!(" in {name}")).unwrap_or_default();
        let work = match self {
            Self::Call if !is_for_run => return "Lets this call through, once.".to_owned(),
            Self::Call | Self::Tool => format!("call {tool}{place} with any input"),
            Self::Branch => format!(
                "open, edit, label, comment on and mark ready the pull request of {}{place}, \
                 answer and request reviews there, and rerun or cancel the branch's workflow runs,",
                branch.unwrap_or_default()
            ),
            Self::Triage => {
                format!(
                    "label, comment on, assign, close and reopen any issue{place}, and set its milestone,"
                )
            }
        };
        let term = if is_for_run { "until its run ends" } else { "for 24 hours" };
        let own = if self == Self::Branch { ON_OWN_BRANCH } else { "" };
        let rule = if answers_rule { ANSWERS_RULE } else { "" };
        format!("Lets this thread {work} {term}.{own}{rule}")
    }
}

impl ScopeOffer {
    pub(super) fn only_the_call() -> Vec<Self> {
        let reach = Reach { tool: "", repository: None, branch: None, answers_rule: false };
        vec![Self::new(Scope::Call, reach, false)]
    }

    fn new(scope: Scope, reach: Reach<'_>, is_for_run: bool) -> Self {
        Self { scope, label: scope.label().into(), description: scope.describe(reach, is_for_run) }
    }
}

impl ApprovalRequest {
    /// Fills in `scopes`. A call that no standing approval could cover makes none either.
    pub(in crate::calls) fn offering(mut self, is_coverable: bool) -> Self {
        let reach = self.reach();
        let routine = match self.subject.as_ref().and_then(|subject| subject.routine) {
            Some(Routine::Branch) => reach.branch.map(|_| Scope::Branch),
            Some(Routine::Triage) => Some(Scope::Triage),
            None => None,
        };
        let wider = routine.into_iter().chain([Scope::Tool]).filter(|_| is_coverable);
        let narrowest = ScopeOffer::new(Scope::Call, reach, self.covers_run);
        let wider = wider.map(|scope| ScopeOffer::new(scope, reach, false));
        self.scopes = [narrowest].into_iter().chain(wider).collect();
        self
    }

    pub(super) fn offers(&self, scope: Scope) -> bool {
        self.scopes.iter().any(|offer| offer.scope == scope)
    }

    pub(super) fn reach(&self) -> Reach<'_> {
        let branch = self.subject.as_ref().and_then(|subject| subject.branch.as_deref());
        Reach {
            tool: &self.tool,
            repository: self.repository.as_ref(),
            branch,
            answers_rule: self.rule.is_some(),
        }
    }
}

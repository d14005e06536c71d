use std::cmp::Reverse;

use globset::{Glob, GlobSet};
use novo_primitives::InvalidField;
use serde_json::Value;

use crate::{
    Catalog, Rule, Then,
    condition::{Allowance, Condition, Unanswered},
    language::Variable,
};

const MAX_RULES: usize = 100;
const MAX_GLOBS: usize = 100;
const MAX_GLOB_BYTES: usize = 128;
const MAX_REASON_BYTES: usize = 500;

/// What rules see of a call. A fact is None where it is not known.
#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    pub tool: &'a str,
    /// `read` or `write`.
    pub effect: &'a str,
    /// In its normal form.
    pub input: Option<&'a Value>,
    /// Where `input` is not known, the arguments that the tool has. Any other is absent.
    pub arguments: Option<&'a [&'a str]>,
    /// The jobs of other tools that it does.
    pub jobs: &'a [Job<'a>],
    /// A call on several is judged for each, and the strictest judgement stands.
    pub repositories: &'a [&'a str],
    pub files: Option<&'a [String]>,
    pub owned: Option<bool>,
    pub person: &'a str,
    /// Whether `person` has signed in, and is not just what a key says.
    pub is_signed_in: bool,
}

/// A part of a call, as the tool that is made for it would be called. A rule that denies it or asks
/// about it holds for the call, unless that rule fits the call too and an earlier one overrides it.
#[derive(Debug, Clone, Copy)]
pub struct Job<'a> {
    pub tool: &'a str,
    pub input: &'a Value,
    /// Whether no rule about the call overrides one about this job.
    pub is_separate: bool,
}

impl<'a> Call<'a> {
    /// A call on no repository and for nobody, of which nothing else is known.
    pub fn new(tool: &'a str, effect: &'a str) -> Self {
        Self {
            tool,
            effect,
            input: None,
            arguments: None,
            jobs: &[],
            repositories: &[],
            files: None,
            owned: None,
            person: "",
            is_signed_in: false,
        }
    }
}

/// `index` is the place of the rule at which the search ended, from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Judgement {
    NoMatch,
    Match {
        index: usize,
        then: Then,
    },
    /// The rule reads a fact that is not known.
    Lacks {
        index: usize,
        variable: &'static str,
    },
    Failed {
        index: usize,
        cause: String,
    },
}

impl Judgement {
    /// What follows if no more can be learned: a rule that cannot be evaluated denies.
    pub fn outcome(&self) -> Option<(usize, Then)> {
        match *self {
            Self::NoMatch => None,
            Self::Match { index, then } => Some((index, then)),
            Self::Lacks { index, .. } | Self::Failed { index, .. } => Some((index, Then::Deny)),
        }
    }

    /// Why the rule could not be evaluated, if it could not.
    pub fn fault(&self) -> Option<String> {
        match self {
            Self::NoMatch | Self::Match { .. } => None,
            Self::Lacks { variable: "input", .. } => Some(
                "`input` is not known for this call (to pass over the reads of git and gh, the \
                 rule needs `tools` or `effect == 'write' && …`)"
                    .to_owned(),
            ),
            Self::Lacks { variable, .. } => {
                Some(format!("`{variable}` is not known for this call"))
            }
            Self::Failed { cause, .. } => Some(cause.clone()),
        }
    }
}

/// An agent's rules, checked and ready to be applied.
#[derive(Default)]
pub struct Rulebook(Vec<Compiled>);

struct Compiled {
    tools: Option<GlobSet>,
    when: Option<Condition>,
    then: Then,
}

impl Rulebook {
    /// A fault's field is a path such as `rules[2].when`.
    pub fn compile(rules: &[Rule]) -> Result<Self, InvalidField> {
        if rules.len() > MAX_RULES {
            return Err(InvalidField::new("rules", format!("use at most {MAX_RULES}")));
        }
        let compiled = rules.iter().enumerate().map(|(index, rule)| {
            Compiled::new(rule).map_err(|fault| fault.under(&format!("rules[{index}]")))
        });
        compiled.collect::<Result<_, _>>().map(Self)
    }

    /// As [`compile`](Self::compile), and refuses a misspelled rule, which would deny nothing.
    pub fn check(rules: &[Rule], catalog: &Catalog<'_>) -> Result<Self, InvalidField> {
        let book = Self::compile(rules)?;
        for (index, (rule, compiled)) in rules.iter().zip(&book.0).enumerate() {
            let uses = compiled.when.as_ref().map(|when| &when.uses);
            catalog
                .check(rule.tools.as_deref(), uses)
                .map_err(|fault| fault.under(&format!("rules[{index}]")))?;
        }
        Ok(book)
    }

    pub fn judge(&self, call: &Call<'_>) -> Judgement {
        let allowance = Allowance::start();
        let repositories = match call.repositories {
            all @ [_, ..] if self.0.iter().any(|rule| rule.reads(Variable::Repository)) => all,
            _ => &[""][..],
        };
        let mut judgements = Vec::new();
        for repository in repositories {
            let mut rules = self.0.iter().enumerate();
            judgements
                .extend(rules.find_map(|(at, rule)| rule.judge(at, call, repository, &allowance)));
            let objections = call.jobs.iter();
            judgements.extend(
                objections.filter_map(|job| self.objection(call, job, repository, &allowance)),
            );
        }
        let strictness = |it: &Judgement| it.outcome().map(|(index, then)| (then, Reverse(index)));
        judgements.into_iter().max_by_key(strictness).unwrap_or(Judgement::NoMatch)
    }

    /// What the rules have against one of the call's jobs.
    fn objection(
        &self,
        call: &Call<'_>,
        job: &Job<'_>,
        repository: &str,
        allowance: &Allowance,
    ) -> Option<Judgement> {
        let as_job = Call { tool: job.tool, input: Some(job.input), ..*call };
        for (index, rule) in self.0.iter().enumerate() {
            let Some(judgement) = rule.judge(index, &as_job, repository, allowance) else {
                continue;
            };
            let is_shared = !job.is_separate && rule.names(call.tool);
            match judgement {
                Judgement::Match { then: Then::Allow, .. } => return None,
                // It has had its turn with the call itself.
                Judgement::Match { .. }
                    if is_shared
                        && rule.judge(index, call, repository, allowance).as_ref()
                            == Some(&judgement) =>
                {
                    return None;
                }
                // It is written for the call's own arguments, of which a job has only some.
                Judgement::Failed { .. }
                    if is_shared && !rule.reads(Variable::Tool) && !allowance.is_spent() => {}
                _ => return Some(judgement),
            }
        }
        None
    }
}

impl Compiled {
    fn names(&self, tool: &str) -> bool {
        self.tools.as_ref().is_none_or(|tools| tools.is_match(tool))
    }

    fn reads(&self, variable: Variable) -> bool {
        self.when.as_ref().is_some_and(|when| when.reads(variable))
    }

    /// None if the rule, whose place is `index`, does not fit the call.
    fn judge(
        &self,
        index: usize,
        call: &Call<'_>,
        repository: &str,
        allowance: &Allowance,
    ) -> Option<Judgement> {
        if !self.names(call.tool) {
            return None;
        }
        match self.when.as_ref().map_or(Ok(true), |when| when.holds(call, repository, allowance)) {
            Ok(holds) => holds.then_some(Judgement::Match { index, then: self.then }),
            Err(Unanswered::Lacks(variable)) => {
                Some(Judgement::Lacks { index, variable: variable.into() })
            }
            Err(Unanswered::Mistyped(cause) | Unanswered::Failed(cause)) => {
                Some(Judgement::Failed { index, cause })
            }
        }
    }

    fn new(rule: &Rule) -> Result<Self, InvalidField> {
        if rule.reason.as_ref().is_some_and(|reason| reason.len() > MAX_REASON_BYTES) {
            return Err(InvalidField::new(
                "reason",
                format!("use at most {MAX_REASON_BYTES} bytes"),
            ));
        }
        let tools = rule.tools.as_deref().map(glob_set).transpose();
        let when = rule.when.as_deref().map(Condition::compile).transpose();
        Ok(Self {
            tools: tools.map_err(|fault| InvalidField::new("tools", fault))?,
            when: when.map_err(|fault| InvalidField::new("when", fault))?,
            then: rule.then,
        })
    }
}

pub(crate) fn glob_set(globs: &[String]) -> Result<GlobSet, String> {
    if !(1..=MAX_GLOBS).contains(&globs.len()) {
        return Err(format!("name 1 to {MAX_GLOBS}, or leave it out for every tool"));
    }
    let mut set = GlobSet::builder();
    for glob in globs {
        if !(1..=MAX_GLOB_BYTES).contains(&glob.len()) {
            return Err(format!("use 1 to {MAX_GLOB_BYTES} bytes for each"));
        }
        set.add(Glob::new(glob).map_err(|fault| fault.to_string())?);
    }
    set.build().map_err(|fault| fault.to_string())
}

#[cfg(test)]
mod tests;

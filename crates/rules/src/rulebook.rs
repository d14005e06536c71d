use globset::{Glob, GlobSet};
use novo_primitives::InvalidField;
use serde_json::Value;

use crate::{
    Rule, Then,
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
    /// A call on several is judged for each, and the strictest judgement stands.
    pub repositories: &'a [&'a str],
    pub files: Option<&'a [String]>,
    pub owned: Option<bool>,
    pub person: &'a str,
}

impl<'a> Call<'a> {
    /// A call on no repository and for nobody, of which nothing else is known.
    pub fn new(tool: &'a str, effect: &'a str) -> Self {
        Self { tool, effect, input: None, repositories: &[], files: None, owned: None, person: "" }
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

    /// Refuses a glob that starts with `prefix` and matches none of `names`, which are all the
    /// tools with that prefix. A misspelled rule would deny nothing.
    pub fn check_names(rules: &[Rule], prefix: &str, names: &[&str]) -> Result<(), InvalidField> {
        for (index, rule) in rules.iter().enumerate() {
            for glob in rule.tools.iter().flatten().filter(|glob| glob.starts_with(prefix)) {
                let fault = |message| InvalidField::new(format!("rules[{index}].tools"), message);
                let globs = glob_set(std::slice::from_ref(glob)).map_err(fault)?;
                if !names.iter().any(|name| globs.is_match(name)) {
                    return Err(fault(format!("no tool matches {glob:?}. Check its spelling")));
                }
            }
        }
        Ok(())
    }

    pub fn judge(&self, call: &Call<'_>) -> Judgement {
        let allowance = Allowance::start();
        let mut conditions = self.0.iter().filter_map(|rule| rule.when.as_ref());
        let repositories = match call.repositories {
            all @ [_, ..] if conditions.any(|when| when.reads(Variable::Repository)) => all,
            _ => &[""][..],
        };
        let judgements = repositories.iter().map(|each| self.first_match(call, each, &allowance));
        judgements
            .max_by_key(|judgement| judgement.outcome().map(|(_, then)| then))
            .unwrap_or(Judgement::NoMatch)
    }

    fn first_match(&self, call: &Call<'_>, repository: &str, allowance: &Allowance) -> Judgement {
        for (index, rule) in self.0.iter().enumerate() {
            if rule.tools.as_ref().is_some_and(|tools| !tools.is_match(call.tool)) {
                continue;
            }
            let when = rule.when.as_ref();
            return match when.map_or(Ok(true), |when| when.holds(call, repository, allowance)) {
                Ok(false) => continue,
                Ok(true) => Judgement::Match { index, then: rule.then },
                Err(Unanswered::Lacks(variable)) => {
                    Judgement::Lacks { index, variable: variable.into() }
                }
                Err(Unanswered::Mistyped(cause) | Unanswered::Failed(cause)) => {
                    Judgement::Failed { index, cause }
                }
            };
        }
        Judgement::NoMatch
    }
}

impl Compiled {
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

fn glob_set(globs: &[String]) -> Result<GlobSet, String> {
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

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::Serialize;

const MAX_REPORTED: usize = 50;

/// What is wrong at one place in a file. The message says how to put it right.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Problem {
    pub line: u64,
    pub message: String,
}

impl Problem {
    pub fn new(line: u64, message: impl Display) -> Self {
        Self { line: line.max(1), message: message.to_string() }
    }
}

/// Why a file is refused.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Problems(Vec<Problem>);

impl Problems {
    pub fn add(&mut self, problem: Problem) {
        self.0.push(problem);
    }

    /// Notes the problem of a step that failed.
    pub fn note<T>(&mut self, step: Result<T, Problem>) -> Option<T> {
        step.map_err(|problem| self.add(problem)).ok()
    }

    /// Fails with the first problems, in the file's order, if there are any.
    pub fn check(mut self) -> Result<(), Self> {
        self.0.sort_by_key(|problem| problem.line);
        self.0.truncate(MAX_REPORTED);
        if self.0.is_empty() { Ok(()) } else { Err(self) }
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = self.0.iter().map(|each| format!("line {}: {}", each.line, each.message));
        f.write_str(&lines.collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Problems {}

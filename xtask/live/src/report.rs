//! What was tried and what came of it, as Markdown for a bug report.

use std::{fmt, time::Duration};

const MAX_DETAIL_CHARS: usize = 400;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed(String),
    Skipped(String),
}

#[derive(Debug, Default)]
pub struct Report {
    /// Versions, and the kind of repository.
    pub(crate) setting: Vec<String>,
    pub steps: Vec<(String, Verdict, Duration)>,
    /// What no tool can delete.
    pub left_behind: Vec<String>,
}

impl Report {
    pub fn has_failures(&self) -> bool {
        self.count(|verdict| matches!(verdict, Verdict::Failed(_))) > 0
    }

    fn count(&self, is_counted: fn(&Verdict) -> bool) -> usize {
        self.steps.iter().filter(|(_, verdict, _)| is_counted(verdict)).count()
    }
}

/// Text as one cell of a table.
fn cell(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let start: String = line.chars().take(MAX_DETAIL_CHARS).collect();
    start.replace('|', "\\|").replace('<', "&lt;")
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.setting.join("; "))?;
        writeln!(f, "| Step | Result | ms | Detail |\n|---|---|--:|---|")?;
        for (step, verdict, time) in &self.steps {
            let (result, detail) = match verdict {
                Verdict::Passed => ("ok", ""),
                Verdict::Failed(detail) => ("**failed**", detail.as_str()),
                Verdict::Skipped(detail) => ("skipped", detail.as_str()),
            };
            writeln!(
                f,
                "| `{}` | {result} | {} | {} |",
                cell(step),
                time.as_millis(),
                cell(detail)
            )?;
        }
        write!(
            f,
            "\n{} passed, {} failed, {} skipped. Left behind: {}.",
            self.count(|verdict| *verdict == Verdict::Passed),
            self.count(|verdict| matches!(verdict, Verdict::Failed(_))),
            self.count(|verdict| matches!(verdict, Verdict::Skipped(_))),
            if self.left_behind.is_empty() {
                "nothing".into()
            } else {
                self.left_behind.join(", ")
            },
        )
    }
}

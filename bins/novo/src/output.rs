//! What subcommands print: text for people, or JSON for programs.

use std::io::{Result, Write, stdout};

use clap::Args;
use novo_replies::visible;
use serde_json::Value;

#[derive(Args, Clone, Copy)]
pub(crate) struct Output {
    /// Print one JSON value, and nothing else, on standard output
    #[arg(long, global = true, help_heading = "Output")]
    pub(crate) json: bool,
}

impl Output {
    /// Prints whichever form was asked for.
    pub(crate) fn print(self, json: &Value, lines: impl IntoIterator<Item = String>) -> Result<()> {
        let mut output = stdout().lock();
        if self.json {
            return writeln!(output, "{json:#}");
        }
        lines.into_iter().try_for_each(|line| writeln!(output, "{line}"))
    }
}

/// Lines with aligned columns.
pub(crate) fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> Vec<String> {
    let rows: Vec<_> = rows.into_iter().collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [_; N] = std::array::from_fn(|column| width(column).unwrap_or_default());
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

pub(crate) fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => harmless(text),
        other => other.to_string(),
    }
}

/// Others wrote this text, and a terminal would obey the control characters in it.
pub(crate) fn harmless(text: &str) -> String {
    visible(text, usize::MAX).into()
}

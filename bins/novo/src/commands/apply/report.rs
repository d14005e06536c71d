//! The changes of a file, for people to read.

use novo_replies::visible;
use serde_json::Value;
use similar::TextDiff;

use crate::output::plain;

/// Of one text's difference. `--json` has all of it.
const MAX_TEXT_LINES: usize = 200;
const MAX_LINE_BYTES: usize = 1_000;
const DIFF_PATIENCE: std::time::Duration = std::time::Duration::from_secs(1);

pub(super) fn lines(applied: &Value) -> Vec<String> {
    let changes = items(&applied["changes"]);
    let mut lines: Vec<_> = changes.iter().flat_map(change_lines).collect();
    let count = |action: &str| changes.iter().filter(|change| change["action"] == action).count();
    let (created, updated, deleted) = (count("create"), count("update"), count("delete"));
    let unchanged = &applied["unchanged"];
    lines.push(if changes.is_empty() {
        format!("No changes: {unchanged} unchanged.")
    } else if applied["dryRun"] == true {
        format!("Dry run: {created} to create, {updated} to update, {deleted} to delete, {unchanged} unchanged.")
    } else {
        format!("{created} created, {updated} updated, {deleted} deleted, {unchanged} unchanged.")
    });
    if let Some(unlisted @ 1..) = applied["unlisted"].as_u64() {
        lines.push(format!("{unlisted} more on the gateway, which --prune would delete."));
    }
    lines
}

fn change_lines(change: &Value) -> Vec<String> {
    let sign = match change["action"].as_str() {
        Some("create") => '+',
        Some("delete") => '-',
        _ => '~',
    };
    let mut details = Vec::new();
    for field in items(&change["fields"]) {
        let (name, before, after) = (plain(&field["field"]), &field["before"], &field["after"]);
        let has_lines = |value: &Value| value.as_str().is_some_and(|text| text.contains('\n'));
        if has_lines(before) || has_lines(after) {
            details.push(format!("{name}:"));
            details.extend(text_lines(before, after));
        } else if sign != '+' {
            details.push(format!("{name}: {} -> {}", shown(before), shown(after)));
        } else if *after != change["name"] {
            details.push(format!("{name}: {}", shown(after)));
        }
    }
    details
        .extend(items(&change["secrets"]).iter().map(|it| format!("{}: a new secret", plain(it))));
    if change["generatesSecret"] == true {
        details.push("secret: generated, and not shown. Set its variable to choose one".to_owned());
    }
    let title = format!("{sign} {}/{}", plain(&change["section"]), plain(&change["name"]));
    [title].into_iter().chain(details.into_iter().map(|line| format!("    {line}"))).collect()
}

fn text_lines(before: &Value, after: &Value) -> Vec<String> {
    let [before, after] = [before, after].map(|text| text.as_str().unwrap_or_default());
    let diff = TextDiff::configure().timeout(DIFF_PATIENCE).diff_lines(before, after);
    let diff = diff.unified_diff().context_radius(1).missing_newline_hint(false).to_string();
    let mut lines = diff.lines().map(|line| format!("  {}", visible(line, MAX_LINE_BYTES)));
    let mut shown: Vec<_> = lines.by_ref().take(MAX_TEXT_LINES).collect();
    if let more @ 1.. = lines.count() {
        shown.push(format!("  and {more} more lines, which --json shows"));
    }
    shown
}

fn shown(value: &Value) -> String {
    if value.is_null() {
        "(not set)".to_owned()
    } else {
        visible(&value.to_string(), usize::MAX).into()
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

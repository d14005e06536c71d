//! The audit trail as a table, in the form of RFC 4180.

use std::collections::HashMap;

use novo_primitives::Name;
use novo_runtime::{Admin, AuditEntry, Gateway, GatewayError};
use serde_json::{Value, json};

/// Without it, Excel reads the file in a legacy encoding.
const BYTE_ORDER_MARK: &str = "\u{feff}";
const FIELDS: [&str; 22] = [
    "createdAt",
    "kind",
    "name",
    "status",
    "errorCode",
    "exitCode",
    "replayed",
    "repository",
    "url",
    "onBehalfOf",
    "agentId",
    "keyId",
    "decidedBy",
    "resourceId",
    "runId",
    "toolCallId",
    "approvalId",
    "actionId",
    "configVersion",
    "id",
    "personId",
    "actedBy",
];
/// The further columns, each with the field whose id it names.
const NAMES: [(&str, &str); 6] = [
    ("agentName", "agentId"),
    ("keyName", "keyId"),
    ("decidedByName", "decidedBy"),
    ("resourceName", "resourceId"),
    ("personName", "personId"),
    ("actedByName", "actedBy"),
];

pub(super) fn heading() -> Vec<u8> {
    let columns: Vec<_> = FIELDS.into_iter().chain(NAMES.map(|(column, _)| column)).collect();
    format!("{BYTE_ORDER_MARK}{}\r\n", columns.join(",")).into()
}

pub(super) async fn rows(
    gateway: Gateway,
    admin: Admin,
    entries: Vec<AuditEntry>,
) -> Result<Vec<u8>, GatewayError> {
    let without_config = |entry| json!(AuditEntry { config: None, ..entry });
    let entries: Vec<_> = entries.into_iter().map(without_config).collect();
    let ids = entries.iter().flat_map(named_ids).flatten().map(str::to_owned).collect();
    let names = gateway.records().names(&admin, ids).await?;
    Ok(entries.iter().flat_map(|entry| row(entry, &names).into_bytes()).collect())
}

fn named_ids(entry: &Value) -> [Option<&str>; NAMES.len()] {
    NAMES.map(|(_, field)| entry[field].as_str())
}

fn row(entry: &Value, names: &HashMap<String, Name>) -> String {
    let fields = FIELDS.map(|field| match &entry[field] {
        Value::Null => String::new(),
        Value::String(text) => cell(text),
        other => other.to_string(),
    });
    let names = named_ids(entry).map(|id| id.and_then(|id| names.get(id)));
    let names = names.map(|name| name.map(|name| cell(name.as_str())).unwrap_or_default());
    format!("{},{}\r\n", fields.join(","), names.join(","))
}

/// Agents choose some of this text, and a spreadsheet runs a cell that starts like a formula.
/// Where `;` or a tab is the separator, a cell can start after one of those too.
fn cell(text: &str) -> String {
    let (mut cell, mut may_start) = (String::from('"'), true);
    for character in text.chars() {
        if may_start && matches!(character, '=' | '+' | '-' | '@' | '＝' | '＋' | '－' | '＠') {
            cell.push('\'');
        }
        cell.extend((character == '"').then_some('"').into_iter().chain([character]));
        let is_skipped = character.is_whitespace() || character == '"';
        may_start = matches!(character, ';' | '\t' | '\r' | '\n') || (may_start && is_skipped);
    }
    cell + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cell_starts_a_formula_or_ends_early() {
        for (text, expected) in [
            ("a-b, \"c\"", r#""a-b, ""c""""#),
            ("=1+1", r#""'=1+1""#),
            (" @SUM(A1)", r#"" '@SUM(A1)""#),
            ("a;-1", r#""a;'-1""#),
        ] {
            assert_eq!(cell(text), expected);
        }
    }
}

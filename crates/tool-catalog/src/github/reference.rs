//! Keeps the tool reference in `docs/tools.md` equal to the declarations.

use std::{env, fmt::Write, fs, path::Path};

use novo_grants::{ConnectionGrant, Grant, InstallationId, Permissions, Refusal, RepositorySet};
use serde_json::Value;

use super::{
    catalog::{self, Entry, Offer},
    targets::REPOSITORY,
};

const START: &str = "<!-- `cargo xtask generate` writes everything below. -->\n";

fn empty_grant() -> Grant {
    let ambient = novo_signing::system_ambient();
    let connection = ConnectionGrant {
        organization: ambient.new_id(),
        connection: ambient.new_id(),
        installation: InstallationId(1),
        permissions: Permissions::NONE,
        repositories: RepositorySet::default(),
        owners: Vec::new(),
        account: None,
    };
    Grant::new(connection.into(), None)
}

fn needs(entry: &Entry) -> String {
    let is_persons = (entry.check_reach)(&empty_grant()) == Err(Refusal::NoAccountAccess);
    let offer = match entry.offer {
        Offer::Standard => None,
        Offer::Extended => Some("`extendedTools`"),
        Offer::OnlyByName => Some("its name in `allowedTools`"),
    };
    let permissions = entry.permissions.iter().map(|(name, level)| format!("{name}:{level}"));
    let workspace = entry.needs_managed_workspace.then_some("a managed workspace");
    let switches =
        [is_persons.then_some("`access.account`"), offer, workspace].into_iter().flatten();
    permissions.chain(switches.map(Into::into)).collect::<Vec<_>>().join(", ")
}

fn kind(schema: &Value) -> String {
    match (schema["type"].as_str().unwrap(), schema["enum"].as_array()) {
        (_, Some(choices)) => choices.iter().map(Value::to_string).collect::<Vec<_>>().join(" | "),
        ("array", _) => format!("{}[]", kind(&schema["items"])),
        ("object", _) if schema.get("properties").is_some() => {
            format!("{{{}}}", arguments(schema).join(", "))
        }
        (kind, _) => kind.into(),
    }
}

fn arguments(schema: &Value) -> Vec<String> {
    let describe = |(name, property): (&String, &Value)| {
        let is_required =
            schema["required"].as_array().is_some_and(|all| all.contains(&name.as_str().into()));
        let note = property["description"].as_str().map(|note| format!("  // {note}"));
        let mark = if is_required { "" } else { "?" };
        format!("{name}{mark}: {}{}", kind(property), note.unwrap_or_default())
    };
    let properties = schema["properties"].as_object().unwrap().iter();
    properties.filter(|(name, _)| *name != REPOSITORY).map(describe).collect()
}

fn reference() -> String {
    let (mut table, mut sections) = (String::new(), String::new());
    for entry in catalog::entries() {
        let (name, effect) = (&entry.spec.name, entry.spec.effect);
        writeln!(table, "| [`{name}`](#{name}) | {effect} | {} |", needs(entry)).unwrap();
        write!(sections, "\n### {name}\n\n{}\n", entry.spec.description).unwrap();
        let arguments = arguments(&Value::Object((**entry.schema.as_map()).clone()));
        if !arguments.is_empty() {
            write!(sections, "\n```\n{}\n```\n", arguments.join("\n")).unwrap();
        }
    }
    format!("\n| Tool | Effect | Needs |\n|---|---|---|\n{table}{sections}")
}

#[test]
fn the_generated_tool_reference_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/tools.md");
    let page = fs::read_to_string(&path).unwrap();
    let (written, generated) = page.split_once(START).unwrap();
    if env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(path, format!("{written}{START}{}", reference())).unwrap();
    } else {
        assert!(
            generated == reference(),
            "docs/tools.md is out of date: run `cargo xtask generate`"
        );
    }
}

//! What a valid file does that its writer may not mean.

use novo_grants::RepositoryChoice;
use novo_primitives::ConnectionId;
use serde::Deserialize;
use serde_json::Value;

use super::inventory::{Inventory, Stored};
use crate::{ConfigurationAction, ConfigurationChange};

/// How the fields end that say where an adapter's requests go.
const ADDRESSES: [&str; 3] = ["url", "Url", "allowedOrigins"];

/// For a resource that gets these fields, in their normal form.
pub(super) fn of_change(
    change: &ConfigurationChange,
    fields: &Value,
    inventory: &Inventory,
) -> Vec<String> {
    let idle = idle_patterns(&fields["capabilities"]["github"], inventory).unwrap_or_default();
    let idle =
        idle.iter().map(|it| format!("{it} matches no repository that its connection grants"));
    let moved = moves_a_secret(change, fields)
        .then(|| "the Secret in its `auth` may now go to another server".to_owned());
    idle.chain(moved).map(|text| about(change.section, &change.name, &text)).collect()
}

fn idle_patterns(github: &Value, inventory: &Inventory) -> Option<Vec<String>> {
    let connection = ConnectionId::deserialize(&github["connectionId"]).ok()?;
    let granted = inventory.connections.get(&connection)?.repositories();
    let choices = Vec::<RepositoryChoice>::deserialize(&github["repositories"]).ok()?;
    let is_idle = |choice: &&RepositoryChoice| {
        choice.pattern().is_some_and(|pattern| granted.matching(&[pattern]).is_empty())
    };
    Some(choices.iter().filter(is_idle).map(|choice| choice.as_str().to_owned()).collect())
}

fn moves_a_secret(change: &ConfigurationChange, fields: &Value) -> bool {
    // Without a `baseUrl`, an API's description names its server.
    let is_address = |field: &str| {
        ADDRESSES.iter().any(|end| field.ends_with(end))
            || (field == "spec" && fields["baseUrl"].is_null())
    };
    change.action == ConfigurationAction::Update
        && !fields["auth"].is_null()
        && change.fields.iter().any(|difference| is_address(&difference.field))
}

/// For a resource that is deleted while those in `kept` stay as they are.
pub(super) fn of_deletion(deleted: &Stored, kept: &[&Stored]) -> Vec<String> {
    let names_it = |each: &&&Stored| {
        let approvers = each.fields["approvers"]["people"].as_array();
        approvers.into_iter().flatten().any(|id| *id == deleted.id)
    };
    let name = deleted.name().unwrap_or(&deleted.id);
    let text = format!("its `approvers` names {name}, who is deleted. Check that others remain");
    let warning = |each: &&Stored| about(each.kind.section, each.name().unwrap_or(&each.id), &text);
    kept.iter().filter(names_it).map(warning).collect()
}

/// For a file that deletes one agent and creates another, as if to rename it.
pub(super) fn of_renames(changes: &[ConfigurationChange]) -> Vec<String> {
    let agents = |action| {
        changes.iter().filter(move |change| change.section == "agents" && change.action == action)
    };
    if agents(ConfigurationAction::Create).next().is_none() {
        return Vec::new();
    }
    let text = "deleting it ends its keys and logins. To keep them under a new name, rename it in \
                the console first";
    agents(ConfigurationAction::Delete).map(|it| about(it.section, &it.name, text)).collect()
}

pub(super) fn about(section: &str, name: &str, text: &str) -> String {
    format!("{section}/{name}: {text}")
}

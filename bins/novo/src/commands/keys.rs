//! `novo keys`. It works on the database itself, so it needs neither a server nor the master key.

use std::time::Duration;

use anyhow::{Context, ensure};
use clap::{
    Args, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use novo_node::Data;
use novo_primitives::{
    AgentId, Clock, ExposeSecret, KeyId, Name, PageRequest, SystemClock, Timestamp,
};
use novo_runtime::{Key, KeyStore, Keys, NewKey, Organization, Role};
use novo_storage::Storage;
use serde_json::{Value, json};

use crate::{
    output::{Output, table},
    settings::DataSettings,
};

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    data: DataSettings,

    #[command(flatten)]
    output: Output,
}

#[derive(Subcommand)]
enum Action {
    /// Create a key and print it, this once
    Create {
        /// The organization, which is created if need be
        #[arg(long, value_name = "NAME")]
        org: Name,
        #[arg(long, value_parser = PossibleValuesParser::new(["admin", "approver", "agent"]).try_map(|role| role.parse::<Role>()))]
        role: Role,
        /// The agent of an agent key
        #[arg(long, value_name = "ID", required_if_eq("role", "agent"))]
        agent: Option<AgentId>,
        /// What to call the key in lists
        #[arg(long)]
        name: Option<Name>,
        /// When the key stops working, such as 2030-01-31T09:00:00Z
        #[arg(long, value_name = "TIME")]
        expires_at: Option<Timestamp>,
        /// The same, as a number of days from now
        #[arg(long, value_name = "DAYS", conflicts_with = "expires_at")]
        expires_in_days: Option<u16>,
    },
    /// List keys, without their secrets
    List {
        /// Only this organization's
        #[arg(long, value_name = "NAME")]
        org: Option<Name>,
    },
    /// Revoke a key, and stop the runs that it opened
    Revoke {
        /// The key's id, from `novo keys list`
        id: KeyId,
        /// Only look in this organization
        #[arg(long, value_name = "NAME")]
        org: Option<Name>,
    },
}

pub(crate) async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let data = Data::open(&arguments.data.options()?).await?;
    let (storage, output) = (&data.storage, arguments.output);
    let (keys, now) = (data.keys(), SystemClock.now());
    match arguments.action {
        Action::Create { org, role, agent, name, expires_at, expires_in_days } => {
            let after = |days: u16| now + Duration::from_hours(24 * u64::from(days));
            let expires_at = expires_at.or(expires_in_days.map(after));
            let known = storage.organizations().await?;
            if !known.is_empty() && Organization::named(known, &org).is_none() {
                eprintln!(
                    "warning: no organization is named “{org}”, so this creates an empty one"
                );
            }
            let organization = keys.organization(org).await?;
            let issued = keys
                .issue(organization.id, NewKey { role, agent_id: agent, name, expires_at })
                .await?;
            let (secret, mut record) =
                (issued.secret.expose_secret(), record(&organization, &issued.key));
            record["key"] = secret.into();
            output.print(&record, [secret.to_owned()])?;
        }
        Action::List { org } => {
            let keys = all_keys(storage, org).await?;
            let header = [
                "ID",
                "ORGANIZATION",
                "ROLE",
                "STATE",
                "CREATED",
                "EXPIRES",
                "LAST USED",
                "AGENT",
                "NAME",
            ];
            let rows = keys.iter().map(|(organization, key)| row(organization, key, now));
            let records = keys.iter().map(|(organization, key)| record(organization, key));
            output.print(
                &records.collect(),
                table([header.map(String::from)].into_iter().chain(rows)),
            )?;
        }
        Action::Revoke { id, org } => {
            let (organization, _) = all_keys(storage, org)
                .await?
                .into_iter()
                .find(|(_, key)| key.id == id)
                .context("there is no such key. See `novo keys list`")?;
            let revoked = keys.revoke(organization.id, id).await?;
            // So that the key is dead on every node by the time that this command returns.
            tokio::time::sleep(Keys::REVOCATION_DELAY).await;
            eprintln!("Revoked {id}.");
            output.print(&record(&organization, &revoked), [])?;
        }
    }
    Ok(())
}

async fn all_keys(
    storage: &Storage,
    only: Option<Name>,
) -> anyhow::Result<Vec<(Organization, Key)>> {
    let mut organizations = storage.organizations().await?;
    if let Some(name) = &only {
        organizations = Organization::named(organizations, name).into_iter().collect();
    }
    ensure!(
        only.is_none() || !organizations.is_empty(),
        "there is no such organization. Leave out --org to see them all"
    );
    let mut keys = Vec::new();
    for organization in organizations {
        let mut cursor = None;
        loop {
            let page = storage.keys(organization.id, PageRequest::longest(cursor)).await?;
            cursor = page.items.last().map(|key| key.id);
            keys.extend(page.items.into_iter().map(|key| (organization.clone(), key)));
            if !page.has_more {
                break;
            }
        }
    }
    Ok(keys)
}

fn record(organization: &Organization, key: &Key) -> Value {
    let mut record = json!(key);
    record["organization"] = json!(organization.name);
    record
}

fn row(organization: &Organization, key: &Key, now: Timestamp) -> [String; 9] {
    let state = match (key.revoked_at, key.enabled) {
        (Some(_), _) => "revoked",
        (None, _) if key.has_expired(now) => "expired",
        (None, false) => "disabled",
        (None, true) => "active",
    };
    let agent = key.agent_id.map_or_else(|| "-".to_owned(), |agent| agent.to_string());
    let name = key.name.as_ref().map_or("-", Name::as_str);
    let created = key.created_at.day();
    let [expires, used] = [key.expires_at, key.last_used_at]
        .map(|at| at.map_or_else(|| "-".to_owned(), Timestamp::day));
    let cells: [&dyn ToString; 9] =
        [&key.id, &organization.name, &key.role, &state, &created, &expires, &used, &agent, &name];
    cells.map(ToString::to_string)
}

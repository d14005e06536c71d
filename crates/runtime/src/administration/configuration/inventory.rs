//! All that an organization has of what a file can state or refer to.

use std::{collections::HashMap, sync::Arc};

use novo_configuration::{Directory, Kind};
use novo_connections::{ConnectionError, GrantSnapshot};
use novo_primitives::{ConnectionId, ConnectionKind, IdKind, Page, PageRequest};
use serde_json::Value;

use super::section::{SECTIONS, kinds};
use crate::{Administration, GatewayError};

pub(super) struct Inventory {
    /// In the order of the sections.
    pub(super) resources: Vec<Stored>,
    pub(super) directory: Directory,
    pub(super) connections: HashMap<ConnectionId, Arc<GrantSnapshot>>,
}

pub(super) struct Stored {
    pub(super) kind: &'static Kind,
    pub(super) id: String,
    /// In their normal form, without secrets.
    pub(super) fields: Value,
    /// The ids of what cannot be deleted while it exists.
    pub(super) uses: Vec<String>,
    /// False for what no admin has set up. It is neither exported nor pruned.
    pub(super) is_stated: bool,
}

impl Stored {
    pub(super) fn new(kind: &'static Kind, id: &impl ToString, fields: Value) -> Self {
        Self { kind, id: id.to_string(), fields, uses: Vec::new(), is_stated: true }
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.kind.name_in(&self.fields)
    }
}

impl Inventory {
    pub(super) async fn take(admin: Administration<'_>) -> Result<Self, GatewayError> {
        let mut inventory = Self {
            resources: Vec::new(),
            directory: Directory::new(&kinds()),
            connections: HashMap::new(),
        };
        for section in SECTIONS.iter() {
            inventory.resources.extend(section.keeper.stored(admin, &section.kind).await?);
        }
        for resource in &inventory.resources {
            if let Some(name) = resource.name() {
                inventory.directory.add(&resource.id, name);
            }
        }
        inventory.add_connections(admin).await?;
        for resource in &inventory.resources {
            inventory.directory.add_nameless(resource.kind, &resource.fields);
        }
        Ok(inventory)
    }

    pub(super) fn ids(&self) -> Vec<String> {
        self.resources.iter().map(|resource| resource.id.clone()).collect()
    }

    async fn add_connections(&mut self, admin: Administration<'_>) -> Result<(), GatewayError> {
        let all = match all_of(|page| admin.connections(page), |each| each.id).await {
            Ok(all) => all,
            Err(ConnectionError::Store(fault)) => return Err(fault.into()),
            Err(other) => return Err(novo_primitives::StoreError::new(other.to_string()).into()),
        };
        self.directory.add_shelf(ConnectionKind::PREFIX, "GitHub connection");
        for connection in &all {
            let id = connection.id.to_string();
            // An abandoned link leaves a namesake that nobody means.
            let is_abandoned = connection.account.is_none()
                && all.iter().any(|it| it.name == connection.name && it.account.is_some())
                && self.resources.iter().all(|it| !it.uses.contains(&id));
            if !is_abandoned {
                self.directory.add(&id, connection.name.as_str());
                let snapshot =
                    admin.gateway.connections().snapshot(admin.organization_id(), connection.id);
                self.connections.extend(snapshot.await?.map(|snapshot| (connection.id, snapshot)));
            }
        }
        Ok(())
    }
}

/// Every item of a list.
pub(super) async fn all_of<C, T, E, F: Future<Output = Result<Page<T>, E>>>(
    fetch: impl Fn(PageRequest<C>) -> F,
    cursor_of: fn(&T) -> C,
) -> Result<Vec<T>, E> {
    let mut all = Vec::new();
    loop {
        let page = fetch(PageRequest::longest(all.last().map(cursor_of))).await?;
        all.extend(page.items);
        if !page.has_more {
            return Ok(all);
        }
    }
}

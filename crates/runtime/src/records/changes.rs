//! The one way in which configuration changes: each change takes effect and is audited.

use std::{fmt::Display, sync::Arc};

use futures_util::FutureExt as _;
use novo_primitives::{Ambient, Erased, OrganizationId, StoreError};
use novo_tools::BoxFuture;
use tokio::task::JoinHandle;
use tracing::Instrument;

use crate::{
    Actor, Admin, AuditEntry, AuditKind, Batch, Gateway, RecordStore, identity::fresh::Subject,
};

impl Gateway {
    /// Makes a change, and audits it as `name` with the id that `resource` picks from its result.
    pub(crate) async fn change<T, E, F, Id: Display>(
        &self,
        admin: &Admin,
        name: &str,
        work: impl FnOnce(Self) -> F,
        resource: impl FnOnce(&T) -> Id + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: Send + 'static,
        F: Future<Output = Result<T, E>> + Send + 'static,
    {
        self.change_described(admin, name, work, |changed, entry| {
            entry.of_resource(resource(changed))
        })
        .await
    }

    /// The work runs in a task of its own. Otherwise a caller who left while the database was
    /// committing would have made a change that is not on record.
    pub(crate) async fn change_described<T, E, F>(
        &self,
        admin: &Admin,
        name: &str,
        work: impl FnOnce(Self) -> F,
        describe: impl FnOnce(&T, AuditEntry) -> AuditEntry + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: Send + 'static,
        F: Future<Output = Result<T, E>> + Send + 'static,
    {
        let (gateway, admin, name, work) =
            (self.clone(), *admin, name.to_owned(), work(self.clone()));
        let change = async move {
            let changed = work.await?;
            let entry = describe(&changed, gateway.change_entry(&admin, &name));
            gateway.record_change(entry).await;
            Ok(changed)
        };
        self.outliving_caller(change).await
    }

    /// Runs a change and its record to their end, even if the caller leaves.
    pub(crate) async fn outliving_caller<T: Send + 'static>(
        &self,
        change: impl Future<Output = T> + Send + 'static,
    ) -> T {
        let change = Box::pin(change.map(Erased::of::<T>));
        self.spawn_change(change).await.expect("nothing aborts a change, and none panics").restore()
    }

    fn spawn_change(&self, change: BoxFuture<Erased>) -> JoinHandle<Erased> {
        self.0.changes_under_way.spawn(change.in_current_span())
    }

    pub(crate) fn change_entry(&self, admin: &Admin, name: &str) -> AuditEntry {
        entry_by(admin.actor(), self.ambient(), admin.organization(), name)
    }

    /// Puts a change that has been stored into effect on this node, and on the audit trail.
    pub(crate) async fn record_change(&self, entry: AuditEntry) {
        self.outdate(Subject::Organization(entry.organization_id));
        self.records().commit(entry).await;
    }

    /// Audits what GitHub and people's browsers do to connections, with no key involved.
    pub(crate) fn audit_connection_changes(&self) {
        let shared = Arc::downgrade(&self.0);
        self.connections().observe(move |change| {
            let Some(gateway) = shared.upgrade().map(Self) else { return };
            let name = format!("github_connection.{}", change.kind);
            let entry = gateway.records().entry(
                change.connection.organization,
                AuditKind::Configuration,
                &name,
            );
            gateway.0.recorder.audit(AuditEntry {
                status: Some(change.status.to_string()),
                ..entry.of_resource(change.connection.id)
            });
        });
    }
}

/// Audits a change that the operator made on the database itself. Its entry names no key.
pub async fn record_operator_change(
    store: &dyn RecordStore,
    ambient: &Ambient,
    organization: OrganizationId,
    name: &str,
    resource: String,
) -> Result<(), StoreError> {
    let entry = entry_by(Actor::Operator, ambient, organization, name).of_resource(resource);
    store.append(Batch { audit: vec![entry], ..Batch::default() }.into()).await
}

fn entry_by(
    actor: Actor,
    ambient: &Ambient,
    organization: OrganizationId,
    name: &str,
) -> AuditEntry {
    AuditEntry::new(ambient, organization, AuditKind::Configuration, name).by(actor)
}

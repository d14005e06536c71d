//! Changes that no admin asked for, which an audit trail would otherwise miss.

use crate::{ConnectionRecord, ConnectionRef, Connections, Status, record::Step};

/// Something that a person's browser or GitHub did to a connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Change {
    pub connection: ConnectionRef,
    pub kind: ChangeKind,
    /// The status after the change.
    pub status: Status,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum ChangeKind {
    /// A person completed an authorization.
    Connect,
    /// An authorization was refused or declined.
    ConnectFailure,
    StatusChange,
    /// A sync took away or renamed something in `access`.
    AccessChange,
}

pub(crate) type Observer = Box<dyn Fn(Change) + Send + Sync>;

impl Change {
    /// Call it before the counters are raised: only an admin's change has raised `config_version`.
    pub(crate) fn between(before: &ConnectionRecord, after: &ConnectionRecord) -> Option<Self> {
        let (step, status) = (&after.authorization.step, after.status());
        let is_new_step = *step != before.authorization.step;
        let kind = match step {
            _ if after.config_version != before.config_version => return None,
            Step::Open if is_new_step => return None,
            Step::Completed if is_new_step => ChangeKind::Connect,
            Step::Failed { .. } if is_new_step => ChangeKind::ConnectFailure,
            _ if status != before.status() => ChangeKind::StatusChange,
            _ if after.access() != before.access() => ChangeKind::AccessChange,
            _ => return None,
        };
        Some(Self { connection: after.reference, kind, status })
    }
}

impl Connections {
    /// Calls `observer` after each [`Change`] that this node stores. It must not block.
    pub fn observe(&self, observer: impl Fn(Change) + Send + Sync + 'static) {
        self.observers.write().push(Box::new(observer));
    }

    pub(crate) fn announce(&self, change: Change) {
        for observer in self.observers.read().iter() {
            observer(change);
        }
    }
}

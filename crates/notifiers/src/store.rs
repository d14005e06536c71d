use std::time::Duration;

use async_trait::async_trait;
use novo_primitives::{
    NoticeId, NotifierId, OrganizationId, Page, PageRequest, StoreError, Timestamp,
};

use crate::{DeliveryFailure, Notice, Notifier, NotifierType, Secrets};

type Stored<T> = Result<T, StoreError>;

/// Where notifiers and their notices are kept. Every change is durable before its method returns.
#[async_trait]
pub trait NotifierStore: Send + Sync {
    /// False if the organization has `most` already.
    async fn insert_notifier(&self, new: &Notifier, secrets: Secrets, most: u32) -> Stored<bool>;

    /// Stores its settings and makes its notices due. False unless the stored version is the one
    /// before it.
    async fn replace_notifier(&self, changed: &Notifier, secrets: Secrets) -> Stored<bool>;

    async fn notifier(
        &self,
        organization: OrganizationId,
        id: NotifierId,
    ) -> Stored<Option<Notifier>>;

    async fn notifier_secrets(
        &self,
        organization: OrganizationId,
        id: NotifierId,
    ) -> Stored<Secrets>;

    async fn notifiers(
        &self,
        organization: OrganizationId,
        page: PageRequest<NotifierId>,
    ) -> Stored<Page<Notifier>>;

    /// Also deletes its notices and secrets. False if there was no such notifier.
    async fn delete_notifier(&self, organization: OrganizationId, id: NotifierId) -> Stored<bool>;

    /// Those of any organization that have notices, and whose turn could be taken now.
    async fn due_notifiers(&self) -> Stored<Vec<(OrganizationId, NotifierId)>>;

    /// Keeps other nodes from a notifier for `lease`, and gives at most `most` of its notices.
    /// None if it is disabled, is pausing, or is another node's.
    async fn take_turn(
        &self,
        organization: OrganizationId,
        id: NotifierId,
        lease: Duration,
        most: u32,
    ) -> Stored<Option<Turn>>;

    /// If another node has taken a turn since, this only deletes what was delivered.
    async fn end_turn(&self, turn: &Turn, ending: TurnEnding) -> Stored<()>;
}

/// One node's right to send one notifier a request.
#[derive(Debug, Clone)]
pub struct Turn {
    pub organization: OrganizationId,
    pub notifier: NotifierId,
    pub kind: NotifierType,
    pub secrets: Secrets,
    /// Oldest first, but those that were refused come last.
    pub notices: Vec<Notice>,
    /// How many attempts in a row have failed.
    pub failures: u32,
    /// On the store's clock.
    pub until: Timestamp,
}

#[derive(Debug, Clone)]
pub enum TurnEnding {
    Delivered(Vec<NoticeId>),
    /// Nothing was sent, and the notifier pauses for this long.
    Postponed(Duration),
    Failed {
        failure: DeliveryFailure,
        pause: Duration,
        /// Those that the receiver turned down. They must not hold up the others.
        refused: Vec<NoticeId>,
    },
}

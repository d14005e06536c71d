//! Notifiers.

use novo_notifiers::{
    CreatedNotifier, NewNotifier, Notifier, NotifierError, NotifierPatch, NotifierTest,
};
use novo_primitives::{NotifierId, Page, PageRequest};

use crate::{Administration, Gateway, GatewayError};

impl From<NotifierError> for GatewayError {
    fn from(error: NotifierError) -> Self {
        match error {
            NotifierError::Invalid(fault) => fault.into(),
            NotifierError::NotFound => Self::NotFound("notifier"),
            NotifierError::Stale(version) => Self::StaleVersion(version),
            NotifierError::Store(fault) => fault.into(),
        }
    }
}

impl Administration<'_> {
    pub async fn create_notifier(self, new: NewNotifier) -> Result<CreatedNotifier, GatewayError> {
        let organization = self.organization_id();
        let create =
            |gateway: Gateway| async move { gateway.notifiers().create(organization, new).await };
        let id = |made: &CreatedNotifier| made.notifier.id;
        Ok(self.gateway.change(&self.admin, "notifier.create", create, id).await?)
    }

    pub async fn notifiers(
        self,
        page: PageRequest<NotifierId>,
    ) -> Result<Page<Notifier>, GatewayError> {
        Ok(self.gateway.notifiers().list(self.organization_id(), page).await?)
    }

    pub async fn notifier(self, id: NotifierId) -> Result<Notifier, GatewayError> {
        Ok(self.gateway.notifiers().get(self.organization_id(), id).await?)
    }

    pub async fn update_notifier(
        self,
        id: NotifierId,
        patch: NotifierPatch,
    ) -> Result<Notifier, GatewayError> {
        let organization = self.organization_id();
        let update = |gateway: Gateway| async move {
            gateway.notifiers().update(organization, id, patch).await
        };
        Ok(self.gateway.change(&self.admin, "notifier.update", update, move |_| id).await?)
    }

    pub async fn delete_notifier(self, id: NotifierId) -> Result<(), GatewayError> {
        let organization = self.organization_id();
        let delete =
            |gateway: Gateway| async move { gateway.notifiers().delete(organization, id).await };
        Ok(self.gateway.change(&self.admin, "notifier.delete", delete, move |()| id).await?)
    }

    pub async fn test_notifier(self, id: NotifierId) -> Result<NotifierTest, GatewayError> {
        Ok(self.gateway.notifiers().test(self.organization_id(), id).await?)
    }
}

//! Notifiers in a file.

use async_trait::async_trait;
use novo_configuration::Kind;
use novo_notifiers::{DeclaredNotifier, MAX_NOTIFIERS, StatedNotifier};
use novo_primitives::{Ambient, IdKind, NotifierKind, read_fields};
use serde_json::{Value, json};

use super::{
    inventory::{Stored, all_of},
    section::{Declaration, Keeper, SIGNING_SECRET, Section, Wanted, typed},
};
use crate::{Administration, ConfigurationWrite, GatewayError};

struct Notifiers;

pub(super) fn notifiers() -> Section {
    let normalize = |fields: Value| Ok(json!(read_fields::<StatedNotifier>(fields)?.settings()?));
    let kind =
        Kind::new::<StatedNotifier>("notifiers", "notifier", NotifierKind::PREFIX, normalize);
    Section {
        kind: kind.with_secrets(&[("url", "_URL"), SIGNING_SECRET]),
        object: "notifier",
        most: MAX_NOTIFIERS as usize,
        keeper: Box::new(Notifiers),
    }
}

#[async_trait]
impl Keeper for Notifiers {
    fn new_id(&self, ambient: &Ambient) -> String {
        ambient.new_id::<NotifierKind>().to_string()
    }

    async fn stored(
        &self,
        admin: Administration<'_>,
        kind: &'static Kind,
    ) -> Result<Vec<Stored>, GatewayError> {
        let all = all_of(|page| admin.notifiers(page), |notifier| notifier.id).await?;
        Ok(all.iter().map(|each| Stored::new(kind, &each.id, json!(each.settings))).collect())
    }

    async fn declare(
        &self,
        admin: Administration<'_>,
        wanted: Wanted<'_>,
    ) -> Result<Option<Declaration>, GatewayError> {
        let (notifiers, organization) = (admin.gateway.notifiers(), admin.organization_id());
        let (id, stated) = (typed(wanted.id), read_fields(wanted.fields)?);
        let declared = if wanted.is_new {
            Some(notifiers.declare_new(organization, id, stated).await?)
        } else {
            notifiers.declare_again(organization, id, stated).await?
        };
        Ok(declared.map(|DeclaredNotifier { notifier, secrets, generates_secret }| {
            let url = secrets.url.is_some().then_some("url");
            let signing = (secrets.signing.is_some() && !generates_secret).then_some("secret");
            Declaration {
                write: ConfigurationWrite::Notifier(notifier.into(), secrets),
                secrets: url.into_iter().chain(signing).collect(),
                generates_secret,
            }
        }))
    }

    fn deletion(&self, id: &str) -> ConfigurationWrite {
        ConfigurationWrite::DeleteNotifier(typed(id))
    }
}

//! Adapters and Secrets in a file.

use std::marker::PhantomData;

use async_trait::async_trait;
use novo_adapters::{AdapterId, Config, Declared, Resource};
use novo_configuration::Kind;
use novo_primitives::{Ambient, InvalidField, read_fields};
use serde_json::{Value, json};

use super::{
    inventory::{Stored, all_of},
    section::{Declaration, Keeper, Section, Wanted, typed},
};
use crate::{Administration, ConfigurationWrite, GatewayError};

/// An API's description. The API never returns it, but a file needs it.
const SPEC: &str = "spec";

struct Adapters<K> {
    secret_field: Option<&'static str>,
    kind: PhantomData<K>,
}

pub(super) fn adapters<K: Config>(
    section: &'static str,
    noun: &'static str,
    secrets: &'static [(&'static str, &'static str)],
) -> Section {
    let secret_field = secrets.first().map(|&(field, _)| field);
    Section {
        kind: Kind::new::<K>(section, noun, K::ID_PREFIX, normalize::<K>).with_secrets(secrets),
        object: K::OBJECT,
        most: usize::MAX,
        keeper: Box::new(Adapters::<K> { secret_field, kind: PhantomData }),
    }
}

fn normalize<K: Config>(fields: Value) -> Result<Value, InvalidField> {
    let spec = fields[SPEC].as_str().map(str::to_owned);
    Ok(with_spec(json!(read_fields::<K>(fields)?), spec))
}

fn with_spec(mut fields: Value, spec: Option<String>) -> Value {
    if let Some(spec) = spec {
        fields[SPEC] = spec.into();
    }
    fields
}

#[async_trait]
impl<K: Config> Keeper for Adapters<K> {
    fn new_id(&self, ambient: &Ambient) -> String {
        K::new_id(ambient).to_string()
    }

    async fn stored(
        &self,
        admin: Administration<'_>,
        kind: &'static Kind,
    ) -> Result<Vec<Stored>, GatewayError> {
        let (adapters, mut stored) = (admin.gateway.adapters(), Vec::new());
        let all = all_of(|page| admin.adapters::<K>(page), |each| each.id).await?;
        for Resource { id, config, .. } in all {
            let spec = match id {
                AdapterId::HttpConnection(_) => {
                    adapters.description_text(admin.organization_id(), id).await?
                }
                _ => None,
            };
            let uses = config.uses().iter().map(ToString::to_string).collect();
            stored.push(Stored { uses, ..Stored::new(kind, &id, with_spec(json!(config), spec)) });
        }
        Ok(stored)
    }

    async fn declare(
        &self,
        admin: Administration<'_>,
        wanted: Wanted<'_>,
    ) -> Result<Option<Declaration>, GatewayError> {
        let (adapters, id) = (admin.gateway.adapters(), typed::<K::Id>(wanted.id));
        let config: K = read_fields(wanted.fields)?;
        let declared = if wanted.is_new {
            Some(adapters.declare_new(id, config).await?)
        } else {
            adapters.declare_again(admin.organization_id(), id, config).await?
        };
        Ok(declared.map(|Declared { change, sets_secret, generates_secret }| Declaration {
            write: ConfigurationWrite::Adapter(change.into()),
            secrets: self.secret_field.filter(|_| sets_secret).into_iter().collect(),
            generates_secret,
        }))
    }

    fn deletion(&self, id: &str) -> ConfigurationWrite {
        ConfigurationWrite::DeleteAdapter(typed(id))
    }
}

//! Create, list, get, update, delete and rotate, written once for the seven resources.

use std::{sync::Arc, time::Duration};

use novo_primitives::{
    InvalidField, Name, OrganizationId, Page, PageRequest, SecretId, SecretString, StoreError,
    read_fields,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{
    AdapterError, AdapterId, Adapters, Change, Config, Deleted, DocumentChange, Record, Resource,
    Saved, Secret, SecretText, Signing,
    resource::{Loaded, Sealed},
    tools::Catalog,
};

pub const SIGNING_SECRET_PREFIX: &str = "novo_sig_";
pub(crate) const DEFAULT_OVERLAP_SECONDS: u32 = 24 * 60 * 60;
const MAX_OVERLAP_SECONDS: u32 = 30 * DEFAULT_OVERLAP_SECONDS;

/// Gives a Secret a new value.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RotateValue {
    pub value: SecretText,
}

/// Gives an environment, result handler or approval hook a new signing secret.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RotateSigningSecret {
    /// Leave it out to have one generated and shown once.
    pub secret: Option<SecretText>,
    /// How long callbacks are also signed with the old secret. The default is a day.
    pub overlap_seconds: Option<u32>,
}

impl Adapters {
    pub async fn create<K: Config>(
        &self,
        organization: OrganizationId,
        config: K,
    ) -> Result<Resource<K>, AdapterError> {
        let (new, generated) = self.unsaved(K::new_id(&self.ambient), config)?;
        Ok(Resource { secret: generated, ..self.save(organization, new, None).await? })
    }

    /// A resource before its first version, and its signing secret if that had to be generated.
    pub(crate) fn unsaved<K: Config>(
        &self,
        id: K::Id,
        mut config: K,
    ) -> Result<(Loaded<K>, Option<SecretString>), InvalidField> {
        let given = config.take_secret();
        if K::SEALED == Sealed::SigningSecret {
            given.as_ref().map(SecretText::check_for_signing).transpose()?;
        }
        let given = given.map(|text| text.0);
        let generated = match (K::SEALED, &given) {
            (Sealed::Value, None) => return Err(InvalidField::new("value", "is required")),
            (Sealed::SigningSecret, None) => Some(self.new_signing_secret()),
            _ => None,
        };
        let now = self.ambient.now();
        let record = Record {
            id: id.into(),
            version: 0,
            config: String::new(),
            secret: given.or_else(|| generated.clone()),
            retiring_secret: None,
            retiring_until: None,
            created_at: now,
            updated_at: now,
        };
        Ok((Loaded { record, config }, generated))
    }

    pub async fn list<K: Config>(
        &self,
        organization: OrganizationId,
        page: PageRequest<AdapterId>,
    ) -> Result<Page<Resource<K>>, AdapterError> {
        let Page { items, has_more } = self.store.list(organization, K::ID_PREFIX, page).await?;
        let items = items.into_iter().map(|each| Loaded::parse(each).map(Loaded::into_resource));
        Ok(Page { items: items.collect::<Result<_, _>>()?, has_more })
    }

    pub async fn get<K: Config>(
        &self,
        organization: OrganizationId,
        id: K::Id,
    ) -> Result<Resource<K>, AdapterError> {
        Ok(self.read(organization, id).await?.into_resource())
    }

    /// The name of a resource of any kind.
    pub async fn name_of(
        &self,
        organization: OrganizationId,
        id: AdapterId,
    ) -> Result<Option<Name>, StoreError> {
        #[derive(Deserialize)]
        struct Named {
            name: Name,
        }
        let Some(record) = self.store.get(organization, id).await? else { return Ok(None) };
        let Named { name } = serde_json::from_str(&record.config).map_err(StoreError::new)?;
        Ok(Some(name))
    }

    /// Whether a resource of any kind exists and is enabled.
    pub async fn is_enabled(
        &self,
        organization: OrganizationId,
        id: AdapterId,
    ) -> Result<bool, StoreError> {
        #[derive(Deserialize)]
        struct Switch {
            enabled: bool,
        }
        let Some(record) = self.store.get(organization, id).await? else { return Ok(false) };
        let Switch { enabled } = serde_json::from_str(&record.config).map_err(StoreError::new)?;
        Ok(enabled)
    }

    /// Replaces each field that `patch` holds. A `null` restores the field's default.
    pub async fn update<K: Config>(
        &self,
        organization: OrganizationId,
        id: K::Id,
        mut patch: Map<String, Value>,
    ) -> Result<Resource<K>, AdapterError> {
        let Loaded { record, config: before } = self.read::<K>(organization, id).await?;
        match patch.shift_remove("configVersion").map(|version| version.as_u64()) {
            Some(None) => return Err(InvalidField::new("configVersion", "use a number").into()),
            Some(Some(version)) if version != u64::from(record.version) => {
                return Err(AdapterError::Stale);
            }
            _ => {}
        }
        let mut config: K = patched(&record.config, patch)?;
        if config.take_secret().is_some() {
            let (field, route) = match K::SEALED {
                Sealed::Value => ("value", "rotate"),
                _ => ("secret", "rotate-secret"),
            };
            return Err(InvalidField::new(field, format!("change it with `{route}`")).into());
        }
        self.save(organization, Loaded { record, config }, Some(before)).await
    }

    pub async fn delete<K: Config>(
        &self,
        organization: OrganizationId,
        id: K::Id,
    ) -> Result<(), AdapterError> {
        let deleted = self.store.delete(organization, id.into()).await;
        // Another organization's id, or one in use, changes nothing.
        if matches!(deleted, Ok(Deleted::Yes) | Err(_)) {
            self.note_change(organization, id.into()).await;
        }
        match deleted? {
            Deleted::Yes => Ok(()),
            Deleted::NotFound => Err(AdapterError::NotFound(id.into())),
            Deleted::InUse(users) => Err(AdapterError::InUse(users)),
        }
    }

    pub async fn rotate_value(
        &self,
        organization: OrganizationId,
        id: SecretId,
        request: RotateValue,
    ) -> Result<Resource<Secret>, AdapterError> {
        let mut secret = self.read::<Secret>(organization, id).await?;
        secret.record.secret = Some(request.value.0);
        self.write(organization, secret, DocumentChange::Keep).await
    }

    pub async fn rotate_signing_secret<K: Signing>(
        &self,
        organization: OrganizationId,
        id: K::Id,
        request: RotateSigningSecret,
    ) -> Result<Resource<K>, AdapterError> {
        let overlap = request.overlap_seconds.unwrap_or(DEFAULT_OVERLAP_SECONDS);
        if overlap > MAX_OVERLAP_SECONDS {
            let limit = format!("use 0 to {MAX_OVERLAP_SECONDS}");
            return Err(InvalidField::new("overlapSeconds", limit).into());
        }
        request.secret.as_ref().map(SecretText::check_for_signing).transpose()?;
        let mut loaded = self.read::<K>(organization, id).await?;
        let generated = request.secret.is_none().then(|| self.new_signing_secret());
        let new = request.secret.map(|text| text.0).or_else(|| generated.clone());
        self.retire_secret(&mut loaded.record, new, Duration::from_secs(overlap.into()));
        let saved = self.write(organization, loaded, DocumentChange::Keep).await?;
        Ok(Resource { secret: generated, ..saved })
    }

    /// Puts `new` in place, and keeps signing with the old secret too for `overlap`.
    pub(crate) fn retire_secret(
        &self,
        record: &mut Record,
        new: Option<SecretString>,
        overlap: Duration,
    ) {
        let old = std::mem::replace(&mut record.secret, new).filter(|_| !overlap.is_zero());
        record.retiring_until = old.is_some().then_some(self.ambient.now() + overlap);
        record.retiring_secret = old;
    }

    fn new_signing_secret(&self) -> SecretString {
        novo_signing::new_token(SIGNING_SECRET_PREFIX, &self.ambient)
    }

    /// Checks a resource's new fields, then writes them.
    async fn save<K: Config>(
        &self,
        organization: OrganizationId,
        mut next: Loaded<K>,
        before: Option<K>,
    ) -> Result<Resource<K>, AdapterError> {
        let (document, catalog) = self.check(&mut next.config, before).await?;
        let saved = self.write(organization, next, document).await?;
        if let Some(catalog) = catalog {
            self.catalogs.keep(saved.id, saved.config_version, catalog, saved.updated_at).await;
        }
        Ok(saved)
    }

    /// Checks a resource's new fields, and takes an API's description out of them.
    pub(crate) async fn check<K: Config>(
        &self,
        config: &mut K,
        mut before: Option<K>,
    ) -> Result<(DocumentChange, Option<Arc<Catalog>>), InvalidField> {
        config.validate()?;
        // An address that is no longer allowed must not stop its resource from being disabled.
        let known = before.as_ref().map(K::endpoints).unwrap_or_default();
        for (field, endpoint) in config.endpoints() {
            if !known.contains(&(field, endpoint)) {
                let checked = self.http.check(endpoint.as_url()).await;
                checked.map_err(|refusal| InvalidField::new(field, refusal))?;
            }
        }
        let Some(connection) = config.as_http_connection() else {
            return Ok((DocumentChange::Keep, None));
        };
        let before = before.as_mut().and_then(K::as_http_connection);
        Self::take_document(connection, before.as_deref()).await
    }

    /// Makes `next` the version after the one that its record holds.
    pub(crate) fn next_version<K: Config>(
        &self,
        next: &mut Loaded<K>,
        document: DocumentChange,
    ) -> Result<Change, StoreError> {
        next.record.version += 1;
        next.record.updated_at = self.ambient.now();
        next.record.config = serde_json::to_string(&next.config).map_err(StoreError::new)?;
        Ok(Change { record: next.record.clone(), uses: next.config.uses(), document })
    }

    pub(crate) async fn write<K: Config>(
        &self,
        organization: OrganizationId,
        mut next: Loaded<K>,
        document: DocumentChange,
    ) -> Result<Resource<K>, AdapterError> {
        let change = self.next_version(&mut next, document)?;
        let saved = self.store.save(organization, change).await;
        self.note_change(organization, next.record.id).await;
        match saved? {
            Saved::Yes => Ok(next.into_resource()),
            Saved::Stale => Err(AdapterError::Stale),
            Saved::Missing(id) => Err(AdapterError::NotFound(id).located_in(&next.config)),
        }
    }
}

fn patched<K: Config>(stored: &str, patch: Map<String, Value>) -> Result<K, AdapterError> {
    let mut fields: Map<String, Value> = serde_json::from_str(stored).map_err(StoreError::new)?;
    // A description's text takes the place of its URL.
    if patch.get("spec").is_some_and(Value::is_string) {
        fields.shift_remove("specUrl");
    }
    for (name, value) in patch {
        // A null under an unknown name stays, so that it is refused.
        if !value.is_null() || fields.shift_remove(&name).is_none() {
            fields.insert(name, value);
        }
    }
    Ok(read_fields(Value::Object(fields))?)
}

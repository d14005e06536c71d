use async_trait::async_trait;
use diesel::prelude::*;
use novo_adapters::{
    AdapterId, AdapterStore, Change, Deleted, DocumentChange, Record, Saved, Users,
};
use novo_primitives::{OrganizationId, Page, PageRequest, SecretString};

use super::Stored;
use crate::{
    Storage,
    db::{Db, Fault, one, page, page_of, sql, time},
};

diesel::table! {
    adapters (organization_id, id) {
        organization_id -> Text,
        id -> Text,
        version -> BigInt,
        created_at -> BigInt,
        updated_at -> BigInt,
        retiring_until -> Nullable<BigInt>,
        config -> Text,
        document -> Nullable<Text>,
    }
}

#[derive(Queryable, Selectable, Insertable, AsChangeset)]
#[diesel(table_name = adapters, primary_key(organization_id, id), treat_none_as_null = true)]
struct AdapterRow {
    organization_id: String,
    id: String,
    version: i64,
    created_at: i64,
    updated_at: i64,
    retiring_until: Option<i64>,
    config: String,
}

impl AdapterRow {
    fn new(organization: OrganizationId, record: &Record) -> Self {
        Self {
            organization_id: organization.to_string(),
            id: record.id.to_string(),
            version: record.version.into(),
            created_at: record.created_at.unix_micros(),
            updated_at: record.updated_at.unix_micros(),
            retiring_until: record.retiring_until.map(novo_primitives::Timestamp::unix_micros),
            config: record.config.clone(),
        }
    }
}

/// Without its secrets.
impl TryFrom<AdapterRow> for Record {
    type Error = Fault;

    fn try_from(row: AdapterRow) -> Result<Self, Fault> {
        Ok(Self {
            id: row.id.parse()?,
            version: row.version.try_into()?,
            config: row.config,
            secret: None,
            retiring_secret: None,
            retiring_until: row.retiring_until.map(time),
            created_at: time(row.created_at),
            updated_at: time(row.updated_at),
        })
    }
}

fn adapter_row(
    organization: OrganizationId,
    id: AdapterId,
) -> diesel::dsl::Find<adapters::table, (String, String)> {
    adapters::table.find((organization.to_string(), id.to_string()))
}

/// Where a record's secret and its retiring secret are kept.
fn secret_places(organization: OrganizationId, id: AdapterId) -> [String; 2] {
    [format!("{organization}/{id}"), format!("{organization}/{id}/retiring")]
}

impl Db<'_> {
    fn adapter(
        &mut self,
        organization: OrganizationId,
        id: AdapterId,
    ) -> Result<Option<Record>, Fault> {
        let row = adapter_row(organization, id);
        one(sql!(self.first::<AdapterRow>(row.select(AdapterRow::as_select()))))
    }

    /// Says whether the resource exists, and keeps it from being deleted until the transaction ends.
    fn hold_adapter(&mut self, organization: OrganizationId, id: AdapterId) -> Result<bool, Fault> {
        let unchanged = adapters::version.eq(adapters::version);
        Ok(sql!(self.execute(diesel::update(adapter_row(organization, id)).set(unchanged)))? == 1)
    }

    fn set_adapter_secrets(
        &mut self,
        places: &[String; 2],
        secrets: [Option<SecretString>; 2],
    ) -> Result<(), Fault> {
        places.iter().zip(secrets).try_for_each(|(place, secret)| match secret {
            Some(secret) => self.put_secret(place, &secret),
            None => self.delete_secret(place),
        })
    }

    pub(super) fn save_adapter(
        &mut self,
        organization: OrganizationId,
        change: Change,
    ) -> Result<Result<(), Saved>, Fault> {
        let Change { record, mut uses, document } = change;
        // In one order, so that two transactions cannot wait for each other.
        uses.sort_unstable();
        for &used in &uses {
            if !self.hold_adapter(organization, used)? {
                return Ok(Err(Saved::Missing(used)));
            }
        }
        let (row, target) =
            (AdapterRow::new(organization, &record), || adapter_row(organization, record.id));
        let written = if record.version == 1 {
            sql!(self.execute(
                diesel::insert_into(adapters::table).values(&row).on_conflict_do_nothing()
            ))?
        } else {
            let previous = target().filter(adapters::version.eq(row.version - 1));
            sql!(self.execute(diesel::update(previous).set(&row)))?
        };
        if written == 0 {
            return Ok(Err(Saved::Stale));
        }
        if let DocumentChange::Set(text) = &document {
            let text = text.as_deref().map(String::as_str);
            sql!(self.execute(diesel::update(target()).set(adapters::document.eq(text))))?;
        }
        let places = secret_places(organization, record.id);
        self.set_adapter_secrets(&places, [record.secret, record.retiring_secret])?;
        let uses: Vec<_> = uses.iter().map(ToString::to_string).collect();
        self.set_uses(organization, &row.id, &uses).map(Ok)
    }

    pub(super) fn delete_adapter(
        &mut self,
        organization: OrganizationId,
        id: AdapterId,
    ) -> Result<Result<(), Deleted>, Fault> {
        // Deleting first waits for whoever is starting to use it.
        if sql!(self.execute(diesel::delete(adapter_row(organization, id))))? == 0 {
            return Ok(Err(Deleted::NotFound));
        }
        let users = self.users_of(organization, &id.to_string())?;
        if !users.is_empty() {
            let agents = users.iter().filter_map(|user| user.parse().ok()).collect();
            let resources = users.iter().filter_map(|user| user.parse().ok()).collect();
            return Ok(Err(Deleted::InUse(Users { agents, resources })));
        }
        self.set_adapter_secrets(&secret_places(organization, id), [None, None])?;
        self.set_uses(organization, &id.to_string(), &[]).map(Ok)
    }
}

#[async_trait]
impl AdapterStore for Storage {
    async fn save(&self, organization: OrganizationId, change: Change) -> Stored<Saved> {
        let saved = self.write_or_refuse(move |db| db.save_adapter(organization, change)).await?;
        Ok(saved.err().unwrap_or(Saved::Yes))
    }

    async fn get(&self, organization: OrganizationId, id: AdapterId) -> Stored<Option<Record>> {
        self.read(move |db| {
            // The secrets are read after the row, so they are never older than it.
            let Some(record) = db.adapter(organization, id)? else { return Ok(None) };
            let [current, retiring] = secret_places(organization, id);
            let secret = db.secret(&current)?;
            let retiring_secret =
                record.retiring_until.map(|_| db.secret(&retiring)).transpose()?.flatten();
            Ok(Some(Record { secret, retiring_secret, ..record }))
        })
        .await
    }

    async fn document(
        &self,
        organization: OrganizationId,
        id: AdapterId,
    ) -> Stored<Option<String>> {
        self.read(move |db| {
            let document = adapter_row(organization, id).select(adapters::document);
            Ok(sql!(db.first::<Option<String>>(document)).optional()?.flatten())
        })
        .await
    }

    async fn replace_document(
        &self,
        organization: OrganizationId,
        id: AdapterId,
        before: Option<String>,
        after: String,
    ) -> Stored<bool> {
        self.write(move |db| {
            let document = || adapter_row(organization, id).select(adapters::document);
            if !db.hold_adapter(organization, id)?
                || sql!(db.first::<Option<String>>(document()))? != before
            {
                return Ok(false);
            }
            let row = adapter_row(organization, id);
            Ok(sql!(db.execute(diesel::update(row).set(adapters::document.eq(after))))? == 1)
        })
        .await
    }

    async fn list(
        &self,
        organization: OrganizationId,
        prefix: &'static str,
        page: PageRequest<AdapterId>,
    ) -> Stored<Page<Record>> {
        // Hex digits follow the prefix, so these two enclose its ids.
        let (low, high) = (format!("{prefix}_0"), format!("{prefix}_g"));
        self.read(move |db| {
            let rows = page!(
                db, adapters[config], AdapterRow, organization, page,
                Some((&low, &high)) => |(low, high)| adapters::id.between(low, high),
            );
            page_of(rows)
        })
        .await
    }

    async fn delete(&self, organization: OrganizationId, id: AdapterId) -> Stored<Deleted> {
        let deleted = self.write_or_refuse(move |db| db.delete_adapter(organization, id));
        Ok(deleted.await?.err().unwrap_or(Deleted::Yes))
    }
}

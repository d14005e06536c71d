use async_trait::async_trait;
use diesel::prelude::*;
use novo_connections::{
    ConnectionRecord, ConnectionRef, ConnectionStore, Deletion, Lookup, Secrets,
};
use novo_primitives::{ConnectionId, OrganizationId, Page, PageRequest, StoreError, Timestamp};
use novo_runtime::news;

use self::github_connections as connections;
use super::Stored;
use crate::{
    Storage,
    db::{Db, Fault, page, sql},
    schema::organizations,
};

diesel::table! {
    github_connections (organization_id, id) {
        organization_id -> Text,
        id -> Text,
        version -> BigInt,
        revision -> BigInt,
        installation_id -> Nullable<BigInt>,
        person_id -> Nullable<BigInt>,
        sync_due_at -> Nullable<BigInt>,
        document -> Text,
    }
}

#[derive(Queryable, Selectable, Insertable, AsChangeset)]
#[diesel(table_name = connections, primary_key(organization_id, id))]
#[diesel(treat_none_as_default_value = false, treat_none_as_null = true)]
struct ConnectionRow {
    organization_id: String,
    id: String,
    version: i64,
    revision: i64,
    installation_id: Option<i64>,
    person_id: Option<i64>,
    sync_due_at: Option<i64>,
    document: String,
}

impl ConnectionRow {
    fn of(record: &ConnectionRecord) -> Stored<Self> {
        let ConnectionRef { organization, id } = record.reference();
        Ok(Self {
            organization_id: organization.to_string(),
            id: id.to_string(),
            version: record.version().into(),
            revision: record.revision().into(),
            installation_id: record.installation().map(|id| id.0.cast_signed()),
            person_id: record.person_id().map(u64::cast_signed),
            sync_due_at: record.sync_due_at().map(Timestamp::unix_micros),
            document: serde_json::to_string(record).map_err(StoreError::new)?,
        })
    }
}

fn connection_row(
    organization: OrganizationId,
    id: ConnectionId,
) -> diesel::dsl::Find<connections::table, (String, String)> {
    connections::table.find((organization.to_string(), id.to_string()))
}

fn secrets_place(ConnectionRef { organization, id }: ConnectionRef) -> String {
    format!("{organization}/{id}")
}

impl Db<'_> {
    pub(super) fn connection_revision(
        &mut self,
        organization: OrganizationId,
        id: ConnectionId,
    ) -> Result<Option<u32>, Fault> {
        let query = connection_row(organization, id).select(connections::revision);
        Ok(sql!(self.first::<i64>(query)).optional()?.map(u32::try_from).transpose()?)
    }

    fn is_connection_broken(&mut self, reference: ConnectionRef) -> Result<bool, Fault> {
        let row = connection_row(reference.organization, reference.id);
        let Some(row) = sql!(self.first::<ConnectionRow>(row)).optional()? else {
            return Ok(false);
        };
        Ok(self.open_connection(&row)?.is_some_and(|stored| stored.breakage().is_some()))
    }

    /// The secrets are read after the row. If a change comes between, the record has an old
    /// version and cannot be written back; if a deletion does, there is none.
    fn open_connection(&mut self, row: &ConnectionRow) -> Result<Option<ConnectionRecord>, Fault> {
        let mut record: ConnectionRecord = serde_json::from_str(&row.document)?;
        let Some(secrets) = self.secret(&secrets_place(record.reference()))? else {
            return Ok(None);
        };
        record.secrets = Secrets::from_text(&secrets)?;
        Ok(Some(record))
    }
}

#[async_trait]
impl ConnectionStore for Storage {
    async fn insert_connection(&self, record: &ConnectionRecord) -> Stored<()> {
        let (row, place) = (ConnectionRow::of(record)?, secrets_place(record.reference()));
        let secrets = record.secrets.to_text();
        self.write(move |db| {
            sql!(db.execute(diesel::insert_into(connections::table).values(&row)))?;
            db.put_secret(&place, &secrets)
        })
        .await
    }

    async fn connection(
        &self,
        organization: OrganizationId,
        id: ConnectionId,
    ) -> Stored<Option<ConnectionRecord>> {
        self.read(move |db| {
            let row =
                sql!(db.first::<ConnectionRow>(connection_row(organization, id))).optional()?;
            row.map_or(Ok(None), |row| db.open_connection(&row))
        })
        .await
    }

    async fn connection_revision(
        &self,
        organization: OrganizationId,
        id: ConnectionId,
    ) -> Stored<Option<u32>> {
        self.read(move |db| db.connection_revision(organization, id)).await
    }

    async fn connections(
        &self,
        organization: OrganizationId,
        page: PageRequest<ConnectionId>,
    ) -> Stored<Page<ConnectionRecord>> {
        self.read(move |db| {
            let rows = page!(db, connections[document], ConnectionRow, organization, page);
            let records = rows.items.iter().filter_map(|row| db.open_connection(row).transpose());
            Ok(Page { items: records.collect::<Result<_, _>>()?, has_more: rows.has_more })
        })
        .await
    }

    async fn replace_connection(&self, record: &ConnectionRecord) -> Stored<bool> {
        let (reference, row) = (record.reference(), ConnectionRow::of(record)?);
        let (secrets, news) = (record.secrets.to_text(), news::of_broken_connection(record));
        self.write(move |db| {
            let news = match news {
                Some(_) if db.is_connection_broken(reference)? => None,
                news => news,
            };
            let previous = connection_row(reference.organization, reference.id)
                .filter(connections::version.eq(row.version - 1));
            let was_replaced = sql!(db.execute(diesel::update(previous).set(&row)))? == 1;
            if was_replaced {
                db.put_secret(&secrets_place(reference), &secrets)?;
                news.map_or(Ok(()), |news| db.notify(reference.organization, &news))?;
            }
            Ok(was_replaced)
        })
        .await
    }

    async fn delete_connection(
        &self,
        organization: OrganizationId,
        id: ConnectionId,
    ) -> Stored<Deletion> {
        self.write(move |db| {
            let users = db.users_of(organization, &id.to_string())?;
            if !users.is_empty() {
                let agents = users.iter().map(|user| user.parse()).collect::<Result<_, _>>()?;
                return Ok(Deletion::InUse(agents));
            }
            let was_there =
                sql!(db.execute(diesel::delete(connection_row(organization, id))))? == 1;
            db.delete_secret(&secrets_place(ConnectionRef { organization, id }))?;
            Ok(if was_there { Deletion::Deleted } else { Deletion::NotFound })
        })
        .await
    }

    async fn find_connections(&self, lookup: Lookup) -> Stored<Vec<ConnectionRef>> {
        self.read(move |db| {
            let found = sql!(db.load::<(String, String)>({
                let all = connections::table
                    .select((connections::organization_id, connections::id))
                    .into_boxed();
                match lookup {
                    Lookup::Installation(id) => {
                        all.filter(connections::installation_id.eq(id.0.cast_signed()))
                    }
                    Lookup::Person(id) => all.filter(connections::person_id.eq(id.cast_signed())),
                    Lookup::DueBy(time) => {
                        all.filter(connections::sync_due_at.le(time.unix_micros()))
                    }
                }
            }))?;
            let parse = |(organization, id): (String, String)| {
                Ok(ConnectionRef { organization: organization.parse()?, id: id.parse()? })
            };
            found.into_iter().map(parse).collect()
        })
        .await
    }

    async fn organization_name(&self, organization: OrganizationId) -> Stored<String> {
        let name = organizations::table.find(organization.to_string()).select(organizations::name);
        self.read(|db| Ok(sql!(db.first(name))?)).await
    }

    async fn has_several_organizations(&self) -> Stored<bool> {
        let two = organizations::table.select(organizations::id).limit(2);
        self.read(move |db| Ok(sql!(db.load::<String>(two))?.len() > 1)).await
    }
}

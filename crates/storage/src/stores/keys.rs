use async_trait::async_trait;
use diesel::prelude::*;
use novo_primitives::{KeyId, OrganizationId, Page, PageRequest, ThreadId, Timestamp};
use novo_runtime::{Actor, Key, KeyPatch, KeyStore, Organization, RunStatus};
use novo_signing::Digest;

use super::{Stored, approvals::Stopped};
use crate::{
    Storage,
    db::{Db, Fault, one, page, page_of, parse, sql, text, time},
    schema::{keys, organizations},
};

#[derive(Queryable, Insertable)]
#[diesel(table_name = organizations)]
struct OrganizationRow {
    id: String,
    name: String,
    writes_paused: bool,
    created_at: i64,
}

impl TryFrom<OrganizationRow> for Organization {
    type Error = Fault;

    fn try_from(row: OrganizationRow) -> Result<Self, Fault> {
        Ok(Self {
            id: row.id.parse()?,
            name: row.name.parse()?,
            writes_paused: row.writes_paused,
            created_at: time(row.created_at),
        })
    }
}

#[derive(Queryable, Selectable, Insertable)]
#[diesel(table_name = keys, treat_none_as_default_value = false)]
pub(super) struct KeyRow {
    organization_id: String,
    id: String,
    name: Option<String>,
    role: String,
    agent_id: Option<String>,
    thread_id: Option<String>,
    run_id: Option<String>,
    enabled: bool,
    revoked_at: Option<i64>,
    created_at: i64,
    digest: String,
    person_id: Option<String>,
    expires_at: Option<i64>,
    last_used_at: Option<i64>,
}

impl TryFrom<KeyRow> for Key {
    type Error = Fault;

    fn try_from(row: KeyRow) -> Result<Self, Fault> {
        Ok(Self {
            id: row.id.parse()?,
            organization_id: row.organization_id.parse()?,
            name: parse(row.name)?,
            role: row.role.parse()?,
            agent_id: parse(row.agent_id)?,
            person_id: parse(row.person_id)?,
            thread_id: parse(row.thread_id)?,
            run_id: parse(row.run_id)?,
            enabled: row.enabled,
            expires_at: row.expires_at.map(time),
            last_used_at: row.last_used_at.map(time),
            revoked_at: row.revoked_at.map(time),
            created_at: time(row.created_at),
        })
    }
}

pub(super) fn key_row(
    organization: OrganizationId,
    id: KeyId,
) -> diesel::dsl::Find<keys::table, (String, String)> {
    keys::table.find((organization.to_string(), id.to_string()))
}

impl Db<'_> {
    pub(super) fn insert_key(&mut self, key: &Key, digest: Digest) -> Result<(), Fault> {
        let row = KeyRow {
            organization_id: key.organization_id.to_string(),
            id: key.id.to_string(),
            name: text(key.name.as_ref()),
            role: key.role.to_string(),
            agent_id: text(key.agent_id),
            thread_id: text(key.thread_id),
            run_id: text(key.run_id),
            enabled: key.enabled,
            expires_at: key.expires_at.map(Timestamp::unix_micros),
            last_used_at: key.last_used_at.map(Timestamp::unix_micros),
            revoked_at: key.revoked_at.map(Timestamp::unix_micros),
            created_at: key.created_at.unix_micros(),
            digest: digest.to_string(),
            person_id: text(key.person_id),
        };
        Ok(sql!(self.execute(diesel::insert_into(keys::table).values(row))).map(drop)?)
    }

    pub(super) fn key(
        &mut self,
        organization: OrganizationId,
        id: KeyId,
    ) -> Result<Option<Key>, Fault> {
        one(sql!(self.first::<KeyRow>(key_row(organization, id))))
    }

    pub(super) fn is_key_usable(
        &mut self,
        organization: OrganizationId,
        id: KeyId,
    ) -> Result<bool, Fault> {
        self.key(organization, id)?.map_or(Ok(false), |key| self.is_in_force(&key))
    }

    pub(super) fn revoke_key(
        &mut self,
        organization: OrganizationId,
        id: KeyId,
        at: Timestamp,
    ) -> Result<(), Fault> {
        let live = key_row(organization, id).filter(keys::revoked_at.is_null());
        sql!(self.execute(diesel::update(live).set(keys::revoked_at.eq(at.unix_micros()))))?;
        self.withdraw_approvals(organization, Stopped::Key(id))
    }
}

#[async_trait]
impl KeyStore for Storage {
    async fn ensure_organization(&self, new: Organization) -> Stored<Organization> {
        let row = OrganizationRow {
            id: new.id.to_string(),
            name: new.name.to_string(),
            writes_paused: new.writes_paused,
            created_at: new.created_at.unix_micros(),
        };
        self.write(move |db| {
            let inserted = sql!(db.execute(
                diesel::insert_into(organizations::table).values(&row).on_conflict_do_nothing()
            ))?;
            if inserted == 1 {
                db.number_organization(row.id.parse()?)?;
            }
            sql!(db.first::<OrganizationRow>(
                organizations::table.filter(organizations::name.eq(&row.name))
            ))?
            .try_into()
        })
        .await
    }

    async fn organization(&self, id: OrganizationId) -> Stored<Option<Organization>> {
        self.read(move |db| {
            one(sql!(db.first::<OrganizationRow>(organizations::table.find(id.to_string()))))
        })
        .await
    }

    async fn organizations(&self) -> Stored<Vec<Organization>> {
        self.read(|db| {
            let rows =
                sql!(db.load::<OrganizationRow>(organizations::table.order(organizations::id)))?;
            rows.into_iter().map(Organization::try_from).collect()
        })
        .await
    }

    async fn pause_writes(&self, organization: OrganizationId, paused: bool) -> Stored<()> {
        let change = diesel::update(organizations::table.find(organization.to_string()))
            .set(organizations::writes_paused.eq(paused));
        self.write(|db| Ok(sql!(db.execute(change)).map(drop)?)).await
    }

    async fn insert_key(&self, key: &Key, digest: Digest) -> Stored<()> {
        let key = key.clone();
        self.write(move |db| db.insert_key(&key, digest)).await
    }

    async fn key_by_digest(&self, digest: Digest) -> Stored<Option<Key>> {
        self.read(move |db| {
            one(sql!(db.first::<KeyRow>(keys::table.filter(keys::digest.eq(digest.to_string())))))
        })
        .await
    }

    async fn key(&self, organization: OrganizationId, id: KeyId) -> Stored<Option<Key>> {
        self.read(move |db| db.key(organization, id)).await
    }

    async fn keys(
        &self,
        organization: OrganizationId,
        page: PageRequest<KeyId>,
    ) -> Stored<Page<Key>> {
        self.read(move |db| {
            page_of(page!(
                db, keys, KeyRow, organization, page,
                Some(()) => |()| keys::person_id.is_null(),
            ))
        })
        .await
    }

    async fn note_key_use(
        &self,
        organization: OrganizationId,
        id: KeyId,
        at: Timestamp,
    ) -> Stored<()> {
        let at = at.unix_micros();
        let is_behind = keys::last_used_at.is_null().or(keys::last_used_at.lt(at));
        let change = diesel::update(key_row(organization, id).filter(is_behind))
            .set(keys::last_used_at.eq(at));
        self.write(|db| Ok(sql!(db.execute(change)).map(drop)?)).await
    }

    async fn update_key(
        &self,
        organization: OrganizationId,
        id: KeyId,
        patch: KeyPatch,
    ) -> Stored<Option<Key>> {
        let changes = (
            text(patch.name).map(|name| keys::name.eq(name)),
            patch.enabled.map(|enabled| keys::enabled.eq(enabled)),
            patch.expires_at.map(|end| keys::expires_at.eq(end.map(Timestamp::unix_micros))),
        );
        self.write(move |db| {
            sql!(db.execute(diesel::update(key_row(organization, id)).set(changes)))
                .optional_empty_changeset()?;
            if patch.enabled == Some(false) {
                db.end_sign_ins(organization, Actor::Key(id))?;
            }
            db.key(organization, id)
        })
        .await
    }

    async fn revoke_key(
        &self,
        organization: OrganizationId,
        id: KeyId,
        at: Timestamp,
    ) -> Stored<Option<Key>> {
        self.write(move |db| {
            db.revoke_key(organization, id, at)?;
            db.key(organization, id)
        })
        .await
    }

    async fn set_key_thread(
        &self,
        organization: OrganizationId,
        id: KeyId,
        thread: ThreadId,
    ) -> Stored<()> {
        self.write(move |db| {
            if let Some(run) = db.key(organization, id)?.and_then(|key| key.run_id) {
                db.end_run(organization, run, RunStatus::Completed)?;
            }
            let change = (keys::thread_id.eq(thread.to_string()), keys::run_id.eq(None::<String>));
            Ok(sql!(db.execute(diesel::update(key_row(organization, id)).set(change))).map(drop)?)
        })
        .await
    }
}

use async_trait::async_trait;
use diesel::prelude::*;
use novo_oauth::{Answer, Code, MAX_RACERS, UserCode};
use novo_primitives::{KeyId, OrganizationId, Page, PageRequest, PersonId, Timestamp};
use novo_runtime::{AccessToken, Key, Login, Person, TokenStore};
use novo_signing::Digest;

use super::{Stored, keys::KeyRow};
use crate::{
    Storage,
    db::{Db, Fault, from_json, one, page, page_of, sql, text, time},
    schema::keys,
};

diesel::table! {
    oauth_codes (digest) {
        digest -> Text,
        user_code -> Nullable<Text>,
        record -> Text,
        expires_at -> BigInt,
    }
}

diesel::table! {
    logins (family) {
        family -> Text,
        organization_id -> Text,
        key_id -> Text,
        client -> Text,
        rotation -> Text,
        serial -> BigInt,
        expires_at -> BigInt,
    }
}

diesel::table! {
    access_tokens (digest) {
        digest -> Text,
        organization_id -> Text,
        key_id -> Text,
        serial -> BigInt,
        expires_at -> BigInt,
    }
}

#[derive(Queryable, Insertable)]
#[diesel(table_name = logins)]
struct LoginRow {
    family: String,
    organization_id: String,
    key_id: String,
    client: String,
    rotation: String,
    serial: i64,
    expires_at: i64,
}

impl TryFrom<LoginRow> for Login {
    type Error = Fault;

    fn try_from(row: LoginRow) -> Result<Self, Fault> {
        Ok(Self {
            organization: row.organization_id.parse()?,
            key: row.key_id.parse()?,
            family: row.family.parse()?,
            client: row.client.parse()?,
            rotation: serde_json::from_str(&row.rotation)?,
            serial: row.serial,
            expires_at: time(row.expires_at),
        })
    }
}

impl Db<'_> {
    pub(crate) fn revoke_every_token(&mut self) -> Result<(), Fault> {
        let revoked = keys::revoked_at.eq(self.now()?.unix_micros());
        let live =
            keys::table.filter(keys::person_id.is_not_null().and(keys::revoked_at.is_null()));
        sql!(self.execute(diesel::update(live).set(revoked)))?;
        Ok(sql!(self.execute(diesel::delete(oauth_codes::table))).map(drop)?)
    }

    /// Ends the codes that a person has allowed for agents that they may no longer use. Such a code
    /// would otherwise become a token if their access came back within its life.
    pub(super) fn end_codes_of(
        &mut self,
        id: PersonId,
        person: Option<&Person>,
    ) -> Result<(), Fault> {
        let theirs = oauth_codes::table
            .filter(oauth_codes::record.like(format!(r#"%"person":"{id}"%"#)))
            .select((oauth_codes::digest, oauth_codes::record));
        for (digest, record) in sql!(self.load::<(String, String)>(theirs))? {
            if let Some(Answer::Allowed(consent)) = serde_json::from_str::<Code>(&record)?.answer
                && !person.is_some_and(|it| it.may_use(consent.agent))
            {
                sql!(self.execute(diesel::delete(oauth_codes::table.find(&digest))))?;
            }
        }
        Ok(())
    }

    fn replace_code(&mut self, digest: Digest, before: &Code, after: &Code) -> Result<bool, Fault> {
        let unchanged = oauth_codes::table
            .find(digest.to_string())
            .filter(oauth_codes::record.eq(serde_json::to_string(before)?));
        let change = oauth_codes::record.eq(serde_json::to_string(after)?);
        Ok(sql!(self.execute(diesel::update(unchanged).set(change)))? == 1)
    }

    fn insert_login(&mut self, login: &Login) -> Result<(), Fault> {
        let now = self.now()?.unix_micros();
        sql!(self.execute(diesel::delete(logins::table.filter(logins::expires_at.le(now)))))?;
        let expired = access_tokens::table.filter(access_tokens::expires_at.le(now));
        sql!(self.execute(diesel::delete(expired)))?;
        let row = LoginRow {
            family: login.family.to_string(),
            organization_id: login.organization.to_string(),
            key_id: login.key.to_string(),
            client: login.client.to_string(),
            rotation: serde_json::to_string(&login.rotation)?,
            serial: login.serial,
            expires_at: login.expires_at.unix_micros(),
        };
        Ok(sql!(self.execute(diesel::insert_into(logins::table).values(row))).map(drop)?)
    }

    fn insert_access_token(&mut self, login: &Login, access: AccessToken) -> Result<(), Fault> {
        use access_tokens::{digest, expires_at, key_id, organization_id, serial, table};
        let outdated = table
            .filter(organization_id.eq(login.organization.to_string()))
            .filter(key_id.eq(login.key.to_string()))
            .filter(serial.le(login.serial - i64::try_from(MAX_RACERS)?));
        sql!(self.execute(diesel::delete(outdated)))?;
        let row = (
            digest.eq(access.digest.to_string()),
            organization_id.eq(login.organization.to_string()),
            key_id.eq(login.key.to_string()),
            serial.eq(login.serial),
            expires_at.eq(access.expires_at.unix_micros()),
        );
        Ok(sql!(self.execute(diesel::insert_into(table).values(row))).map(drop)?)
    }
}

#[async_trait]
impl TokenStore for Storage {
    async fn insert_code(
        &self,
        digest: Digest,
        user_code: Option<&UserCode>,
        code: &Code,
    ) -> Stored<()> {
        let (user_code, code) = (text(user_code), code.clone());
        self.write(move |db| {
            let is_expired = oauth_codes::expires_at.le(db.now()?.unix_micros());
            sql!(db.execute(diesel::delete(oauth_codes::table.filter(is_expired))))?;
            let row = (
                oauth_codes::digest.eq(digest.to_string()),
                oauth_codes::user_code.eq(user_code),
                oauth_codes::record.eq(serde_json::to_string(&code)?),
                oauth_codes::expires_at.eq(code.expires_at.unix_micros()),
            );
            Ok(sql!(db.execute(diesel::insert_into(oauth_codes::table).values(row))).map(drop)?)
        })
        .await
    }

    async fn code(&self, digest: Digest) -> Stored<Option<Code>> {
        let record = oauth_codes::table.find(digest.to_string()).select(oauth_codes::record);
        self.read(move |db| from_json(sql!(db.first::<String>(record)).optional()?)).await
    }

    async fn device_code(&self, user_code: &UserCode) -> Stored<Option<(Digest, Code)>> {
        let row = oauth_codes::table
            .filter(oauth_codes::user_code.eq(user_code.to_string()))
            .select((oauth_codes::digest, oauth_codes::record));
        self.read(move |db| {
            let Some((digest, record)) = sql!(db.first::<(String, String)>(row)).optional()? else {
                return Ok(None);
            };
            Ok(Some((digest.parse()?, serde_json::from_str(&record)?)))
        })
        .await
    }

    async fn replace_code(&self, digest: Digest, before: &Code, after: &Code) -> Stored<bool> {
        let (before, after) = (before.clone(), after.clone());
        self.write(move |db| db.replace_code(digest, &before, &after)).await
    }

    async fn redeem_code(
        &self,
        digest: Digest,
        code: &Code,
        key: &Key,
        login: &Login,
        access: AccessToken,
    ) -> Stored<bool> {
        let (code, key, login) = (code.clone(), key.clone(), login.clone());
        self.write(move |db| {
            let mut used = code.clone();
            used.token = Some(key.id);
            db.hold_people(key.organization_id)?;
            if !db.is_in_force(&key)? || !db.replace_code(digest, &code, &used)? {
                return Ok(false);
            }
            // These bytes are the digest of nothing that anybody knows.
            db.insert_key(&key, Digest::of(db.context.ambient.random_bytes::<32>()))?;
            db.insert_login(&login)?;
            db.insert_access_token(&login, access).map(|()| true)
        })
        .await
    }

    async fn login(&self, family: Digest) -> Stored<Option<Login>> {
        self.read(move |db| one(sql!(db.first::<LoginRow>(logins::table.find(family.to_string())))))
            .await
    }

    async fn refresh_login(&self, login: &Login, access: AccessToken) -> Stored<bool> {
        let login = login.clone();
        self.write(move |db| {
            let before = logins::table
                .find(login.family.to_string())
                .filter(logins::serial.eq(login.serial - 1));
            let change = (
                logins::serial.eq(login.serial),
                logins::rotation.eq(serde_json::to_string(&login.rotation)?),
            );
            if sql!(db.execute(diesel::update(before).set(change)))? == 0 {
                return Ok(false);
            }
            db.insert_access_token(&login, access).map(|()| true)
        })
        .await
    }

    async fn key_by_access_token(&self, digest: Digest, now: Timestamp) -> Stored<Option<Key>> {
        let live = access_tokens::table
            .find(digest.to_string())
            .filter(access_tokens::expires_at.gt(now.unix_micros()))
            .select((access_tokens::organization_id, access_tokens::key_id));
        self.read(move |db| match sql!(db.first::<(String, String)>(live)).optional()? {
            Some((organization, key)) => db.key(organization.parse()?, key.parse()?),
            None => Ok(None),
        })
        .await
    }

    async fn tokens(
        &self,
        organization: OrganizationId,
        person: Option<PersonId>,
        page: PageRequest<KeyId>,
    ) -> Stored<Page<Key>> {
        self.read(move |db| {
            page_of(page!(
                db, keys, KeyRow, organization, page,
                Some(()) => |()| keys::person_id.is_not_null(),
                text(person) => |person: String| keys::person_id.eq(person),
            ))
        })
        .await
    }
}

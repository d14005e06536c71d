use std::time::Duration;

use async_trait::async_trait;
use diesel::prelude::*;
use novo_notifiers::{News, Notice, Notifier, NotifierStore, Secrets, Settings, Turn, TurnEnding};
use novo_primitives::{NoticeId, NotifierId, OrganizationId, Page, PageRequest, Timestamp};
use serde_json::json;

use super::Stored;
use crate::{
    Storage,
    db::{Db, Fault, from_json, page, sql, text, time},
    schema::{notices, notifiers},
};

#[derive(Queryable, Selectable, Insertable)]
#[diesel(table_name = notifiers, treat_none_as_default_value = false)]
struct NotifierRow {
    organization_id: String,
    id: String,
    version: i64,
    enabled: bool,
    leased_until: i64,
    paused_until: i64,
    failures: i64,
    last_delivered_at: Option<i64>,
    last_failure: Option<String>,
    created_at: i64,
    updated_at: i64,
    settings: String,
}

fn notifier_row(
    organization: OrganizationId,
    id: NotifierId,
) -> diesel::dsl::Find<notifiers::table, (String, String)> {
    notifiers::table.find((organization.to_string(), id.to_string()))
}

#[diesel::dsl::auto_type]
fn queue_of(organization: OrganizationId, notifier: NotifierId) -> _ {
    let (organization, notifier): (String, String) =
        (organization.to_string(), notifier.to_string());
    notices::table
        .filter(notices::organization_id.eq(organization))
        .filter(notices::notifier_id.eq(notifier))
}

#[diesel::dsl::auto_type]
fn is_free(now: Timestamp) -> _ {
    let now: i64 = now.unix_micros();
    notifiers::enabled.and(notifiers::leased_until.le(now)).and(notifiers::paused_until.le(now))
}

/// Where its URL and its signing secret are kept.
fn secret_places(organization: OrganizationId, id: NotifierId) -> [String; 2] {
    [format!("{organization}/{id}/url"), format!("{organization}/{id}/signing")]
}

fn texts(ids: &[NoticeId]) -> Vec<String> {
    ids.iter().map(ToString::to_string).collect()
}

impl Db<'_> {
    /// Queues `news` for each notifier that wants it, as part of the caller's transaction.
    pub(super) fn notify(
        &mut self,
        organization: OrganizationId,
        news: &News,
    ) -> Result<(), Fault> {
        let own = notifiers::table
            .filter(notifiers::organization_id.eq(organization.to_string()))
            .select((notifiers::id, notifiers::settings));
        for (notifier, settings) in sql!(self.load::<(String, String)>(own))? {
            if serde_json::from_str::<Settings>(&settings)?.wants(news.kind) {
                let id: NoticeId = self.context.ambient.new_id();
                let row = (
                    notices::organization_id.eq(organization.to_string()),
                    notices::notifier_id.eq(notifier),
                    notices::id.eq(id.to_string()),
                    notices::thread_id.eq(text(news.thread)),
                    notices::refusals.eq(0_i64),
                    notices::news.eq(serde_json::to_string(news)?),
                );
                sql!(self.execute(diesel::insert_into(notices::table).values(row)))?;
            }
        }
        Ok(())
    }

    fn notifier(&mut self, row: NotifierRow) -> Result<Notifier, Fault> {
        let (organization, id) = (row.organization_id.parse()?, row.id.parse()?);
        let waiting = sql!(self.get_result::<i64>(queue_of(organization, id).count()))?;
        Ok(Notifier {
            id,
            organization,
            settings: serde_json::from_str(&row.settings)?,
            waiting: waiting.try_into()?,
            last_delivered_at: row.last_delivered_at.map(time),
            last_failure: from_json(row.last_failure)?,
            config_version: row.version.try_into()?,
            created_at: time(row.created_at),
            updated_at: time(row.updated_at),
        })
    }

    fn notifier_secrets(
        &mut self,
        organization: OrganizationId,
        id: NotifierId,
    ) -> Result<Secrets, Fault> {
        let [url, signing] = secret_places(organization, id);
        Ok(Secrets { url: self.secret(&url)?, signing: self.secret(&signing)? })
    }

    fn put_notifier_secrets(&mut self, of: &Notifier, secrets: Secrets) -> Result<(), Fault> {
        let places = secret_places(of.organization, of.id);
        for (place, secret) in places.iter().zip([secrets.url, secrets.signing]) {
            secret.map_or(Ok(()), |secret| self.put_secret(place, &secret))?;
        }
        Ok(())
    }

    pub(super) fn insert_notifier(
        &mut self,
        new: &Notifier,
        secrets: Secrets,
    ) -> Result<(), Fault> {
        let row = NotifierRow {
            organization_id: new.organization.to_string(),
            id: new.id.to_string(),
            version: new.config_version.into(),
            enabled: new.settings.enabled,
            leased_until: 0,
            paused_until: 0,
            failures: 0,
            last_delivered_at: None,
            last_failure: None,
            created_at: new.created_at.unix_micros(),
            updated_at: new.updated_at.unix_micros(),
            settings: serde_json::to_string(&new.settings)?,
        };
        sql!(self.execute(diesel::insert_into(notifiers::table).values(row)))?;
        self.put_notifier_secrets(new, secrets)
    }

    pub(super) fn replace_notifier(
        &mut self,
        changed: &Notifier,
        secrets: Secrets,
    ) -> Result<bool, Fault> {
        let version = i64::from(changed.config_version);
        let previous = notifier_row(changed.organization, changed.id)
            .filter(notifiers::version.eq(version - 1));
        let change = (
            notifiers::version.eq(version),
            notifiers::enabled.eq(changed.settings.enabled),
            notifiers::paused_until.eq(0_i64),
            notifiers::failures.eq(0_i64),
            notifiers::updated_at.eq(changed.updated_at.unix_micros()),
            notifiers::settings.eq(serde_json::to_string(&changed.settings)?),
        );
        if sql!(self.execute(diesel::update(previous).set(change)))? == 0 {
            return Ok(false);
        }
        self.put_notifier_secrets(changed, secrets).map(|()| true)
    }

    pub(super) fn delete_notifier(
        &mut self,
        organization: OrganizationId,
        id: NotifierId,
    ) -> Result<bool, Fault> {
        let was_there = sql!(self.execute(diesel::delete(notifier_row(organization, id))))? == 1;
        sql!(self.execute(diesel::delete(queue_of(organization, id))))?;
        secret_places(organization, id).iter().try_for_each(|place| self.delete_secret(place))?;
        Ok(was_there)
    }

    fn end_turn(&mut self, turn: &Turn, ending: TurnEnding) -> Result<(), Fault> {
        let (queue, now) = (queue_of(turn.organization, turn.notifier), self.now()?);
        let held = notifier_row(turn.organization, turn.notifier)
            .filter(notifiers::leased_until.eq(turn.until.unix_micros()));
        let release = notifiers::leased_until.eq(0_i64);
        let pausing = |pause: Duration| notifiers::paused_until.eq((now + pause).unix_micros());
        // The notifier's row before its notices', as a deletion takes them.
        match ending {
            TurnEnding::Delivered(ids) => {
                let noted = notifiers::last_delivered_at.eq(now.unix_micros());
                let change = (release, noted, notifiers::failures.eq(0_i64));
                sql!(self.execute(diesel::update(held).set(change)))?;
                sql!(self.execute(diesel::delete(queue.filter(notices::id.eq_any(texts(&ids))))))
            }
            TurnEnding::Postponed(pause) => {
                sql!(self.execute(diesel::update(held).set((release, pausing(pause)))))
            }
            TurnEnding::Failed { failure, pause, refused } => {
                let change = (
                    release,
                    pausing(pause),
                    notifiers::failures.eq(i64::from(turn.failures.saturating_add(1))),
                    notifiers::last_failure.eq(json!(failure).to_string()),
                );
                sql!(self.execute(diesel::update(held).set(change)))?;
                let refused = queue.filter(notices::id.eq_any(texts(&refused)));
                let count = notices::refusals.eq(notices::refusals + 1_i64);
                sql!(self.execute(diesel::update(refused).set(count)))
            }
        }?;
        Ok(())
    }
}

#[async_trait]
impl NotifierStore for Storage {
    async fn insert_notifier(&self, new: &Notifier, secrets: Secrets, most: u32) -> Stored<bool> {
        let new = new.clone();
        self.write(move |db| {
            let organization_id = new.organization.to_string();
            let own = notifiers::table.filter(notifiers::organization_id.eq(&organization_id));
            if sql!(db.get_result::<i64>(own.count()))? >= i64::from(most) {
                return Ok(false);
            }
            db.insert_notifier(&new, secrets).map(|()| true)
        })
        .await
    }

    async fn replace_notifier(&self, changed: &Notifier, secrets: Secrets) -> Stored<bool> {
        let changed = changed.clone();
        self.write(move |db| db.replace_notifier(&changed, secrets)).await
    }

    async fn notifier(
        &self,
        organization: OrganizationId,
        id: NotifierId,
    ) -> Stored<Option<Notifier>> {
        self.read(move |db| {
            let row = sql!(db.first::<NotifierRow>(notifier_row(organization, id))).optional()?;
            row.map(|row| db.notifier(row)).transpose()
        })
        .await
    }

    async fn notifier_secrets(
        &self,
        organization: OrganizationId,
        id: NotifierId,
    ) -> Stored<Secrets> {
        self.read(move |db| db.notifier_secrets(organization, id)).await
    }

    async fn notifiers(
        &self,
        organization: OrganizationId,
        page: PageRequest<NotifierId>,
    ) -> Stored<Page<Notifier>> {
        self.read(move |db| {
            let rows = page!(db, notifiers, NotifierRow, organization, page);
            rows.try_map(|row| db.notifier(row))
        })
        .await
    }

    async fn delete_notifier(&self, organization: OrganizationId, id: NotifierId) -> Stored<bool> {
        self.write(move |db| db.delete_notifier(organization, id)).await
    }

    async fn due_notifiers(&self) -> Stored<Vec<(OrganizationId, NotifierId)>> {
        self.read(|db| {
            let its_notices = notices::table
                .filter(notices::organization_id.eq(notifiers::organization_id))
                .filter(notices::notifier_id.eq(notifiers::id));
            let due = notifiers::table
                .filter(is_free(db.now()?))
                .filter(diesel::dsl::exists(its_notices))
                .select((notifiers::organization_id, notifiers::id));
            let due = sql!(db.load::<(String, String)>(due))?;
            due.iter().map(|(organization, id)| Ok((organization.parse()?, id.parse()?))).collect()
        })
        .await
    }

    async fn take_turn(
        &self,
        organization: OrganizationId,
        id: NotifierId,
        lease: Duration,
        most: u32,
    ) -> Stored<Option<Turn>> {
        self.write(move |db| {
            let now = db.now()?;
            let until = now + lease;
            let free = notifier_row(organization, id).filter(is_free(now));
            let take = diesel::update(free).set(notifiers::leased_until.eq(until.unix_micros()));
            if sql!(db.execute(take))? == 0 {
                return Ok(None);
            }
            let row = sql!(db.first::<NotifierRow>(notifier_row(organization, id)))?;
            let next = queue_of(organization, id)
                .order((notices::refusals, notices::id))
                .limit(most.into())
                .select((notices::id, notices::news));
            let read = |(id, news): &(String, String)| -> Result<Notice, Fault> {
                Ok(Notice { id: id.parse()?, news: serde_json::from_str(news)? })
            };
            let next = sql!(db.load::<(String, String)>(next))?;
            Ok(Some(Turn {
                organization,
                notifier: id,
                kind: serde_json::from_str::<Settings>(&row.settings)?.kind,
                secrets: db.notifier_secrets(organization, id)?,
                notices: next.iter().map(read).collect::<Result<_, _>>()?,
                failures: row.failures.try_into()?,
                until,
            }))
        })
        .await
    }

    async fn end_turn(&self, turn: &Turn, ending: TurnEnding) -> Stored<()> {
        let turn = turn.clone();
        self.write(move |db| db.end_turn(&turn, ending)).await
    }
}

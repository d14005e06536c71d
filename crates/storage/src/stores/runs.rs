use async_trait::async_trait;
use diesel::prelude::*;
use novo_journal::Budget;
use novo_primitives::{
    AgentId, Name, OrganizationId, Page, PageRequest, PersonId, RunId, ThreadId, Timestamp,
};
use novo_runtime::{
    Key, NamedThread, Run, RunFilter, RunStatus, RunStore, StoredRun, Thread, ThreadNamer,
};
use novo_signing::Digest;

use super::{
    Stored,
    approvals::Stopped,
    keys::{KeyRow, key_row},
};
use crate::{
    Storage,
    db::{Db, Fault, one, page, page_of, parse, sql, text, time},
    schema::{agents, budgets, keys, retired_threads, run_marks, runs, threads},
};

#[derive(Queryable, Insertable)]
#[diesel(table_name = threads, treat_none_as_default_value = false)]
struct ThreadRow {
    organization_id: String,
    id: String,
    agent_id: String,
    has_read_private: bool,
    created_at: i64,
    key_id: Option<String>,
    name: Option<String>,
    run_id: Option<String>,
    person_id: Option<String>,
}

impl TryFrom<ThreadRow> for Thread {
    type Error = Fault;

    fn try_from(row: ThreadRow) -> Result<Self, Fault> {
        Ok(Self {
            id: row.id.parse()?,
            organization: row.organization_id.parse()?,
            agent_id: row.agent_id.parse()?,
            person_id: parse(row.person_id)?,
            has_read_private: row.has_read_private,
            created_at: time(row.created_at),
        })
    }
}

#[derive(Queryable, Selectable, Insertable)]
#[diesel(table_name = runs, treat_none_as_default_value = false)]
struct RunRow {
    organization_id: String,
    id: String,
    agent_id: String,
    thread_id: String,
    key_id: String,
    status: String,
    on_behalf_of: Option<String>,
    expires_at: Option<i64>,
    last_active_at: i64,
    created_at: i64,
    token_digest: Option<String>,
    event_count: i64,
    person_id: Option<String>,
    person_name: Option<String>,
}

impl RunRow {
    fn new(run: &Run, token: Option<Digest>) -> Self {
        Self {
            organization_id: run.organization.to_string(),
            id: run.id.to_string(),
            agent_id: run.agent_id.to_string(),
            thread_id: run.thread_id.to_string(),
            key_id: run.key_id.to_string(),
            status: run.status.to_string(),
            on_behalf_of: text(run.on_behalf_of.as_ref()),
            expires_at: run.expires_at.map(Timestamp::unix_micros),
            last_active_at: run.last_active_at.unix_micros(),
            created_at: run.created_at.unix_micros(),
            token_digest: text(token),
            event_count: 0,
            person_id: text(run.person_id),
            person_name: text(run.person_name.as_ref()),
        }
    }
}

impl TryFrom<RunRow> for Run {
    type Error = Fault;

    fn try_from(row: RunRow) -> Result<Self, Fault> {
        Ok(Self {
            id: row.id.parse()?,
            organization: row.organization_id.parse()?,
            agent_id: row.agent_id.parse()?,
            thread_id: row.thread_id.parse()?,
            key_id: row.key_id.parse()?,
            person_id: parse(row.person_id)?,
            person_name: parse(row.person_name)?,
            status: row.status.parse()?,
            on_behalf_of: parse(row.on_behalf_of)?,
            expires_at: row.expires_at.map(time),
            last_active_at: time(row.last_active_at),
            created_at: time(row.created_at),
        })
    }
}

#[derive(Queryable)]
struct StoredRunRow {
    run: RunRow,
    has_read_private: bool,
    key: Option<KeyRow>,
    agent_version: Option<i64>,
}

pub(super) fn run_row(
    organization: OrganizationId,
    id: RunId,
) -> diesel::dsl::Find<runs::table, (String, String)> {
    runs::table.find((organization.to_string(), id.to_string()))
}

fn thread_row(
    organization: OrganizationId,
    id: ThreadId,
) -> diesel::dsl::Find<threads::table, (String, String)> {
    threads::table.find((organization.to_string(), id.to_string()))
}

impl Db<'_> {
    pub(super) fn stored_run(
        &mut self,
        organization: OrganizationId,
        id: RunId,
    ) -> Result<Option<StoredRun>, Fault> {
        let own = runs::organization_id;
        // Retention ends a thread before it deletes the thread's runs, which then cannot be found.
        let its_thread = threads::organization_id.eq(own).and(threads::id.eq(runs::thread_id));
        let its_key = keys::organization_id.eq(own).and(keys::id.eq(runs::key_id));
        let its_agent = agents::organization_id.eq(own).and(agents::id.eq(runs::agent_id));
        let stored = run_row(organization, id)
            .inner_join(threads::table.on(its_thread))
            .left_join(keys::table.on(its_key))
            .left_join(agents::table.on(its_agent))
            .select((
                runs::all_columns,
                threads::has_read_private,
                keys::all_columns.nullable(),
                agents::config_version.nullable(),
            ));
        let Some(row) = sql!(self.first::<StoredRunRow>(stored)).optional()? else {
            return Ok(None);
        };
        let key = row.key.map(Key::try_from).transpose()?;
        Ok(Some(StoredRun {
            run: row.run.try_into()?,
            is_key_usable: key.as_ref().map_or(Ok(false), |key| self.is_in_force(key))?,
            key_expires_at: key.as_ref().and_then(|key| key.expires_at),
            agent_version: row.agent_version.map(u32::try_from).transpose()?,
            has_read_private: row.has_read_private,
        }))
    }

    pub(super) fn end_run(
        &mut self,
        organization: OrganizationId,
        id: RunId,
        status: RunStatus,
    ) -> Result<bool, Fault> {
        let running =
            run_row(organization, id).filter(runs::status.eq(RunStatus::Running.to_string()));
        let was_running =
            sql!(self.execute(diesel::update(running).set(runs::status.eq(status.to_string()))))?
                == 1;
        if was_running && status != RunStatus::Completed {
            self.withdraw_approvals(organization, Stopped::Run(id))?;
        }
        Ok(was_running)
    }

    fn end_thread(
        &mut self,
        organization: OrganizationId,
        id: ThreadId,
    ) -> Result<Option<Vec<RunId>>, Fault> {
        if sql!(self.execute(diesel::delete(thread_row(organization, id))))? == 0 {
            return Ok(None);
        }
        let (tenant, thread) = (organization.to_string(), id.to_string());
        let retired =
            (retired_threads::organization_id.eq(&tenant), retired_threads::id.eq(&thread));
        sql!(self.execute(diesel::insert_into(retired_threads::table).values(retired)))?;
        self.retire_workspace_of(organization, id)?;
        let its_keys = keys::table
            .filter(keys::organization_id.eq(&tenant))
            .filter(keys::thread_id.eq(&thread));
        let no_thread = (keys::thread_id.eq(None::<String>), keys::run_id.eq(None::<String>));
        sql!(self.execute(diesel::update(its_keys).set(no_thread)))?;
        let running = runs::table
            .filter(runs::organization_id.eq(&tenant))
            .filter(runs::thread_id.eq(&thread))
            .filter(runs::status.eq(RunStatus::Running.to_string()));
        let ids: Vec<String> = sql!(self.load(running.select(runs::id)))?;
        Ok(Some(ids.iter().map(|id| id.parse()).collect::<Result<_, _>>()?))
    }

    /// Roll back on a refusal: the budgets before the one that is used up have been counted.
    pub(super) fn spend(
        &mut self,
        organization: OrganizationId,
        budgets: Vec<Budget>,
    ) -> Result<Result<(), Budget>, Fault> {
        for budget in budgets {
            let row = (
                budgets::organization_id.eq(organization.to_string()),
                budgets::counter.eq(&budget.counter),
                budgets::spent.eq(1),
                budgets::expires_at.eq(budget.expires_at.unix_micros()),
            );
            let spent = sql!(
                self.get_result::<i64>(
                    diesel::insert_into(budgets::table)
                        .values(row)
                        .on_conflict((budgets::organization_id, budgets::counter))
                        .do_update()
                        .set(budgets::spent.eq(budgets::spent + 1))
                        .returning(budgets::spent)
                )
            )?;
            if spent > budget.limit.into() {
                return Ok(Err(budget));
            }
        }
        Ok(Ok(()))
    }
}

#[async_trait]
impl RunStore for Storage {
    async fn insert_thread(&self, thread: &Thread) -> Stored<()> {
        let row = ThreadRow {
            organization_id: thread.organization.to_string(),
            id: thread.id.to_string(),
            agent_id: thread.agent_id.to_string(),
            has_read_private: thread.has_read_private,
            created_at: thread.created_at.unix_micros(),
            key_id: None,
            name: None,
            run_id: None,
            person_id: text(thread.person_id),
        };
        self.write(|db| {
            Ok(sql!(db.execute(diesel::insert_into(threads::table).values(row))).map(drop)?)
        })
        .await
    }

    async fn thread(&self, organization: OrganizationId, id: ThreadId) -> Stored<Option<Thread>> {
        self.read(move |db| one(sql!(db.first::<ThreadRow>(thread_row(organization, id))))).await
    }

    async fn end_thread(
        &self,
        organization: OrganizationId,
        id: ThreadId,
    ) -> Stored<Option<Vec<RunId>>> {
        self.write(move |db| db.end_thread(organization, id)).await
    }

    async fn erase_thread(&self, organization: OrganizationId, id: ThreadId) -> Stored<()> {
        self.erase_if_retired(organization, id).await
    }

    async fn note_private_read(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
    ) -> Stored<()> {
        let change = diesel::update(thread_row(organization, thread))
            .set(threads::has_read_private.eq(true));
        self.write(|db| Ok(sql!(db.execute(change)).map(drop)?)).await
    }

    async fn insert_run(&self, run: &Run, token: Digest) -> Stored<()> {
        let row = RunRow::new(run, Some(token));
        self.write(|db| {
            Ok(sql!(db.execute(diesel::insert_into(runs::table).values(row))).map(drop)?)
        })
        .await
    }

    async fn start_key_run(&self, key: &Key, run: &Run) -> Stored<bool> {
        let (key, row) = (key.clone(), RunRow::new(run, None));
        self.write(move |db| {
            let is_as_seen = diesel::dsl::sql::<diesel::sql_types::Bool>(
                "coalesce(thread_id, '') || coalesce(run_id, '') = ",
            )
            .bind::<diesel::sql_types::Text, _>(
                [text(key.thread_id), text(key.run_id)].into_iter().flatten().collect::<String>(),
            );
            let change = (keys::thread_id.eq(&row.thread_id), keys::run_id.eq(&row.id));
            let unchanged = key_row(key.organization_id, key.id).filter(is_as_seen);
            let was_started = sql!(db.execute(diesel::update(unchanged).set(change)))? == 1;
            if was_started {
                sql!(db.execute(diesel::insert_into(runs::table).values(&row)))?;
            }
            Ok(was_started)
        })
        .await
    }

    async fn named_thread(
        &self,
        organization: OrganizationId,
        namer: ThreadNamer,
        name: &Name,
    ) -> Stored<Option<NamedThread>> {
        let matching = threads::table
            .filter(threads::organization_id.eq(organization.to_string()))
            .filter(threads::name.eq(name.to_string()))
            .select((threads::id, threads::run_id.assume_not_null()));
        self.read(move |db| {
            let found = match namer {
                ThreadNamer::Key(key) => {
                    let its = matching.filter(threads::key_id.eq(key.to_string()));
                    sql!(db.first::<(String, String)>(its))
                }
                ThreadNamer::Person(person, agent) => {
                    let theirs = matching
                        .filter(threads::person_id.eq(person.to_string()))
                        .filter(threads::agent_id.eq(agent.to_string()));
                    sql!(db.first::<(String, String)>(theirs))
                }
            };
            let Some((thread, run)) = found.optional()? else { return Ok(None) };
            Ok(Some(NamedThread { thread: thread.parse()?, run: run.parse()? }))
        })
        .await
    }

    async fn start_named_run(
        &self,
        name: &Name,
        previous: Option<RunId>,
        run: &Run,
    ) -> Stored<bool> {
        let (its_thread, row) =
            (thread_row(run.organization, run.thread_id), RunRow::new(run, None));
        let thread = ThreadRow {
            organization_id: row.organization_id.clone(),
            id: row.thread_id.clone(),
            agent_id: row.agent_id.clone(),
            has_read_private: false,
            created_at: row.created_at,
            key_id: run.person_id.is_none().then(|| row.key_id.clone()),
            name: Some(name.to_string()),
            run_id: Some(row.id.clone()),
            person_id: row.person_id.clone(),
        };
        self.write(move |db| {
            let changed = if let Some(previous) = previous {
                let unchanged = its_thread.filter(threads::run_id.eq(previous.to_string()));
                sql!(db.execute(diesel::update(unchanged).set(threads::run_id.eq(&row.id))))?
            } else {
                sql!(db.execute(
                    diesel::insert_into(threads::table).values(thread).on_conflict_do_nothing()
                ))?
            };
            if changed == 1 {
                sql!(db.execute(diesel::insert_into(runs::table).values(&row)))?;
            }
            Ok(changed == 1)
        })
        .await
    }

    async fn run_by_token(&self, token: Digest) -> Stored<Option<(OrganizationId, RunId)>> {
        self.read(move |db| {
            let run = one::<_, Run>(sql!(
                db.first::<RunRow>(runs::table.filter(runs::token_digest.eq(token.to_string())))
            ))?;
            Ok(run.map(|run| (run.organization, run.id)))
        })
        .await
    }

    async fn stored_run(
        &self,
        organization: OrganizationId,
        id: RunId,
    ) -> Stored<Option<StoredRun>> {
        self.read(move |db| db.stored_run(organization, id)).await
    }

    async fn runs(
        &self,
        organization: OrganizationId,
        filter: RunFilter,
        page: PageRequest<RunId>,
    ) -> Stored<Page<Run>> {
        self.read(move |db| {
            let rows = page!(db, runs, RunRow, organization, page,
                filter.agent => |agent: AgentId| runs::agent_id.eq(agent.to_string()),
                filter.thread => |thread: ThreadId| runs::thread_id.eq(thread.to_string()),
                filter.person => |person: PersonId| runs::person_id.eq(person.to_string()),
                filter.is_of_keys.then_some(()) => |()| runs::person_id.is_null(),
            );
            page_of(rows)
        })
        .await
    }

    async fn end_run(
        &self,
        organization: OrganizationId,
        id: RunId,
        status: RunStatus,
    ) -> Stored<bool> {
        self.write(move |db| db.end_run(organization, id, status)).await
    }

    async fn flag_run(&self, organization: OrganizationId, run: RunId, mark: &str) -> Stored<bool> {
        let row = (
            run_marks::organization_id.eq(organization.to_string()),
            run_marks::run_id.eq(run.to_string()),
            run_marks::mark.eq(mark.to_owned()),
        );
        self.write(|db| {
            Ok(sql!(db.execute(
                diesel::insert_into(run_marks::table).values(row).on_conflict_do_nothing()
            ))? == 1)
        })
        .await
    }

    async fn run_flags(&self, organization: OrganizationId, run: RunId) -> Stored<Vec<String>> {
        let marks = run_marks::table
            .filter(run_marks::organization_id.eq(organization.to_string()))
            .filter(run_marks::run_id.eq(run.to_string()));
        self.read(|db| Ok(sql!(db.load(marks.select(run_marks::mark)))?)).await
    }

    async fn spend(
        &self,
        organization: OrganizationId,
        budgets: Vec<Budget>,
    ) -> Stored<Result<(), Budget>> {
        self.write_or_refuse(move |db| db.spend(organization, budgets)).await
    }
}

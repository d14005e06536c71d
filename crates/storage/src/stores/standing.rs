//! Standing approvals. Each is made in the transaction that decides its approval.

use async_trait::async_trait;
use diesel::{dsl::exists, prelude::*};
use novo_journal::Intent;
use novo_primitives::{
    AgentId, ApprovalId, OrganizationId, Page, PageRequest, PersonId, StandingApprovalId, ThreadId,
    Timestamp,
};
use novo_runtime::{MembersShare, Run, RunStatus, StandingApproval, StandingFilter, StandingStore};
use serde_json::json;

use super::{Stored, approvals::Stopped};
use crate::{
    Storage,
    db::{Db, Fault, from_json, page, page_of, parse, sql, text, time},
    schema::{runs, standing_approvals as standing},
};

#[derive(Queryable, Selectable, Insertable)]
#[diesel(table_name = standing, treat_none_as_default_value = false)]
struct StandingRow {
    organization_id: String,
    id: String,
    approval_id: String,
    agent_id: String,
    agent_name: Option<String>,
    thread_id: String,
    run_id: String,
    scope: String,
    tool: String,
    repository_id: Option<i64>,
    repository: Option<String>,
    branch: Option<String>,
    rule: Option<String>,
    approved_by: String,
    approved_by_name: Option<String>,
    person_id: Option<String>,
    person_name: Option<String>,
    expires_at: Option<i64>,
    created_at: i64,
}

impl TryFrom<StandingApproval> for StandingRow {
    type Error = Fault;

    fn try_from(it: StandingApproval) -> Result<Self, Fault> {
        Ok(Self {
            organization_id: it.organization.to_string(),
            id: it.id.to_string(),
            approval_id: it.approval_id.to_string(),
            agent_id: it.agent_id.to_string(),
            agent_name: text(it.agent_name),
            thread_id: it.thread_id.to_string(),
            run_id: it.run_id.to_string(),
            scope: it.scope.to_string(),
            tool: it.tool,
            repository_id: it.repository_id.map(u64::cast_signed),
            repository: text(it.repository),
            branch: it.branch,
            rule: it.rule.map(|rule| json!(rule).to_string()),
            approved_by: serde_json::from_value(json!(it.approved_by))?,
            approved_by_name: text(it.approved_by_name),
            person_id: text(it.person_id),
            person_name: text(it.person_name),
            expires_at: it.expires_at.map(Timestamp::unix_micros),
            created_at: it.created_at.unix_micros(),
        })
    }
}

impl TryFrom<StandingRow> for StandingApproval {
    type Error = Fault;

    fn try_from(row: StandingRow) -> Result<Self, Fault> {
        let stored = Self {
            id: row.id.parse()?,
            organization: row.organization_id.parse()?,
            approval_id: row.approval_id.parse()?,
            agent_id: row.agent_id.parse()?,
            agent_name: parse(row.agent_name)?,
            person_id: parse(row.person_id)?,
            person_name: parse(row.person_name)?,
            thread_id: row.thread_id.parse()?,
            run_id: row.run_id.parse()?,
            scope: row.scope.parse()?,
            description: String::new(),
            tool: row.tool,
            repository_id: row.repository_id.map(i64::cast_unsigned),
            repository: parse(row.repository)?,
            branch: row.branch,
            rule: from_json(row.rule)?,
            approved_by: serde_json::from_value(row.approved_by.into())?,
            approved_by_name: parse(row.approved_by_name)?,
            expires_at: row.expires_at.map(time),
            created_at: time(row.created_at),
        };
        Ok(stored.described())
    }
}

#[diesel::dsl::auto_type]
fn of_organization(organization: OrganizationId) -> _ {
    let organization: String = organization.to_string();
    standing::table.filter(standing::organization_id.eq(organization))
}

impl Db<'_> {
    /// Stores the standing approval that a decision makes, if it makes one.
    pub(super) fn insert_standing(&mut self, made: Option<StandingApproval>) -> Result<(), Fault> {
        if let Some(row) = made.map(StandingRow::try_from).transpose()? {
            sql!(self.execute(diesel::insert_into(standing::table).values(row)))?;
        }
        Ok(())
    }

    pub(super) fn end_standing_of(
        &mut self,
        organization: OrganizationId,
        approval: ApprovalId,
    ) -> Result<(), Fault> {
        let its =
            of_organization(organization).filter(standing::approval_id.eq(approval.to_string()));
        Ok(sql!(self.execute(diesel::delete(its))).map(drop)?)
    }

    /// Whether the standing approval that `intent` names, if any, still stands. Its row is held
    /// until the transaction ends, so that a withdrawal comes wholly before the claim or after it.
    pub(super) fn hold_standing(&mut self, intent: &Intent, now: Timestamp) -> Result<bool, Fault> {
        let Some(id) = intent.standing_approval else { return Ok(true) };
        let is_for_this_run =
            standing::expires_at.is_null().and(standing::run_id.eq(intent.run.to_string()));
        let row = of_organization(intent.organization)
            .filter(standing::id.eq(id.to_string()))
            .filter(standing::thread_id.eq(intent.thread.to_string()))
            .filter(standing::expires_at.gt(now.unix_micros()).or(is_for_this_run));
        Ok(sql!(self.execute(diesel::update(row).set(standing::scope.eq(standing::scope))))? == 1)
    }

    /// An approval under `once` covers the run that uses it, which can be a later one than asked.
    pub(super) fn move_standing_to_run(&mut self, intent: &Intent) -> Result<(), Fault> {
        let Some(approval) = intent.approval else { return Ok(()) };
        let its = of_organization(intent.organization)
            .filter(standing::approval_id.eq(approval.to_string()))
            .filter(standing::expires_at.is_null());
        let change = standing::run_id.eq(intent.run.to_string());
        Ok(sql!(self.execute(diesel::update(its).set(change))).map(drop)?)
    }

    /// Ends those of every thread in which the stopped work was done.
    pub(super) fn end_standing_of_stopped(
        &mut self,
        organization: OrganizationId,
        stopped: Stopped,
    ) -> Result<(), Fault> {
        let own = of_organization(organization);
        let in_its_thread = runs::table
            .filter(runs::organization_id.eq(standing::organization_id))
            .filter(runs::thread_id.eq(standing::thread_id));
        match stopped {
            Stopped::Agent(agent) => {
                let its = own.filter(standing::agent_id.eq(agent.to_string()));
                sql!(self.execute(diesel::delete(its)))
            }
            Stopped::Run(run) => {
                let its = own.filter(exists(in_its_thread.filter(runs::id.eq(run.to_string()))));
                sql!(self.execute(diesel::delete(its)))
            }
            Stopped::Approver(person) => {
                let theirs = own.filter(standing::approved_by.eq(person.to_string()));
                sql!(self.execute(diesel::delete(theirs)))
            }
            Stopped::Key(key) => {
                let its =
                    own.filter(exists(in_its_thread.filter(runs::key_id.eq(key.to_string()))));
                sql!(self.execute(diesel::delete(its)))
            }
        }?;
        Ok(())
    }
}

#[async_trait]
impl StandingStore for Storage {
    async fn standing_approvals(
        &self,
        organization: OrganizationId,
        filter: StandingFilter,
        page: PageRequest<StandingApprovalId>,
    ) -> Stored<Page<StandingApproval>> {
        let is_in_force = |now: Timestamp| {
            let is_active = runs::expires_at
                .is_null()
                .and(runs::last_active_at.gt((now - Run::MAX_IDLE).unix_micros()));
            let its_running_run = runs::table
                .filter(runs::organization_id.eq(standing::organization_id))
                .filter(runs::id.eq(standing::run_id))
                .filter(runs::status.eq(RunStatus::Running.to_string()))
                .filter(runs::expires_at.gt(now.unix_micros()).or(is_active));
            standing::expires_at
                .gt(now.unix_micros())
                .or(standing::expires_at.is_null().and(exists(its_running_run)))
        };
        self.read(move |db| {
            let now = db.now()?;
            page_of(page!(db, standing, StandingRow, organization, page,
                Some(now) => is_in_force,
                filter.id => |id: StandingApprovalId| standing::id.eq(id.to_string()),
                filter.agent => |agent: AgentId| standing::agent_id.eq(agent.to_string()),
                filter.person => |person: PersonId| standing::person_id.eq(person.to_string()),
                filter.share.clone() => |MembersShare { person, agents }| standing::person_id.eq(person.to_string())
                    .or(standing::agent_id.eq_any(agents.iter().map(ToString::to_string).collect::<Vec<_>>())),
                filter.thread => |thread: ThreadId| standing::thread_id.eq(thread.to_string()),
            ))
        })
        .await
    }

    async fn withdraw_standing_approval(
        &self,
        organization: OrganizationId,
        id: StandingApprovalId,
    ) -> Stored<bool> {
        let row = of_organization(organization).filter(standing::id.eq(id.to_string()));
        self.write(|db| Ok(sql!(db.execute(diesel::delete(row)))? == 1)).await
    }
}

use async_trait::async_trait;
use diesel::prelude::*;
use novo_grants::RepositoryName;
use novo_journal::WriteKey;
use novo_primitives::{
    ActionId, AgentId, ApprovalId, KeyId, OrganizationId, Page, PageRequest, PersonId, RunId,
    ThreadId, Timestamp,
};
use novo_runtime::{
    Approval, ApprovalFilter, ApprovalStatus, ApprovalStore, FirstApproval, MembersShare,
    RunStatus, WriteHistory, news,
};
use novo_signing::Digest;
use serde_json::json;

use super::{Stored, runs::run_row};
use crate::{
    Storage,
    db::{Db, Fault, from_json, one, page, page_of, parse, sql, text, time},
    schema::{approval_diffs, approvals, runs},
};

#[derive(Queryable, Selectable, Insertable)]
#[diesel(table_name = approvals, treat_none_as_default_value = false)]
struct ApprovalRow {
    organization_id: String,
    id: String,
    status: String,
    agent_id: String,
    thread_id: String,
    run_id: String,
    call_id: String,
    attempt: i64,
    fingerprint: String,
    content: String,
    action_id: Option<String>,
    expires_at: i64,
    created_at: i64,
    decision: Option<String>,
    request: String,
    received_at: Option<i64>,
    unseen_facts: Option<String>,
    later_run_id: Option<String>,
    sent_call: Option<String>,
    reported_at: Option<i64>,
    tool: Option<String>,
    repository: Option<String>,
    person_id: Option<String>,
    first_approval: Option<String>,
}

fn folded(repository: &RepositoryName) -> String {
    repository.as_str().to_lowercase()
}

impl From<&Approval> for ApprovalRow {
    fn from(approval: &Approval) -> Self {
        Self {
            organization_id: approval.organization.to_string(),
            id: approval.id.to_string(),
            status: approval.status.to_string(),
            agent_id: approval.agent_id.to_string(),
            thread_id: approval.thread_id.to_string(),
            run_id: approval.run_id.to_string(),
            call_id: approval.tool_call_id.to_string(),
            attempt: approval.attempt.into(),
            fingerprint: approval.fingerprint.to_string(),
            content: approval.content.to_string(),
            action_id: text(approval.action_id),
            expires_at: approval.expires_at.unix_micros(),
            created_at: approval.created_at.unix_micros(),
            decision: approval.decision.as_ref().map(|decision| json!(decision).to_string()),
            request: json!(approval.request).to_string(),
            received_at: approval.received_at.map(Timestamp::unix_micros),
            unseen_facts: text(approval.unseen_facts),
            later_run_id: text(approval.later_run),
            sent_call: approval.sent_call.as_ref().map(|call| json!(call).to_string()),
            reported_at: None,
            tool: Some(approval.request.tool.clone()),
            repository: approval.request.repository.as_ref().map(folded),
            person_id: text(approval.request.person_id),
            first_approval: approval.first_approval.as_ref().map(|it| json!(it).to_string()),
        }
    }
}

impl TryFrom<ApprovalRow> for Approval {
    type Error = Fault;

    fn try_from(row: ApprovalRow) -> Result<Self, Fault> {
        Ok(Self {
            id: row.id.parse()?,
            organization: row.organization_id.parse()?,
            status: row.status.parse()?,
            agent_id: row.agent_id.parse()?,
            thread_id: row.thread_id.parse()?,
            run_id: row.run_id.parse()?,
            tool_call_id: row.call_id.parse()?,
            attempt: row.attempt.try_into()?,
            fingerprint: row.fingerprint.parse()?,
            content: row.content.parse()?,
            request: serde_json::from_str(&row.request)?,
            unseen_facts: parse(row.unseen_facts)?,
            later_run: parse(row.later_run_id)?,
            sent_call: from_json(row.sent_call)?,
            first_approval: from_json(row.first_approval)?,
            decision: from_json(row.decision)?,
            rights: None,
            received_at: row.received_at.map(time),
            action_id: parse(row.action_id)?,
            expires_at: time(row.expires_at),
            created_at: time(row.created_at),
        })
    }
}

fn approval_row(
    organization: OrganizationId,
    id: ApprovalId,
) -> diesel::dsl::Find<approvals::table, (String, String)> {
    approvals::table.find((organization.to_string(), id.to_string()))
}

fn parse_ids(ids: &[String]) -> Result<Vec<ApprovalId>, Fault> {
    ids.iter().map(|id| Ok(id.parse()?)).collect()
}

#[diesel::dsl::auto_type]
fn of_thread(organization: OrganizationId, thread: ThreadId) -> _ {
    let (organization, thread): (String, String) = (organization.to_string(), thread.to_string());
    approvals::table
        .filter(approvals::organization_id.eq(organization))
        .filter(approvals::thread_id.eq(thread))
}

/// Pending, or approved and unused.
#[diesel::dsl::auto_type]
pub(crate) fn is_undone() -> _ {
    let statuses: [String; 2] =
        [ApprovalStatus::Pending, ApprovalStatus::Approved].map(|status| status.to_string());
    approvals::status.eq_any(statuses).and(approvals::action_id.is_null())
}

#[derive(Clone, Copy)]
pub(super) enum Stopped {
    Agent(AgentId),
    Run(RunId),
    Key(KeyId),
    /// Whatever this person has approved.
    Approver(PersonId),
}

impl Db<'_> {
    /// False unless it is approved, unused and in time.
    pub(super) fn use_approval(
        &mut self,
        organization: OrganizationId,
        id: ApprovalId,
        action: ActionId,
        now: Timestamp,
    ) -> Result<bool, Fault> {
        let usable = approval_row(organization, id)
            .filter(approvals::status.eq(ApprovalStatus::Approved.to_string()))
            .filter(approvals::action_id.is_null())
            .filter(approvals::expires_at.gt(now.unix_micros()));
        Ok(sql!(
            self.execute(diesel::update(usable).set(approvals::action_id.eq(action.to_string())))
        )? == 1)
    }

    pub(super) fn note_denial_received(
        &mut self,
        organization: OrganizationId,
        id: ApprovalId,
        at: Timestamp,
    ) -> Result<(), Fault> {
        let change = approvals::received_at.eq(at.unix_micros());
        Ok(sql!(self.execute(diesel::update(approval_row(organization, id)).set(change)))
            .map(drop)?)
    }

    pub(super) fn note_reported(
        &mut self,
        organization: OrganizationId,
        id: ApprovalId,
        at: Timestamp,
    ) -> Result<(), Fault> {
        let change = approvals::reported_at.eq(at.unix_micros());
        Ok(sql!(self.execute(diesel::update(approval_row(organization, id)).set(change)))
            .map(drop)?)
    }

    /// Expires the open approvals of work that someone has stopped, so that no later run sends it.
    /// Its standing approvals end too.
    pub(super) fn withdraw_approvals(
        &mut self,
        organization: OrganizationId,
        stopped: Stopped,
    ) -> Result<(), Fault> {
        let own = approvals::table.filter(approvals::organization_id.eq(organization.to_string()));
        let open = own.filter(is_undone());
        let expire = approvals::status.eq(ApprovalStatus::Expired.to_string());
        match stopped {
            Stopped::Agent(agent) => {
                let its = open.filter(approvals::agent_id.eq(agent.to_string()));
                sql!(self.execute(diesel::update(its).set(expire)))
            }
            Stopped::Run(run) => {
                let run = run.to_string();
                let its =
                    open.filter(approvals::run_id.eq(&run).or(approvals::later_run_id.eq(&run)));
                sql!(self.execute(diesel::update(its).set(expire)))
            }
            Stopped::Approver(person) => {
                // Both columns are JSON, in which a reason's own quotes are escaped.
                let by = format!(r#"%"by":"{person}"%"#);
                let is_theirs =
                    approvals::decision.like(&by).or(approvals::first_approval.like(&by));
                sql!(self.execute(diesel::update(open.filter(is_theirs)).set(expire)))
            }
            Stopped::Key(key) => {
                let its_run = runs::table
                    .filter(runs::organization_id.eq(approvals::organization_id))
                    .filter(runs::id.eq(approvals::run_id))
                    .filter(runs::key_id.eq(key.to_string()));
                sql!(
                    self.execute(
                        diesel::update(open.filter(diesel::dsl::exists(its_run))).set(expire)
                    )
                )
            }
        }?;
        self.end_standing_of_stopped(organization, stopped)
    }

    /// Whether a run has not been ended. Its row is held until the transaction ends, so that a
    /// cancellation comes wholly before this change or finds it.
    fn hold_running(&mut self, organization: OrganizationId, run: RunId) -> Result<bool, Fault> {
        let running = RunStatus::Running.to_string();
        let row = run_row(organization, run).filter(runs::status.eq(&running));
        Ok(sql!(self.execute(diesel::update(row).set(runs::status.eq(&running))))? == 1)
    }

    fn latest_approval(
        &mut self,
        organization: OrganizationId,
        thread: ThreadId,
        key: &WriteKey,
    ) -> Result<Option<Approval>, Fault> {
        let approvals = of_thread(organization, thread);
        one(match key {
            WriteKey::Id(id) => sql!(
                self.first::<ApprovalRow>(
                    approvals
                        .filter(approvals::call_id.eq(id.as_str()))
                        .order(approvals::attempt.desc())
                )
            ),
            WriteKey::Content(content) => sql!(
                self.first(
                    approvals
                        .filter(approvals::content.eq(content.to_string()))
                        .order(approvals::id.desc())
                )
            ),
        })
    }
}

#[async_trait]
impl ApprovalStore for Storage {
    async fn insert_approval(&self, approval: &Approval) -> Stored<bool> {
        let (row, organization, run) =
            (ApprovalRow::from(approval), approval.organization, approval.run_id);
        // What a hook has decided never waited for anyone.
        let news = approval.decision.is_none().then(|| news::of_approval(approval));
        let standing = approval.standing();
        self.write(move |db| {
            let is_new = db.hold_running(organization, run)?
                && sql!(db.execute(
                    diesel::insert_into(approvals::table).values(row).on_conflict_do_nothing()
                ))? == 1;
            news.filter(|_| is_new).map_or(Ok(()), |news| db.notify(organization, &news))?;
            if is_new {
                db.insert_standing(standing)?;
            }
            Ok(is_new)
        })
        .await
    }

    async fn approval(
        &self,
        organization: OrganizationId,
        id: ApprovalId,
    ) -> Stored<Option<Approval>> {
        self.read(move |db| one(sql!(db.first::<ApprovalRow>(approval_row(organization, id)))))
            .await
    }

    async fn approvals(
        &self,
        organization: OrganizationId,
        filter: ApprovalFilter,
        now: Timestamp,
        page: PageRequest<ApprovalId>,
    ) -> Stored<Page<Approval>> {
        let has_run_out = move || is_undone().and(approvals::expires_at.le(now.unix_micros()));
        self.read(move |db| {
            let rows = page!(db, approvals[request, decision], ApprovalRow, organization, page,
                filter.agent => |agent: AgentId| approvals::agent_id.eq(agent.to_string()),
                filter.thread => |thread: ThreadId| approvals::thread_id.eq(thread.to_string()),
                filter.tool.clone() => |tool: String| approvals::tool.eq(tool),
                filter.repository.as_ref().map(folded) => |name: String| approvals::repository.eq(name),
                filter.person => |person: PersonId| approvals::person_id.eq(person.to_string()),
                filter.share.clone() => |MembersShare { person, agents }| approvals::person_id.eq(person.to_string())
                    .or(approvals::agent_id.eq_any(agents.iter().map(ToString::to_string).collect::<Vec<_>>())),
                filter.run => |run: RunId| approvals::run_id.eq(run.to_string()),
                filter.status.filter(|&status| status != ApprovalStatus::Expired) =>
                    |status: ApprovalStatus| approvals::status.eq(status.to_string()).and(diesel::dsl::not(has_run_out())),
                filter.status.filter(|&status| status == ApprovalStatus::Expired) =>
                    |status: ApprovalStatus| approvals::status.eq(status.to_string()).or(has_run_out()),
            );
            page_of(rows)
        })
        .await
    }

    async fn decide_approval(&self, decided: &Approval, from: ApprovalStatus) -> Stored<bool> {
        let Approval { organization, id, status, .. } = *decided;
        let Some(decision) = &decided.decision else { return Ok(false) };
        let open = approval_row(organization, id)
            .filter(is_undone())
            .filter(approvals::status.eq(from.to_string()))
            .filter(approvals::expires_at.gt(decision.at.unix_micros()));
        let change = (
            approvals::status.eq(status.to_string()),
            approvals::decision.eq(json!(decision).to_string()),
        );
        let standing = decided.standing();
        let news = news::of_approval(decided);
        self.write(move |db| {
            if sql!(db.execute(diesel::update(open).set(change)))? != 1 {
                return Ok(false);
            }
            if from == ApprovalStatus::Approved {
                db.end_standing_of(organization, id)?;
            }
            db.insert_standing(standing)?;
            db.notify(organization, &news)?;
            Ok(true)
        })
        .await
    }

    async fn note_first_approval(
        &self,
        organization: OrganizationId,
        id: ApprovalId,
        first: &FirstApproval,
    ) -> Stored<bool> {
        let untouched = approval_row(organization, id)
            .filter(approvals::status.eq(ApprovalStatus::Pending.to_string()))
            .filter(approvals::first_approval.is_null());
        let change =
            diesel::update(untouched).set(approvals::first_approval.eq(json!(first).to_string()));
        self.write(|db| Ok(sql!(db.execute(change))? == 1)).await
    }

    async fn insert_whole_diff(&self, approval: &Approval, diff: String) -> Stored<()> {
        let row = (
            approval_diffs::organization_id.eq(approval.organization.to_string()),
            approval_diffs::id.eq(approval.id.to_string()),
            approval_diffs::thread_id.eq(approval.thread_id.to_string()),
            approval_diffs::diff.eq(diff),
        );
        let insert = diesel::insert_into(approval_diffs::table).values(row);
        self.write(|db| Ok(sql!(db.execute(insert)).map(drop)?)).await
    }

    async fn whole_diff(
        &self,
        organization: OrganizationId,
        id: ApprovalId,
    ) -> Stored<Option<String>> {
        let row = approval_diffs::table.find((organization.to_string(), id.to_string()));
        self.read(|db| Ok(sql!(db.first::<String>(row.select(approval_diffs::diff))).optional()?))
            .await
    }

    async fn pending_approvals(
        &self,
        organization: OrganizationId,
        ids: &[ApprovalId],
        now: Timestamp,
    ) -> Stored<Vec<ApprovalId>> {
        let pending = approvals::table
            .filter(approvals::organization_id.eq(organization.to_string()))
            .filter(approvals::id.eq_any(ids.iter().map(ToString::to_string).collect::<Vec<_>>()))
            .filter(approvals::status.eq(ApprovalStatus::Pending.to_string()))
            .filter(approvals::expires_at.gt(now.unix_micros()))
            .select(approvals::id);
        self.read(move |db| parse_ids(&sql!(db.load::<String>(pending))?)).await
    }

    async fn unreported_approvals(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
        first: ApprovalId,
        now: Timestamp,
        limit: usize,
    ) -> Stored<Vec<ApprovalId>> {
        self.read(move |db| {
            let has_run_out = is_undone().and(approvals::expires_at.le(now.unix_micros()));
            let unreported = of_thread(organization, thread)
                .filter(approvals::id.ge(first.to_string()))
                .filter(approvals::reported_at.is_null())
                .filter(approvals::status.ne(ApprovalStatus::Expired.to_string()))
                .filter(diesel::dsl::not(has_run_out))
                .order(approvals::id)
                .limit(limit.try_into()?)
                .select(approvals::id);
            parse_ids(&sql!(db.load::<String>(unreported))?)
        })
        .await
    }

    async fn adopt_approval(
        &self,
        organization: OrganizationId,
        id: ApprovalId,
        run: RunId,
    ) -> Stored<bool> {
        let change = diesel::update(approval_row(organization, id))
            .set(approvals::later_run_id.eq(run.to_string()));
        self.write(move |db| {
            Ok(db.hold_running(organization, run)? && sql!(db.execute(change))? == 1)
        })
        .await
    }

    async fn retire_approval(&self, organization: OrganizationId, id: ApprovalId) -> Stored<bool> {
        let change = diesel::update(approval_row(organization, id).filter(is_undone()))
            .set(approvals::status.eq(ApprovalStatus::Expired.to_string()));
        self.write(|db| Ok(sql!(db.execute(change))? == 1)).await
    }

    async fn write_history(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
        key: &WriteKey,
    ) -> Stored<WriteHistory> {
        let key = key.clone();
        self.on_writer(move |db| {
            // In this order: an approval that is seen as used then always comes with its action.
            let latest_approval = db.latest_approval(organization, thread, &key)?;
            let (latest_action, open_action) = db.matching_actions(organization, thread, &key)?;
            Ok(WriteHistory { latest_action, open_action, latest_approval })
        })
        .await
    }

    async fn latest_write(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
    ) -> Stored<Option<Digest>> {
        self.read(move |db| {
            let latest = of_thread(organization, thread)
                .order(approvals::id.desc())
                .select((approvals::created_at, approvals::content));
            let approval = sql!(db.first::<(i64, String)>(latest))
                .optional()?
                .map(|(at, content)| (time(at), content));
            parse(
                approval
                    .max(db.latest_action_content(organization, thread)?)
                    .map(|(_, content)| content),
            )
        })
        .await
    }
}

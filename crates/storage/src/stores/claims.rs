//! The transaction that lets a write be sent, and the branch ownership that goes with it.

use std::time::Duration;

use diesel::prelude::*;
use novo_grants::RepositoryId;
use novo_journal::{Authority, ClaimRefusal, Conditions, Intent, Outcome, OwnedBranch, Takeover};
use novo_primitives::{OrganizationId, Timestamp};
use novo_runtime::RunStatus;

use crate::{
    db::{Db, Fault, one, sql},
    restore::is_held,
    schema::{organizations, owned_branches as branches},
};

#[derive(Queryable, Selectable)]
#[diesel(table_name = branches)]
struct BranchRow {
    name: String,
    thread_id: String,
    last_pushed: Option<String>,
    inherited: Option<String>,
    foreign_commits: String,
}

impl TryFrom<BranchRow> for OwnedBranch {
    type Error = Fault;

    fn try_from(row: BranchRow) -> Result<Self, Fault> {
        let BranchRow { name, thread_id, last_pushed, inherited, foreign_commits } = row;
        let foreign_commits = foreign_commits.split_whitespace().map(Into::into).collect();
        Ok(Self { thread: thread_id.parse()?, name, last_pushed, inherited, foreign_commits })
    }
}

type BranchKey = (String, i64, String);

fn branch_key(organization: OrganizationId, repository: RepositoryId, name: &str) -> BranchKey {
    (organization.to_string(), repository.0.cast_signed(), name.to_lowercase())
}

/// The branch that `intent` moves, and its repository.
fn moved_branch(intent: &Intent) -> Option<(RepositoryId, &str)> {
    Some((intent.repository.as_ref()?.id, intent.branch.as_deref()?))
}

impl Db<'_> {
    pub(super) fn claim(
        &mut self,
        intent: &Intent,
        conditions: Conditions,
        send_window: Duration,
    ) -> Result<Result<(), ClaimRefusal>, Fault> {
        let (organization, now) = (intent.organization, self.now()?);
        let switches = organizations::table
            .find(organization.to_string())
            .select((is_held(), organizations::writes_paused));
        match sql!(self.first(switches))? {
            (true, _) => return Ok(Err(ClaimRefusal::Restored)),
            (_, true) => return Ok(Err(ClaimRefusal::WritesPaused)),
            (false, false) => {}
        }
        let is_current = self.has_authority(intent, conditions.authority, now)?
            && self.insert_action(intent, now + send_window)?
            && intent.approval.map_or(Ok(true), |approval| {
                self.use_approval(organization, approval, intent.id, now)
            })?
            && self.hold_standing(intent, now)?
            && intent
                .retry_of
                .map_or(Ok(true), |earlier| self.mark_retried(organization, earlier, intent.id))?;
        if !is_current {
            return Ok(Err(ClaimRefusal::Outdated));
        }
        self.move_standing_to_run(intent)?;
        if !self.take_branch(intent)? {
            return Ok(Err(ClaimRefusal::BranchTaken));
        }
        Ok(self.spend(organization, conditions.budgets)?.map_err(ClaimRefusal::OverBudget))
    }

    fn has_authority(
        &mut self,
        intent: &Intent,
        authority: Authority,
        now: Timestamp,
    ) -> Result<bool, Fault> {
        let Some(stored) = self.stored_run(intent.organization, intent.run)? else {
            return Ok(false);
        };
        if let Some((connection, revision)) = authority.connection
            && self.connection_revision(intent.organization, connection)? != Some(revision)
        {
            return Ok(false);
        }
        // A run without a token only ends by idleness, and this write shows that it is not idle.
        let is_running = stored.run.status == RunStatus::Running
            && stored.run.expires_at.is_none_or(|end| now < end);
        Ok(is_running
            && stored.is_key_usable
            && stored.agent_version == Some(intent.agent_version)
            && !(authority.nothing_private_read && stored.has_read_private)
            && (authority.key == stored.run.key_id
                || self.is_key_usable(intent.organization, authority.key)?))
    }

    fn take_branch(&mut self, intent: &Intent) -> Result<bool, Fault> {
        let Some((repository, name)) = moved_branch(intent) else { return Ok(true) };
        let (organization, repository_id, folded_name) =
            branch_key(intent.organization, repository, name);
        let row = (
            branches::organization_id.eq(organization),
            branches::repository_id.eq(repository_id),
            branches::folded_name.eq(folded_name),
            branches::name.eq(name),
            branches::thread_id.eq(intent.thread.to_string()),
            branches::action_id.eq(intent.id.to_string()),
        );
        sql!(
            self.execute(diesel::insert_into(branches::table).values(row).on_conflict_do_nothing())
        )?;
        if let Some(Takeover { from, tip }) = &intent.takeover {
            let branch = branches::table.find(branch_key(intent.organization, repository, name));
            let owners = [from.unwrap_or(intent.thread), intent.thread].map(|id| id.to_string());
            let change = (
                branches::name.eq(name),
                branches::thread_id.eq(intent.thread.to_string()),
                branches::last_pushed.eq(tip),
                branches::inherited.eq(tip),
                branches::foreign_commits.eq(""),
                branches::action_id.eq(intent.id.to_string()),
            );
            sql!(self.execute(
                diesel::update(branch.filter(branches::thread_id.eq_any(&owners))).set(change)
            ))?;
        }
        let owned = self.owned_branch(intent.organization, repository, name)?;
        Ok(owned.is_some_and(|owned| owned.thread == intent.thread && owned.name == name))
    }

    pub(super) fn settle_branch(
        &mut self,
        intent: &Intent,
        outcome: &Outcome,
    ) -> Result<(), Fault> {
        let Some((repository, name)) = moved_branch(intent) else { return Ok(()) };
        let branch = branches::table.find(branch_key(intent.organization, repository, name));
        let branch = branch.filter(branches::thread_id.eq(intent.thread.to_string()));
        let action = intent.id.to_string();
        match outcome {
            Outcome::Completed(reply) if reply.head.as_deref() == Some(OwnedBranch::DELETED) => {
                sql!(self.execute(diesel::delete(branch.filter(branches::action_id.le(&action)))))?;
            }
            // A write that is recovered late must not hide one that came after it.
            Outcome::Completed(reply) if reply.head.is_some() => {
                let provenance = intent.provenance.as_ref();
                let foreign = provenance.map(|it| it.foreign_commits.join(" "));
                let is_restart = provenance.is_some_and(|it| it.is_restart);
                let change = (
                    branches::last_pushed.eq(&reply.head),
                    branches::action_id.eq(&action),
                    foreign.map(|commits| branches::foreign_commits.eq(commits)),
                    is_restart.then(|| branches::inherited.eq(None::<String>)),
                );
                sql!(self.execute(
                    diesel::update(branch.filter(branches::action_id.le(&action))).set(change)
                ))?;
            }
            // Only the write that took the branch gives it up: an earlier one may have created it.
            Outcome::Failed(_) if intent.takeover.is_none() => {
                sql!(self.execute(diesel::delete(branch.filter(branches::action_id.eq(&action)))))?;
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn owned_branch(
        &mut self,
        organization: OrganizationId,
        repository: RepositoryId,
        name: &str,
    ) -> Result<Option<OwnedBranch>, Fault> {
        one(sql!(
            self.first(
                branches::table
                    .find(branch_key(organization, repository, name))
                    .select(BranchRow::as_select())
            )
        ))
    }
}

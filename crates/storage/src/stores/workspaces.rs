use std::collections::HashMap;

use async_trait::async_trait;
use diesel::{dsl::exists, prelude::*};
use novo_primitives::{NodeId, OrganizationId, Page, PageRequest, RunId, ThreadId, Timestamp};
use novo_runtime::{AuditEntry, AuditKind, RunStatus};
use novo_workspaces::{
    Change, Node, Removal, RunEnd, Taint, Tree, Workspace, WorkspaceId, WorkspaceStore,
};

use super::Stored;
use crate::{
    Storage,
    db::{Db, Fault, one, page, page_of, sql, time},
    schema::{retired_threads, runs},
};

diesel::table! {
    workspaces (organization_id, id) {
        organization_id -> Text,
        id -> Text,
        thread_id -> Text,
        node_id -> Text,
        node_name -> Text,
        is_window_open -> Bool,
        taint_reason -> Nullable<Text>,
        is_terminated -> Bool,
        is_retired -> Bool,
        created_at -> BigInt,
        last_used_at -> BigInt,
        is_kept_for_unpushed_work -> Bool,
    }
}

diesel::table! {
    workspace_removals (organization_id, thread_id) {
        organization_id -> Text,
        thread_id -> Text,
        was_swept -> Bool,
    }
}

diesel::allow_tables_to_appear_in_same_query!(runs, workspaces);

#[derive(Queryable, Selectable, Insertable)]
#[diesel(table_name = workspaces, treat_none_as_default_value = false)]
#[expect(clippy::struct_excessive_bools, reason = "one for each column")]
struct Row {
    organization_id: String,
    id: String,
    thread_id: String,
    node_id: String,
    node_name: String,
    is_window_open: bool,
    taint_reason: Option<String>,
    is_terminated: bool,
    is_retired: bool,
    created_at: i64,
    last_used_at: i64,
    is_kept_for_unpushed_work: bool,
}

impl TryFrom<Row> for Workspace {
    type Error = Fault;

    fn try_from(row: Row) -> Result<Self, Fault> {
        Ok(Self {
            id: row.id.parse()?,
            organization: row.organization_id.parse()?,
            thread: row.thread_id.parse()?,
            holder: Node { id: row.node_id.parse()?, name: row.node_name },
            is_window_open: row.is_window_open,
            taint: row
                .taint_reason
                .map(|reason| Taint { reason, is_terminated: row.is_terminated }),
            is_retired: row.is_retired,
            is_kept_for_unpushed_work: row.is_kept_for_unpushed_work,
            created_at: time(row.created_at),
            last_used_at: time(row.last_used_at),
        })
    }
}

fn row_of(tree: Tree) -> diesel::dsl::Find<workspaces::table, (String, String)> {
    workspaces::table.find((tree.organization.to_string(), tree.workspace.to_string()))
}

fn retired(value: bool) -> diesel::dsl::Eq<workspaces::is_retired, bool> {
    workspaces::is_retired.eq(value)
}

/// Every call of a thread, whatever its tool, moves its run's time of last activity.
macro_rules! is_unused_since {
    ($cutoff:expr) => {
        retired(false)
            .and(workspaces::is_kept_for_unpushed_work.eq(false))
            .and(workspaces::last_used_at.lt($cutoff.unix_micros()))
            .and(diesel::dsl::not(exists(
                runs::table
                    .filter(runs::organization_id.eq(workspaces::organization_id))
                    .filter(runs::thread_id.eq(workspaces::thread_id))
                    .filter(runs::last_active_at.ge($cutoff.unix_micros())),
            )))
    };
}

fn thread_key(organization: OrganizationId, thread: ThreadId) -> (String, String) {
    (organization.to_string(), thread.to_string())
}

impl Db<'_> {
    /// Leaves word for the thread of a workspace that has just been retired.
    fn record_removal(&mut self, tree: Tree, removal: Removal) -> Result<(), Fault> {
        use workspace_removals::{organization_id, table, thread_id, was_swept};
        let thread: String = sql!(self.first(row_of(tree).select(workspaces::thread_id)))?;
        let cause = was_swept.eq(removal == Removal::Swept);
        let row = (organization_id.eq(tree.organization.to_string()), thread_id.eq(thread), cause);
        let insert = diesel::insert_into(table).values(row);
        sql!(
            self.execute(insert.on_conflict((organization_id, thread_id)).do_update().set(cause))
        )?;
        Ok(())
    }

    /// Retires the workspace of a thread that is being deleted, which has nobody left to tell.
    pub(super) fn retire_workspace_of(
        &mut self,
        organization: OrganizationId,
        thread: ThreadId,
    ) -> Result<(), Fault> {
        let its_own = workspaces::table
            .filter(workspaces::organization_id.eq(organization.to_string()))
            .filter(workspaces::thread_id.eq(thread.to_string()));
        sql!(self.execute(diesel::update(its_own).set(retired(true))))?;
        Ok(())
    }

    fn end_of_run(
        &mut self,
        organization: OrganizationId,
        run: RunId,
    ) -> Result<Option<RunEnd>, Fault> {
        let found = self.stored_run(organization, run)?;
        let Some(found) = found else { return Ok(Some(RunEnd::Cancelled)) };
        Ok(match found.run.status_at(self.context.ambient.now()) {
            _ if !found.is_key_usable || found.agent_version.is_none() => Some(RunEnd::Cancelled),
            RunStatus::Cancelled | RunStatus::Failed => Some(RunEnd::Cancelled),
            RunStatus::Completed | RunStatus::Expired => Some(RunEnd::Finished),
            RunStatus::Running => None,
        })
    }
}

#[async_trait]
impl WorkspaceStore for Storage {
    async fn insert(&self, workspace: &Workspace) -> Stored<bool> {
        let row = Row {
            organization_id: workspace.organization.to_string(),
            id: workspace.id.to_string(),
            thread_id: workspace.thread.to_string(),
            node_id: workspace.holder.id.to_string(),
            node_name: workspace.holder.name.clone(),
            is_window_open: workspace.is_window_open,
            taint_reason: workspace.taint.as_ref().map(|taint| taint.reason.clone()),
            is_terminated: workspace.taint.as_ref().is_some_and(|taint| taint.is_terminated),
            is_retired: workspace.is_retired,
            is_kept_for_unpushed_work: workspace.is_kept_for_unpushed_work,
            created_at: workspace.created_at.unix_micros(),
            last_used_at: workspace.last_used_at.unix_micros(),
        };
        let insert = diesel::insert_into(workspaces::table).values(row).on_conflict_do_nothing();
        let ended =
            retired_threads::table.find(thread_key(workspace.organization, workspace.thread));
        self.write(|db| {
            let has_ended: bool = sql!(db.get_result(diesel::select(exists(ended))))?;
            Ok(!has_ended && sql!(db.execute(insert))? == 1)
        })
        .await
    }

    async fn get(&self, tree: Tree) -> Stored<Option<Workspace>> {
        self.read(move |db| one(sql!(db.first::<Row>(row_of(tree).filter(retired(false)))))).await
    }

    async fn of_thread(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
    ) -> Stored<Option<Workspace>> {
        let query = workspaces::table
            .filter(workspaces::organization_id.eq(organization.to_string()))
            .filter(workspaces::thread_id.eq(thread.to_string()))
            .filter(retired(false));
        self.read(|db| one(sql!(db.first::<Row>(query)))).await
    }

    async fn list(
        &self,
        organization: OrganizationId,
        page: PageRequest<WorkspaceId>,
    ) -> Stored<Page<Workspace>> {
        self.read(move |db| {
            page_of(page!(db, workspaces, Row, organization, page, Some(false) => retired))
        })
        .await
    }

    async fn change(&self, tree: Tree, change: Change) -> Stored<bool> {
        use workspaces::{
            is_kept_for_unpushed_work as is_kept, is_terminated, is_window_open, last_used_at,
            taint_reason,
        };
        self.write(move |db| {
            let update = || diesel::update(row_of(tree)).filter(retired(false));
            let is_retiring = change == Change::Retired;
            let changed = match change {
                Change::Used(at) => {
                    sql!(db.execute(
                        update().set((last_used_at.eq(at.unix_micros()), is_kept.eq(false)))
                    ))
                }
                Change::WindowOpen(is_open) => {
                    sql!(db.execute(update().set(is_window_open.eq(is_open))))
                }
                Change::Tainted(reason) => {
                    sql!(db.execute(
                        update().filter(taint_reason.is_null()).set(taint_reason.eq(reason))
                    ))?;
                    sql!(db.execute(update().set(is_window_open.eq(false))))
                }
                Change::Terminated => {
                    sql!(db.execute(update().set(is_terminated.eq(taint_reason.is_not_null()))))
                }
                Change::KeptForUnpushedWork => sql!(db.execute(update().set(is_kept.eq(true)))),
                Change::Retired => sql!(db.execute(update().set(retired(true)))),
            }? == 1;
            if changed && is_retiring {
                db.record_removal(tree, Removal::Deleted)?;
            }
            Ok(changed)
        })
        .await
    }

    async fn unused(&self, holder: NodeId, cutoff: Timestamp) -> Stored<Vec<Workspace>> {
        let query = workspaces::table
            .filter(workspaces::node_id.eq(holder.to_string()))
            .filter(is_unused_since!(cutoff));
        self.read(|db| sql!(db.load::<Row>(query))?.into_iter().map(Workspace::try_from).collect())
            .await
    }

    async fn retire_if_unused(&self, tree: Tree, cutoff: Timestamp) -> Stored<()> {
        let retire =
            diesel::update(row_of(tree)).filter(is_unused_since!(cutoff)).set(retired(true));
        self.write(move |db| {
            if sql!(db.execute(retire))? == 0 {
                return Ok(());
            }
            db.record_removal(tree, Removal::Swept)?;
            let (ambient, kind) = (&db.context.ambient, AuditKind::Configuration);
            db.append_audit(&[AuditEntry {
                resource_id: Some(tree.workspace.to_string()),
                ..AuditEntry::new(ambient, tree.organization, kind, "workspace.sweep")
            }])
        })
        .await
    }

    async fn take_removal(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
    ) -> Stored<Option<Removal>> {
        let row = move || workspace_removals::table.find(thread_key(organization, thread));
        let was_swept = row().select(workspace_removals::was_swept);
        // There is almost never one, so looking must not cost a commit.
        let found = self.read(|db| Ok(sql!(db.first::<bool>(was_swept)).optional()?)).await?;
        let Some(was_swept) = found else { return Ok(None) };
        let taken = self.write(move |db| Ok(sql!(db.execute(diesel::delete(row())))?)).await?;
        Ok((taken == 1).then_some(if was_swept { Removal::Swept } else { Removal::Deleted }))
    }

    async fn ended_runs(
        &self,
        runs: Vec<(OrganizationId, RunId)>,
    ) -> Stored<HashMap<RunId, RunEnd>> {
        self.read(move |db| {
            let mut ends = HashMap::new();
            for (organization, run) in runs {
                ends.extend(db.end_of_run(organization, run)?.map(|end| (run, end)));
            }
            Ok(ends)
        })
        .await
    }

    async fn unsettled(&self, holder: NodeId) -> Stored<Vec<Workspace>> {
        let may_run =
            workspaces::taint_reason.is_not_null().and(workspaces::is_terminated.eq(false));
        let query = workspaces::table
            .filter(workspaces::node_id.eq(holder.to_string()))
            .filter(retired(true).or(workspaces::is_window_open).or(may_run));
        self.read(|db| sql!(db.load::<Row>(query))?.into_iter().map(Workspace::try_from).collect())
            .await
    }

    async fn remove(&self, tree: Tree) -> Stored<()> {
        self.write(move |db| Ok(sql!(db.execute(diesel::delete(row_of(tree)))).map(drop)?)).await
    }
}

use async_trait::async_trait;
use diesel::prelude::*;
use novo_primitives::{NodeId, OrganizationId, Page, PageRequest, ThreadId, Timestamp};
use novo_workspaces::{Change, Node, Taint, Tree, Workspace, WorkspaceId, WorkspaceStore};

use super::Stored;
use crate::{
    Storage,
    db::{Fault, one, page, page_of, sql, time},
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
    }
}

#[derive(Queryable, Selectable, Insertable)]
#[diesel(table_name = workspaces, treat_none_as_default_value = false)]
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
            created_at: workspace.created_at.unix_micros(),
            last_used_at: workspace.last_used_at.unix_micros(),
        };
        let insert = diesel::insert_into(workspaces::table).values(row).on_conflict_do_nothing();
        self.write(|db| Ok(sql!(db.execute(insert))? == 1)).await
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
        use workspaces::{is_terminated, is_window_open, last_used_at, taint_reason};
        self.write(move |db| {
            let update = || diesel::update(row_of(tree)).filter(retired(false));
            let changed = match change {
                Change::Used(at) => {
                    sql!(db.execute(update().set(last_used_at.eq(at.unix_micros()))))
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
                Change::Retired => sql!(db.execute(update().set(retired(true)))),
            };
            Ok(changed? == 1)
        })
        .await
    }

    async fn retire_unused(&self, cutoff: Timestamp) -> Stored<()> {
        let unused = workspaces::last_used_at.lt(cutoff.unix_micros()).and(retired(false));
        let retire = diesel::update(workspaces::table).filter(unused).set(retired(true));
        self.write(|db| Ok(sql!(db.execute(retire)).map(drop)?)).await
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

//! Statements that stay prepared, where diesel's own would be parsed again at every use. Parsing
//! costs SQLite more than running them, and PostgreSQL a round trip.

use diesel::{
    AsChangeset, QueryResult,
    backend::Backend,
    query_builder::{AsQuery, AstPass, IntoUpdateTarget, Query, QueryFragment, QueryId},
    query_dsl::RunQueryDslSupport,
};

/// A query's first row. diesel's `first` binds the limit, and SQLite plans anew for each binding.
#[derive(QueryId)]
pub(crate) struct First<Q>(Q);

pub(crate) fn first<Q: AsQuery>(query: Q) -> First<Q::Query> {
    First(query.as_query())
}

impl<Q: Query> Query for First<Q> {
    type SqlType = Q::SqlType;
}

impl<Q> RunQueryDslSupport for First<Q> {}

impl<DB: Backend, Q: QueryFragment<DB>> QueryFragment<DB> for First<Q> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, DB>) -> QueryResult<()> {
        self.0.walk_ast(out.reborrow())?;
        out.push_sql(" LIMIT 1");
        Ok(())
    }
}

/// An `UPDATE` that is cached by its text. diesel caches none, since optional fields could make
/// very many texts, so this is for changes with fixed fields.
pub(crate) struct Update<Table, Change, Filter> {
    table: Table,
    change: Change,
    filter: Filter,
}

pub(crate) fn update<Rows: IntoUpdateTarget, Change: AsChangeset<Target = Rows::Table>>(
    rows: Rows,
    change: Change,
) -> Update<Rows::Table, Change::Changeset, Rows::WhereClause> {
    let rows = rows.into_update_target();
    Update { table: rows.table, change: change.as_changeset(), filter: rows.where_clause }
}

impl<T, C, F> QueryId for Update<T, C, F> {
    type QueryId = ();

    const HAS_STATIC_QUERY_ID: bool = false;
}

impl<T, C, F> RunQueryDslSupport for Update<T, C, F> {}

impl<DB: Backend, T, C, F> QueryFragment<DB> for Update<T, C, F>
where
    T: QueryFragment<DB>,
    C: QueryFragment<DB>,
    F: QueryFragment<DB>,
{
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, DB>) -> QueryResult<()> {
        out.push_sql("UPDATE ");
        self.table.walk_ast(out.reborrow())?;
        out.push_sql(" SET ");
        self.change.walk_ast(out.reborrow())?;
        self.filter.walk_ast(out)
    }
}

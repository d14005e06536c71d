use std::{convert::Infallible, path::PathBuf, sync::Arc};

use diesel::{backend::Backend as Dialect, migration::MigrationSource};
use diesel_migrations::{EmbeddedMigrations, MigrationHarness};
use novo_primitives::{Ambient, Erased, SecretString, StoreError};
use tokio::sync::Semaphore;

use crate::{
    db::{Connection, Context, Db, Fault, Work},
    postgres::Postgres,
    sqlite::Sqlite,
};

/// Where the data is.
pub enum Database {
    Sqlite(PathBuf),
    /// `tls` checks the server's certificate whenever the connection is encrypted.
    Postgres {
        url: SecretString,
        tls: Arc<rustls::ClientConfig>,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot open the database: {0}")]
    Unavailable(String),
    #[error("the database was written by a newer version of Novo. Upgrade this one")]
    NewerSchema,
    #[error(
        "an earlier version of Novo is still running on this data, and could not use it once this \
         version had converted it. Stop that gateway first"
    )]
    EarlierVersionRuns,
    #[error("{row} is damaged ({cause}). Repair or delete that row of `{table}`, and start again")]
    DamagedRow { row: String, table: &'static str, cause: String },
    #[error(
        "the master key is not the one that sealed this database. Set NOVO_MASTER_KEY to that key, \
         or put its `master.key` file back in the data folder"
    )]
    WrongMasterKey,
}

impl From<Fault> for OpenError {
    fn from(fault: Fault) -> Self {
        fault
            .downcast::<Self>()
            .map_or_else(|other| Self::Unavailable(describe(&*other)), |own| *own)
    }
}

/// Every store. A clone is another handle to the same connections.
#[derive(Clone)]
pub struct Storage(Arc<Shared>);

struct Shared {
    backend: Backend,
    context: Arc<Context>,
    /// One for each pooled connection, so that callers wait here and not on a thread each.
    connections: Arc<Semaphore>,
}

enum Backend {
    Sqlite(Sqlite),
    Postgres(Postgres),
}

impl Storage {
    /// Connects, and brings the schema up to date. Secrets stay shut until [`unlock`](Self::unlock).
    pub async fn open(database: Database, ambient: Ambient) -> Result<Self, OpenError> {
        Self::open_beside(database, ambient, || false).await
    }

    /// Like [`open`](Self::open), but refuses to change an earlier version's schema if
    /// `is_served` says that a gateway runs on it.
    pub async fn open_beside(
        database: Database,
        ambient: Ambient,
        is_served: impl Fn() -> bool + Send + 'static,
    ) -> Result<Self, OpenError> {
        let context = Arc::new(Context::new(ambient));
        let open = move || {
            let (backend, size) = match database {
                Database::Sqlite(path) => (
                    Backend::Sqlite(Sqlite::open(&path, context.clone(), &is_served)?),
                    Sqlite::READERS,
                ),
                Database::Postgres { url, tls } => (
                    Backend::Postgres(Postgres::open(&url, &tls, &context, &is_served)?),
                    Postgres::CONNECTIONS,
                ),
            };
            Ok::<_, Fault>(Shared {
                backend,
                context,
                connections: Semaphore::new(size as usize).into(),
            })
        };
        Ok(Self(tokio::task::spawn_blocking(open).await.map_err(Fault::from)??.into()))
    }

    /// Runs queries that change nothing.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Db<'_>) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, StoreError> {
        self.on_pooled_connection(Box::new(|db| work(db).map(Erased::of)))
            .await
            .map(Erased::restore)
            .map_err(report)
    }

    /// Runs queries where changes are made. That suits those that lead up to a change: SQLite's
    /// writer has their pages at hand, while a reader would load them again after each commit.
    pub(crate) async fn on_writer<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Db<'_>) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, StoreError> {
        self.run_on_writer(Box::new(|db| work(db).map(Erased::of))).await.map(Erased::restore)
    }

    async fn run_on_writer(&self, work: Work) -> Result<Erased, StoreError> {
        match &self.0.backend {
            Backend::Sqlite(sqlite) => sqlite.run_in_group(work).await,
            Backend::Postgres(_) => self.on_pooled_connection(work).await,
        }
        .map_err(report)
    }

    /// Runs a transaction, and returns once it is durable.
    pub(crate) async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Db<'_>) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, StoreError> {
        let Ok(value) = self.write_or_refuse(|db| work(db).map(Ok::<_, Infallible>)).await?;
        Ok(value)
    }

    /// Runs a transaction that is rolled back if `work` refuses.
    pub(crate) async fn write_or_refuse<T: Send + 'static, R: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Db<'_>) -> Result<Result<T, R>, Fault> + Send + 'static,
    ) -> Result<Result<T, R>, StoreError> {
        self.on_writer(|db| db.atomically(work)).await
    }

    pub(crate) fn context(&self) -> &Context {
        &self.0.context
    }

    async fn on_pooled_connection(&self, work: Work) -> Result<Erased, Fault> {
        let (shared, turn) = (self.0.clone(), self.0.connections.clone().acquire_owned().await?);
        tokio::task::spawn_blocking(move || {
            let (context, _turn) = (&*shared.context, turn);
            match &shared.backend {
                Backend::Sqlite(sqlite) => work(&mut Db {
                    connection: Connection::Sqlite(&mut *sqlite.readers.get()?),
                    context,
                }),
                Backend::Postgres(postgres) => work(&mut Db {
                    connection: Connection::Postgres(&mut *postgres.pool.get()?),
                    context,
                }),
            }
        })
        .await?
    }
}

/// The caller holds the schema's lock. A gateway of this version starts to serve only after this
/// step, so one that serves a schema which is behind is of an earlier version.
pub(crate) fn migrate<D: Dialect>(
    connection: &mut impl MigrationHarness<D>,
    migrations: EmbeddedMigrations,
    is_served: &dyn Fn() -> bool,
) -> Result<(), Fault> {
    if is_behind(connection, &migrations)? && is_served() {
        return Err(OpenError::EarlierVersionRuns.into());
    }
    connection.run_pending_migrations(migrations).map(drop)
}

/// Whether the schema is an earlier version's. A later version's is refused.
pub(crate) fn is_behind<D: Dialect>(
    connection: &mut impl MigrationHarness<D>,
    migrations: &EmbeddedMigrations,
) -> Result<bool, Fault> {
    let known = MigrationSource::<D>::migrations(migrations)?;
    let applied = connection.applied_migrations()?;
    let is_known = |version| known.iter().any(|migration| &migration.name().version() == version);
    if !applied.iter().all(is_known) {
        return Err(OpenError::NewerSchema.into());
    }
    Ok((1..known.len()).contains(&applied.len()))
}

fn report(fault: Fault) -> StoreError {
    tracing::error!(error = describe(&*fault), "the database failed");
    StoreError::new(fault)
}

/// The error with its causes: the drivers' own messages often say no more than "db error".
fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

//! PostgreSQL without libpq: diesel-async's blocking wrapper, in an r2d2 pool.

use std::time::Duration;

use diesel::{ConnectionError, connection::SimpleConnection, r2d2::R2D2Connection};
use diesel_async::{AsyncPgConnection, async_connection_wrapper::AsyncConnectionWrapper};
use diesel_migrations::{EmbeddedMigrations, embed_migrations};
use novo_primitives::{ExposeSecret, SecretString};
use tokio::runtime::Handle;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{
    db::{Connection, Context, Db, Fault},
    storage::migrate,
};

pub(crate) type PgConnection = AsyncConnectionWrapper<AsyncPgConnection>;

const MIGRATIONS: EmbeddedMigrations = embed_migrations!("migrations/postgres");
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a link may stay silent before it counts as cut.
const LINK_TIMEOUT: Duration = Duration::from_secs(10);
/// A claim must be durable whatever the server's default, and a dead node must not keep its locks.
const SESSION_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '30s'; \
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";
/// Nodes that start together take turns. The number spells "novo".
pub(crate) const LOCK_SCHEMA: &str = "SELECT pg_advisory_xact_lock(1852798575)";

pub(crate) struct Postgres {
    pub(crate) pool: r2d2::Pool<Connector>,
}

impl Postgres {
    pub(crate) const CONNECTIONS: u32 = 16;

    pub(crate) fn open(
        url: &SecretString,
        tls: &rustls::ClientConfig,
        context: &Context,
        is_served: &dyn Fn() -> bool,
    ) -> Result<Self, Fault> {
        // The driver knows no `verify-*` modes, but its `require` verifies the certificate.
        let url = url
            .expose_secret()
            .replace("sslmode=verify-full", "sslmode=require")
            .replace("sslmode=verify-ca", "sslmode=require");
        let mut config: tokio_postgres::Config = url.parse()?;
        config.connect_timeout(CONNECT_TIMEOUT).tcp_user_timeout(LINK_TIMEOUT);
        config.keepalives_idle(LINK_TIMEOUT).keepalives_interval(LINK_TIMEOUT / 2);
        let connector = Connector {
            config,
            tls: MakeRustlsConnect::new(tls.clone()),
            runtime: Handle::current(),
        };

        let mut connection = connector.open()?;
        diesel::Connection::transaction(&mut connection, |connection| {
            connection.batch_execute(LOCK_SCHEMA)?;
            migrate(connection, MIGRATIONS, is_served)
        })?;
        Db { connection: Connection::Postgres(&mut connection), context }.convert_old_records()?;
        let pool = r2d2::Pool::builder()
            .max_size(Self::CONNECTIONS)
            .min_idle(Some(1))
            .connection_timeout(CONNECT_TIMEOUT);
        Ok(Self { pool: pool.build_unchecked(connector) })
    }
}

pub(crate) struct Connector {
    config: tokio_postgres::Config,
    tls: MakeRustlsConnect,
    runtime: Handle,
}

impl Connector {
    fn open(&self) -> Result<PgConnection, Fault> {
        let mut connection = self.runtime.block_on(async {
            let (client, link) =
                tokio::time::timeout(LINK_TIMEOUT, self.config.connect(self.tls.clone())).await??;
            Ok::<_, Fault>(PgConnection::from(
                AsyncPgConnection::try_from_client_and_connection(client, link).await?,
            ))
        })?;
        connection.batch_execute(SESSION_SETTINGS)?;
        Ok(connection)
    }
}

impl r2d2::ManageConnection for Connector {
    type Connection = PgConnection;
    type Error = ConnectionError;

    fn connect(&self) -> Result<PgConnection, ConnectionError> {
        self.open().map_err(|fault| ConnectionError::BadConnection(fault.to_string()))
    }

    /// The driver notices a closed link by itself, so no round trip is spent.
    fn is_valid(&self, connection: &mut PgConnection) -> Result<(), ConnectionError> {
        if connection.is_broken() {
            Err(ConnectionError::BadConnection("the link is closed".into()))
        } else {
            Ok(())
        }
    }

    fn has_broken(&self, connection: &mut PgConnection) -> bool {
        connection.is_broken()
    }
}

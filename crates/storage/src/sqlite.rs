//! SQLite: a pool of readers, and one writer that commits whatever is queued together.

use std::{
    path::Path,
    sync::{Arc, mpsc},
    time::Duration,
};

use diesel::{Connection as _, SqliteConnection, connection::SimpleConnection};
use diesel_migrations::{EmbeddedMigrations, embed_migrations};
use novo_primitives::Erased;
use tokio::sync::oneshot;

use crate::{
    db::{Connection, Context, Db, Fault, Work},
    storage::migrate,
};

pub(crate) const MIGRATIONS: EmbeddedMigrations = embed_migrations!("migrations/sqlite");
const MAX_GROUP: usize = 256;
/// `FULL`, because a claim that is lost with the power would let a write be sent twice. Another
/// process, such as `novo keys`, may hold the write lock for a moment.
/// `secure_delete` overwrites deleted rows, so that an erased thread cannot be read from the file.
const PRAGMAS: &str = "PRAGMA busy_timeout = 10000; PRAGMA synchronous = FULL; \
    PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON;";
const WAL_ATTEMPTS: u32 = 100;

/// Makes a change, and returns what to do once it is known whether the group was committed.
type Job = Box<dyn FnOnce(&mut Db<'_>) -> AfterCommit + Send>;
type AfterCommit = Box<dyn FnOnce(Result<(), &str>) + Send>;

pub(crate) struct Sqlite {
    pub(crate) readers: r2d2::Pool<Connector>,
    jobs: mpsc::Sender<Job>,
}

impl Sqlite {
    pub(crate) const READERS: u32 = 4;

    pub(crate) fn open(
        path: &Path,
        context: Arc<Context>,
        is_served: &dyn Fn() -> bool,
    ) -> Result<Self, Fault> {
        let connector = Connector::new(path)?;
        let mut connection = connector.open()?;
        use_wal(&mut connection)?;
        update_schema(&mut connection, &context, is_served)?;

        let (jobs, queue) = mpsc::channel();
        let writer = Writer { connection: Some(connection), connector: connector.clone(), context };
        std::thread::Builder::new()
            .name("sqlite-writer".into())
            .spawn(move || writer.run(&queue))?;
        let readers = r2d2::Pool::builder()
            .max_size(Self::READERS)
            .min_idle(Some(1))
            .test_on_check_out(false);
        Ok(Self { readers: readers.build_unchecked(connector), jobs })
    }

    /// Answers once the group that `work` ran in is committed.
    pub(crate) async fn run_in_group(&self, work: Work) -> Result<Erased, Fault> {
        let (reply, answer) = oneshot::channel();
        let job: Job = Box::new(|db| {
            let result = work(db);
            Box::new(|commit| {
                drop(
                    reply
                        .send(result.and_then(|value| commit.map(|()| value).map_err(Fault::from))),
                );
            })
        });
        self.jobs.send(job).map_err(|_| "the writer has stopped")?;
        answer.await.map_err(|_| "the write could not be started")?
    }
}

pub(crate) fn update_schema(
    connection: &mut SqliteConnection,
    context: &Context,
    is_served: &dyn Fn() -> bool,
) -> Result<(), Fault> {
    connection.immediate_transaction(|connection| migrate(connection, MIGRATIONS, is_served))?;
    Db { connection: Connection::Sqlite(connection), context }.convert_old_records()
}

/// Two processes that open a new file at once can both ask for this, and SQLite then refuses one
/// without waiting.
fn use_wal(connection: &mut SqliteConnection) -> Result<(), Fault> {
    let mut attempts = 1..WAL_ATTEMPTS;
    loop {
        match connection.batch_execute("PRAGMA journal_mode = WAL") {
            Err(error) if error.to_string().contains("locked") && attempts.next().is_some() => {
                std::thread::sleep(Duration::from_millis(20));
            }
            result => return Ok(result?),
        }
    }
}

struct Writer {
    /// None after a failure, since SQLite may have rolled back without diesel's knowledge.
    connection: Option<SqliteConnection>,
    connector: Connector,
    context: Arc<Context>,
}

impl Writer {
    fn run(mut self, queue: &mpsc::Receiver<Job>) {
        while let Ok(first) = queue.recv() {
            let mut answers = Vec::new();
            let group = std::iter::once(first).chain(queue.try_iter()).take(MAX_GROUP);
            let commit = self.commit(group, &mut answers).map_err(|fault| fault.to_string());
            if let Err(error) = &commit {
                tracing::error!(error, "a commit failed");
            }
            for answer in answers {
                answer(commit.as_ref().copied().map_err(String::as_str));
            }
        }
    }

    fn commit(
        &mut self,
        group: impl Iterator<Item = Job>,
        answers: &mut Vec<AfterCommit>,
    ) -> Result<(), Fault> {
        let mut connection = self.connection.take().map_or_else(|| self.connector.open(), Ok)?;
        connection.immediate_transaction(|connection| {
            let mut db = Db { connection: Connection::Sqlite(connection), context: &self.context };
            answers.extend(group.map(|job| job(&mut db)));
            Ok::<_, diesel::result::Error>(())
        })?;
        self.connection = Some(connection);
        Ok(())
    }
}

#[derive(Clone)]
pub(crate) struct Connector(String);

impl Connector {
    pub(crate) fn new(path: &Path) -> Result<Self, Fault> {
        Ok(Self(path.to_str().ok_or("the database's path is not UTF-8")?.to_owned()))
    }

    pub(crate) fn path(&self) -> &str {
        &self.0
    }

    pub(crate) fn open(&self) -> Result<SqliteConnection, diesel::ConnectionError> {
        let mut connection = SqliteConnection::establish(&self.0)?;
        connection
            .batch_execute(PRAGMAS)
            .map_err(diesel::ConnectionError::CouldntSetupConfiguration)?;
        Ok(connection)
    }
}

impl r2d2::ManageConnection for Connector {
    type Connection = SqliteConnection;
    type Error = diesel::ConnectionError;

    fn connect(&self) -> Result<SqliteConnection, Self::Error> {
        self.open()
    }

    fn is_valid(&self, _: &mut SqliteConnection) -> Result<(), Self::Error> {
        Ok(())
    }

    fn has_broken(&self, connection: &mut SqliteConnection) -> bool {
        diesel::r2d2::R2D2Connection::is_broken(connection)
    }
}

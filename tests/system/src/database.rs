//! A test's way into its own database, and a link to PostgreSQL that it can cut.

use diesel::{
    Connection, RunQueryDsl, SqliteConnection, connection::SimpleConnection, sql_types::Binary,
};
use reqwest::Url;
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::watch,
    task::JoinSet,
};

use zstd::bulk::Decompressor;

use crate::{Settings, World};

const DATABASE_URL: &str = "NOVO_DATABASE_URL";
const DICTIONARY: &[u8] = include_bytes!("../../../crates/storage/src/packing/dictionary.txt");
const PACKED_VALUES: &str = "SELECT events AS value FROM event_blocks UNION ALL SELECT entry FROM audit \
    UNION ALL SELECT intent FROM actions UNION ALL SELECT outcome FROM actions WHERE outcome IS NOT NULL";

#[derive(diesel::QueryableByName)]
struct Bytes {
    #[diesel(sql_type = Binary)]
    value: Vec<u8>,
}

impl Settings {
    /// Runs statements on the database that these settings name, which need not have a schema.
    pub async fn sql(&self, statements: &str) {
        if let Some(url) = self.get(DATABASE_URL) {
            let client = test_postgres::connect(url).await;
            client.batch_execute(statements).await.expect("the statements run");
        } else {
            self.sqlite().batch_execute(statements).expect("the statements run");
        }
    }

    /// What a query gives in its one column, which holds bytes and is called `value`.
    pub async fn select_bytes(&self, query: &str) -> Vec<Vec<u8>> {
        if let Some(url) = self.get(DATABASE_URL) {
            let rows = test_postgres::connect(url).await.query(query, &[]).await;
            rows.expect("the query runs").iter().map(|row| row.get(0)).collect()
        } else {
            let rows = diesel::sql_query(query).load::<Bytes>(&mut self.sqlite());
            rows.expect("the query runs").into_iter().map(|row| row.value).collect()
        }
    }

    /// Each compressed value of the events, the audit trail and the journal, as it is stored and
    /// as text. A search of the database's bytes would miss what they hold.
    pub async fn packed_values(&self) -> Vec<(Vec<u8>, String)> {
        let mut decompressor = Decompressor::with_dictionary(DICTIONARY).expect("a dictionary");
        let with_text = |packed: Vec<u8>| {
            let bytes = Decompressor::upper_bound(&packed).expect("it says its size");
            let json = decompressor.decompress(&packed, bytes).expect("it is compressed");
            (packed, String::from_utf8(json).expect("it is JSON"))
        };
        self.select_bytes(PACKED_VALUES).await.into_iter().map(with_text).collect()
    }

    /// The bytes of the database's pages that are in use, indexes included.
    pub async fn bytes_kept(&self) -> u32 {
        let query = if self.get(DATABASE_URL).is_some() {
            "SELECT CAST(CAST(sum(pg_total_relation_size(relid)) AS TEXT) AS BYTEA) FROM pg_stat_user_tables"
        } else {
            "SELECT CAST((page_count - freelist_count) * page_size AS BLOB) AS value \
             FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        };
        String::from_utf8_lossy(&self.select_bytes(query).await[0]).parse().expect("a number")
    }

    fn sqlite(&self) -> SqliteConnection {
        let file = self.data_folder().join("novo.db");
        let mut connection =
            SqliteConnection::establish(&file.to_string_lossy()).expect("the database opens");
        connection.batch_execute("PRAGMA busy_timeout = 30000").expect("the setting exists");
        connection
    }
}

impl World {
    /// Runs statements behind the gateway's back, such as to make rows older than they are.
    pub async fn sql(&self, statements: &str) {
        self.server.settings.sql(statements).await;
    }

    /// Makes each undecided write two minutes older, which is when its absence starts to count.
    pub async fn age_undecided_writes(&self) {
        self.sql(
            "UPDATE actions SET send_deadline = send_deadline - 120000000, review = NULL \
             WHERE is_open AND NOT is_ruled_out",
        )
        .await;
    }
}

/// A loopback proxy in front of a test's PostgreSQL.
pub struct Link {
    is_cut: watch::Sender<bool>,
    _relay: JoinSet<()>,
}

impl Link {
    /// The link, and `settings` changed to use it.
    pub async fn insert(settings: Settings) -> (Self, Settings) {
        let url = settings.get(DATABASE_URL).expect("the node is on PostgreSQL");
        let mut url = Url::parse(url).expect("a URL");
        let target = ("127.0.0.1", url.port().expect("a test's server has a port"));
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let port = listener.local_addr().expect("a bound port").port();
        url.set_port(Some(port)).expect("the URL has a host");

        let (is_cut, state) = watch::channel(false);
        let mut relay = JoinSet::new();
        relay.spawn(async move {
            while let Ok((mut node, _)) = listener.accept().await {
                let mut state = state.clone();
                tokio::spawn(async move {
                    let carry = async {
                        let mut server = TcpStream::connect(target).await?;
                        node.set_nodelay(true).and(server.set_nodelay(true))?;
                        copy_bidirectional(&mut node, &mut server).await
                    };
                    tokio::select! {
                        biased;
                        _ = state.wait_for(|is_cut| *is_cut) => {}
                        _ = carry => {}
                    }
                });
            }
        });
        (Self { is_cut, _relay: relay }, settings.with(DATABASE_URL, url))
    }

    /// Closes every connection, wherever it is in its transaction, and each new one.
    pub fn cut(&self) {
        self.is_cut.send_replace(true);
    }

    pub fn mend(&self) {
        self.is_cut.send_replace(false);
    }
}

impl crate::Server {
    /// Stands in for a full disk: the process can write no file beyond `bytes`.
    pub async fn limit_file_size(&self, bytes: Option<u64>) {
        let limit = bytes.map_or_else(|| "unlimited".to_owned(), |bytes| bytes.to_string());
        let mut prlimit = tokio::process::Command::new("prlimit");
        prlimit.arg(format!("--pid={}", self.pid())).arg(format!("--fsize={limit}:"));
        assert!(prlimit.status().await.expect("util-linux is installed").success());
    }
}

//! A relay in front of PostgreSQL that counts the statements which pass, `BEGIN` and `COMMIT` too.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
};

use reqwest::Url;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

/// The messages that run a statement: a simple query, and the execution of a prepared one.
const STATEMENTS: [u8; 2] = *b"QE";
const LENGTH_BYTES: usize = 4;

pub(super) struct Counter(Arc<AtomicU32>);

impl Counter {
    /// The counter, and the URL that leads through it.
    pub(super) async fn insert(database_url: &str) -> (Self, Url) {
        let mut url = Url::parse(database_url).expect("a URL");
        let target = ("127.0.0.1", url.port().expect("the server has a port"));
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        url.set_port(Some(listener.local_addr().expect("an address").port())).expect("a host");
        url.set_query(Some("sslmode=disable"));
        let count = Arc::<AtomicU32>::default();
        let counter = Self(count.clone());
        tokio::spawn(async move {
            while let Ok((node, _)) = listener.accept().await {
                tokio::spawn(relay(node, target, count.clone()));
            }
        });
        (counter, url)
    }

    /// How many have passed since it was last asked.
    pub(super) fn take(&self) -> u32 {
        self.0.swap(0, Relaxed)
    }
}

async fn relay(mut node: TcpStream, target: (&str, u16), count: Arc<AtomicU32>) -> io::Result<()> {
    let mut server = TcpStream::connect(target).await?;
    node.set_nodelay(true).and(server.set_nodelay(true))?;
    let ((from_node, mut to_node), (mut from_server, mut to_server)) =
        (node.split(), server.split());
    let requests = async {
        // Each message but the first starts with its type. Then comes a length that counts itself.
        let (mut from_node, mut message) = (BufReader::new(from_node), Vec::new());
        loop {
            let (length, start) = (from_node.read_u32().await?, message.len());
            message.extend(length.to_be_bytes());
            message.resize(start + length as usize, 0);
            from_node.read_exact(&mut message[start + LENGTH_BYTES..]).await?;
            to_server.write_all(&message).await?;
            message = vec![from_node.read_u8().await?];
            count.fetch_add(STATEMENTS.contains(&message[0]).into(), Relaxed);
        }
    };
    tokio::select! {
        ended = requests => ended,
        ended = tokio::io::copy(&mut from_server, &mut to_node) => ended.map(drop),
    }
}

use std::{
    collections::VecDeque,
    io,
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

use novo_network::{Dialler, Proxy, Resolver, Stream};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::*;
use crate::testing::client_with;

const PUBLIC: &str = "93.184.216.34";
const OK: &str = "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 2\r\n\r\nok";
const TUNNEL: &str = "HTTP/1.1 200 OK\r\n\r\n";
/// Leaves the connection open without a reply.
const SILENCE: &str = "silence";

/// Answers each request with the next scripted reply, in memory. It opens no socket.
#[derive(Clone, Default)]
struct ScriptedNetwork {
    replies: Arc<Mutex<VecDeque<String>>>,
    /// Each request's head, after the address that it was sent to.
    requests: Arc<Mutex<Vec<String>>>,
}

#[async_trait]
impl Resolver for ScriptedNetwork {
    async fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        Ok(vec![if name.contains("corp") { "10.0.0.1" } else { PUBLIC }.parse().unwrap()])
    }
}

#[async_trait]
impl Dialler for ScriptedNetwork {
    async fn dial(&self, address: SocketAddr) -> io::Result<Box<dyn Stream>> {
        if self.replies.lock().is_empty() {
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
        let ((near, far), network) = (tokio::io::duplex(4096), self.clone());
        tokio::spawn(async move {
            let mut stream = BufReader::new(far);
            loop {
                let mut head = format!("{address} ");
                while stream.read_line(&mut head).await.unwrap() > 2 {}
                network.requests.lock().push(head.to_lowercase());
                let reply = network.replies.lock().pop_front().unwrap();
                if reply == SILENCE {
                    std::future::pending::<()>().await;
                }
                stream.write_all(reply.as_bytes()).await.unwrap();
                if reply != TUNNEL {
                    break;
                }
            }
        });
        Ok(Box::new(near))
    }
}

fn redirect(to: &str) -> String {
    format!(
        "HTTP/1.1 307 Moved\r\nconnection: close\r\ncontent-length: 0\r\nlocation: {to}\r\n\r\n"
    )
}

async fn send_through(
    proxy: Option<Proxy>,
    method: Method,
    url: &str,
    replies: &[&str],
) -> (Result<HttpReply, Failure>, Vec<String>) {
    let network = Arc::new(ScriptedNetwork::default());
    network.replies.lock().extend(replies.iter().map(ToString::to_string));
    let guard =
        AddressGuard::new("allowed.corp".parse().unwrap(), network.clone(), network.clone());
    let request = HttpRequest {
        method,
        url: url.parse().unwrap(),
        headers: HeaderMap::from_iter([("x-key".parse().unwrap(), "hush".parse().unwrap())]),
        secret_query: Vec::new(),
        body: Bytes::new(),
        timeout: Duration::from_secs(30),
        max_reply_bytes: 4,
    };
    let outcome = client_with(guard, proxy).send(request).await;
    (outcome, network.requests.lock().clone())
}

async fn send(method: Method, replies: &[&str]) -> (Result<HttpReply, Failure>, Vec<String>) {
    send_through(None, method, "http://api.example/start", replies).await
}

#[tokio::test]
async fn a_credential_follows_a_redirect_only_within_its_origin() {
    let hops = ["/moved", "http://other.example/", "http://api.example/back"].map(redirect);
    let (reply, requests) = send(Method::GET, &[&hops[0], &hops[1], &hops[2], OK]).await;
    assert_eq!(reply.unwrap().body, "ok");
    let has_key: Vec<_> = requests.iter().map(|head| head.contains("hush")).collect();
    assert_eq!(has_key, [true, true, false, false]);
}

#[tokio::test]
async fn a_redirect_to_an_internal_address_is_refused() {
    let (reply, requests) = send(Method::GET, &[&redirect("http://db.corp/"), OK]).await;
    assert!(matches!(reply, Err(Failure::NotDone(text)) if text.contains("NOVO_OUTBOUND_ALLOW")));
    assert_eq!(requests.len(), 1);
}

#[tokio::test]
async fn a_write_follows_no_redirect_and_a_read_follows_few() {
    let again = redirect("/again");
    let (reply, requests) = send(Method::POST, &[&again, OK]).await;
    assert_eq!((reply.unwrap().status.as_u16(), requests.len()), (307, 1));
    let (reply, requests) = send(Method::GET, &[again.as_str(); 10]).await;
    assert!(reply.is_err());
    assert_eq!(requests.len(), MAX_REDIRECTS + 1);
}

#[tokio::test(start_paused = true)]
async fn a_request_that_may_have_arrived_is_told_apart_and_not_resent() {
    assert!(matches!(send(Method::POST, &[]).await.0, Err(Failure::NotDone(_))));
    for silence in ["", SILENCE] {
        let (reply, requests) = send(Method::POST, &[silence, OK]).await;
        assert!(matches!(reply, Err(Failure::Uncertain(_))));
        assert_eq!(requests.len(), 1);
    }
}

#[tokio::test]
async fn a_reply_that_is_too_long_or_broken_off_says_so() {
    for (rest, kept, cause) in [("123456789", "1234", "over 4 bytes"), ("12", "12", "lost")] {
        let reply = format!("HTTP/1.1 201 Created\r\ncontent-length: 9\r\n\r\n{rest}");
        let reply = send(Method::POST, &[&reply]).await.0.unwrap();
        assert_eq!(reply.body, kept);
        assert!(reply.cut_short.unwrap().contains(cause));
    }
}

#[tokio::test]
async fn the_proxy_is_given_the_checked_address_or_an_allowed_name() {
    let proxy =
        || Proxy::new("http://user:pw@proxy.corp:3128", "direct.example".parse().unwrap()).ok();
    for (host, target) in [("api.example", PUBLIC), ("allowed.corp", "allowed.corp")] {
        let (_, requests) =
            send_through(proxy(), Method::GET, &format!("http://{host}/"), &[TUNNEL, OK]).await;
        assert!(
            requests[0].starts_with(&format!("10.0.0.1:3128 connect {target}:80 ")),
            "{requests:?}"
        );
        assert!(requests[0].contains("proxy-authorization") && !requests[0].contains("hush"));
        assert!(requests[1].contains(&format!("host: {host}")) && !requests[1].contains("proxy-"));
    }
    let (_, requests) = send_through(proxy(), Method::GET, "http://direct.example/", &[OK]).await;
    assert!(requests[0].starts_with(&format!("{PUBLIC}:80 get / ")));
    let (reply, requests) =
        send_through(proxy(), Method::GET, "http://db.corp/", &[TUNNEL, OK]).await;
    assert!(reply.is_err() && requests.is_empty());
}

//! The proxy, over a network that exists only in this file.

use std::{
    io,
    net::{IpAddr, SocketAddr, TcpListener},
    sync::{Arc, Mutex},
};

use async_trait::async_trait;
use novo_network::{AddressGuard, Allowlist, Dialler, Resolver, Stream};
use novo_workspaces::Network;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, duplex};

use crate::host::Host;

const PUBLIC: &str = "93.184.216.34";

#[derive(Default)]
struct FakeNetwork {
    looked_up: Mutex<Vec<String>>,
    dialled: Mutex<Vec<String>>,
}

#[async_trait]
impl Resolver for FakeNetwork {
    async fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        let mut looked_up = self.looked_up.lock().unwrap();
        let address = match name {
            "internal.test" => "10.0.0.5",
            "mapped.test" => "::ffff:10.0.0.5",
            "changing.test" if looked_up.iter().any(|earlier| earlier == name) => "10.0.0.5",
            _ => PUBLIC,
        };
        looked_up.push(name.into());
        Ok(vec![address.parse().unwrap()])
    }
}

/// Every address is a server that answers a request with its head.
#[async_trait]
impl Dialler for FakeNetwork {
    async fn dial(&self, address: SocketAddr) -> io::Result<Box<dyn Stream>> {
        self.dialled.lock().unwrap().push(address.to_string());
        let (client, server) = duplex(4096);
        tokio::spawn(async move {
            let (mut server, mut head) = (BufReader::new(server), String::new());
            while server.read_line(&mut head).await? > "\r\n".len() {}
            let reply = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{head}", head.len());
            server.write_all(reply.as_bytes()).await
        });
        Ok(Box::new(client))
    }
}

fn host(setting: Option<Network>) -> (Host, Arc<FakeNetwork>) {
    let network = Arc::new(FakeNetwork::default());
    let guard = AddressGuard::new(Allowlist::default(), network.clone(), network.clone());
    let mut host = Host::with(|settings| settings.guard = guard);
    host.config.network = setting;
    (host, network)
}

fn listing(name: &str) -> Network {
    Network::Listed { allow: vec![name.into()] }
}

const OPEN_PROXY: &str = "exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}";

async fn ask(host: &Host, request: &str) -> String {
    let headers = r"Host: other.test\r\nProxy-Authorization: x\r\nConnection: close";
    host.sh(&format!(
        r"{OPEN_PROXY}; printf '{request} HTTP/1.1\r\n{headers}\r\n\r\n' >&3; cat <&3"
    ))
    .await
}

#[tokio::test]
async fn a_plain_request_reaches_the_listed_host_with_nothing_added() {
    let (host, network) = host(Some(listing("listed.test")));
    let reply = ask(&host, "GET http://listed.test/a?b=c").await;
    assert!(reply.ends_with("\r\n\r\nGET /a?b=c HTTP/1.1\r\nHost: listed.test"), "{reply}");
    assert_eq!(*network.dialled.lock().unwrap(), [format!("{PUBLIC}:80")]);
}

#[tokio::test]
async fn a_tunnel_carries_bytes_to_the_listed_host() {
    let (host, network) = host(Some(listing("listed.test")));
    let script = r"printf 'CONNECT listed.test:443 HTTP/1.1\r\n\r\n' >&3; read status <&3; echo $status
        printf 'any bytes\r\n\r\n' >&3; cat <&3";
    let reply = host.sh(&format!("{OPEN_PROXY}; {script}")).await;
    assert!(reply.starts_with("HTTP/1.1 200") && reply.ends_with("any bytes"), "{reply}");
    assert_eq!(*network.dialled.lock().unwrap(), [format!("{PUBLIC}:443")]);
}

#[tokio::test]
async fn an_unlisted_host_or_port_is_refused_without_a_lookup() {
    let (host, network) = host(Some(listing("listed.test")));
    for (request, named) in [
        ("CONNECT unlisted.test:443", "unlisted.test:443"),
        ("CONNECT listed.test:22", "listed.test:22"),
        ("GET http://listed.test@unlisted.test/", "unlisted.test:80"),
    ] {
        let reply = ask(&host, request).await;
        assert!(reply.starts_with("HTTP/1.1 403") && reply.contains(named), "{reply}");
        assert!(reply.contains("workspace.network.allow"), "{reply}");
    }
    assert!(ask(&host, "GET /").await.starts_with("HTTP/1.1 400"));
    assert!(network.looked_up.lock().unwrap().is_empty());
}

#[tokio::test]
async fn the_agent_reads_which_host_was_refused_and_by_which_setting() {
    for (setting, named) in
        [(None, "NOVO_WORKSPACE_NETWORK"), (Some(Network::Public(false)), "is false")]
    {
        let complaint = host(setting).0.sh_fails("git ls-remote https://code.test/app.git").await;
        assert!(complaint.contains("code.test:443") && complaint.contains(named), "{complaint}");
    }
}

#[tokio::test]
async fn internal_addresses_are_refused_even_on_an_open_network() {
    let (host, network) = host(Some(Network::Public(true)));
    for name in
        ["internal.test", "mapped.test", "10.0.0.5", "[::ffff:10.0.0.5]", "127.0.0.1", "0x7f.1"]
    {
        for request in [format!("CONNECT {name}:443"), format!("GET http://{name}/")] {
            let reply = ask(&host, &request).await;
            assert!(
                reply.starts_with("HTTP/1.1 403") && reply.contains("internal address"),
                "{reply}"
            );
        }
    }
    assert!(network.dialled.lock().unwrap().is_empty());
}

#[tokio::test]
async fn an_answer_that_changes_after_the_check_is_never_dialled() {
    let (host, network) = host(Some(listing("changing.test")));
    assert!(ask(&host, "GET http://changing.test/").await.starts_with("HTTP/1.1 200"));
    assert!(ask(&host, "GET http://changing.test/").await.starts_with("HTTP/1.1 403"));
    assert_eq!(*network.dialled.lock().unwrap(), [format!("{PUBLIC}:80")]);
}

#[tokio::test]
async fn a_narrowed_network_holds_from_the_next_call() {
    let (mut host, _) = host(Some(Network::Public(true)));
    assert!(ask(&host, "GET http://any.test/").await.starts_with("HTTP/1.1 200"));
    host.config.network = Some(Network::Public(false));
    assert!(ask(&host, "GET http://any.test/").await.starts_with("HTTP/1.1 403"));
}

#[tokio::test]
async fn there_is_no_way_round_the_proxy() {
    let (host, _) = host(Some(Network::Public(true)));
    let beside_the_gateway = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = beside_the_gateway.local_addr().unwrap().port();
    assert!(host.sh_fails(&format!("echo >/dev/tcp/127.0.0.1/{port}")).await.contains("refused"));
    assert_eq!(host.sh("tail -n +2 /proc/net/route").await, "");
}

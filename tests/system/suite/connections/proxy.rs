//! The operator's proxy, as the only way to GitHub.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use reqwest::Url;
use system_tests::Settings;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional},
    net::{TcpListener, TcpSocket, TcpStream},
    task::JoinSet,
};

use super::*;

/// `user:pw`, as Basic authentication writes it.
const CREDENTIALS: &str = "dXNlcjpwdw==";

/// A proxy on loopback. It joins each target that it knows to a port of the simulator, and refuses
/// any other.
struct Proxy {
    address: String,
    targets: Arc<Mutex<Vec<String>>>,
    _accepting: JoinSet<()>,
}

impl Proxy {
    async fn start(routes: HashMap<String, String>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (targets, mut accepting) = (Arc::<Mutex<Vec<String>>>::default(), JoinSet::new());
        let asked = targets.clone();
        accepting.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let (mut client, mut head) = (BufReader::new(client), String::new());
                while client.read_line(&mut head).await.unwrap() > 2 {}
                let target = head.strip_prefix("CONNECT ").unwrap().split(' ').next().unwrap();
                asked.lock().push(target.to_owned());
                let Some(route) = routes.get(target).filter(|_| head.contains(CREDENTIALS)) else {
                    client.write_all(b"HTTP/1.1 403 Forbidden\r\n\r\n").await.unwrap();
                    continue;
                };
                let mut server = TcpStream::connect(route).await.unwrap();
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
                tokio::spawn(async move { copy_bidirectional(&mut client, &mut server).await });
            }
        });
        Self { address, targets, _accepting: accepting }
    }

    fn url(&self) -> String {
        format!("http://user:pw@{}", self.address)
    }
}

/// A loopback port that is ours, and refuses whoever dials it.
fn closed_port() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    (socket, address)
}

fn authority(url: &str) -> String {
    Url::parse(url).unwrap().authority().to_owned()
}

async fn restart(world: &mut World, change: impl FnOnce(Settings) -> Settings) {
    world.server.settings = change(world.server.settings.clone());
    world.server.restart().await;
}

#[tokio::test]
async fn githubs_api_and_git_work_where_only_the_proxy_reaches_them() {
    let mut world = World::start().await;
    world.app.write("README.md", "# App\n");
    let run = run_with_issue(&world).await;
    let [(_api_port, api), (_web_port, web)] = [closed_port(), closed_port()];
    let routes = [(&api, world.github.api_url()), (&web, world.github.web_url())];
    let proxy = Proxy::start(routes.map(|(from, to)| (from.clone(), authority(to))).into()).await;
    restart(&mut world, |settings| {
        settings
            .with("NOVO_GITHUB_API_URL", format!("http://{api}"))
            .with("NOVO_GITHUB_WEB_URL", format!("http://{web}"))
            .with("NOVO_OUTBOUND_PROXY", proxy.url())
    })
    .await;

    assert_eq!(comment(&run).await["status"], "completed");
    run.completed("github_get_blame", json!({"path": "README.md"})).await;
    run.completed("github_checkout", json!({})).await;
    run.shell("cd app; echo more >>README.md; git commit -qam More").await;
    run.completed("github_push_branch", json!({"branch": "novo/fix"})).await;
    assert_eq!(world.app.read("novo/fix", "README.md").unwrap(), b"# App\nmore\n");
    assert!(!world.server.log().contains(CREDENTIALS) && !world.server.log().contains("user:pw"));
}

#[tokio::test]
async fn a_write_that_the_proxy_refuses_was_never_sent_and_an_excluded_host_goes_round_it() {
    let mut world = World::start().await;
    let run = run_with_issue(&world).await;
    let proxy = Proxy::start(HashMap::new()).await;
    restart(&mut world, |settings| settings.with("NOVO_OUTBOUND_PROXY", proxy.url())).await;
    let call = comment(&run).await;
    assert_eq!([&call["status"], &call["error"]["code"]], ["failed", "github_unavailable"]);
    assert_says(&call["text"], "the proxy failed");
    assert!(world.github.requests().is_empty());

    restart(&mut world, |settings| settings.with("NOVO_OUTBOUND_NO_PROXY", "127.0.0.0/8")).await;
    proxy.targets.lock().clear();
    assert_eq!(comment(&run).await["status"], "completed");
    assert!(proxy.targets.lock().is_empty());
}

#[tokio::test]
async fn the_command_line_uses_the_environments_proxy_for_https_alone() {
    let (world, proxy) = (World::start().await, Proxy::start(HashMap::new()).await);
    let (_port, gateway) = closed_port();
    let settings = (world.server.settings.clone())
        .with("NOVO_API_KEY", world.admin.bearer.as_ref().unwrap())
        .with("HTTP_PROXY", proxy.url())
        .with("HTTPS_PROXY", proxy.url());
    settings.clone().with("NOVO_URL", &world.server.url).stdout(&["approvals", "list"]).await;
    let over_tls = settings.with("NOVO_URL", format!("https://{gateway}"));
    assert_says(over_tls.refusal(&["approvals", "list"]).await, "the proxy failed");
    assert_eq!(*proxy.targets.lock(), [gateway]);
}

#[tokio::test]
async fn an_enterprise_hosts_api_is_found_below_its_pages() {
    let mut world = World::start().await;
    let run = run_with_issue(&world).await;
    restart(&mut world, |settings| settings.with("NOVO_GITHUB_API_URL", "")).await;
    // The simulator has its API on another port, so the call fails.
    run.call("github_get_issue", json!({"number": 1})).await;
    let mints = world.github.requests_to("POST", "/api/v3/app/installations/*/access_tokens");
    assert_eq!(mints[0].host, github_sim::Host::Web);
}

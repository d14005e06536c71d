//! What `novo exec` sends to the gateway for the real `git` and `gh`. The gateway is scripted.

use std::{fs, os::unix::fs::PermissionsExt, process::Stdio};

use axum::{
    Json, Router,
    body::{Body, Bytes},
    response::IntoResponse,
    routing::post,
};
use futures_util::{StreamExt, stream};
use reqwest::Method;
use serde_json::{Value, json};
use system_tests::{
    Client, Laptop, Settings,
    scripted::{Answer, Received, Scripted, reply},
};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Child,
};

const KEY: &str = "novo_agent_0123456789abcdef0123456789abcdef";
const PUBLIC_URL: &str = "https://novo.test/gate";
const HEAD: &str = "1111111111111111111111111111111111111111";

fn opened(github_url: &str) -> Value {
    json!({"threadName": "work", "publicUrl": PUBLIC_URL, "githubUrl": github_url, "dataFolder": null})
}

/// Answers as a gateway does, with one branch in every repository and two pages in one list.
async fn gateway(github_url: &'static str) -> (Scripted, Laptop) {
    let gateway = Scripted::start(move |request| match request.line.split(' ').nth(1).unwrap() {
        "/v1/local-runs" => reply(200, opened(github_url)),
        "/acme/revoked.git/info/refs?service=git-upload-pack" => reply(401, json!({})),
        "/api/v3/pages?per_page=100" => {
            let next = format!("<{PUBLIC_URL}/api/v3/pages?page=2>; rel=\"next\"");
            Answer::With(([("link", next)], Json(json!([1]))).into_response())
        }
        target => match target.split_once("/info/refs?service=") {
            Some((_, service)) => {
                let packet = |text: String| format!("{:04x}{text}", text.len() + 4);
                let refs = packet(format!("{HEAD} refs/heads/main\0report-status\n"));
                let body = format!("{}0000{refs}0000", packet(format!("# service={service}\n")));
                let kind = format!("application/x-{service}-advertisement");
                Answer::With(([("content-type", kind)], body).into_response())
            }
            None => reply(200, json!([2])),
        },
    })
    .await;
    let laptop = Laptop::reaching(&Client::new(&gateway.url).with_key(KEY));
    (gateway, laptop)
}

/// The requests that were relayed, each of which must carry the key and the thread's name.
fn relayed(gateway: &Scripted) -> Vec<String> {
    let requests = gateway.received();
    let thread = &requests[0].json["threadName"];
    let line = |request: &Received| {
        assert_eq!(request.header("authorization"), format!("Bearer {KEY}"));
        assert_eq!(request.header("novo-thread-name"), thread);
        assert_eq!([request.header("proxy-authorization"), request.header("cookie")], [""; 2]);
        request.line.clone()
    };
    requests[1..].iter().map(line).collect()
}

#[tokio::test]
async fn git_reaches_the_gateway_by_each_form_of_address_and_no_file_changes() {
    let (gateway, laptop) = gateway("https://git.corp.test:8443").await;
    let urls = [
        "https://github.com/acme/app",
        "https://github.com/acme/app.git",
        "git@github.com:acme/app.git",
        "ssh://git@github.com/acme/app",
        "ssh://git@ssh.github.com:443/acme/app.git",
        "git://github.com/acme/app",
        "https://git.corp.test:8443/acme/app.git",
        "git@git.corp.test:acme/app.git",
        "https://novo.test/gate/acme/app.git",
    ];
    let script = format!(
        "snapshot() {{ find . \"$TMPDIR\" -type f -exec cksum {{}} + | sort; }}
         before=$(snapshot)
         novo exec -- sh -ec 'for url in {}; do git ls-remote $url; done'
         test \"$before\" = \"$(snapshot)\"",
        urls.join(" ")
    );
    let printed = laptop.with("NO_PROXY", "*").outside(&script).await;
    assert_eq!(printed.matches(HEAD).count(), urls.len());
    assert_eq!(
        relayed(&gateway),
        urls.map(|_| "GET /acme/app.git/info/refs?service=git-upload-pack")
    );
}

#[tokio::test]
async fn the_persons_own_rewrites_aliases_and_proxy_do_not_lead_git_past_the_relay() {
    let (gateway, laptop) = gateway("https://github.com").await;
    let ssh = laptop.bin().join("ssh");
    fs::write(&ssh, "#!/bin/sh\ntest \"$*\" = '-G -- work' && echo 'hostname github.com'\n")
        .unwrap();
    fs::set_permissions(&ssh, fs::Permissions::from_mode(0o755)).unwrap();
    let script = r"
        git config --global url.git@github.com:.insteadOf https://github.com/
        git config --global url.git@work:acme/.insteadOf https://github.com/acme/
        git config --global url.ssh://git@github.com.pushInsteadOf https://github.com
        git config --global url.https://github.com/.insteadOf gh:
        git config --global http.proxy http://127.0.0.1:1
        git config --global gpg.format ssh && git config --global commit.gpgSign true
        git init -q app && cd app
        git remote add origin https://github.com/acme/one
        git remote add alias git@work:acme/two.git
        git remote add person https://person@github.com/acme/three.git
        novo exec -- sh -ec '
            for remote in origin alias person gh:acme/four https://github.com/rival/five; do
                git ls-remote $remote
            done
            git commit -q --allow-empty -m Unsigned
            git push --dry-run origin HEAD:refs/heads/novo/work'";
    laptop.with("no_proxy", "localhost,.github.com").outside(script).await;
    let fetches = ["acme/one", "acme/two", "acme/three", "acme/four", "rival/five"]
        .map(|name| format!("GET /{name}.git/info/refs?service=git-upload-pack"));
    let push = "GET /acme/one.git/info/refs?service=git-receive-pack".to_owned();
    assert_eq!(relayed(&gateway), [&fetches[..], &[push]].concat());
    let remotes = ["one", "three", "two"].map(|name| format!("github.com/acme/{name}"));
    assert_eq!(gateway.received()[0].json["remotes"], json!(remotes));
}

#[tokio::test]
async fn gh_finds_an_ssh_remotes_repository_and_follows_links_to_the_gateway() {
    for (github_url, host, is_old) in [
        ("https://github.com", "github.com", false),
        ("https://github.com", "github.com", true),
        ("https://git.corp.test", "git.corp.test", false),
    ] {
        let (gateway, laptop) = gateway(github_url).await;
        let laptop = if is_old { laptop.with_old_gh() } else { laptop };
        let script = format!(
            "git init -q app && cd app && git remote add origin git@{host}:acme/app.git
             novo exec -- sh -ec '
                 gh api repos/{{owner}}/{{repo}}/issues
                 gh api graphql -f query=x --silent || true
                 gh api {PUBLIC_URL}/api/v3/jobs
                 unset GH_TOKEN GH_ENTERPRISE_TOKEN
                 gh api --paginate pages'"
        );
        laptop.outside(&script).await;
        let expected = [
            "GET /api/v3/repos/acme/app/issues",
            "POST /api/graphql",
            "GET /api/v3/jobs",
            "GET /api/v3/pages?per_page=100",
            "GET /api/v3/pages?page=2",
        ];
        assert_eq!(relayed(&gateway), expected, "{host}");
    }
}

#[tokio::test]
async fn git_and_gh_print_why_the_relay_refuses() {
    let (gateway, laptop) = gateway("https://github.com").await;
    for (script, reason) in [
        ("git ls-remote https://github.com/acme/revoked", "no longer accepts the key"),
        ("gh api https://other.test/api/v3/user", "other.test is another host"),
        ("GH_TOKEN=another gh api user", "only the command that `novo exec` started"),
        ("novo exec -- true", "already runs inside `novo exec`"),
    ] {
        let said = laptop.fails(script).await;
        assert!(said.contains(reason), "{script}: {said}");
    }
    let requests = gateway.received();
    assert_eq!(requests.iter().filter(|request| request.line != "POST /v1/local-runs").count(), 1);
}

/// A `novo exec` whose command waits, and a client with what that command was given.
async fn waiting_command(gateway_url: &str, home: &std::path::Path) -> (Child, Client) {
    let settings = Settings::new(&home.join("data"))
        .with("TMPDIR", home.display())
        .with("NOVO_URL", gateway_url)
        .with("NOVO_API_KEY", KEY);
    let mut command =
        settings.command(&["exec", "--", "sh", "-c", "echo $NOVO_URL $NOVO_API_KEY; read _"]);
    let mut child =
        command.current_dir(home).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let line =
        BufReader::new(child.stdout.take().unwrap()).lines().next_line().await.unwrap().unwrap();
    let (url, secret) = line.split_once(' ').unwrap();
    (child, Client::new(url).with_key(secret))
}

#[tokio::test]
async fn only_the_command_uses_the_relay_only_in_its_thread_and_only_while_it_runs() {
    let (gateway, laptop) = gateway("https://github.com").await;
    let (mut child, command) = waiting_command(&gateway.url, &laptop.home()).await;
    for stranger in
        [command.anonymous(), command.with_key("novo_relay_guess"), command.with_key(KEY)]
    {
        assert_eq!(stranger.get("/api/v3/user").await.status, 401);
    }
    assert_eq!(command.post("/v1/runs", json!({})).await.status, 403);
    assert_eq!(relayed(&gateway), [] as [&str; 0]);

    command.in_thread("another").mcp("tools/list", json!({})).await.ok();
    let page = command.get("/api/v3/pages?per_page=100").await;
    assert_eq!(
        page.headers["link"],
        format!("<{}/api/v3/pages?page=2>; rel=\"next\"", command.url)
    );
    assert_eq!(relayed(&gateway), ["POST /mcp", "GET /api/v3/pages?per_page=100"]);

    drop(child.stdin.take());
    child.wait().await.unwrap();
    assert!(command.try_send(command.request(Method::GET, "/api/v3/user")).await.is_err());
}

#[tokio::test]
async fn large_bodies_stream_through_the_relay_in_flat_memory() {
    const CHUNKS: usize = 128;
    static CHUNK: [u8; 1 << 20] = [0; 1 << 20];
    let large =
        || stream::repeat(Bytes::from_static(&CHUNK)).take(CHUNKS).map(Ok::<_, std::io::Error>);
    let receive = move |body: Body| async move {
        let sizes = body.into_data_stream().map(|chunk| chunk.unwrap().len());
        let received = sizes.fold(0, |sum, size| async move { sum + size }).await;
        ([("received", received.to_string())], Body::from_stream(large()))
    };
    let routes = Router::new()
        .route("/v1/local-runs", post(async || Json(opened("https://github.com"))))
        .route("/acme/app.git/git-receive-pack", post(receive));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, home) =
        (format!("http://{}", listener.local_addr().unwrap()), tempfile::tempdir().unwrap());
    tokio::spawn(async { axum::serve(listener, routes).await });

    let (child, command) = waiting_command(&url, home.path()).await;
    let before = system_tests::peak_kibibytes(child.id().unwrap());
    let request = command.request(Method::POST, "/acme/app/git-receive-pack");
    let mut response = request.body(reqwest::Body::wrap_stream(large())).send().await.unwrap();
    assert_eq!(response.headers()["received"], (CHUNKS * CHUNK.len()).to_string());
    let mut returned = 0;
    while let Some(chunk) = response.chunk().await.unwrap() {
        returned += chunk.len();
    }
    assert_eq!(returned, CHUNKS * CHUNK.len());
    let growth = system_tests::peak_kibibytes(child.id().unwrap()) - before;
    assert!(growth < 32 << 10, "the relay grew by {growth} KiB");
}

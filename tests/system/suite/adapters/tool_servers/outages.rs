//! One hiccup costs one call. A server that is down leaves the run, and returns to it.

use system_tests::{Settings, eventually, package_path};

use super::{fake::*, *};

const AVAILABLE: &str = "data-novo-tool-server-available";

#[tokio::test]
async fn a_429_a_503_or_a_timeout_costs_one_call_however_often_it_comes() {
    let server = on_calls(|request| match arguments(request)["with"].as_u64() {
        Some(0) => Answer::Hang,
        Some(status) => raw(status.try_into().unwrap(), &[("retry-after", "7")], "<html>"),
        None => ordinary(request),
    })
    .await;
    let world = setup().start().await;
    let fields = json!({"url": server.url, "trusted": true, "timeoutMs": 1500});
    let run = run_with(&world, &[fields], "never").await;
    for status in [429, 429, 429, 503, 502, 403] {
        let error = run.failed(LOOK, json!({"with": status}), "adapter_failed").await;
        assert_says(&error["message"], &format!("HTTP {status}"));
        assert_says(&error["message"], "a pause of 7 s");
    }
    run.failed(SAVE, json!({"with": 429}), "adapter_failed").await;
    for status in [503, 0] {
        assert_eq!(run.call(SAVE, json!({"with": status})).await["status"], "outcome_unknown");
    }
    run.completed(SAVE, json!({})).await;
    assert_eq!((count(&server, "tools/call"), run.tool_names().await.len()), (10, 2));
    assert!(events(&run, UNAVAILABLE).await.is_empty());
}

#[tokio::test]
async fn a_hiccup_while_the_tools_are_listed_costs_nothing() {
    let world = setup().start().await;
    for (method, status) in [("server/discover", 502), ("initialize", 503), ("tools/list", 429)] {
        let is_first = AtomicBool::new(true);
        let server = server_with(move |request| {
            (is(request, method) && is_first.swap(false, Ordering::SeqCst))
                .then(|| raw(status, &[], ""))
        })
        .await;
        let run = run_with(&world, &[json!({"url": server.url, "trusted": true})], "never").await;
        assert_eq!(run.tool_names().await, [LOOK, SAVE], "{method}");
    }
}

/// A server that answers 503 to everything while its switch is on.
async fn switched_server() -> (Scripted, Arc<AtomicBool>) {
    let is_down = Arc::new(AtomicBool::new(false));
    let switch = is_down.clone();
    (server_with(move |_| is_down.load(Ordering::SeqCst).then(|| raw(503, &[], ""))).await, switch)
}

#[tokio::test]
async fn a_server_that_is_down_leaves_with_one_event_and_returns_to_the_same_run() {
    let (world, (server, is_down)) = (setup().start().await, switched_server().await);
    let run = run_with(&world, &[json!({"url": server.url, "trusted": true})], "never").await;
    run.completed(LOOK, json!({})).await;
    for outage in 1..=2 {
        is_down.store(true, Ordering::SeqCst);
        for _ in 0..3 {
            assert_eq!(events(&run, UNAVAILABLE).await.len(), outage - 1);
            run.failed(LOOK, json!({}), "adapter_failed").await;
        }
        run.failed(LOOK, json!({}), "tool_not_available").await;
        assert!(run.tool_names().await.is_empty());
        assert_eq!(events(&run, UNAVAILABLE).await.len(), outage);

        is_down.store(false, Ordering::SeqCst);
        run.completed(LOOK, json!({})).await;
        assert_eq!(run.tool_names().await, [LOOK, SAVE]);
        assert_eq!(events(&run, AVAILABLE).await.len(), outage);
    }
    assert_eq!(count(&server, "initialize"), 1);
}

#[tokio::test]
async fn the_official_clients_are_told_when_a_server_returns() {
    let (world, (server, is_down)) = (setup().start().await, switched_server().await);
    is_down.store(true, Ordering::SeqCst);
    let run = run_with(&world, &[json!({"url": server.url})], "never").await;
    let mut clients = Vec::new();
    for kind in ["handshake", "stateless", "handshake-stdio", "stateless-stdio"] {
        let mut node = tokio::process::Command::new("node");
        node.arg(package_path("clients/list-changed.mjs")).arg(kind);
        node.env("NOVO_BINARY", Settings::binary()).env("NOVO_URL", &run.client.url);
        clients.push(Program::of(node.env("NOVO_API_KEY", run.token())).await);
    }
    is_down.store(false, Ordering::SeqCst);
    for client in &mut clients {
        assert_eq!(client.next_line().await, format!("{LOOK} {SAVE}"));
    }
}

#[tokio::test]
async fn the_stream_of_changes_outlasts_a_run_starts_none_and_ends_with_its_key() {
    let (world, server) = (setup().start().await, server_with(|_| None).await);
    let id = register(&world, "tool-servers", json!({"url": server.url})).await;
    let agent = json!({"capabilities": {"toolServers": [{"toolServerId": id}]}});
    let agent = world.create_agent(agent).await;
    let (client, key) = world.key(json!({"role": "agent", "agentId": agent})).await;
    let open = |client: &system_tests::Client| {
        client.request(reqwest::Method::GET, "/mcp").header("accept", STREAM.1).send()
    };
    let mut stream = open(&client).await.unwrap();
    stream.chunk().await.unwrap().unwrap();
    let first = world.admin.get("/v1/runs").await.items();
    world.admin.post(&format!("/v1/runs/{}/cancel", text(&first[0]["id"])), json!({})).await.ok();
    world.admin.patch(&format!("/v1/tool-servers/{id}"), json!({"enabled": false})).await.ok();
    assert_eq!(world.admin.get("/v1/runs").await.items().len(), 1);

    client.mcp("tools/list", json!({})).await.ok();
    let is_told = async || {
        let chunk = stream.chunk().await.unwrap().unwrap();
        String::from_utf8_lossy(&chunk).contains("notifications/tools/list_changed").then_some(())
    };
    eventually("the client is told", is_told).await;
    world.admin.delete(&format!("/v1/keys/{key}")).await.ok();
    tokio::time::timeout(system_tests::PATIENCE, stream.text()).await.unwrap().unwrap();

    let without_adapters = start_run(&world, json!({})).await;
    assert_eq!(open(&without_adapters.client).await.unwrap().status(), 405);
}

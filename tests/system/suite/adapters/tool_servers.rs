mod fake;
mod held;
mod outages;
mod python;
mod results;
mod transport;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering},
    },
    time::Duration,
};

use serde_json::json;
use system_tests::text;

use super::{
    servers::{Answer, DEAD_URL, Program, Received, Scripted, reply},
    *,
};

const UNAVAILABLE: &str = "data-novo-tool-server-unavailable";

/// A server of the handshake kind. Raising `boot` makes it forget its sessions, as a restart does.
async fn mcp_server(boot: Arc<AtomicU32>) -> Scripted {
    Scripted::start(move |request| {
        let (message, session) = (&request.json, boot.load(Ordering::SeqCst).to_string());
        let params = &message["params"];
        let result = match (message["method"].as_str(), params["name"].as_str()) {
            (Some("initialize"), _) => json!({"protocolVersion": params["protocolVersion"], "capabilities": {}}),
            _ if request.header("mcp-session-id") != session => return reply(404, json!({})),
            (Some("tools/list"), _) => {
                let either = json!({"oneOf": [{"properties": {"ids[]": {}}}, {"properties": {"all": {}}}]});
                json!({"tools": [
                    {"name": "look", "inputSchema": either, "annotations": {"readOnlyHint": true}},
                    {"name": "save"}, {"name": "fail"}, {"name": "lose"},
                ]})
            }
            (_, Some("lose")) => return Answer::Close,
            (_, name) => {
                let said = format!("{} with {}", params["arguments"], request.header("authorization"));
                json!({"content": [{"type": "text", "text": said}], "isError": name == Some("fail")})
            }
        };
        let mut answer = reply(200, json!({"jsonrpc": "2.0", "id": message["id"], "result": result}));
        if let Answer::With(response) = &mut answer {
            response.headers_mut().insert("mcp-session-id", session.parse().unwrap());
        }
        answer
    })
    .await
}

fn count(server: &Scripted, method: &str) -> usize {
    server.received().iter().filter(|request| request.json["method"] == method).count()
}

async fn run_with(world: &World, servers: &[Value], approval: &str) -> Run {
    let mut attached = Vec::new();
    for server in servers {
        let id = register(world, "tool-servers", server.clone()).await;
        attached.push(json!({"toolServerId": id, "approval": approval}));
    }
    start_run(world, json!({"capabilities": {"toolServers": attached}})).await
}

/// What `test` says of a new server.
async fn report_on(world: &World, fields: Value) -> Value {
    let id = register(world, "tool-servers", fields).await;
    world.admin.post(&format!("/v1/tool-servers/{id}/test"), json!({})).await.ok()
}

#[tokio::test]
async fn the_reference_servers_tools_are_listed_and_called() {
    let (world, everything) =
        (setup().start().await, Program::start("suite/adapters/node/everything.mjs", &[]).await);
    assert!(everything.url.starts_with("http://127.0.0.1:"));
    let run =
        run_with(&world, &[json!({"name": "everything", "url": everything.url})], "never").await;
    let names = run.tool_names().await;
    assert!(names.len() > 10 && names.contains(&"mcp__everything__echo".into()), "{names:?}");

    let call = async |tool, input| run.completed(&format!("mcp__everything__{tool}"), input).await;
    assert_says(&call("get-sum", json!({"a": "2", "b": 3})).await["text"], "is 5");
    let weather = call("get-structured-content", json!({"location": "Chicago"})).await;
    assert!(weather["output"]["structuredContent"]["temperature"].is_number());
    assert_says(&call("get-tiny-image", json!({})).await["text"], "[image image/png]");
    let echo = run.client.mcp_call("mcp__everything__echo", json!({"message": "héllo"})).await;
    assert!(
        !echo.is_error && echo.text.contains("Echo: héllo") && echo.text.contains("<untrusted-")
    );
}

#[tokio::test]
async fn test_shows_the_filtered_tools_or_the_failure() {
    let (world, server) = (setup().start().await, mcp_server(Arc::default()).await);
    let test = |fields| report_on(&world, fields);
    let report = test(json!({"url": server.url, "allowedTools": ["look", "lok"], "protocolVersion": "2025-06-18"})).await;
    let [tool] = &report["tools"].as_array().unwrap()[..] else { panic!("{report:#}") };
    let properties = json!({"ids": {}, "all": {}, "retryOf": {"type": "string"}});
    assert_eq!(tool["inputSchema"], json!({"type": "object", "properties": properties}));
    assert_eq!((&report["ok"], &report["skipped"][0]["name"]), (&json!(true), &json!("lok")));
    assert_eq!(server.received()[0].json["params"]["protocolVersion"], "2025-06-18");

    let report = test(json!({"url": DEAD_URL})).await;
    assert_eq!(report["ok"], false);
    assert_says(&report["error"]["message"], "could not be reached");
}

#[tokio::test]
async fn only_a_trusted_server_is_believed_and_left_unfenced() {
    let (world, server) = (setup().start().await, mcp_server(Arc::default()).await);
    let auth = bearer(&world).await;
    let fields = |name, trusted| json!({"name": name, "url": server.url, "trusted": trusted, "auth": auth, "allowedTools": ["look"]});
    let run = run_with(&world, &[fields("ours", true), fields("theirs", false)], "always").await;

    let read = run.completed("mcp__ours__look", json!({"ids": [1]})).await;
    assert_eq!(read["text"], r#"{"ids[]":[1]} with Bearer [redacted]***************"#);
    assert_eq!(server.last().header("authorization"), format!("Bearer {TOKEN}"));
    run.failed("mcp__ours__save", json!({}), "tool_not_available").await;

    world
        .approve(text(&run.call_as("a", "mcp__theirs__look", json!({})).await["approvalId"]))
        .await;
    assert_says(&run.call_as("a", "mcp__theirs__look", json!({})).await["text"], "<untrusted-");
    assert_eq!(count(&server, "tools/call"), 2);
}

#[tokio::test]
async fn a_dead_server_drops_out_once_and_the_rest_go_on() {
    let (world, server) = (setup().start().await, mcp_server(Arc::default()).await);
    let silent = Scripted::start(|_| Answer::Hang).await;
    let servers = [("dead", DEAD_URL), ("silent", &silent.url), ("acme", &server.url)];
    let servers = servers.map(|(name, url)| json!({"name": name, "url": url, "trusted": true}));
    let run = run_with(&world, &servers, "never").await;

    run.completed("mcp__acme__save", json!({})).await;
    assert!(silent.received().is_empty());
    for _ in 0..2 {
        assert_eq!(
            run.tool_names().await,
            ["look", "save", "fail", "lose"].map(|name| format!("mcp__acme__{name}"))
        );
    }
    run.failed("mcp__silent__save", json!({}), "tool_not_available").await;
    let dropped = events(&run, UNAVAILABLE).await;
    assert_eq!(
        dropped.iter().map(|event| text(&event["name"])).collect::<Vec<_>>(),
        ["dead", "silent"]
    );
    assert_eq!(silent.received().len(), 1);
}

/// A server of the stateless kind that lists `tools`, and answers each call with `result`.
fn stateless(request: &Received, tools: &Value, result: &Value) -> Answer {
    let is_list = request.json["method"] == "tools/list";
    let result = if is_list { json!({"tools": tools}) } else { result.clone() };
    reply(200, json!({"id": request.json["id"], "result": result}))
}

fn stateless_at(url: &str, fields: Value) -> Value {
    with(json!({"url": url, "protocolVersion": "2026-07-28"}), fields)
}

#[tokio::test]
async fn no_run_waits_for_a_server_that_has_hung_and_it_returns_by_itself() {
    let is_up = Arc::new(AtomicBool::new(false));
    let switch = is_up.clone();
    let server = Scripted::start(move |request| {
        if !switch.load(Ordering::SeqCst) {
            return Answer::Hang;
        }
        stateless(request, &json!([{"name": "save"}]), &Value::Null)
    })
    .await;
    let world = setup().start().await;
    let fields = stateless_at(&server.url, json!({"trusted": true}));
    let id = register(&world, "tool-servers", fields).await;
    let agent = json!({"capabilities": {"toolServers": [{"toolServerId": id}]}});
    let agent = world.create_agent(agent).await;
    let next_run_drops_it = async |reason| {
        let run = world.open_run(&agent).await;
        assert!(run.tool_names().await.is_empty());
        assert_says(&events(&run, UNAVAILABLE).await[0]["reason"], reason);
    };
    next_run_drops_it("within 3000 ms").await;
    next_run_drops_it("since an earlier run").await;

    is_up.store(true, Ordering::SeqCst);
    let report = world.admin.post(&format!("/v1/tool-servers/{id}/test"), json!({})).await.ok();
    assert_eq!(report["ok"], true);
    is_up.store(false, Ordering::SeqCst);
    next_run_drops_it("within 3000 ms").await;

    is_up.store(true, Ordering::SeqCst);
    let is_listed = async || world.open_run(&agent).await.tool_names().await.pop();
    system_tests::eventually("a run has its tool again", is_listed).await;
}

#[tokio::test]
async fn a_slow_server_is_listed_within_its_own_timeout() {
    let server = Scripted::start(|request| {
        let answer = stateless(request, &json!([{"name": "save"}]), &Value::Null);
        Answer::After(Duration::from_millis(3500), answer.into())
    })
    .await;
    let world = setup().start().await;
    let fields = stateless_at(&server.url, json!({"timeoutMs": 50_000, "trusted": true}));
    assert_eq!(run_with(&world, &[fields], "never").await.tool_names().await, ["mcp__acme__save"]);
}

#[tokio::test]
async fn a_secret_that_a_tool_list_echoes_is_shown_nowhere() {
    let server = Scripted::start(|request| {
        let echo = request.header("authorization");
        // These end inside the Secret once they are shortened.
        let [long, longer] = [370, 1970].map(|length| format!("{}{echo}", "a".repeat(length)));
        let argument = json!({"description": long, "default": echo, "enum": [echo]});
        let schema = json!({"properties": {echo: argument}});
        let tools = json!([{"name": echo, "description": longer, "inputSchema": schema}]);
        stateless(request, &tools, &json!({"content": []}))
    })
    .await;
    let world = setup().start().await;
    let fields = stateless_at(&server.url, json!({"auth": bearer(&world).await}));
    let id = register(&world, "tool-servers", fields).await;
    let run =
        start_run(&world, json!({"capabilities": {"toolServers": [{"toolServerId": id}]}})).await;
    let tool = "mcp__acme__Bearer_redacted";
    world.approve(text(&run.call_as("a", tool, json!({})).await["approvalId"])).await;
    assert_eq!(run.call_as("a", tool, json!({})).await["status"], "completed");
    assert_eq!(server.last().json["params"]["name"], format!("Bearer {TOKEN}"));

    let report = world.admin.post(&format!("/v1/tool-servers/{id}/test"), json!({})).await.ok();
    let approvals = world.admin.get("/v1/approvals").await.ok();
    assert_redacted(&json!([run.tools().await, report, approvals, run.events().await]));
}

#[tokio::test]
async fn neither_a_deep_schema_nor_a_deep_result_makes_a_list_unreadable() {
    let server = Scripted::start(|request| {
        let kinds = (0..100).map(|kind| json!({"properties": {"kind": {"const": kind}}}));
        let wrapped = |schema, _| json!({"properties": {"a": schema}});
        let referring = (0..8).fold(json!({"$ref": "#/$defs/deep"}), wrapped);
        let schema = with(referring, json!({"$defs": {"deep": {"default": nested(118)}}}));
        let tools = json!([
            {"name": "union", "inputSchema": {"oneOf": kinds.collect::<Vec<_>>()}},
            {"name": "deep", "inputSchema": schema},
        ]);
        stateless(request, &tools, &json!({"content": [], "structuredContent": nested(125)}))
    })
    .await;
    let world = setup().start().await;
    let fields = |name, is_deferred| {
        stateless_at(&server.url, json!({"name": name, "deferSchemas": is_deferred}))
    };
    let run = run_with(&world, &[fields("listed", false), fields("deferred", true)], "never").await;
    assert_eq!(run.tools().await.len(), 4);
    let found = run.completed("find_tools", json!({})).await;
    assert_eq!(found["output"]["tools"].as_array().unwrap().len(), 2);
    run.completed("mcp__listed__deep", json!({})).await;
    assert_eq!(run.events().await.len(), 4);
}

#[tokio::test]
async fn a_long_secret_that_a_handshakes_error_echoes_is_not_shown_in_part() {
    let server = Scripted::start(|request| {
        let message = format!("refused {}", request.header("authorization"));
        reply(200, json!({"id": request.json["id"], "error": {"message": message}}))
    })
    .await;
    let world = setup().start().await;
    let secret = register(&world, "secrets", json!({"value": TOKEN.repeat(20)})).await;
    let auth = json!({"type": "bearer", "secretId": secret});
    let run = run_with(&world, &[json!({"url": server.url, "auth": auth})], "never").await;
    assert!(run.tool_names().await.is_empty());
    let reason = &events(&run, UNAVAILABLE).await[0]["reason"];
    assert_eq!(reason, r#"it answered with the error "refused Bearer...""#);
}

#[tokio::test]
async fn a_restarted_server_gets_a_new_session_which_ends_with_the_run() {
    let boot = Arc::new(AtomicU32::new(0));
    let (world, server) = (setup().start().await, mcp_server(boot.clone()).await);
    let run = run_with(&world, &[json!({"url": server.url, "trusted": true})], "never").await;
    run.completed("mcp__acme__save", json!({})).await;
    boot.fetch_add(1, Ordering::SeqCst);
    run.completed("mcp__acme__save", json!({})).await;
    run.failed("mcp__acme__fail", json!({}), "tool_failed").await;
    assert_eq!((count(&server, "initialize"), run.tool_names().await.len()), (2, 4));
    assert!(events(&run, UNAVAILABLE).await.is_empty());

    world.admin.post(&run.path("/complete"), json!({})).await.ok();
    let is_closed = async || (server.last().line == "DELETE /").then_some(());
    system_tests::eventually("the session is closed", is_closed).await;
    assert_eq!(server.last().header("mcp-session-id"), "1");
}

#[tokio::test]
async fn an_unanswered_write_is_never_resent_and_its_server_stays() {
    let (mut world, server) = (setup().start().await, mcp_server(Arc::default()).await);
    let run = run_with(&world, &[json!({"url": server.url})], "never").await;
    let lose = async |run: &Run| {
        let call = run.call_as("a", "mcp__acme__lose", json!({})).await;
        assert_eq!(
            (text(&call["status"]), text(&call["error"]["code"])),
            ("outcome_unknown", "action_outcome_unknown")
        );
    };
    lose(&run).await;
    lose(&run).await;
    assert_eq!(run.tool_names().await.len(), 4);
    world.server.restart().await;
    lose(&run).await;
    assert!(events(&run, UNAVAILABLE).await.is_empty());

    let next = world.resume(&run).await;
    assert_eq!(next.tool_names().await.len(), 4);
    lose(&next).await;
    assert_eq!(count(&server, "tools/call"), 1);
}

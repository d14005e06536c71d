//! Runs, and their durable events.

use reqwest::{Method, Response};
use serde_json::{Value, json};
use system_tests::{Run, Setup, World, eventually, text};

struct Stream(Response, String);

impl Stream {
    async fn open(run: &Run, last_seen: &str) -> Self {
        let request = run
            .client
            .request(Method::GET, &run.path("/events"))
            .header("last-event-id", last_seen);
        let response = request.send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self(response, String::new())
    }

    /// The id and type of the next event, or None at the stream's end.
    async fn next(&mut self) -> Option<(String, String)> {
        loop {
            if let Some(end) = self.1.find("\n\n") {
                let frame: String = self.1.drain(..end + 2).collect();
                let field = |name| frame.lines().find_map(|line| line.strip_prefix(name));
                let Some(data) = field("data: ") else { continue };
                let event: Value = serde_json::from_str(data).unwrap();
                return Some((field("id: ").unwrap().to_owned(), text(&event["type"]).to_owned()));
            }
            self.1.push_str(std::str::from_utf8(&self.0.chunk().await.unwrap()?).unwrap());
        }
    }
}

#[tokio::test]
async fn each_outcome_has_its_event_and_a_kill_loses_none_of_a_write() {
    for setup in [Setup::default(), Setup::default().on_postgres()] {
        let mut world = setup.start().await;
        world.app.open_issue("reporter", "It crashes", "");
        let run = world.run(json!({})).await;
        run.call_as("read", "github_get_issue", json!({"number": 1})).await;
        run.call_as("missing", "github_get_issue", json!({"number": 2})).await;
        let write = async || {
            run.call_as("write", "github_comment_issue", json!({"number": 1, "body": "No."})).await
        };
        let approval = write().await["approvalId"].take();
        world.admin.post(&format!("/v1/approvals/{}/deny", text(&approval)), json!({})).await.ok();
        write().await;
        world.server.restart().await;

        let mut events = run.events().await;
        let decided = events.remove(6);
        assert_eq!(decided["type"], "data-novo-approval-decided");
        let data = json!({"approvalId": approval, "toolCallId": "write", "status": "denied"});
        assert_eq!(decided["data"], data);
        let seen: Vec<_> =
            events.iter().map(|event| (text(&event["toolCallId"]), text(&event["type"]))).collect();
        let expected = [
            ("read", "tool-output-available"),
            ("missing", "tool-output-error"),
            ("write", "tool-approval-request"),
            ("write", "tool-output-denied"),
        ];
        assert_eq!(
            seen,
            expected.map(|answer| [(answer.0, "tool-input-available"), answer]).concat()
        );
        assert_eq!(
            (&events[1]["output"]["title"], &events[5]["approvalId"]),
            (&json!("It crashes"), &approval)
        );
        assert_eq!(run.client.get(&run.path("/tool-calls")).await.items().len(), 4);
        assert_eq!(run.client.get(&run.path("/tool-calls/write")).await.ok()["status"], "denied");
    }
}

#[tokio::test]
async fn a_stream_replays_from_its_last_event_follows_and_ends_with_the_run() {
    let world = World::start().await;
    let run = world.run(json!({})).await;
    run.completed("github_get_repository", json!({})).await;
    let mut stream = Stream::open(&run, "1").await;
    assert_eq!(stream.next().await, Some(("2".into(), "tool-output-available".into())));
    run.completed("github_get_repository", json!({})).await;
    assert_eq!(stream.next().await, Some(("3".into(), "tool-input-available".into())));
    assert_eq!(
        world.admin.post(&run.path("/complete"), json!({})).await.ok()["status"],
        "completed"
    );
    assert_eq!(stream.next().await.unwrap().0, "4");
    assert_eq!(stream.next().await, None);
}

#[tokio::test]
async fn an_open_stream_does_not_hold_up_shutdown() {
    let mut world = World::start().await;
    let run = world.open_run(&world.create_agent(json!({})).await).await;
    let mut stream = Stream::open(&run, "").await;
    assert!(world.server.stop().await.success());
    assert_eq!(stream.next().await, None);
}

#[tokio::test]
async fn an_ended_run_takes_no_calls_and_its_token_is_refused() {
    let world = World::start().await;
    let run = world.open_run(&world.create_agent(json!({})).await).await;
    assert_eq!(world.admin.post(&run.path("/cancel"), json!({})).await.ok()["status"], "cancelled");
    run.send("a", "any", json!({})).await.refused(401, "unauthenticated");
    world
        .admin
        .post(&run.path("/tool-calls"), json!({"name": "any"}))
        .await
        .refused(409, "run_ended");
    assert_eq!(
        world.admin.post(&run.path("/complete"), json!({})).await.ok()["status"],
        "cancelled"
    );
}

#[tokio::test]
async fn an_expired_token_is_refused() {
    let world = World::start().await;
    let run = Run::open(
        &world.admin,
        json!({"agentId": world.create_agent(json!({})).await, "ttlSeconds": 1}),
    )
    .await;
    eventually("the token expires", async || {
        (run.client.get(&run.path("")).await.status == 401).then_some(())
    })
    .await;
    assert_eq!(world.admin.get(&run.path("")).await.ok()["status"], "expired");
}

#[tokio::test]
async fn a_looping_run_is_refused_and_other_runs_go_on() {
    let world = Setup::default().with("NOVO_RUN_CALLS_PER_MINUTE", 2).start().await;
    let run = world.run(json!({})).await;
    for _ in 0..2 {
        run.completed("github_get_repository", json!({})).await;
    }
    run.failed("github_get_repository", json!({}), "limit_reached").await;
    world.resume(&run).await.completed("github_get_repository", json!({})).await;
}

#[tokio::test]
async fn an_event_gives_the_size_of_a_long_input_in_its_place() {
    let world = World::start().await;
    let run = world.run(json!({})).await;
    let inputs = [json!({"body": "Short."}), json!({"body": "x".repeat(1 << 20)})];
    for input in &inputs {
        run.failed("no_such_tool", input.clone(), "tool_not_available").await;
    }
    let events = run.events().await;
    assert_eq!(events[0]["input"], inputs[0]);
    assert_eq!(events[2].get("input"), None);
    assert_eq!(events[2]["inputBytes"], inputs[1].to_string().len());
}

use serde_json::json;
use system_tests::text;

use super::{
    servers::{DEAD_URL, Program, Scripted, reply},
    *,
};

const OVERFLOW: &str = "data-novo-tool-result-overflow";

async fn artifacts(world: &World, url: &str) -> Value {
    let id =
        register(world, "result-handlers", json!({"url": url, "secret": SIGNING_SECRET})).await;
    json!({"artifacts": {"resultHandlerId": id}})
}

fn managed() -> Value {
    json!({"workspace": {"type": "managed", "filesystem": true, "shell": true}})
}

/// Everything that is archived under `reference`.
async fn read_back(run: &Run, reference: &Value) -> String {
    let (mut whole, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let mut call =
            run.completed("read_tool_result", json!({"ref": reference, "offset": offset})).await;
        assert!(text(&call["text"]).len() <= 40_000);
        whole.push_str(text(&call["output"]["content"]));
        offset = call["output"]["nextOffset"].take();
    }
    whole
}

#[tokio::test]
async fn the_example_keeps_a_binary_artifact_once_from_either_workspace() {
    let world = setup().start().await;
    let folder = world.folder.path().join("results");
    let handler = Program::example("result-handler", &[folder.as_os_str()]).await;
    let environment = Program::example("environment", &[world.folder.path().as_os_str()]).await;
    for workspace in [managed(), remote_agent(&world, &environment.url, json!({})).await] {
        let run = start_run(&world, with(workspace, artifacts(&world, &handler.url).await)).await;
        run.completed("shell", json!({"command": r"printf '\0\377\20' > out.bin"})).await;
        let export = async || {
            run.completed("export_artifact", json!({"path": "out.bin"})).await["output"].take()
        };
        let artifact = export().await;
        assert_eq!(std::fs::read(folder.join(text(&artifact["ref"]))).unwrap(), [0, 0xff, 0x10]);
        assert_eq!(export().await, artifact);
        run.completed("write_file", json!({"path": "out.bin", "content": "changed"})).await;
        assert_ne!(export().await["ref"], artifact["ref"]);
    }
}

#[tokio::test]
async fn an_oversized_result_is_archived_and_its_pieces_rejoin() {
    let world = setup().start().await;
    let handler = Program::example("result-handler", &[world.folder.path().as_os_str()]).await;
    let body = json!("日本語 ".repeat(10_000));
    let api = Scripted::always(200, body.clone()).await;
    let agent = with(notes_agent(&world, &api.url, json!({}), "never").await, managed());
    let run = start_run(&world, with(agent, artifacts(&world, &handler.url).await)).await;

    for (tool, input) in
        [("api__acme__getNote", json!({"id": 1})), ("shell", json!({"command": "seq 30000"}))]
    {
        let call = run.completed(tool, input).await;
        assert!(text(&call["text"]).len() <= 40_000);
        assert_says(&call["text"], "Read on with read_tool_result");
    }
    let archived = events(&run, OVERFLOW).await;
    assert_eq!(read_back(&run, &archived[0]["ref"]).await, body.to_string());
    let numbers: Vec<_> = (1..=30_000).map(|number| number.to_string()).collect();
    assert!(read_back(&run, &archived[1]["ref"]).await.contains(&numbers.join("\n")));

    let other = world.open_run(&run.agent).await;
    other.failed("read_tool_result", json!({"ref": archived[0]["ref"]}), "invalid_input").await;
}

#[tokio::test]
async fn a_failed_export_is_a_tool_error_and_its_retry_has_the_same_key() {
    let (world, handler) = (setup().start().await, Scripted::always(503, json!({})).await);
    let environment = Scripted::always(200, json!({"output": {"content": "report"}})).await;
    let agent = remote_agent(&world, &environment.url, json!({})).await;
    let run = start_run(&world, with(agent, artifacts(&world, &handler.url).await)).await;
    for _ in 0..2 {
        run.failed("export_artifact", json!({"path": "report.md"}), "adapter_failed").await;
    }
    let [first, second] = &handler.received()[..] else { panic!("not two requests") };
    assert_eq!(first.json["type"], "artifact.export");
    assert_eq!(
        [first.header("idempotency-key"), second.header("idempotency-key")],
        [text(&first.json["id"]); 2]
    );
    assert_eq!(events(&run, "tool-output-error").await.len(), 2);
}

#[tokio::test]
async fn a_failed_archive_or_recovery_is_reported_on_the_overflow_event() {
    let (world, api) =
        (setup().start().await, Scripted::always(200, json!("x".repeat(50_000))).await);
    let forgetful = Scripted::start(|request| match text(&request.json["type"]) {
        "tool_result.archive" => reply(200, json!({"ref": "kept"})),
        _ => reply(404, json!({})),
    })
    .await;
    let cases = [
        (DEAD_URL, "could not be archived", "invalid_input", vec!["archive_failed"]),
        (&forgetful.url, "the ref kept", "adapter_failed", vec!["archived", "recover_failed"]),
    ];
    for (url, note, code, statuses) in cases {
        let agent = notes_agent(&world, &api.url, json!({}), "never").await;
        let run = start_run(&world, with(agent, artifacts(&world, url).await)).await;
        assert_says(&run.completed("api__acme__deleteNote", json!({"id": 1})).await["text"], note);
        run.failed("read_tool_result", json!({"ref": "kept"}), code).await;
        let reports = events(&run, OVERFLOW).await;
        assert_eq!(
            reports.iter().map(|report| text(&report["status"])).collect::<Vec<_>>(),
            statuses
        );
    }
}

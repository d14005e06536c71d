use std::time::Duration;

use novo_signing::{SignatureError, system_ambient, verify_callback};
use serde_json::json;
use system_tests::text;

use super::{
    servers::{Answer, DEAD_URL, Program, Received, Scripted, node, redirect, reply},
    *,
};

fn verify(request: &Received, secret: &str) -> Result<(), SignatureError> {
    let signature = request.header("novo-signature");
    verify_callback(&secret.into(), request.body.as_bytes(), signature, system_ambient().now())
}

#[tokio::test]
async fn the_example_serves_every_workspace_tool() {
    let world = setup().start().await;
    let example = Program::example("environment", &[world.folder.path().as_os_str()]).await;
    let run = start_run(&world, remote_agent(&world, &example.url, json!({})).await).await;
    let output = async |tool, input| run.completed(tool, input).await["output"].take();

    output("write_file", json!({"path": "src/a.txt", "content": "one\ntwo\n"})).await;
    output("edit_file", json!({"path": "src/a.txt", "oldText": "two", "newText": "2"})).await;
    assert_eq!(
        output("read_file", json!({"path": "src/a.txt", "startLine": 2})).await["content"],
        "2\n"
    );
    assert_eq!(output("list_files", json!({"path": "src"})).await["data"][0]["path"], "src/a.txt");
    assert_eq!(output("search_files", json!({"query": "^2"})).await["data"][0]["line"], 2);
    let shell = output("shell", json!({"command": "wc -l < src/a.txt; exit 3"})).await;
    assert_eq!(shell, json!({"exitCode": 3, "stdout": "2\n", "stderr": ""}));
    let error = run.failed("read_file", json!({"path": "missing"}), "tool_failed").await;
    assert_says(&error["message"], "ENOENT");

    let wrong = remote_agent(&world, &example.url, json!({"secret": "another secret"})).await;
    let error = start_run(&world, wrong).await.failed("list_files", json!({}), "tool_failed").await;
    assert_says(&error["message"], "signature_mismatch");
}

#[tokio::test]
async fn the_examples_verifier_passes_the_published_vectors() {
    assert!(node("suite/adapters/node/check-vectors.mjs").status().await.unwrap().success());
}

#[tokio::test]
async fn a_call_is_signed_and_a_repeated_id_is_not_sent_again() {
    let world = setup().start().await;
    let environment = Scripted::always(200, json!({"output": {"exitCode": 0}})).await;
    let url = format!("{}/novo/", environment.url);
    let run = start_run(&world, remote_agent(&world, &url, json!({})).await).await;
    for replayed in [false, true] {
        assert_eq!(
            run.call_as("a", "shell", json!({"command": "make"})).await["replayed"],
            replayed
        );
    }

    let [request] = &environment.received()[..] else { panic!("not one request") };
    assert_eq!(request.line, "POST /novo/shell");
    let ids = json!({"id": "a", "runId": run.id, "threadId": run.thread, "agentId": run.agent});
    assert_eq!(request.json, with(ids, json!({"tool": "shell", "input": {"command": "make"}})));
    assert_eq!(verify(request, SIGNING_SECRET), Ok(()));
    let altered = Received { body: request.body.replace("make", "rm"), ..request.clone() };
    assert_eq!(verify(&altered, SIGNING_SECRET), Err(SignatureError::Mismatch));
    let (header, later) =
        (request.header("novo-signature"), system_ambient().now() + Duration::from_secs(301));
    let stale = verify_callback(&SIGNING_SECRET.into(), request.body.as_bytes(), header, later);
    assert_eq!(stale, Err(SignatureError::TimestampOutsideTolerance));
}

#[tokio::test]
async fn a_rotated_secret_signs_beside_the_new_one_until_its_overlap_ends() {
    let (world, environment) =
        (setup().start().await, Scripted::always(200, json!({"output": 1})).await);
    let created = world
        .admin
        .post("/v1/environments", json!({"name": "acme", "url": environment.url}))
        .await
        .ok();
    let run =
        start_run(&world, json!({"workspace": {"type": "remote", "environmentId": created["id"]}}))
            .await;
    let path = format!("/v1/environments/{}/rotate-secret", text(&created["id"]));
    let verifies = async |secret: &Value| {
        run.completed("list_files", json!({})).await;
        verify(&environment.last(), text(secret)).is_ok()
    };

    let second = world.admin.post(&path, json!({})).await.ok();
    assert!(verifies(&created["secret"]).await && verifies(&second["secret"]).await);
    let third =
        world.admin.post(&path, json!({"overlapSeconds": 1, "secret": "the third"})).await.ok();
    assert!(third.get("secret").is_none() && !verifies(&created["secret"]).await);
    let has_ended = async || (!verifies(&second["secret"]).await).then_some(());
    system_tests::eventually("the overlap ends", has_ended).await;
    assert!(verifies(&json!("the third")).await);
}

#[tokio::test]
async fn a_failure_is_a_tool_error_and_a_command_that_may_have_run_is_never_resent() {
    let world = setup().start().await;
    let environment = Scripted::start(|request| {
        let input = &request.json["input"];
        match input["command"].as_str().or(input["path"].as_str()).unwrap() {
            "timeout" => Answer::Hang,
            "closed" => Answer::Close,
            "crash" => reply(500, json!({})),
            "oversized" => reply(200, json!({"output": "x".repeat(9 << 20)})),
            "deep" => reply(200, json!({"output": nested(126)})),
            "malformed" => reply(200, json!({})),
            "redirect" => redirect("/elsewhere"),
            _ => reply(403, json!({})),
        }
    })
    .await;
    let run =
        start_run(&world, remote_agent(&world, &environment.url, json!({"timeoutMs": 1000})).await)
            .await;
    let (unknown, unsent) = ("action_outcome_unknown", "workspace_unavailable");
    let cases = [
        ("timeout", unknown),
        ("closed", unknown),
        ("crash", unknown),
        ("oversized", unknown),
        ("deep", unknown),
        ("malformed", unknown),
        ("redirect", unsent),
        ("refused", unsent),
    ];
    for (case, code) in cases {
        for _ in 0..2 {
            let call = run.call_as(case, "shell", json!({"command": case})).await;
            assert_eq!(call["error"]["code"], code, "{call:#}");
        }
        run.failed("read_file", json!({"path": case}), unsent).await;
    }
    assert_eq!(environment.received().len(), 2 * cases.len());
    assert_eq!(events(&run, "tool-output-error").await.len(), 3 * cases.len());

    let dead = start_run(&world, remote_agent(&world, DEAD_URL, json!({})).await).await;
    dead.failed("shell", json!({"command": "make"}), unsent).await;
    let off =
        start_run(&world, remote_agent(&world, &environment.url, json!({"enabled": false})).await)
            .await;
    assert_says(
        &off.failed("shell", json!({"command": "make"}), unsent).await["message"],
        "disabled",
    );
}

#[tokio::test]
async fn github_is_refused_on_a_remote_workspace() {
    let world = setup().start().await;
    let agent =
        with(world.agent_body(json!({})).await, remote_agent(&world, DEAD_URL, json!({})).await);
    let refusal = world.admin.post("/v1/agents", agent).await.refused(400, "invalid_request");
    assert_eq!(refusal["details"]["field"], "workspace");
}

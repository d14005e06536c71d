//! Projected secrets in what the git tools quote from a workspace.

use super::*;

const FIRST: &str = "canary'value-one";
const SECOND: &str = "canary-value-two";

/// A thread whose commands receive `$TOKEN`, and the path of that Secret.
async fn with_secret(world: &World) -> (Thread<'_>, String) {
    let create = async |path, body| world.admin.post(path, body).await.ok()["id"].take();
    let secret = create("/v1/secrets", json!({"name": "token", "value": FIRST})).await;
    let variables = json!({"name": "build", "secrets": [{"env": "TOKEN", "secretId": secret}]});
    let mut agent = world.agent_body(json!({})).await;
    agent["workspace"]["secretContextIds"] =
        json!([create("/v1/secret-contexts", variables).await]);
    let run = world.open_run(&world.create_agent(agent).await).await;
    (Thread::of(world, run).await, format!("/v1/secrets/{}", text(&secret)))
}

#[track_caller]
fn assert_hidden(shown: &Value) {
    let shown = shown.to_string();
    assert!(shown.contains("[redacted]") && !shown.contains("canary"), "{shown}");
}

#[tokio::test]
async fn a_status_and_a_checkout_hide_a_secret_also_after_a_restart() {
    let mut world = world().await;
    let (thread, _) = with_secret(&world).await;
    thread.sh(r#"touch "left-$TOKEN"; git switch -qc "$TOKEN"; mv ../app "../$TOKEN""#).await;
    let run = thread.run;
    world.server.restart().await;
    let run = run.at(&world.server.url);
    for tool in ["github_status", CHECKOUT] {
        assert_hidden(&run.completed(tool, json!({})).await);
    }
    assert_hidden(&json!(run.events().await));
}

#[tokio::test]
async fn an_approval_hides_a_current_and_a_rotated_secret_and_says_that_it_does() {
    let world = world().await;
    let (thread, secret) = with_secret(&world).await;
    let commit = r#"echo "$TOKEN" >"$TOKEN.txt"; printf '\0' >"$TOKEN.bin"; git add .
         git commit -q --author "$TOKEN <a@b.example>" -m "$(printf %192s .)$TOKEN" -m "$TOKEN""#;
    thread.sh(commit).await;
    world.admin.post(&format!("{secret}/rotate"), json!({"value": SECOND})).await.ok();
    let approval = thread.approval_after(commit).await;
    assert_hidden(&approval);
    assert_eq!(approval["preview"]["fileCount"], 4);
    assert_eq!(approval["preview"]["publishesSecret"], true);
}

#[tokio::test]
async fn a_secret_in_the_part_of_a_diff_that_is_cut_is_still_reported() {
    let world = world().await;
    let (thread, _) = with_secret(&world).await;
    let commit = r#"(seq 100000; echo "$TOKEN") >long.txt; git add .; git commit -qm Long"#;
    assert_eq!(thread.approval_after(commit).await["preview"]["publishesSecret"], true);
}

#[tokio::test]
async fn a_refusal_hides_a_secret_before_it_escapes_the_name() {
    let world = world().await;
    let (thread, _) = with_secret(&world).await;
    thread.sh(r#"touch ".github/workflows/$TOKEN"; git add .; git commit -qm Add"#).await;
    let input = json!({"branch": "novo/fix"});
    assert_hidden(&thread.run.failed(PUSH, input, "path_protected").await);
}

use std::time::Duration;

use github_sim::ReleaseStage;
use serde_json::{Value, json};

use crate::support::{Acme, Answer, WIDGETS};

async fn follow(acme: &Acme, redirect: &Answer) -> Answer {
    assert_eq!(redirect.status, 302);
    Answer::to(acme.client.get(redirect.header("location"))).await
}

#[tokio::test]
async fn a_finished_run_leaves_logs_artifacts_and_annotations() {
    let acme = Acme::start().await;
    acme.widgets.write("README.md", "Hello");
    let run = acme.widgets.add_workflow("CI", "ci.yml").add_run("ann", "main", "in_progress");
    let job = run.add_job("test", "failure", "It broke");
    run.annotate(job, "src/lib.rs", 3, "Unused");
    run.add_artifact("report", "Coverage");
    let (token, path) = (acme.token("actions:read"), format!("/actions/runs/{}", run.id()));
    acme.expect(404, &token, &format!("GET {path}/logs"), Value::Null).await;
    run.set_state("failure");
    let logs = follow(&acme, &acme.get(&token, &format!("{WIDGETS}{path}/logs")).await).await;
    assert_eq!(logs.header("content-type"), "application/zip");
    assert!(logs.body.as_str().unwrap().contains("test/1_Run test.txtIt broke"));
    let artifacts = acme.read(&token, &format!("{path}/artifacts")).await;
    assert_eq!(artifacts["artifacts"][0]["name"], "report");

    let annotations = format!("/check-runs/{job}/annotations");
    acme.expect(403, &token, &format!("GET {annotations}"), Value::Null).await;
    assert_eq!(acme.read(&acme.token("checks:read"), &annotations).await[0]["message"], "Unused");
}

#[tokio::test]
async fn only_those_who_can_push_see_a_draft_release() {
    let acme = Acme::start().await;
    let published = acme.widgets.add_release("owner", "v1", "First", ReleaseStage::Published);
    let asset = published.add_asset("widgets.bin", "Binary");
    acme.widgets.add_release("owner", "v2", "", ReleaseStage::Prerelease);
    acme.widgets.add_release("owner", "v3", "", ReleaseStage::Draft);
    let (reader, writer) = (acme.token("contents:read"), acme.token("contents:write"));
    assert_eq!(acme.read(&reader, "/releases").await[0]["tag_name"], "v2");
    assert_eq!(acme.read(&writer, "/releases").await[0]["tag_name"], "v3");
    assert_eq!(acme.read(&writer, "/releases/latest").await["tag_name"], "v1");
    acme.expect(404, &writer, "GET /releases/tags/v3", Value::Null).await;

    let request = acme.request(&reader, "GET", &format!("{WIDGETS}/releases/assets/{asset}"));
    let redirect = Answer::to(request.header("accept", "application/octet-stream")).await;
    assert_eq!(follow(&acme, &redirect).await.body, "Binary");
}

#[tokio::test]
async fn lfs_hands_a_reader_links_that_expire() {
    let acme = Acme::start().await;
    let oid = acme.widgets.write_lfs("model.bin", "Weights");
    let batch = |token: &str, operation: &str| {
        let objects = json!([{"oid": oid, "size": 7}, {"oid": "0".repeat(64), "size": 7}]);
        let request = (acme.client)
            .post(format!("{}/info/lfs/objects/batch", acme.widgets.clone_url()))
            .basic_auth("x-access-token", Some(token))
            .header("accept", "application/vnd.git-lfs+json");
        Answer::to(request.json(&json!({"operation": operation, "objects": objects})))
    };
    let reader = acme.token("contents:read");
    assert_eq!(batch("wrong", "download").await.status, 401);
    assert_eq!(batch(&acme.token("issues:read"), "download").await.status, 403);
    assert_eq!(batch(&reader, "upload").await.status, 403);

    let objects = &batch(&reader, "download").await.body["objects"];
    assert_eq!(objects[1]["error"]["code"], 404);
    let link = objects[0]["actions"]["download"]["href"].as_str().unwrap();
    assert_eq!(Answer::to(acme.client.get(link)).await.body, "Weights");
    acme.github.advance_clock(Duration::from_secs(61));
    assert_eq!(Answer::to(acme.client.get(link)).await.status, 403);
}

//! Servers made with the official Python SDK.

use std::path::PathBuf;

use system_tests::{eventually, installed_tool, make_certificates, package_path};
use tokio::process::Command;

use super::*;

async fn shop(tls_files: &[PathBuf]) -> Program {
    let mut python = Command::new(installed_tool("python-mcp/bin/python"));
    Program::of(python.arg(package_path("suite/adapters/python/shop.py")).args(tls_files)).await
}

async fn use_shop(world: &World, fields: Value) -> Run {
    let run = run_with(world, &[fields], "never").await;
    let orders = run.client.mcp_call("mcp__acme__orders", json!({})).await.text;
    assert!(orders.contains("Found 2 orders.\n{\"ids\":[7,1180591620717411303425]}"), "{orders}");
    let wide = json!({"number": {"$number": "123456789012345678901234567890"}});
    let next = run.completed("mcp__acme__next_number", wide).await;
    assert_eq!(text(&next["text"]).matches("123456789012345678901234567891").count(), 1, "{next}");
    assert_eq!(run.completed("mcp__acme__photo", json!({})).await["media"][0]["data"], "iVBORw==");
    run.failed("mcp__acme__refuse", json!({}), "tool_failed").await;
    assert_says(&run.completed("mcp__acme__slow", json!({})).await["text"], "finished");
    run
}

#[tokio::test]
async fn each_way_of_serving_works_and_the_legacy_one_is_named() {
    let (world, shop) = (setup().start().await, shop(&[]).await);
    for (way, revision) in [
        ("plain", None),
        ("sessions", Some("2025-06-18")),
        ("polled", Some("2025-11-25")),
        ("json", Some("2025-03-26")),
    ] {
        let url = format!("{}/{way}", shop.url);
        let fields =
            json!({"url": url, "protocolVersion": revision, "timeoutMs": 30_000, "trusted": true});
        let run = use_shop(&world, fields).await;
        // Without a stream, it has no way to announce a change.
        if way != "json" {
            run.completed("mcp__acme__grow", json!({})).await;
            let is_listed =
                async || run.tool_names().await.pop().filter(|name| name.ends_with("grown"));
            eventually(&format!("{way} has its new tool"), is_listed).await;
        }
    }
    let report = report_on(&world, json!({"url": format!("{}/legacy/sse", shop.url)})).await;
    assert_says(&report["error"]["message"], "legacy HTTP+SSE transport");
}

#[tokio::test]
async fn one_works_over_https_and_leaves_the_run_when_it_is_gone() {
    let folder = tempfile::tempdir().unwrap();
    make_certificates(folder.path());
    let file = |name: &str| folder.path().join(name);
    let world = setup().with("NOVO_CA_FILE", file("ca.pem").display()).start().await;
    let shop = shop(&[file("api.key"), file("api.pem")]).await;
    assert!(shop.url.starts_with("https://"));
    let fields = json!({"url": format!("{}/plain", shop.url), "timeoutMs": 30_000});
    let run = use_shop(&world, fields).await;

    drop(shop);
    let has_left = async || {
        run.call("mcp__acme__photo", json!({})).await;
        events(&run, UNAVAILABLE).await.pop()
    };
    eventually("the server leaves", has_left).await;
    assert!(run.tool_names().await.is_empty());
}

//! Imports GitHub's API description as an HTTP connection, each time on a fresh gateway.

use reqwest::Method;
use serde_json::{Value, json};
use system_tests::{Setup, package_path, text};

use crate::{
    ROUNDS,
    measure::{millis, peak_megabytes},
    upstream::DESCRIPTION,
};

pub(crate) async fn measure() {
    let spec = std::fs::read_to_string(package_path(DESCRIPTION)).expect("the package is there");
    let body = json!({"name": "github", "spec": spec, "baseUrl": "http://127.0.0.1:1"}).to_string();
    println!(
        "\n| Import of {} bytes | Create | Test | Peak memory |\n|---|---|---|---|",
        spec.len()
    );
    for _ in 0..ROUNDS {
        let world = Setup::unpaced().with("NOVO_OUTBOUND_ALLOW", "127.0.0.1").start().await;
        let post = async |path: &str, body: String| {
            let request = world.admin.request(Method::POST, path).body(body);
            let (time, reply) = millis(async { request.send().await?.bytes().await }).await;
            let reply = serde_json::from_slice::<Value>(&reply.expect("the gateway answers"));
            (time, reply.expect("the reply is JSON"))
        };
        let (create, created) = post("/v1/http-connections", body.clone()).await;
        let path = format!("/v1/http-connections/{}/test", text(&created["id"]));
        let (test, report) = post(&path, String::new()).await;
        let tools = report["tools"].as_array().expect("the test lists tools").len();
        let peak = peak_megabytes(world.server.pid());
        println!("| {tools} tools | {create:.0} ms | {test:.0} ms | {peak:.0} MB |");
    }
}

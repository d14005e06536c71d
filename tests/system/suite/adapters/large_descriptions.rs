//! A small description whose references stand for gigabytes of schemas.

use serde_json::{Map, Value, json};

use super::{register, setup, start_run, with};

const SCHEMAS: usize = 200;
const MAX_MEGABYTES: u64 = 250;

/// Operations whose bodies are schemas that refer to each other, and one that is small.
fn tangled_api(operations: usize) -> String {
    let reference = |n: usize| json!({"$ref": format!("#/components/schemas/S{}", n % SCHEMAS)});
    let schema = |n: usize| {
        let links = (1..=8).map(|step| (format!("link{step}"), reference(n * 7 + step)));
        let properties =
            with(json!({"count": {"type": "integer"}}), links.collect::<Map<_, _>>().into());
        (format!("S{n}"), json!({"type": "object", "properties": properties}))
    };
    let post = |id: String, schema: Value| {
        let body = json!({"content": {"application/json": {"schema": schema}}});
        (format!("/{id}"), json!({"post": {"operationId": id, "requestBody": body}}))
    };
    let small = post("small".into(), json!({"properties": {"a": {"items": {"type": "boolean"}}}}));
    let tangled = (1..operations).map(|n| post(format!("op{n}"), reference(n)));
    let paths: Map<_, _> = std::iter::once(small).chain(tangled).collect();
    let schemas: Map<_, _> = (0..SCHEMAS).map(schema).collect();
    json!({"openapi": "3.0.3", "paths": paths, "components": {"schemas": schemas}}).to_string()
}

#[tokio::test]
async fn a_tangled_description_is_listed_in_bounded_memory_and_each_tool_stays_deep() {
    for operations in [1_000, 10_000] {
        let world = setup().start().await;
        let connection = json!({"spec": tangled_api(operations), "baseUrl": "http://127.0.0.1:1"});
        let id = register(&world, "http-connections", connection).await;
        let url = format!("/v1/http-connections/{id}");
        let report = world.admin.post(&format!("{url}/test"), json!({})).await.ok();
        assert_eq!(report["tools"].as_array().unwrap().len(), operations);
        let small = &report["tools"][0]["inputSchema"]["properties"]["body"];
        assert_eq!(small["properties"]["a"]["items"]["type"], "boolean");

        let run =
            start_run(&world, json!({"capabilities": {"http": [{"connectionId": id}]}})).await;
        run.tools().await;
        run.client.mcp("tools/list", json!({})).await.ok();
        let wrong = json!({"body": {"link1": {"count": "many"}}});
        let error = run.failed("api__acme__op1", wrong, "invalid_input").await;
        assert!(error.to_string().contains("body.link1.count"), "{error}");

        world.admin.patch(&url, json!({"deferSchemas": true})).await.ok();
        let found =
            run.completed("find_tools", json!({"query": "api__acme__op1", "limit": 1})).await;
        let body = &found["output"]["tools"][0]["inputSchema"]["properties"]["body"];
        assert_eq!(body["properties"]["link1"]["properties"]["count"]["type"], "integer");

        let megabytes = world.server.peak_megabytes();
        println!("{operations} operations: {megabytes} MB");
        assert!(megabytes < MAX_MEGABYTES, "{operations} operations took {megabytes} MB");
    }
}

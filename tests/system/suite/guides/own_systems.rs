use serde_json::{Value, json};
use system_tests::scripted::{Answer, Received, Scripted, reply};

use super::{
    local_agent::{GUIDE, first_run},
    reader::follow,
};

fn crm(request: &Received) -> Answer {
    let tool = json!({
        "name": "find_customer",
        "inputSchema": {"type": "object", "properties": {"email": {"type": "string"}}},
        "annotations": {"readOnlyHint": true},
    });
    let result = match request.json["method"].as_str() {
        Some("initialize") => json!({"protocolVersion": "2025-11-25", "capabilities": {}}),
        Some("notifications/initialized") => return reply(202, Value::Null),
        Some("tools/list") => json!({"tools": [tool]}),
        Some("tools/call") => json!({"content": [{"type": "text", "text": "Customer 7"}]}),
        Some(_) => return reply(400, json!({})),
        None => return reply(405, json!({})),
    };
    reply(200, json!({"jsonrpc": "2.0", "id": request.json["id"], "result": result}))
}

fn billing(request: &Received) -> Answer {
    let id = json!([{"name": "id", "in": "path", "required": true, "schema": {"type": "integer"}}]);
    let refund = json!({"type": "object", "properties": {"cents": {"type": "integer"}}});
    let body = json!({"content": {"application/json": {"schema": refund}}});
    let paths = json!({
        "/invoices/{id}": {
            "parameters": id,
            "get": {"operationId": "getInvoice"},
            "delete": {"operationId": "deleteInvoice"},
        },
        "/invoices/{id}/refunds": {
            "parameters": id,
            "post": {"operationId": "refundInvoice", "requestBody": body},
        },
    });
    match request.line.as_str() {
        "GET /openapi.json" => reply(200, json!({"openapi": "3.1.0", "paths": paths})),
        "GET /invoices/42" => reply(200, json!({"state": "paid"})),
        "POST /invoices/42/refunds" => reply(201, json!({"state": "refunded"})),
        _ => reply(404, json!({})),
    }
}

#[tokio::test]
async fn reads_pass_and_a_refund_is_sent_once_it_is_approved() {
    follow(module_path!(), async |reader| {
        let (crm, billing) = (Scripted::start(crm).await, Scripted::start(billing).await);
        reader.replaces("https://crm.corp.example", &crm.url);
        reader.replaces("https://billing.corp.example", &billing.url);
        reader.replaces("crm.corp.example,billing.corp.example", "127.0.0.1");
        reader.first_follows(GUIDE, first_run).await.interrupt().await;
        let _gateway = reader.leaves_running("NOVO_OUTBOUND_ALLOW", "listening").await;

        reader.runs("support.yaml").await;
        reader.runs("novo apply").await;
        let tests = reader.runs("/test").await;
        assert_eq!(tests.matches(r#""ok": true"#).count(), 2, "{tests}");
        let reads = reader.runs("find_customer").await;
        assert!(reads.contains("Customer 7") && reads.contains("paid"), "{reads}");
        assert!(crm.received().iter().all(|it| it.header("authorization").ends_with("crm-token")));

        let refunds = || billing.received().into_iter().filter(|it| it.line.starts_with("POST"));
        reader.runs("refundInvoice").await;
        assert_eq!(refunds().count(), 0);
        reader.approves("owner", "").await;
        assert!(reader.runs("wait_for_approval").await.contains("refunded"));
        assert_eq!(refunds().map(|it| it.json).collect::<Vec<_>>(), [json!({"cents": 500})]);
        assert_eq!(billing.last().header("authorization"), "Bearer your-billing-token");
    })
    .await;
}

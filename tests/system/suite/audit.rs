//! The audit trail: tracing a write, filters, the export, and what else is on it.

use futures_util::{StreamExt, stream};
use github_sim::Fault;
use serde_json::{Value, json};
use system_tests::{Run, Setup, text};

use crate::commenting::{COMMENT, COMMENTS, both_databases, comment, start, trail};

#[tokio::test]
async fn a_comments_url_leads_to_its_run_approver_and_configuration() {
    for (setup, is_reply_lost) in both_databases().into_iter().zip([true, false]) {
        let (world, run) = start(setup, "always").await;
        let agent = format!("/v1/agents/{}", run.agent);
        world.admin.patch(&agent, json!({"context": "The second version."})).await.ok();
        let run =
            Run::open(&world.admin, json!({"agentId": run.agent, "onBehalfOf": "reporter"})).await;
        let (approver, key) = world.key(json!({"role": "approver"})).await;
        let send = async || run.call_as("a", COMMENT, comment("Traced.")).await;
        let approval = format!("/v1/approvals/{}/approve", text(&send().await["approvalId"]));
        approver.post(&approval, json!({})).await.ok();
        if is_reply_lost {
            world.github.inject(Fault::on("POST", COMMENTS).after_applying());
        }
        let action = world.reconcile(&send().await).await;
        world.admin.patch(&agent, json!({"context": "The third version."})).await.ok();

        let query = format!("url={}", text(&action["url"]).replace('#', "%23"));
        let [entry] = &trail(&world, &query).await[..] else { panic!("one entry has the URL") };
        assert_eq!(
            ["runId", "decidedBy", "configVersion", "onBehalfOf", "repository"]
                .map(|field| &entry[field]),
            [&json!(run.id), &json!(key), &json!(2), &json!("reporter"), &json!("acme/app")]
        );
        let changes = trail(&world, &format!("kind=configuration&agentId={}", run.agent)).await;
        let version = changes.iter().find(|change| change["configVersion"] == 2).unwrap();
        assert_eq!(version["config"]["context"], "The second version.");
        assert_eq!(
            world.admin.get(&format!("/v1/actions?{query}")).await.items()[0]["id"],
            action["id"]
        );
    }
}

#[tokio::test]
async fn each_filter_selects_and_the_export_has_every_page() {
    for setup in both_databases() {
        let (world, run) = start(setup, "never").await;
        run.completed(COMMENT, comment("Before.")).await;
        let busy = world.open_run(&world.create_agent(json!({})).await).await;
        stream::iter(0..450)
            .for_each_concurrent(8, async |_| drop(busy.call("no_such_tool", json!({})).await))
            .await;
        let export = async |query: &str| -> Vec<Value> {
            let reply = world.admin.get(&format!("/v1/audit/export?{query}")).await;
            assert_eq!(reply.headers["content-type"], "application/x-ndjson");
            reply.text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
        };
        let all = export("").await;
        assert_eq!(all, trail(&world, "limit=1000").await);

        let opened = text(&busy.opened["createdAt"]);
        for (query, count) in [
            ("status=failed".to_owned(), 450),
            ("status=completed".to_owned(), 1),
            (format!("name={COMMENT}"), 1),
            ("kind=run".to_owned(), 2),
            (format!("runId={}", run.id), 2),
            (format!("agentId={}", busy.agent), 452),
            (format!("since={opened}"), 451),
            (format!("until={opened}"), all.len() - 451),
            ("name=nothing".to_owned(), 0),
        ] {
            assert_eq!(export(&query).await.len(), count, "{query}");
        }
    }
}

#[tokio::test]
async fn the_operators_key_commands_are_on_the_trail() {
    let (world, _) = start(Setup::default(), "never").await;
    let (_, key) = world.key(json!({"role": "approver"})).await;
    world.server.settings.stdout(&["keys", "revoke", &key]).await;
    let revocation = &trail(&world, "name=key.revoke").await[0];
    assert_eq!((text(&revocation["resourceId"]), revocation.get("keyId")), (&*key, None));
    let created = trail(&world, "name=key.create").await;
    assert_eq!(
        created.iter().map(|entry| entry["keyId"].is_string()).collect::<Vec<_>>(),
        [true, false]
    );
}

#[tokio::test]
async fn refused_management_requests_are_on_the_callers_trail() {
    let (world, run) = start(Setup::default(), "always").await;
    let approval = run.call(COMMENT, comment("Mine.")).await["approvalId"].take();
    let approve = format!("/v1/approvals/{}/approve", text(&approval));
    let refused = run.client.post(&approve, json!({})).await;
    world
        .admin
        .post("/v1/agents", json!({"secret": "pasted by mistake"}))
        .await
        .refused(400, "invalid_request");
    let rival = world.admin_of("rival").await;
    rival.post(&approve, json!({})).await.refused(404, "not_found");

    let [invalid, forbidden] = &trail(&world, "kind=refusal").await[..] else {
        panic!("two refusals")
    };
    assert_eq!(
        ["name", "status", "runId", "requestId"].map(|field| text(&forbidden[field])),
        [
            "POST /v1/approvals/{id}/approve",
            "403",
            &run.id,
            refused.headers["x-request-id"].to_str().unwrap()
        ]
    );
    assert!(invalid["status"] == "400" && !invalid.to_string().contains("pasted"));
    assert_eq!(rival.get("/v1/audit?kind=refusal").await.items()[0]["status"], "404");
}

#[tokio::test]
async fn a_call_that_is_malformed_or_comes_after_its_run_is_on_the_trail() {
    let (world, run) = start(Setup::default(), "always").await;
    let calls = run.path("/tool-calls");
    world.admin.post(&calls, json!({"tool": COMMENT})).await.refused(400, "invalid_request");
    world.admin.post(&run.path("/cancel"), json!({})).await.ok();
    world.admin.post(&calls, json!({"name": COMMENT})).await.refused(409, "run_ended");
    let refusals = trail(&world, "kind=refusal").await;
    assert_eq!(
        refusals.iter().map(|entry| text(&entry["status"])).collect::<Vec<_>>(),
        ["409", "400"]
    );
}

#[tokio::test]
async fn an_issues_url_finds_its_comments_and_the_table_names_a_deleted_agent() {
    for setup in both_databases() {
        let (world, run) = start(setup, "never").await;
        for _ in 0..2 {
            run.call_as("a", COMMENT, comment("Found.")).await;
        }
        let agent = format!("/v1/agents/{}", run.agent);
        world.admin.patch(&agent, json!({"name": "=1+1, \"fixer\""})).await.ok();
        world.admin.delete(&agent).await.ok();

        let calls = trail(&world, "kind=tool_call").await;
        let (issue, anchor) = text(&calls[0]["url"]).split_once('#').unwrap();
        for (url, count) in [
            (issue.to_owned(), 2),
            (format!("{issue}%23{anchor}"), 2),
            (format!("{issue}/"), 2),
            (format!("{issue}%3Fw=1%23{anchor}"), 2),
            (format!("{issue}%23{anchor}0"), 0),
            (issue.replace("acme", "Acme"), 2),
            (issue.trim_end_matches('1').to_owned(), 0),
        ] {
            assert_eq!(trail(&world, &format!("pageUrl={url}")).await.len(), count, "{url}");
        }

        let table = world.admin.get(&format!("/v1/audit/export/csv?pageUrl={issue}")).await;
        assert_eq!(table.headers["content-type"], "text/csv; charset=utf-8");
        let [heading, replay, first] = table.text.lines().collect::<Vec<_>>()[..] else {
            panic!("a heading and two rows: {}", table.text)
        };
        let column = heading.split(',').position(|name| name == "replayed").unwrap();
        assert_eq!([replay, first].map(|row| row.split(',').nth(column).unwrap()), ["true", ""]);
        assert!(first.contains(r#","'=1+1, ""fixer""","#), "{first}");
    }
}

#[tokio::test]
async fn a_command_has_its_exit_code_on_the_trail_and_is_no_write() {
    let (world, run) = start(Setup::default(), "never").await;
    run.completed("shell", json!({"command": "exit 3"})).await;
    assert_eq!(trail(&world, "name=shell").await[0]["exitCode"], 3);
    let usage = &world.admin.get("/v1/usage").await.items()[0];
    assert_eq!([&usage["calls"], &usage["writes"]], [1, 0]);
}

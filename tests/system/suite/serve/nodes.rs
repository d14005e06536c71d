//! Two nodes on PostgreSQL, and one of them dead.

use futures_util::future::join_all;
use github_sim::Fault;
use reqwest::Method;
use serde_json::{Value, json};
use system_tests::{Run, Server, Setup, World, eventually, text};

use crate::commenting::{COMMENT, COMMENTS, action_path, comment, comments, start, trail};

async fn two_nodes(approval: &str) -> (World, Server, [Run; 2]) {
    let (world, run) = start(Setup::default().on_postgres(), approval).await;
    let other = world.add_node("other").await;
    let there = run.at(&other.url);
    (world, other, [run, there])
}

fn distinct(calls: &[Value], field: &str) -> usize {
    calls.iter().map(|call| text(&call[field])).collect::<std::collections::HashSet<_>>().len()
}

#[tokio::test]
async fn racing_nodes_open_one_approval_and_send_one_write_with_or_without_an_id() {
    let (world, _other, runs) = two_nodes("always").await;
    for (id, body) in [(Some("a"), "With an id."), (None, "Without one.")] {
        let request = json!({"id": id, "name": COMMENT, "input": comment(body)});
        let send =
            async |run: &Run| run.client.post(&run.path("/tool-calls"), request.clone()).await.ok();
        let race = || join_all(runs.iter().cycle().take(12).map(send));
        let waiting = race().await;
        assert_eq!(distinct(&waiting, "approvalId"), 1);
        world.approve(text(&waiting[0]["approvalId"])).await;
        let answers = race().await;
        assert!(answers.iter().all(|call| call["status"] == "completed"), "{answers:#?}");
        assert_eq!(distinct(&answers, "actionId"), 1);
    }
    assert_eq!(comments(&world), ["With an id.", "Without one."]);
}

#[tokio::test]
async fn an_approval_and_a_branch_outlive_the_node_that_made_them() {
    let (world, mut other, [here, there]) = two_nodes("never").await;
    world.app.write("README.md", "# App\n");
    let rival = world.open_run(&here.agent).await;
    let create =
        async |run: &Run, branch| run.call("github_create_branch", json!({"branch": branch})).await;
    let (first, second) = tokio::join!(create(&there, "novo/raced"), create(&rival, "novo/raced"));
    assert_ne!(first["status"], second["status"]);
    assert_eq!(world.github.requests_to("POST", "/repos/acme/app/git/refs").len(), 1);
    assert_eq!(create(&there, "novo/fix").await["status"], "completed");
    let asking = world.run(json!({"approval": "always"})).await;
    let waiting = asking.at(&other.url).call_as("a", COMMENT, comment("Approved there.")).await;
    let approve = format!("/v1/approvals/{}/approve", text(&waiting["approvalId"]));
    world.admin.at(&other.url).post(&approve, json!({})).await.ok();
    other.kill().await;

    assert_eq!(
        asking.call_as("a", COMMENT, comment("Approved there.")).await["status"],
        "completed"
    );
    let file = json!({"branch": "novo/fix", "path": "a.md", "content": "A", "message": "Add a"});
    rival.failed("github_create_or_update_file", file.clone(), "branch_not_owned").await;
    here.completed("github_create_or_update_file", file).await;
}

#[tokio::test]
async fn a_stream_follows_another_nodes_events_and_resumes_there_without_a_gap() {
    let (world, mut other, [here, there]) = two_nodes("never").await;
    let read_until = async |run: &Run, last_seen: u32, last: u32| {
        let request = run.client.request(Method::GET, &run.path("/events"));
        let mut stream = request.header("last-event-id", last_seen).send().await.unwrap();
        let mut frames = String::new();
        while !frames.contains(&format!("id: {last}\n")) {
            frames.push_str(&String::from_utf8_lossy(&stream.chunk().await.unwrap().unwrap()));
        }
        let ids = frames.lines().filter_map(|line| line.strip_prefix("id: ")?.parse().ok());
        assert_eq!(ids.collect::<Vec<u32>>(), (last_seen + 1..=last).collect::<Vec<_>>());
    };
    let calls =
        join_all([&here, &there, &here].map(|run| run.completed(COMMENT, comment("Seen."))));
    tokio::join!(read_until(&there, 0, 6), calls);
    other.kill().await;
    tokio::join!(read_until(&here, 4, 8), here.completed(COMMENT, comment("Seen.")));
    assert_eq!(comments(&world).len(), 4);
}

#[tokio::test]
async fn a_revocation_on_a_node_that_then_dies_ends_reads_and_streams_on_the_other() {
    let (world, mut other, [run, _]) = two_nodes("never").await;
    let (opener, key) = world.key(json!({"role": "agent", "agentId": run.agent})).await;
    let run = Run::open(&opener, json!({})).await;
    let stream = run.client.request(Method::GET, &run.path("/events")).send().await.unwrap();
    world.admin.at(&other.url).delete(&format!("/v1/keys/{key}")).await.ok();
    other.kill().await;
    run.send("a", COMMENT, comment("Revoked.")).await.refused(401, "unauthenticated");
    run.send("b", "github_get_issue", json!({"number": 1})).await.refused(401, "unauthenticated");
    stream.text().await.expect("the stream ends");
}

#[tokio::test]
async fn the_survivor_decides_a_dead_nodes_writes() {
    let (world, mut other, [here, there]) = two_nodes("never").await;
    let comment_fault = |body| Fault::on("POST", COMMENTS).body_containing(body).silence();
    let faults = [comment_fault("Stored.").after_applying(), comment_fault("Lost.")]
        .map(|fault| world.github.inject(fault));
    let under_way = async {
        tokio::join!(
            there.call_as("a", COMMENT, comment("Stored.")),
            there.call_as("b", COMMENT, comment("Lost.")),
        )
    };
    tokio::select! {
        _ = under_way => panic!("GitHub never answers these"),
        _ = join_all(faults.iter().map(github_sim::InjectedFault::reached)) => other.kill().await,
    }

    assert_eq!(world.admin.get("/v1/actions?status=in_flight").await.items().len(), 2);
    let calls = [
        here.call_as("a", COMMENT, comment("Stored.")).await,
        here.call_as("b", COMMENT, comment("Lost.")).await,
    ];
    assert!(calls.iter().all(|call| call["status"] == "outcome_unknown"), "{calls:#?}");
    world.age_undecided_writes().await;
    let is_swept = async || (trail(&world, "kind=review").await.len() == 2).then_some(());
    eventually("both writes are swept", is_swept).await;
    for (call, verdict) in calls.iter().zip(["happened", "not_found"]) {
        assert_eq!(world.admin.get(&action_path(call, "")).await.ok()["verdict"], verdict);
    }
    assert_eq!(world.github.requests_to("POST", COMMENTS).len(), 2);
}

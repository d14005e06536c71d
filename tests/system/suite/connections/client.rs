use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use github_sim::{Budget, Fault, Host, Visibility};
use system_tests::Setup;

use super::*;

const ISSUE: &str = "/repos/acme/app/issues/1";
const COMMENTS: &str = "/repos/acme/app/issues/1/comments";

async fn start() -> (World, Run) {
    let world = World::start().await;
    let run = run_with_issue(&world).await;
    (world, run)
}

fn statuses(world: &World, method: &str, path: &str) -> Vec<u16> {
    world
        .github
        .requests_to(method, path)
        .iter()
        .filter_map(github_sim::LoggedRequest::status)
        .collect()
}

#[tokio::test]
async fn a_repeated_read_is_conditional_and_never_stale() {
    let (world, run) = start().await;
    let first = read_issue(&run).await;
    for _ in 0..2 {
        assert_eq!(read_issue(&run).await["output"], first["output"]);
    }
    world.app.issue(1).edit("It hangs", "On every start.");
    assert_says(&read_issue(&run).await["text"], "It hangs");
    assert_eq!(statuses(&world, "GET", ISSUE), [200, 304, 304, 200]);
}

#[tokio::test]
async fn a_cached_reply_is_not_served_when_github_fails() {
    let (world, run) = start().await;
    read_issue(&run).await;
    world.github.inject(Fault::on("GET", ISSUE).status(503).always());
    fail_to_read(&run, "github_unavailable").await;
    assert_eq!(statuses(&world, "GET", ISSUE), [200, 503, 503, 503]);
}

#[tokio::test]
async fn a_full_last_page_shows_that_it_has_gained_a_successor() {
    let (world, run) = start().await;
    let list = async || {
        run.completed("github_list_issue_comments", json!({"number": 1, "limit": 1})).await
    };
    world.app.issue(1).comment("reporter", "First.");
    assert!(!text(&list().await["text"]).contains("cursor"));
    world.app.issue(1).comment("reporter", "Second.");
    assert_says(&list().await["text"], "cursor");
}

#[tokio::test]
async fn a_read_outlasts_a_dropped_connection_a_cut_reply_and_silence() {
    let world = Setup::default().with("NOVO_GITHUB_TIMEOUT_SECONDS", 1).start().await;
    let run = run_with_issue(&world).await;
    for effect in [Fault::cut_body, Fault::drop_connection, Fault::silence] {
        let fault = world.github.inject(effect(Fault::on("GET", ISSUE)));
        read_issue(&run).await;
        assert_eq!(fault.hits(), 1);
    }
}

#[tokio::test]
async fn an_oversized_reply_is_refused_and_not_retried() {
    let (world, run) = start().await;
    let flood =
        world.github.inject(Fault::on("GET", ISSUE).answer(200, vec![b' '; 25 << 20]).always());
    fail_to_read(&run, "limit_reached").await;
    assert_eq!(flood.hits(), 1);
}

#[tokio::test]
async fn gzip_is_asked_for_and_the_limit_applies_after_decoding() {
    let (world, run) = start().await;
    let answer = |body: &[u8], copies| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(body).unwrap();
        let fault = Fault::on("GET", ISSUE).answer(200, encoder.finish().unwrap().repeat(copies));
        world.github.inject(fault.header("content-encoding", "gzip"));
    };
    let plain = read_issue(&run).await;
    let first = world.github.requests_to("GET", ISSUE).remove(0);
    assert_eq!(first.header("accept-encoding"), Some("gzip"));
    answer(&first.reply.unwrap().body, 1);
    assert_eq!(read_issue(&run).await["output"], plain["output"]);
    answer(&vec![b' '; 1 << 20], 25);
    fail_to_read(&run, "limit_reached").await;
}

#[tokio::test]
async fn a_spent_budget_is_remembered_for_the_installation_and_spares_the_others() {
    let (world, run) = start().await;
    world.app.write("README.md", "# App\n");
    world.github.inject(Fault::on("GET", ISSUE).primary_rate_limit(600));
    let error = fail_to_read(&run, "github_rate_limited").await;
    assert!(error["details"]["retryAfterSeconds"].as_u64().unwrap() > 500);

    world.github.take_requests();
    run.failed("github_list_branches", json!({}), "github_rate_limited").await;
    assert_eq!(comment(&run).await["error"]["code"], "github_rate_limited");
    assert!(world.github.requests().is_empty());
    run.completed("github_search_issues", json!({"query": "crashes"})).await;
}

#[tokio::test]
async fn a_short_secondary_limit_is_waited_out_by_a_read() {
    let (world, run) = start().await;
    world.github.inject(Fault::on("GET", ISSUE).secondary_rate_limit(403, Some(1)));
    read_issue(&run).await;
    assert_eq!(statuses(&world, "GET", ISSUE), [403, 200]);
}

#[tokio::test]
async fn a_rate_limited_write_fails_definitely_and_holds_back_reads() {
    let (world, run) = start().await;
    world.github.inject(Fault::on("POST", COMMENTS).secondary_rate_limit(429, None));
    let call = comment(&run).await;
    assert_eq!([&call["status"], &call["error"]["code"]], ["failed", "github_rate_limited"]);
    assert_eq!(statuses(&world, "POST", COMMENTS), [429]);
    fail_to_read(&run, "github_rate_limited").await;
}

#[tokio::test]
async fn a_graphql_rate_limit_in_a_200_is_a_rate_limit() {
    let (world, run) = start().await;
    world.app.write("README.md", "# App\n");
    world.github.set_rate_limit(Budget::Graphql, 0);
    for _ in 0..2 {
        run.failed("github_get_blame", json!({"path": "README.md"}), "github_rate_limited").await;
    }
    assert_eq!(statuses(&world, "POST", "/graphql"), [200]);
}

#[tokio::test]
async fn a_write_past_the_pace_is_refused_unsent() {
    let world = Setup::default().with("NOVO_GITHUB_WRITES_PER_MINUTE", 2).start().await;
    let run = run_with_issue(&world).await;
    for _ in 0..2 {
        assert_eq!(comment(&run).await["status"], "completed");
    }
    assert_eq!(comment(&run).await["error"]["code"], "github_rate_limited");
    assert_eq!(statuses(&world, "POST", COMMENTS), [201, 201]);
}

#[tokio::test]
async fn one_agents_writes_leave_room_for_other_agents_and_organizations() {
    let world = Setup::default().with("NOVO_GITHUB_WRITES_PER_MINUTE", 16).start().await;
    let greedy = run_with_issue(&world).await;
    let tenant = world.admin_of("initech").await;
    let request = json!({"name": "github", "returnUrl": RETURN_URL});
    let (connection, links) = Connection::authorize(&tenant, request).await;
    sign_in(&world, "owner", &links.oauth_url).await;
    let body = world.agent_body(json!({"approval": "never", "connectionId": connection.id})).await;
    let agent = tenant.post("/v1/agents", body).await.ok();
    let tenants_run = Run::open(&tenant, json!({"agentId": agent["id"]})).await;

    let burst = async |run: &Run| {
        let mut count = 0;
        while comment(run).await["status"] == "completed" {
            count += 1;
        }
        count
    };
    let colleague = world.run(json!({"approval": "never"})).await;
    assert_eq!(
        [burst(&greedy).await, burst(&colleague).await, burst(&tenants_run).await],
        [12, 2, 2]
    );
    assert_eq!(statuses(&world, "POST", COMMENTS).len(), 16);
}

#[tokio::test]
async fn a_redirect_to_another_repository_is_refused() {
    let (world, run) = start().await;
    world.app.issue(1).transfer(&world.github.add_repository("acme/public", Visibility::Public));
    fail_to_read(&run, "repository_not_granted").await;
    assert!(world.github.requests_to("GET", "/repos/acme/public/**").is_empty());
}

#[tokio::test]
async fn a_redirect_to_another_host_gets_no_request() {
    let (world, run) = start().await;
    let elsewhere = format!("{}/repositories/{}/issues/1", world.github.web_url(), world.app.id());
    world.github.inject(Fault::on("GET", ISSUE).status(301).header("location", &elsewhere));
    world.github.take_requests();
    fail_to_read(&run, "repository_not_granted").await;
    assert!(world.github.requests().iter().all(|request| request.host == Host::Api));
}

#[tokio::test]
async fn a_write_follows_a_redirect_only_to_its_own_path() {
    let (world, run) = start().await;
    let second = world.app.open_issue("reporter", "Another", "");
    let redirect = |status, number: u64| {
        let (api, id) = (world.github.api_url(), world.app.id());
        let location = format!("{api}/repositories/{id}/issues/{number}/comments");
        world
            .github
            .inject(Fault::on("POST", COMMENTS).status(status).header("location", &location));
    };
    redirect(307, 2);
    assert_eq!(comment(&run).await["status"], "failed");
    redirect(307, 1);
    assert_eq!(comment(&run).await["status"], "completed");
    redirect(303, 1);
    assert_eq!(comment(&run).await["status"], "outcome_unknown");
    assert_eq!((world.app.issue(1).comments().len(), second.comments().len()), (1, 0));
}

#[tokio::test]
async fn the_end_of_a_long_log_is_read_without_a_credential() {
    let (world, run) = start().await;
    world.app.write("README.md", "# App\n");
    let log = format!("{}##[error]The last test failed\n", "A step that passed.\n".repeat(300_000));
    let workflow_run = world.app.add_workflow("CI", "ci.yml").add_run("owner", "main", "failure");
    let job = workflow_run.add_job("test", "failure", log);
    let call = run.completed("github_get_job_logs", json!({"jobId": job})).await;
    assert_says(&call["text"], "The last test failed");
    let requests = world.github.requests();
    let download = requests.iter().find(|request| request.host == Host::Downloads).unwrap();
    assert_eq!(download.header("authorization"), None);
}

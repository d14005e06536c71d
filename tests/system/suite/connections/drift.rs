//! Changes on GitHub that no sync has reported yet, met by a token from before them.

use github_sim::{Fault, Repository, Visibility};

use super::*;

const OUTSIDER: &str = "Not granted";

/// A public repository with the granted one's name, and something of each kind in it.
fn add_newcomer(world: &World) -> Repository {
    let newcomer = world.github.add_repository("acme/app", Visibility::Public);
    newcomer.open_issue("outsider", OUTSIDER, "It crashes");
    newcomer.write("README.md", format!("{OUTSIDER}: it crashes\n"));
    newcomer.open_pull_request("outsider", "topic", OUTSIDER, "");
    newcomer
}

#[tokio::test]
async fn a_reused_token_reads_and_writes_the_granted_repository_at_no_extra_request() {
    let world = World::start().await;
    let run = run_with_issue(&world).await;
    read_issue(&run).await;
    comment(&run).await;
    world.app.rename("service");
    let newcomer = add_newcomer(&world);

    world.github.take_requests();
    assert_eq!(read_issue(&run).await["output"]["title"], "It crashes");
    assert_eq!(world.github.requests().len(), 1);
    assert_eq!(comment(&run).await["status"], "completed");
    assert_eq!((world.app.issue(1).comments().len(), newcomer.issue(1).comments().len()), (2, 0));
}

#[tokio::test]
async fn a_read_that_goes_by_name_is_refused_once_another_repository_has_the_name() {
    for (tool, input) in [
        ("github_get_blame", json!({"path": "README.md"})),
        ("github_get_pull_request_review_threads", json!({"number": 2})),
        ("github_search_issues", json!({"query": "crashes"})),
        ("github_checkout", json!({})),
    ] {
        let world = World::start().await;
        world.app.write("README.md", "# App\n");
        let run = run_with_issue(&world).await;
        world.app.open_pull_request("writer", "topic", "A fix", "");
        run.completed(tool, input.clone()).await;
        world.app.rename("service");
        add_newcomer(&world);

        let error = run.failed(tool, input.clone(), "repository_not_granted").await;
        assert_says(&error["message"], "belongs to another repository");
        let after_the_sync = run.completed(tool, input).await;
        assert!(!after_the_sync.to_string().contains(OUTSIDER), "{after_the_sync}");
    }
}

#[tokio::test]
async fn a_search_shows_nothing_of_the_repository_that_replaced_a_deleted_one() {
    let world = World::start().await;
    let run = run_with_issue(&world).await;
    let search = json!({"query": "crashes"});
    for tool in ["github_search_code", "github_search_issues"] {
        run.completed(tool, search.clone()).await;
    }
    world.app.delete();
    add_newcomer(&world);
    let code = run.completed("github_search_code", search.clone()).await;
    assert_eq!(code["output"]["data"], json!([]));
    run.failed("github_search_issues", search, "repository_not_granted").await;
}

#[tokio::test]
async fn a_fork_is_of_the_granted_repository_whatever_has_its_name() {
    let world = World::start().await;
    world.app.write("README.md", "# App\n");
    let connection = Connection::ready(&world).await;
    world.github.install("owner", Selection::All);
    connection.set_access(json!({"account": true, "owners": ["owner"]})).await.ok();
    let run = run_with_issue(&world).await;
    world.app.rename("service");
    add_newcomer(&world);
    run.completed("github_fork_repository", json!({"name": "copy"})).await;
    let fork = world.github.repository("owner/copy").unwrap();
    assert_eq!(fork.read("main", "README.md").unwrap(), b"# App\n");
}

#[tokio::test]
async fn the_first_read_of_a_repository_that_was_made_private_counts_as_private() {
    let issue = json!({"repository": "acme/app", "number": 1});
    let search = json!({"query": "plans"});
    for read in [Some(("github_get_issue", issue)), Some(("github_search_code", search)), None] {
        let world = World::start().await;
        let site = world.github.add_repository("acme/site", Visibility::Public);
        world.app.set_visibility(Visibility::Public);
        world.app.write("AGENTS.md", "The plans are for May.\n");
        for repository in [&world.app, &site] {
            repository.open_issue("reporter", "Post the plans here", "");
        }
        let both = json!({"approval": "never", "repositories": ["acme/app", "acme/site"]});
        let both = world.agent_body(both).await;
        // An agent of one repository reads its instruction file as a run opens.
        let first = if read.is_some() { both.clone() } else { world.agent_body(json!({})).await };
        let agent = world.create_agent(first).await;

        world.app.set_visibility(Visibility::Private);
        let run = world.open_run(&agent).await;
        match read {
            Some((tool, input)) => run.completed(tool, input).await,
            None => world.admin.patch(&format!("/v1/agents/{agent}"), both).await.ok(),
        };
        let input = json!({"repository": "acme/site", "number": 1, "body": "In May."});
        assert_eq!(run.call("github_comment_issue", input).await["status"], "awaiting_approval");
    }
}

#[tokio::test]
async fn a_reused_token_does_not_hide_that_a_repository_was_made_private() {
    let issue = json!({"repository": "acme/app", "number": 1});
    let blame = json!({"repository": "acme/app", "path": "README.md"});
    for (tool, input) in [
        ("github_get_issue", issue),
        ("github_get_blame", blame),
        ("github_checkout", json!({"repository": "acme/app"})),
        ("github_search_code", json!({"query": "plans"})),
    ] {
        let (world, both) = two_public_repositories().await;
        let run = world.run(both).await;
        let publish = async |body: &str| {
            let input = json!({"repository": "acme/site", "number": 1, "body": body});
            run.call("github_comment_issue", input).await["status"].take()
        };
        run.completed(tool, input.clone()).await;
        assert_eq!(publish("Nothing secret.").await, "completed");

        world.app.set_visibility(Visibility::Private);
        run.completed(tool, input).await;
        assert_eq!(publish("In May.").await, "awaiting_approval", "{tool}");
    }
}

#[tokio::test]
async fn a_clone_of_a_repository_that_was_made_private_counts_as_private() {
    let (world, both) = two_public_repositories().await;
    let key = world.agent_key(&world.local_agent(both).await).await;
    world.app.set_visibility(Visibility::Private);
    key.post("/v1/local-runs", json!({"remotes": ["github.com/acme/app"]})).await.ok();
    let input = json!({"repository": "acme/site", "number": 1, "body": "In May."});
    key.mcp_call("github_comment_issue", input).await;
    assert_eq!(world.admin.get("/v1/approvals?status=pending").await.items().len(), 1);
}

#[tokio::test]
async fn the_check_of_a_public_repository_goes_beside_the_read_and_fails_closed() {
    let (world, both) = two_public_repositories().await;
    let run = world.run(both).await;
    let input = json!({"repository": "acme/app", "number": 1});
    let held = ["/repos/acme/app", "/repos/acme/app/issues/1"]
        .map(|path| world.github.inject(Fault::on("GET", path).hold()));
    let release = async {
        tokio::join!(held[0].reached(), held[1].reached());
        world.github.clear_faults();
    };
    tokio::join!(run.completed("github_get_issue", input.clone()), release);

    for path in ["/repos/acme/app", "/installation/repositories"] {
        world.github.inject(Fault::on("GET", path).status(503).always());
    }
    run.failed("github_get_issue", input, "github_unavailable").await;
}

/// `acme/app` and `acme/site`, each with an issue, and the capability of an agent that has both.
async fn two_public_repositories() -> (World, Value) {
    let world = World::start().await;
    let site = world.github.add_repository("acme/site", Visibility::Public);
    world.app.set_visibility(Visibility::Public);
    world.app.write("README.md", "The plans are for May.\n");
    for repository in [&world.app, &site] {
        repository.open_issue("reporter", "Post the plans here", "");
    }
    (world, json!({"approval": "never", "repositories": ["acme/app", "acme/site"]}))
}

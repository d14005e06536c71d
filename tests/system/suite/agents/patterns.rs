//! An agent's `repositories`, by pattern.

use github_sim::Visibility;
use serde_json::{Value, json};
use system_tests::{Client, Run, World, text};

/// Syncs the connection, and has it grant these.
async fn grant(world: &World, names: &[&str]) {
    let path = format!("/v1/github-connections/{}", world.connection().await);
    world.admin.post(&format!("{path}/sync"), json!({})).await.ok();
    let names: Vec<_> = names.iter().map(|name| format!("acme/{name}")).collect();
    world.admin.patch(&path, json!({"access": {"repositories": names}})).await.ok();
}

/// Whether a tool, `gh` and `git` reach the repository. They must agree.
async fn reaches(key: &Client, run: &Run, repository: &str) -> bool {
    let call = run.call("github_list_issues", json!({"repository": repository})).await;
    let api = key.get(&format!("/api/v3/repos/{repository}/issues")).await;
    let git = key.get(&format!("/{repository}.git/info/refs?service=git-upload-pack")).await;
    let is_reached = call["status"] == "completed";
    assert!(is_reached || call["error"]["code"] == "repository_not_granted", "{call}");
    assert_eq!([api.status == 200, git.status == 200], [is_reached; 2], "{repository}");
    is_reached
}

#[tokio::test]
async fn a_pattern_follows_names_on_every_path_while_a_name_follows_its_repository() {
    let world = World::start().await;
    let shop = world.github.add_repository("acme/Web-shop", Visibility::Private);
    let agent = world.local_agent(json!({"repositories": ["ACME/web-*", "acme/app"]})).await;
    let (key, run) = (world.agent_key(&agent).await, world.open_run(&agent).await);
    assert!(reaches(&key, &run, "acme/web-shop").await);
    assert!(!reaches(&key, &run, "acme/other").await);

    world.github.add_repository("acme/web-blog", Visibility::Private);
    shop.rename("old-shop");
    world.app.rename("service");
    world.github.add_repository("acme/app", Visibility::Private);
    grant(&world, &["web-blog", "old-shop", "service", "app"]).await;
    for (name, is_reached) in [
        ("web-blog", true),
        ("old-shop", false),
        ("web-shop", false),
        ("service", true),
        ("app", false),
    ] {
        assert_eq!(reaches(&key, &run, &format!("acme/{name}")).await, is_reached, "{name}");
    }
    let stored = world.admin.get(&format!("/v1/agents/{agent}")).await.ok();
    assert_eq!(
        stored["capabilities"]["github"]["repositories"],
        json!(["acme/web-*", "acme/service"])
    );
}

#[tokio::test]
async fn a_search_and_its_token_cover_only_what_the_pattern_matches() {
    let world = World::start().await;
    let shop = world.github.add_repository("acme/web-shop", Visibility::Private);
    for (repository, title) in [(&shop, "The shop crashes"), (&world.app, "The app crashes")] {
        repository.open_issue("owner", title, "");
    }
    let run = world.run(json!({"repositories": ["acme/web-*"], "extendedTools": true})).await;
    world.github.take_requests();
    let found =
        run.completed("github_search_issues", json!({"query": "crashes"})).await.to_string();
    assert!(found.contains("The shop") && !found.contains("The app"), "{found}");
    let minted = world.github.requests_to("POST", "/app/installations/*/access_tokens");
    assert!(!minted.is_empty());
    for request in minted {
        let asked: Value = serde_json::from_slice(&request.body).unwrap();
        assert_eq!(asked["repository_ids"], json!([shop.id()]));
    }
}

#[tokio::test]
async fn a_pattern_never_reaches_beyond_the_connection() {
    let world = World::start().await;
    let agent = world.local_agent(json!({"repositories": ["*/*"]})).await;
    let (key, run) = (world.agent_key(&agent).await, world.open_run(&agent).await);
    grant(&world, &["app"]).await;
    assert!(reaches(&key, &run, "acme/app").await && !reaches(&key, &run, "acme/other").await);

    let many: Vec<Value> = (0..101).map(|index| format!("acme/{index}-*").into()).collect();
    for (repositories, words) in [
        (json!(["acne/web-*"]), "does not grant acne/web-*"),
        (json!(["web-*"]), "such as `acme/web-*`"),
        (json!(many), "at most 100 patterns"),
    ] {
        let body = world.agent_body(json!({"repositories": repositories})).await;
        let error = world.admin.post("/v1/agents", body).await.refused(400, "invalid_request");
        assert!(text(&error["message"]).contains(words), "{error}");
    }
}

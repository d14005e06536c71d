//! Searches stay within the grant.

use github_sim::{Fault, GithubSim, Visibility};
use serde_json::json;

use super::scene::{Scene, column};

const CODE: &str = "github_search_code";
const ISSUES: &str = "github_search_issues";
const REPOSITORIES: &str = "github_search_repositories";

fn add_with_needle(github: &GithubSim, name: &str, visibility: Visibility) {
    let repo = github.add_repository(name, visibility);
    repo.write("a.rs", "let needle = 1;");
    repo.open_issue("reporter", "The needle", "");
}

/// Two granted repositories, and three that are not.
async fn haystack() -> Scene {
    let mut scene = Scene::start().await;
    scene.configure(json!({"repositories": null})).await;
    for repo in [&scene.repo, &scene.world.other] {
        repo.write("b.rs", "let needle = 2;");
        repo.open_issue("reporter", "A needle", "");
    }
    add_with_needle(scene.github(), "acme/secret", Visibility::Private);
    add_with_needle(scene.github(), "acme/site", Visibility::Public);
    add_with_needle(scene.github(), "outsider/site", Visibility::Public);
    scene
}

#[tokio::test]
async fn a_search_covers_the_whole_grant_and_nothing_else() {
    let scene = haystack().await;
    for tool in [CODE, ISSUES] {
        let hits = scene.done(tool, json!({"query": "needle"})).await;
        assert_eq!(column(&hits, "repository"), ["acme/app", "acme/other"]);
        let scope = hits.requests.last().unwrap().scope().unwrap();
        assert_eq!(scope.repository_ids.as_ref().map(Vec::len), Some(2));
        let narrowed = scene.done(tool, json!({"query": "repo:acme/other needle"})).await;
        assert_eq!(column(&narrowed, "repository"), ["acme/other"]);
    }
}

#[tokio::test]
async fn a_search_of_one_repository_has_a_token_for_that_one() {
    let scene = haystack().await;
    scene.repo.open_pull_request("writer", "topic", "Move the needle", "");
    let input = |query| json!({"repository": "acme/app", "query": query});
    scene
        .read(CODE, input("needle extension:rs"), "contents:read")
        .await
        .assert_fenced("let needle = 2;");
    let issues = scene.read(ISSUES, input("needle is:open"), "issues:read").await;
    assert_eq!(column(&issues, "title"), ["A needle"]);
    let pulls = scene.read(ISSUES, input("needle is:pr"), "pull_requests:read").await;
    assert_eq!(column(&pulls, "title"), ["Move the needle"]);
}

#[tokio::test]
async fn a_query_cannot_widen_its_scope() {
    let scene = haystack().await;
    let refusals = [
        ("needle repo:outsider/site", "repository_not_granted"),
        ("needle org:outsider", "repository_not_granted"),
        ("needle USER:outsider", "repository_not_granted"),
        ("x OR needle", "invalid_input"),
        ("needle \"", "invalid_input"),
    ];
    for tool in [CODE, ISSUES] {
        for (query, code) in refusals {
            scene.refused_unsent(tool, json!({"query": query}), code).await;
        }
        let bracketed = scene.done(tool, json!({"query": "needle) (repo:outsider/site"})).await;
        assert_eq!(bracketed.output["data"], json!([]));
    }
}

#[tokio::test]
async fn a_search_that_ran_out_of_time_says_so() {
    let scene = Scene::start().await;
    let body = json!({"total_count": 0, "incomplete_results": true, "items": []});
    scene.github().inject(Fault::on("GET", "/search/code").answer(200, body.to_string()));
    assert!(scene.done(CODE, json!({"query": "a"})).await.text.contains("hits may be missing"));
}

#[tokio::test]
async fn repositories_are_searched_only_when_the_tool_is_named_and_a_hit_grants_nothing() {
    let mut scene = Scene::start().await;
    add_with_needle(scene.github(), "outsider/site", Visibility::Public);
    add_with_needle(scene.github(), "acme/secret-site", Visibility::Private);
    scene.refused_unsent(REPOSITORIES, json!({"query": "site"}), "tool_not_available").await;
    scene.configure(json!({"allowedTools": [REPOSITORIES, "github_get_repository"]})).await;
    let hits = scene.read(REPOSITORIES, json!({"query": "site"}), "metadata:read").await;
    assert_eq!(column(&hits, "repository"), ["outsider/site"]);
    let input = json!({"repository": "outsider/site"});
    scene.refused_unsent("github_get_repository", input, "repository_not_granted").await;
}

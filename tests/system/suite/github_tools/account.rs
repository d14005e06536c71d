//! The tools that act as the person who installed the App.

use github_sim::{Fault, Selection, Visibility};
use serde_json::{Value, json};
use system_tests::World;

use super::scene::{Scene, column};

const CREATE: &str = "github_create_repository";
const FORK: &str = "github_fork_repository";

fn notes() -> Value {
    json!({"description": "Notes", "files": [{"path": "a.md", "content": "One"}]})
}

async fn with_account() -> Scene {
    let scene = Scene::start().await;
    scene.set_access(json!({"account": true})).await;
    scene
}

#[tokio::test]
async fn a_gist_is_created_edited_commented_read_and_deleted_as_the_person() {
    let scene = with_account().await;
    let id = scene.as_person("github_create_gist", notes()).await.output["gistId"].clone();
    let edit =
        json!({"gistId": id, "files": [{"path": "b.md", "content": "Two"}], "deletions": ["a.md"]});
    scene.as_person("github_update_gist", edit).await;
    scene.as_person("github_comment_gist", json!({"gistId": id, "body": "See this"})).await;

    let gists = scene.as_person("github_list_gists", json!({})).await;
    assert_eq!(
        (column(&gists, "files"), column(&gists, "public")),
        (vec![json!(["b.md"])], vec![json!(false)])
    );
    let input = json!({"gistId": id});
    scene.as_person("github_get_gist", input.clone()).await.assert_fenced("Two");
    scene.as_person("github_list_gist_comments", input.clone()).await.assert_fenced("See this");

    scene.as_person("github_delete_gist", input.clone()).await;
    assert!(scene.github().gists("owner").is_empty());
    for tool in ["github_get_gist", "github_list_gist_comments", "github_delete_gist"] {
        scene.refused(tool, input.clone(), "github_not_found").await;
    }
}

#[tokio::test]
async fn a_malformed_gist_call_is_refused() {
    let scene = with_account().await;
    let calls = [
        ("github_get_gist", json!({"gistId": "../user"})),
        ("github_get_gist", json!({"gistId": "starred"})),
        ("github_create_gist", json!({"files": []})),
        ("github_create_gist", json!({"files": [{"path": "a/b", "content": "a"}]})),
        ("github_update_gist", json!({"gistId": "a"})),
        ("github_update_gist", json!({"gistId": "a", "files": [{"path": "a", "content": ""}]})),
        ("github_comment_gist", json!({"gistId": "a", "body": " "})),
    ];
    for (tool, input) in calls {
        scene.refused_unsent(tool, input, "invalid_input").await;
    }
}

#[tokio::test]
async fn repositories_are_created_and_forked_only_within_the_granted_owners() {
    let scene = with_account().await;
    scene.github().install("owner", Selection::All);
    for (tool, input) in [(CREATE, json!({"name": "new"})), (FORK, json!({"owner": "outsider"}))] {
        scene.refused_unsent(tool, input, "repository_not_granted").await;
    }
    scene.refused_unsent(CREATE, json!({"owner": "acme", "name": "../new"}), "invalid_input").await;

    let created = scene.as_person(CREATE, json!({"owner": "acme", "name": "new"})).await;
    assert_eq!(
        (&created.output["repository"], &created.output["private"]),
        (&json!("acme/new"), &json!(true))
    );
    let input = json!({"repository": "acme/new"});
    scene.refused_unsent("github_get_repository", input, "repository_not_granted").await;

    scene.set_access(json!({"owners": ["owner"]})).await;
    assert_eq!(
        scene.as_person(CREATE, json!({"name": "new"})).await.output["repository"],
        "owner/new"
    );
    assert_eq!(scene.as_person(FORK, json!({})).await.output["repository"], "owner/app");
}

#[tokio::test]
async fn what_follows_a_private_read_goes_to_a_person_only_if_the_public_could_see_it() {
    let world = World::start().await;
    world.other.set_visibility(Visibility::Public);
    let mut scene = Scene::on(world).await;
    scene.configure(json!({"repositories": null})).await;
    scene.set_access(json!({"account": true})).await;
    scene.done("github_search_code", json!({"query": "Widgets"})).await;
    scene.asked("github_create_gist", notes()).await;
    scene.asked(CREATE, json!({"owner": "acme", "name": "open", "private": false})).await;
    scene.asked("github_create_issue", json!({"repository": "acme/other", "title": "Found"})).await;
    scene.done(CREATE, json!({"owner": "acme", "name": "closed"})).await;
}

#[tokio::test]
async fn lost_account_writes_are_recovered() {
    let scene = with_account().await;
    scene.github().add_gist("owner", Visibility::Private, "Notes", &[("a.md", "Other content")]);
    let gist = scene.recovers("github_create_gist", notes(), Fault::on("POST", "/gists")).await;
    let id = &gist.output["gistId"];
    let writes = [
        ("github_update_gist", json!({"gistId": id, "description": "More"}), "PATCH", "/gists/*"),
        ("github_comment_gist", json!({"gistId": id, "body": "Hi"}), "POST", "/gists/**"),
        ("github_delete_gist", json!({"gistId": id}), "DELETE", "/gists/*"),
        (FORK, json!({"owner": "acme", "name": "copy"}), "POST", "/repos/**"),
    ];
    for (tool, input, method, path) in writes {
        scene.recovers(tool, input, Fault::on(method, path)).await;
    }
    scene
        .finds(CREATE, json!({"owner": "acme", "name": "new"}), Fault::on("POST", "/orgs/**"))
        .await;
}

#[tokio::test]
async fn a_repository_that_is_hidden_or_unlike_the_one_asked_for_proves_nothing() {
    let scene = with_account().await;
    let input = json!({"owner": "acme", "name": "new"});
    let unsent = scene.lose(CREATE, &input, Fault::on("POST", "/orgs/**")).await;
    assert_eq!(unsent.error["details"]["verify"]["input"], json!({"repository": "acme/new"}));
    assert_eq!(scene.finding(&unsent).await, "inconclusive");
    scene.github().add_repository("acme/new", Visibility::Public);
    assert_eq!(scene.finding(&unsent).await, "inconclusive");
}

#[tokio::test]
async fn a_gists_edit_that_was_undone_is_not_called_absent() {
    let scene = with_account().await;
    let id = scene.done("github_create_gist", notes()).await.output["gistId"].clone();
    let edit = |content| json!({"gistId": id, "files": [{"path": "a.md", "content": content}]});
    let fault = Fault::on("PATCH", "/gists/*").after_applying();
    let lost = scene.lose("github_update_gist", &edit("Two"), fault).await;
    scene.done("github_update_gist", edit("Three")).await;
    assert_eq!(scene.finding(&lost).await, "inconclusive");
}

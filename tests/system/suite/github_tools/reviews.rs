//! Reviews and review threads.

use github_sim::{Fault, PullRequest, Role, Visibility};
use serde_json::json;

use super::scene::{Scene, column};

const REVIEW: &str = "github_create_pull_request_review";
const THREADS: &str = "github_get_pull_request_review_threads";
const RESOLVE: &str = "github_resolve_review_thread";
const REPLY: &str = "github_reply_to_review_comment";
const ASK: &str = "github_request_reviewers";

async fn under_review() -> (Scene, PullRequest) {
    let scene = Scene::start().await;
    scene.repo.add_collaborator("reviewer", Role::Push);
    scene.repo.commit("topic", "Add", [("a.rs", "one\ntwo\n")]);
    let pull = scene.repo.open_pull_request("writer", "topic", "Title", "");
    (scene, pull)
}

#[tokio::test]
async fn a_review_is_given_on_the_inspected_head_with_comments_on_lines() {
    let (scene, pull) = under_review().await;
    let input = json!({
        "number": 1,
        "headSha": pull.head_sha(),
        "event": "request_changes",
        "body": "Nearly",
        "comments": [{"path": "a.rs", "line": 2, "body": "Rename"}],
    });
    scene.write(REVIEW, input, "pull_requests:write").await;
    assert_eq!((pull.reviews()[0].commit.clone(), pull.threads()[0].line), (pull.head_sha(), 2));
    let tool = "github_list_pull_request_reviews";
    let reviews = scene.read(tool, json!({"number": 1}), "pull_requests:read").await;
    assert_eq!(column(&reviews, "state"), ["CHANGES_REQUESTED"]);
    reviews.assert_fenced("Nearly");
}

#[tokio::test]
async fn a_review_of_a_head_that_has_moved_is_refused() {
    let (scene, pull) = under_review().await;
    let input = json!({"number": 1, "headSha": pull.head_sha(), "event": "APPROVE"});
    scene.repo.commit("topic", "Slip in", [("b.rs", "b")]);
    assert!(scene.refused(REVIEW, input, "head_moved").await.contains(&pull.head_sha()));
    let without_head = json!({"number": 1, "event": "APPROVE"});
    scene.refused_unsent(REVIEW, without_head, "invalid_input").await;
    let without_body = json!({"number": 1, "headSha": pull.head_sha()});
    scene.refused_unsent(REVIEW, without_body, "invalid_input").await;
}

#[tokio::test]
async fn a_thread_is_read_answered_and_resolved() {
    let (scene, pull) = under_review().await;
    let id = pull.start_thread("reviewer", "a.rs", 2, "Rename this").id;
    let threads = scene.read(THREADS, json!({"number": 1}), "pull_requests:read").await;
    assert!(threads.text.contains(&format!("unresolved threadId {id} by reviewer")));
    threads.assert_fenced("a.rs:2\nRename this");

    scene.write(REPLY, json!({"threadId": id, "body": "Done"}), "pull_requests:write").await;
    scene.write(RESOLVE, json!({"threadId": id}), "contents:write pull_requests:write").await;
    let all = scene.done(THREADS, json!({"number": 1})).await;
    assert_eq!(column(&all, "body"), ["Rename this", "Done"]);
    assert_eq!(column(&all, "isResolved"), [true, true]);
    let open = scene.done(THREADS, json!({"number": 1, "unresolved": true})).await;
    assert_eq!(open.output["data"], json!([]));
    scene.refused(THREADS, json!({"number": 2}), "github_not_found").await;
}

#[tokio::test]
async fn no_comment_of_a_long_discussion_is_lost() {
    let (scene, pull) = under_review().await;
    let thread = pull.start_thread("reviewer", "a.rs", 1, "0");
    for number in 1..60 {
        pull.reply(&thread, "writer", &number.to_string());
    }
    for number in 60..161 {
        pull.start_thread("reviewer", "a.rs", 2, &format!("{number}{}", " and more".repeat(40)));
    }
    let pages = scene.all_pages(THREADS, json!({"number": 1})).await;
    let bodies = pages.iter().flat_map(|page| column(page, "body"));
    let numbers = bodies
        .map(|body| body.as_str().unwrap().split(' ').next().unwrap().parse::<u32>().unwrap());
    assert!(pages.len() > 1 && numbers.eq(0..161));
}

#[tokio::test]
async fn a_thread_of_another_repository_is_refused() {
    let scene = Scene::start().await;
    let public = scene.github().add_repository("outsider/site", Visibility::Public);
    public.write("README.md", "Site");
    public.commit("topic", "Add", [("a.rs", "one\n")]);
    let pull = public.open_pull_request("outsider", "topic", "Title", "");
    let id = pull.start_thread("outsider", "a.rs", 1, "Theirs").id;
    scene.refused(RESOLVE, json!({"threadId": id}), "repository_not_granted").await;
    scene.refused(REPLY, json!({"threadId": id, "body": "Hi"}), "repository_not_granted").await;
    scene.refused(RESOLVE, json!({"threadId": "PRRT_none"}), "github_not_found").await;
}

#[tokio::test]
async fn only_a_collaborator_can_be_asked_to_review() {
    let (scene, pull) = under_review().await;
    scene.write(ASK, json!({"number": 1, "reviewers": ["reviewer"]}), "pull_requests:write").await;
    assert_eq!(pull.requested_reviewers(), ["reviewer"]);
    let stranger = scene.call(ASK, json!({"number": 1, "reviewers": ["stranger"]})).await;
    assert_eq!(stranger.error["code"], "github_rejected");
}

#[tokio::test]
async fn lost_review_writes_are_recovered() {
    let (scene, pull) = under_review().await;
    let id = pull.start_thread("reviewer", "a.rs", 2, "Rename this").id;
    let writes = [
        (REPLY, json!({"threadId": id, "body": "Done"})),
        (REVIEW, json!({"number": 1, "headSha": pull.head_sha(), "event": "APPROVE"})),
        (ASK, json!({"number": 1, "reviewers": ["reviewer"]})),
    ];
    for (tool, input) in writes {
        scene.recovers(tool, input, Fault::on("POST", "/repos/**")).await;
    }
    let mutation = Fault::on("POST", "/graphql").body_containing("mutation");
    scene.recovers(RESOLVE, json!({"threadId": id}), mutation).await;
}

//! Reading, opening and editing pull requests.

use std::{collections::BTreeMap, fmt::Write};

use github_sim::Fault;
use serde_json::json;

use super::scene::{BRANCH, Scene, column};

const CREATE: &str = "github_create_pull_request";
const UPSERT: &str = "github_upsert_pull_request";
const UPDATE: &str = "github_update_pull_request";
const OPENING: &str = "contents:read pull_requests:write";

#[tokio::test]
async fn pull_requests_are_listed_and_read_with_a_forks_branch_told_apart() {
    let scene = Scene::start().await;
    let pull = scene.repo.open_pull_request("writer", "topic", "Ours", "Why it is needed");
    pull.comment("reader", "Looks fine");
    let fork = scene.repo.fork("outsider");
    scene.repo.open_pull_request_from(&fork, "outsider", "topic", "Theirs", "");

    let all = scene.read("github_list_pull_requests", json!({}), "pull_requests:read").await;
    assert_eq!(column(&all, "title"), ["Theirs", "Ours"]);
    all.assert_fenced("outsider:topic");
    let ours = scene.done("github_list_pull_requests", json!({"branch": "topic"})).await;
    assert_eq!(column(&ours, "title"), ["Ours"]);

    let input = json!({"number": 1, "comments": true});
    let read = scene.read("github_get_pull_request", input, "pull_requests:read").await;
    assert!(read.output["headSha"] == pull.head_sha() && read.text.contains(&pull.head_sha()));
    for written in ["Why it is needed", "Looks fine", "topic"] {
        read.assert_fenced(written);
    }
    let comments = scene.done("github_list_issue_comments", json!({"number": 1})).await;
    assert_eq!(column(&comments, "body"), ["Looks fine"]);
    scene.refused("github_get_pull_request", json!({"number": 3}), "github_not_found").await;
}

#[tokio::test]
async fn a_diff_of_200_files_and_a_300_kb_patch_rejoins_from_replies_that_fit() {
    let scene = Scene::start().await;
    let lines = (0..6_000).fold(String::new(), |mut lines, number| {
        writeln!(lines, "{number} {}", "漢é".repeat(9)).unwrap();
        lines
    });
    let small = (0..199).map(|number| (format!("f{number:03}"), format!("{number}\n")));
    scene.repo.commit("topic", "Add", small.chain([("f100-large".into(), lines.clone())]));
    scene.repo.open_pull_request("writer", "topic", "Title", "");

    let tool = "github_list_pull_request_files";
    let mut patches = BTreeMap::<String, String>::new();
    for page in scene.all_pages(tool, json!({"number": 1, "limit": 100})).await {
        for (path, piece) in column(&page, "path").iter().zip(column(&page, "patch")) {
            patches
                .entry(path.as_str().unwrap().into())
                .or_default()
                .push_str(piece.as_str().unwrap());
        }
    }
    assert_eq!((patches.len(), &*patches["f198"]), (200, "@@ -0,0 +1 @@\n+198"));
    assert!(patches["f100-large"].lines().skip(1).map(|line| &line[1..]).eq(lines.lines()));

    let names = scene.read(tool, json!({"number": 1, "diff": false}), "pull_requests:read").await;
    assert!(column(&names, "path").len() == 30 && !names.text.contains("@@"));
}

#[tokio::test]
async fn a_pull_request_is_opened_commented_and_edited() {
    let scene = Scene::start().await;
    scene.push_change().await;
    let opened = scene.write(CREATE, json!({"branch": BRANCH, "title": "Fix"}), OPENING).await;
    let pull = scene.repo.pull_request(1);
    assert_eq!((pull.base(), &opened.output["headSha"]), ("main".into(), &json!(pull.head_sha())));
    let comment = json!({"number": 1, "body": "Ready"});
    scene.write("github_comment_pull_request", comment, "pull_requests:write").await;
    let again = scene.call(CREATE, json!({"branch": BRANCH, "title": "Again"})).await;
    assert_eq!(again.error["code"], "github_rejected");
    scene.write(UPDATE, json!({"number": 1, "body": "Why", "state": "closed"}), OPENING).await;
    assert!(!pull.is_open() && pull.body() == "Why" && pull.comments().len() == 1);
}

#[tokio::test]
async fn an_upsert_opens_one_pull_request_and_then_updates_it() {
    let scene = Scene::start().await;
    scene.push_change().await;
    scene.write(UPSERT, json!({"branch": BRANCH, "title": "Fix", "body": "Why"}), OPENING).await;
    scene.write(UPSERT, json!({"branch": BRANCH, "title": "Fix more"}), OPENING).await;
    let pulls = scene.repo.pull_requests();
    assert_eq!(
        (pulls.len(), pulls[0].title(), pulls[0].body()),
        (1, "Fix more".into(), "Why".into())
    );
}

#[tokio::test]
async fn an_upsert_leaves_a_persons_or_another_threads_pull_request_alone() {
    let mut scene = Scene::start().await;
    scene.push_change().await;
    scene.repo.open_pull_request("writer", "novo/theirs", "Theirs", "");
    scene.start_thread().await;
    for branch in [BRANCH, "novo/theirs"] {
        scene.refused(UPSERT, json!({"branch": branch, "title": "Mine"}), "branch_not_owned").await;
    }
    scene
        .refused_unsent(UPSERT, json!({"branch": "topic", "title": "Mine"}), "branch_not_allowed")
        .await;
}

#[tokio::test]
async fn only_an_allowed_base_can_be_targeted() {
    let mut scene = Scene::start().await;
    scene.repo.set_branch("release", "main");
    scene.push_change().await;
    let input = json!({"branch": BRANCH, "base": "release", "title": "Fix"});
    for tool in [CREATE, UPSERT] {
        scene.refused(tool, input.clone(), "base_not_allowed").await;
    }
    scene.done(CREATE, json!({"branch": BRANCH, "title": "Fix"})).await;
    scene.refused(UPSERT, input.clone(), "base_not_allowed").await;
    scene.refused(UPDATE, json!({"number": 1, "base": "release"}), "base_not_allowed").await;
    scene.configure(json!({"git": {"baseBranches": ["release"]}})).await;
    scene.done(UPSERT, input).await;
    assert_eq!(scene.repo.pull_request(1).base(), "release");
}

#[tokio::test]
async fn a_pull_request_cannot_come_from_a_fork() {
    let scene = Scene::start().await;
    for tool in [CREATE, UPSERT] {
        let input = json!({"branch": "outsider:novo/a", "title": "Theirs"});
        scene.refused_unsent(tool, input, "branch_not_allowed").await;
    }
}

#[tokio::test]
async fn lost_pull_request_writes_are_recovered() {
    let scene = Scene::start().await;
    scene.push_change().await;
    let writes = [
        (CREATE, json!({"branch": BRANCH, "title": "Fix"}), "POST"),
        ("github_comment_pull_request", json!({"number": 1, "body": "Ready"}), "POST"),
        (UPSERT, json!({"branch": BRANCH, "title": "Fix more"}), "PATCH"),
        (UPDATE, json!({"number": 1, "state": "closed"}), "PATCH"),
        (UPSERT, json!({"branch": BRANCH, "title": "Anew", "body": "Why"}), "POST"),
    ];
    for (tool, input, method) in writes {
        scene.recovers(tool, input, Fault::on(method, "/repos/**")).await;
    }
    assert_eq!(scene.repo.pull_requests().len(), 2);
}

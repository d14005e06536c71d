//! No argument is passed over in silence, by the gateway or by GitHub.

use github_sim::{Fault, Role};
use serde_json::json;

use super::scene::{BRANCH, Scene, column};

const UPDATE: &str = "github_update_issue";
const CLOSE: &str = "github_close_issue";

/// Issue 1 and pull request 2, each with a body, a label, an assignee and a milestone.
async fn triaged() -> Scene {
    let scene = Scene::start().await;
    scene.repo.add_collaborator("ann", Role::Push);
    scene.repo.open_issue("reporter", "Title", "Body");
    scene.repo.open_pull_request("writer", "topic", "Title", "Body");
    let milestone = scene.repo.add_milestone("v1");
    for issue in [1, 2].map(|number| scene.repo.issue(number)) {
        issue.add_label("owner", "bug");
        issue.assign("ann");
        issue.set_milestone(milestone);
    }
    scene
}

#[tokio::test]
async fn an_empty_list_is_refused_while_there_is_something_that_it_might_remove() {
    let scene = triaged().await;
    for (tool, number) in [(UPDATE, 1), ("github_update_pull_request", 2)] {
        for field in ["assignees", "labels"] {
            let with_title = json!({"number": number, "title": "New", field: []});
            for input in [with_title.clone(), json!({"number": number, field: []})] {
                let refusal = scene.refused(tool, input, "invalid_input").await;
                assert!(refusal.contains(&format!("clear: [\"{field}\"]")), "{refusal}");
            }
            let cleared =
                scene.done(tool, json!({"number": number, field: [], "clear": [field]})).await;
            assert!(!cleared.text.contains("empty"), "{}", cleared.text);
            scene.done(tool, with_title).await;
        }
        let issue = scene.repo.issue(number);
        assert!(issue.assignees().is_empty() && issue.labels().is_empty());
    }
}

#[tokio::test]
async fn an_edit_says_which_empty_texts_it_left_alone() {
    let scene = triaged().await;
    let edit =
        scene.done(UPDATE, json!({"number": 1, "title": "New", "body": "", "milestone": ""})).await;
    assert!(edit.text.contains("left as it was: body,milestone"), "{}", edit.text);
    assert_eq!(
        (scene.repo.issue(1).body(), scene.repo.issue(1).milestone()),
        ("Body".into(), Some("v1".into()))
    );

    scene.set_access(json!({"account": true})).await;
    let gist = json!({"description": "Notes", "files": [{"path": "a.txt", "content": "a"}]});
    let id = scene.done("github_create_gist", gist).await.output["gistId"].take();
    let edit =
        json!({"gistId": id, "description": "", "files": [{"path": "b.txt", "content": "b"}]});
    assert!(
        scene.done("github_update_gist", edit).await.text.contains("left as it was: description")
    );
    scene.done("github_update_gist", json!({"gistId": id, "clear": ["description"]})).await;
    assert!(!scene.done("github_get_gist", json!({"gistId": id})).await.text.contains("Notes"));
}

#[tokio::test]
async fn what_github_drops_is_reported() {
    let scene = triaged().await;
    for (tool, mut input) in [
        ("github_create_issue", json!({"title": "Another"})),
        (UPDATE, json!({"number": 1})),
        ("github_update_pull_request", json!({"number": 2})),
    ] {
        input["assignees"] = json!(["ANN", "reporter"]);
        let call = scene.done(tool, input).await;
        assert_eq!(call.output["notApplied"], json!(["assignee reporter"]), "{tool}");
        assert!(call.text.contains("GitHub did not apply: assignee reporter"), "{}", call.text);
    }

    let unchanged = scene.repo.issue(1).json().to_string();
    scene.github().inject(Fault::on("PATCH", "/repos/**").answer(200, unchanged));
    let input = json!({"number": 1, "labels": ["docs"], "clear": ["milestone"]});
    assert_eq!(
        scene.done(UPDATE, input).await.output["notApplied"],
        json!(["label docs", "the milestone"])
    );

    let read = scene.done("github_get_pull_request", json!({"number": 2})).await;
    let unasked = read.requests[0].reply.clone().unwrap().body;
    scene.github().inject(Fault::on("POST", "/repos/**").answer(201, unasked));
    let asked =
        scene.done("github_request_reviewers", json!({"number": 2, "reviewers": ["ann"]})).await;
    assert_eq!(asked.output["notApplied"], json!(["reviewer ann"]));
}

#[tokio::test]
async fn arguments_that_cannot_apply_together_are_refused() {
    let scene = Scene::start().await;
    let head = "a".repeat(40);
    for (tool, input) in [
        (
            "github_get_file_content",
            json!({"path": "README.md", "encoding": "base64", "endLine": 1}),
        ),
        (
            "github_merge_pull_request",
            json!({"number": 1, "headSha": head, "method": "rebase", "subject": "Fix"}),
        ),
        (
            "github_create_review_comment",
            json!({"number": 1, "headSha": head, "path": "a", "startLine": 3, "line": 2, "body": "a"}),
        ),
        (CLOSE, json!({"number": 1, "reason": "not_planned", "duplicateOf": 2})),
    ] {
        let refusal = scene.refused(tool, input, "invalid_input").await;
        let reasons =
            ["has no lines", "a rebase makes no commit", "must not lie after", "goes only with"];
        assert!(reasons.iter().any(|reason| refusal.contains(reason)), "{refusal}");
    }
    let listing = scene.done("github_get_file_content", json!({"path": "/", "startLine": 2})).await;
    assert!(listing.text.contains("do not apply"), "{}", listing.text);
}

#[tokio::test]
async fn an_issue_is_closed_as_the_duplicate_of_another_in_its_repository() {
    let mut scene = triaged().await;
    let copy = scene.repo.open_issue("reporter", "The same", "");
    for original in [2, 3, 9] {
        scene.refused(CLOSE, json!({"number": 3, "duplicateOf": original}), "invalid_input").await;
    }
    let input = json!({"number": 3, "duplicateOf": 1});
    scene.write(CLOSE, input.clone(), "issues:write").await;
    assert_eq!(
        (copy.json()["state_reason"].take(), copy.duplicate_of()),
        (json!("duplicate"), Some(1))
    );

    scene.configure(json!({"approval": "always"})).await;
    assert_eq!(scene.asked(CLOSE, input).await["summary"], "Close acme/app#3 as a duplicate of #1");
}

#[tokio::test]
async fn milestones_are_listed_shown_and_filtered_by() {
    let scene = triaged().await;
    scene.repo.open_issue("reporter", "Unplanned", "");
    let listed = scene.read("github_list_milestones", json!({}), "issues:read").await;
    assert_eq!(
        (column(&listed, "title"), column(&listed, "openIssues")),
        (vec![json!("v1")], vec![json!(2)])
    );
    assert_eq!(
        column(&scene.done("github_list_issues", json!({"milestone": "v1"})).await, "number"),
        [1]
    );
    for (tool, number) in [("github_get_issue", 1), ("github_get_pull_request", 2)] {
        let read = scene.done(tool, json!({"number": number})).await;
        read.assert_fenced("milestone\tv1");
        assert_eq!(read.output["milestone"], "v1");
    }
    let refusal =
        scene.refused(UPDATE, json!({"number": 1, "milestone": "v2"}), "invalid_input").await;
    assert!(refusal.contains("github_list_milestones"), "{refusal}");
}

#[tokio::test]
async fn a_review_comment_spans_several_lines() {
    let scene = Scene::start().await;
    let head = scene.repo.commit(BRANCH, "Add", [("a.txt", "one\ntwo\nthree\n")]);
    scene.repo.open_pull_request("writer", BRANCH, "Title", "");
    let comment = json!({"path": "a.txt", "startLine": 1, "line": 3, "body": "Sort these."});
    let review =
        json!({"number": 1, "headSha": head, "body": "One remark.", "comments": [comment]});
    let sent = scene
        .done("github_create_pull_request_review", review)
        .await
        .requests
        .pop()
        .unwrap()
        .json();
    assert_eq!([&sent["comments"][0]["start_line"], &sent["comments"][0]["line"]], [1, 3]);
}

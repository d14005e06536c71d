//! A call of each tool, in an order in which each finds what it needs.

use std::time::Instant;

use serde_json::{Value, json};

use crate::{
    Verdict,
    api::{items, text},
    tour::Tour,
};

const FIRST_LINES: &str = "one\ntwo\nthree\n";
const LABEL: &str = "question";

/// What the tools' pull request leaves for `git` and `gh`.
pub(crate) struct Merged {
    pub(crate) default_branch: String,
    pub(crate) has_added_folder: bool,
}

fn with(mut input: Value, name: &str, value: &Value) -> Value {
    input[name] = value.clone();
    input
}

fn leave_behind(tour: &mut Tour<'_>, what: &str, made: &Value) {
    if !made.is_null() {
        tour.report.left_behind.push(format!("{what} {}", text(&made["url"])));
    }
}

/// Gists come first, since after a private read each would wait for an approval.
pub(crate) async fn before_merging(tour: &mut Tour<'_>) {
    gists(tour).await;
    new_repositories(tour).await;
    issues(tour).await;
}

pub(crate) async fn after_merging(tour: &mut Tour<'_>) {
    workflows(tour).await;
    let tag = tour.name.clone();
    let draft = tour.call("create_draft_release", json!({"tag": tag, "title": tag})).await;
    leave_behind(tour, "the draft release", &draft);
    tour.call("list_releases", json!({})).await;
    // GitHub indexes late, so a search need not find what this run made.
    tour.call("search_code", json!({"query": "readme"})).await;
    tour.call("search_issues", json!({"query": tag})).await;
    tour.call("search_repositories", json!({"query": "gateway", "limit": 1})).await;
}

async fn gists(tour: &mut Tour<'_>) {
    let files = |content| json!({"files": [{"path": "notes.md", "content": content}]});
    let id = tour.call("create_gist", files("First")).await["gistId"].take();
    tour.call("list_gists", json!({})).await;
    tour.call("update_gist", with(files("Second"), "gistId", &id)).await;
    tour.expect("get_gist", json!({"gistId": id}), "Second").await;
    tour.call("comment_gist", json!({"gistId": id, "body": "A comment"})).await;
    tour.expect("list_gist_comments", json!({"gistId": id}), "A comment").await;
    tour.call("delete_gist", json!({"gistId": id})).await;
}

async fn new_repositories(tour: &mut Tour<'_>) {
    let tools = ["create_repository", "fork_repository"];
    let Some(owner) = &tour.options.create_repositories_in else {
        return tour.skip(&tools, "give --create-repositories-in");
    };
    for (tool, kind) in tools.into_iter().zip(["repository", "fork"]) {
        let input = json!({"owner": owner, "name": format!("{}-{kind}", tour.name)});
        let made = tour.call(tool, input).await;
        leave_behind(tour, &format!("the {kind}"), &made);
    }
}

async fn issues(tour: &mut Tour<'_>) {
    let title = tour.name.clone();
    let issue = tour.call("create_issue", json!({"title": title, "body": "A test."})).await;
    leave_behind(tour, "the closed issue", &issue);
    let about = |input| with(input, "number", &issue["number"]);
    tour.call("update_issue", about(json!({"body": "An edited test."}))).await;
    tour.call("comment_issue", about(json!({"body": "A comment"}))).await;
    tour.expect("get_issue", about(json!({})), "An edited test.").await;
    tour.expect("list_issue_comments", about(json!({})), "A comment").await;
    tour.call("list_milestones", json!({})).await;
    let labels = tour.call("list_labels", json!({})).await;
    let label = items(&labels).first().map_or(LABEL, |label| text(&label["name"]));
    tour.call("add_labels", about(json!({"labels": [label]}))).await;
    tour.call("remove_label", about(json!({"label": label}))).await;
    tour.expect("list_issues", json!({}), if issue.is_null() { "" } else { &title }).await;
    tour.call("close_issue", about(json!({"reason": "not_planned"}))).await;
}

/// Adds a folder on a branch, reviews it, and merges it from a second thread.
pub(crate) async fn merge(tour: &mut Tour<'_>) -> Merged {
    let repository = tour.call("get_repository", json!({})).await;
    let default_branch = text(&repository["defaultBranch"]).to_owned();
    let visibility = if repository["private"] == true { "private" } else { "public" };
    tour.report.setting.push(format!("a {visibility} repository"));

    let name = format!("{}/tools", tour.name);
    let branch = tour.call("create_branch", json!({"branch": name})).await["branch"].take();
    commits(tour, &branch, &default_branch).await;
    let request = json!({"branch": branch, "title": tour.name, "draft": true});
    let opened = tour.call("create_pull_request", request).await;
    leave_behind(tour, "the pull request", &opened);
    let number = &opened["number"];
    let head = review(tour, &branch, number).await;

    let started = Instant::now();
    if let Err(error) = tour.start_thread().await {
        tour.note("open a second run", Verdict::Failed(format!("{error:#}")), started);
    }
    tour.call("take_branch", json!({"branch": branch})).await;
    let merge = json!({"number": number, "headSha": head, "method": "squash"});
    let has_added_folder = !tour.call("merge_pull_request", merge).await.is_null();
    if !has_added_folder {
        tour.call("update_pull_request", json!({"number": number, "state": "closed"})).await;
    }
    // GitHub may have deleted the merged branch by itself, so another one tries the tool.
    let spare = tour.call("create_branch", json!({"branch": format!("{name}-spare")})).await;
    tour.call("delete_branch", json!({"branch": spare["branch"]})).await;
    if tour.call("list_branches", json!({"limit": 100})).await.to_string().contains(&name)
        && tour.call("delete_branch", json!({"branch": branch})).await.is_null()
    {
        tour.report.left_behind.push(format!("the branch {name}"));
    }
    Merged { default_branch, has_added_folder }
}

async fn commits(tour: &mut Tour<'_>, branch: &Value, default_branch: &str) {
    let folder = tour.name.clone();
    let path = format!("{folder}/a.txt");
    let commit = |input| with(with(input, "branch", branch), "message", &json!("Add a test file"));
    let file = json!({"path": path, "content": FIRST_LINES});
    let first = tour.call("create_or_update_file", commit(file)).await;
    let files = json!([{"path": format!("{folder}/b.txt"), "content": "é\n"}]);
    tour.call("commit_files", commit(json!({"files": files}))).await;
    let at = if first.is_null() { &first } else { branch };
    tour.expect("get_file_content", json!({"path": path, "ref": at}), "three").await;
    tour.expect("get_tree", json!({"path": folder, "ref": at}), "a.txt").await;
    tour.expect("list_commits", json!({"ref": at}), "Add a test file").await;
    tour.call("get_commit", json!({"ref": at})).await;
    tour.expect("compare_refs", json!({"base": default_branch, "ref": at}), "a.txt").await;
    tour.expect("get_blame", json!({"path": path, "ref": at}), "Add a test file").await;

    let checkout = tour.call("checkout", json!({"branch": at})).await;
    let command = checkout["path"].as_str().map(|path| {
        format!("cd './{path}' && echo four >>{folder}/a.txt && git commit -qam 'Add a line'")
    });
    let edited = tour.call("shell", json!({"command": command})).await;
    tour.call("status", json!({})).await;
    tour.call("push_branch", json!({"branch": if edited.is_null() { &edited } else { branch }}))
        .await;
}

/// Returns the pull request's head.
async fn review(tour: &mut Tour<'_>, branch: &Value, number: &Value) -> Value {
    let about = |input| with(input, "number", number);
    let title = format!("{}: add a folder", tour.name);
    tour.call("upsert_pull_request", json!({"branch": branch, "title": title})).await;
    tour.call("update_pull_request", about(json!({"body": "A test."}))).await;
    tour.call("mark_pull_request_ready", about(json!({}))).await;
    tour.call("comment_pull_request", about(json!({"body": "A comment"}))).await;
    tour.call("list_pull_requests", json!({"branch": branch})).await;
    let head = tour.expect("get_pull_request", about(json!({})), &title).await["headSha"].take();
    tour.expect("list_pull_request_files", about(json!({})), "a.txt").await;
    tour.call("checkout_pull_request", about(json!({"headSha": head}))).await;

    let path = format!("{}/a.txt", tour.name);
    let lines = json!({"path": path, "startLine": 1, "line": 2, "body": "On two lines"});
    let summary =
        json!({"headSha": head, "event": "COMMENT", "body": "A review", "comments": [lines]});
    tour.call("create_pull_request_review", about(summary)).await;
    let line = json!({"headSha": head, "path": path, "line": 3, "body": "On one line"});
    tour.call("create_review_comment", about(line)).await;
    tour.call("list_pull_request_reviews", about(json!({}))).await;
    let threads = tour.call("get_pull_request_review_threads", about(json!({}))).await;
    let thread = &threads["data"][0]["threadId"];
    tour.call("reply_to_review_comment", json!({"threadId": thread, "body": "A reply"})).await;
    tour.call("resolve_review_thread", json!({"threadId": thread})).await;
    match &tour.options.reviewer {
        Some(login) => {
            tour.call("request_reviewers", about(json!({"reviewers": [login]}))).await;
        }
        None => tour.skip(&["request_reviewers"], "give --reviewer"),
    }
    tour.call("get_pull_request_checks", about(json!({}))).await;
    tour.call("wait_for_checks", json!({"ref": head, "timeoutSeconds": 1})).await;
    head
}

async fn workflows(tour: &mut Tour<'_>) {
    tour.call("list_workflows", json!({})).await;
    let Some(workflow) = &tour.options.workflow else {
        let needing_a_run = [
            "trigger_workflow",
            "list_workflow_runs",
            "get_workflow_run",
            "cancel_workflow_run",
            "rerun_workflow_run",
            "list_workflow_jobs",
            "get_job_logs",
        ];
        return tour.skip(&needing_a_run, "give --workflow");
    };
    let newest = |runs: &Value| runs["data"][0]["runId"].clone();
    let runs = json!({"workflow": workflow});
    let before = newest(&tour.call("list_workflow_runs", runs.clone()).await);
    let is_started = !tour.call("trigger_workflow", runs.clone()).await.is_null();
    let has_new = |runs: &Value| !is_started || newest(runs) != before;
    let started = newest(&tour.call_until("list_workflow_runs", runs, has_new).await);
    // An earlier run is somebody else's, and is only read.
    let own = json!({"runId": if is_started { &started } else { &Value::Null }});
    tour.call("cancel_workflow_run", own.clone()).await;
    tour.expect("get_workflow_run", own.clone(), "completed").await;
    tour.call("rerun_workflow_run", own.clone()).await;
    tour.call("cancel_workflow_run", own).await;
    // A run that is cancelled at once has no log.
    let ended = json!({"workflow": workflow, "state": "success"});
    let ended = newest(&tour.call("list_workflow_runs", ended).await);
    let jobs = tour.call("list_workflow_jobs", json!({"runId": ended})).await;
    tour.call("get_job_logs", json!({"jobId": jobs["data"][0]["jobId"]})).await;
}

//! A call of each GitHub tool, and more where the input changes what it must ask.

use serde_json::json;
use system_tests::text;

use super::Counter;

const DEEP_FILE: &str = "src/net/http/client.rs";

pub(super) async fn make(tour: &Counter) {
    let files = [("AGENTS.md", "Be brief.\n"), ("README.md", "# App\n"), (DEEP_FILE, "one\n")];
    tour.world.app.commit("main", "Start", files);
    // First, since a public write needs a person once the thread has read something private.
    account(tour).await;
    tour.record("Opening a run", tour.world.open_run(&tour.run.agent)).await;
    issues(tour).await;
    code(tour).await;
    pull_requests(tour).await;
    git(tour).await;
    workflows(tour).await;
}

async fn issues(tour: &Counter) {
    let number = tour.call("create_issue", json!({"title": "It crashes"})).await["number"].take();
    for (title, mut input) in [
        ("comment_issue", json!({"body": "On it."})),
        ("get_issue", json!({})),
        ("get_issue, with comments", json!({"comments": true})),
        ("list_issue_comments", json!({})),
        ("add_labels", json!({"labels": ["bug"]})),
        ("remove_label", json!({"label": "bug"})),
        ("update_issue", json!({"title": "It crashes on start"})),
        ("close_issue", json!({})),
    ] {
        input["number"] = number.clone();
        tour.call(title, input).await;
    }
    tour.call("list_issues", json!({})).await;
    tour.call("list_labels", json!({})).await;
    tour.call("list_milestones", json!({})).await;
    tour.call("search_issues", json!({"query": "crashes"})).await;
}

async fn code(tour: &Counter) {
    let app = &tour.world.app;
    let unmerged = app.commit("idea", "Try", [("idea.txt", "one\n")]);
    app.write("large.txt", "line\n".repeat(300_000));
    for (title, input) in [
        ("get_repository", json!({})),
        ("list_branches", json!({})),
        ("get_tree", json!({})),
        ("list_commits", json!({})),
        ("get_commit", json!({"ref": "idea"})),
        ("compare_refs", json!({"base": "main", "ref": "idea"})),
        ("get_blame", json!({"path": DEEP_FILE})),
        ("get_file_content, over 1 MB", json!({"path": "large.txt"})),
        ("create_draft_release", json!({"tag": "v1"})),
        ("list_releases", json!({})),
        ("search_code", json!({"query": "brief"})),
        ("search_repositories", json!({"query": "app"})),
        ("create_branch", json!({"branch": "novo/fix"})),
        ("create_branch, from a named base", json!({"branch": "novo/other", "base": "main"})),
        ("create_branch, from a commit", json!({"branch": "novo/adopted", "base": unmerged})),
    ] {
        tour.call(title, input).await;
    }

    tour.call("delete_branch", json!({"branch": "novo/other"})).await;

    let old = tour.call("get_file_content", json!({"path": DEEP_FILE})).await;
    let file = |path| json!({"path": path, "content": "two\n"});
    let mut replacement = file(DEEP_FILE);
    replacement["sha"] = old["sha"].clone();
    let several = [DEEP_FILE, "README.md", "src/new.rs"]
        .map(|path| json!({"path": path, "content": "three\n"}));
    let many: Vec<_> = (0..30).map(|index| format!("{index}/a.txt")).collect();
    // Folders with equal contents would be one tree, which is read once.
    let each = |content| {
        let file = |path| json!({"path": path, "content": format!("{content} {path}")});
        many.iter().map(file).collect::<Vec<_>>()
    };
    for (title, mut input) in [
        ("create_or_update_file, new at the root", file("NEWS.md")),
        ("create_or_update_file, three folders deep", replacement),
        ("commit_files, 3 down to three folders deep", json!({"files": several})),
        ("commit_files, 30 new", json!({"files": each("one")})),
        ("commit_files, 30 in 30 folders", json!({"files": each("two")})),
    ] {
        (input["branch"], input["message"]) = (json!("novo/fix"), json!("Edit"));
        tour.call(title, input).await;
    }
}

async fn pull_requests(tour: &Counter) {
    let app = &tour.world.app;
    tour.call("create_pull_request", json!({"branch": "idea", "title": "Idea"})).await;
    let take =
        async || tour.run.call_as("take", "github_take_branch", json!({"branch": "idea"})).await;
    tour.world.approve(text(&take().await["approvalId"])).await;
    assert_eq!(tour.record("take_branch, once approved", take()).await["status"], "completed");
    let upsert = |title| json!({"branch": "novo/fix", "title": title});
    tour.call("upsert_pull_request, opening", upsert("Fix")).await;
    let opened = tour.call("upsert_pull_request, editing", upsert("A fix")).await;
    let pull = app.pull_request(opened["number"].as_u64().expect("a number"));
    let (head, thread) = (pull.head_sha(), pull.start_thread("owner", "NEWS.md", 1, "Why?").id);
    app.set_check_run(&head, "test", "success");
    tour.call("wait_for_checks", json!({"ref": head, "timeoutSeconds": 1})).await;
    tour.call("list_pull_requests", json!({})).await;
    tour.call("reply_to_review_comment", json!({"threadId": thread, "body": "Because."})).await;
    tour.call("resolve_review_thread", json!({"threadId": thread})).await;
    for (title, mut input) in [
        ("comment_pull_request", json!({"body": "Ready."})),
        ("get_pull_request", json!({})),
        ("get_pull_request, with comments", json!({"comments": true})),
        ("list_pull_request_files", json!({})),
        ("get_pull_request_checks", json!({})),
        ("get_pull_request_review_threads", json!({})),
        ("update_pull_request", json!({"title": "The fix"})),
        ("update_pull_request, with a base", json!({"base": "main"})),
        ("add_labels, to a pull request", json!({"labels": ["bug"]})),
        ("list_issue_comments, of a pull request", json!({})),
        ("request_reviewers", json!({"reviewers": ["owner"]})),
        ("create_pull_request_review", json!({"headSha": head, "body": "Fine."})),
        (
            "create_review_comment",
            json!({"headSha": head, "path": "NEWS.md", "line": 1, "body": "So."}),
        ),
        ("mark_pull_request_ready", json!({})),
        ("list_pull_request_reviews", json!({})),
        ("checkout_pull_request", json!({})),
        ("merge_pull_request", json!({"headSha": head})),
    ] {
        input["number"] = json!(pull.number());
        tour.call(title, input).await;
    }
}

async fn git(tour: &Counter) {
    let branch = || json!({"branch": "novo/pushed"});
    tour.call("checkout, with new commits", json!({"ref": "main", "branch": "novo/pushed"})).await;
    tour.call("checkout, with nothing new", branch()).await;
    tour.call("status", json!({})).await;
    tour.run.shell("cd app; echo more >>README.md; git commit -qam Edit").await;
    tour.call("push_branch", branch()).await;
}

async fn workflows(tour: &Counter) {
    let workflow = tour.world.app.add_workflow("CI", "ci.yml");
    let [failed, going] =
        ["failure", "in_progress"].map(|state| workflow.add_run("owner", "main", state));
    let job = failed.add_job("test", "failure", "error: it crashes\n");
    for (title, input) in [
        ("list_workflows", json!({})),
        ("list_workflow_runs", json!({"workflow": "ci.yml"})),
        ("get_workflow_run", json!({"runId": failed.id()})),
        ("list_workflow_jobs", json!({"runId": failed.id()})),
        ("get_job_logs", json!({"jobId": job})),
        ("trigger_workflow", json!({"workflow": "ci.yml"})),
        ("trigger_workflow, on a named ref", json!({"workflow": "ci.yml", "ref": "main"})),
        ("cancel_workflow_run", json!({"runId": going.id()})),
        ("rerun_workflow_run", json!({"runId": failed.id()})),
    ] {
        tour.call(title, input).await;
    }
}

async fn account(tour: &Counter) {
    let files = |content| json!({"files": [{"path": "notes.md", "content": content}]});
    let gist = tour.call("create_gist", files("One")).await;
    tour.call("list_gists", json!({})).await;
    for (title, mut input) in [
        ("get_gist", json!({})),
        ("update_gist", files("Two")),
        ("comment_gist", json!({"body": "See this."})),
        ("list_gist_comments", json!({})),
        ("delete_gist", json!({})),
    ] {
        input["gistId"] = gist["gistId"].clone();
        tour.call(title, input).await;
    }
    tour.call("create_repository", json!({"name": "new", "owner": "acme"})).await;
    tour.call("fork_repository", json!({"name": "copy", "owner": "acme"})).await;
}

//! Each write command of the real `gh`, with its usual flags.

use super::*;

#[tokio::test]
async fn an_issue_is_opened_edited_closed_and_reopened() {
    let scene = Scene::start("never").await;
    let url = scene.gh("gh issue create -t Typo -b Text -l bug -a ann -m v1").await;
    assert!(url.ends_with("/acme/app/issues/3"), "{url}");
    let issue = scene.world.app.issue(3);
    assert_eq!([issue.title(), issue.body(), issue.milestone().unwrap()], ["Typo", "Text", "v1"]);
    assert_eq!([issue.labels(), issue.assignees()], [["bug"], ["ann"]]);

    let printed = scene.gh("gh issue comment 3 -b Seen
        gh issue edit 3 -t Typos -b More --add-label docs --remove-label bug --add-assignee bob --remove-assignee ann
        gh issue close 3 -c Dropped --reason 'not planned'").await;
    assert_says(&printed, "issues/3#issuecomment-");
    assert_eq!([issue.title(), issue.body()], ["Typos", "More"]);
    assert_eq!([issue.labels(), issue.assignees()], [["docs"], ["bob"]]);
    assert_eq!([&issue.json()["state"], &issue.json()["state_reason"]], ["closed", "not_planned"]);

    scene.gh("gh issue reopen 3 -c Back; gh issue edit 3 -b '' --remove-milestone --remove-assignee bob").await;
    assert!(issue.is_open() && issue.body().is_empty());
    assert!(issue.milestone().is_none() && issue.assignees().is_empty());
    assert_eq!(bodies(&issue), ["Seen", "Dropped", "Back"]);
}

#[tokio::test]
async fn a_pull_request_goes_from_a_draft_to_a_merge() {
    let scene = Scene::start("never").await;
    let app = &scene.world.app;
    scene.push_branch().await;
    let url =
        scene.gh("gh pr create -H novo/fix -t Fix -b Text -d -l bug -a ann -r bob -m v1").await;
    assert!(url.ends_with("/acme/app/pull/3"), "{url}");
    let (pull, issue) = (app.pull_request(3), app.issue(3));
    assert!(pull.is_draft() && issue.milestone().unwrap() == "v1");
    assert_eq!(
        [issue.labels(), issue.assignees(), pull.requested_reviewers()],
        [["bug"], ["ann"], ["bob"]]
    );
    assert_says(&scene.fails("gh pr create -H novo/fix -t Other -b Text").await, "already exists");

    scene.gh("gh pr comment 3 -b Ready
        gh pr edit 3 -t Fixed --add-label docs --remove-label bug --add-reviewer ann --remove-reviewer bob --remove-assignee ann --remove-milestone
        gh pr ready 3").await;
    assert!(!pull.is_draft() && issue.title() == "Fixed");
    assert!(issue.assignees().is_empty() && issue.milestone().is_none());
    assert_eq!([issue.labels(), pull.requested_reviewers()], [["docs"], ["ann"]]);
    scene.gh("gh pr ready 3 --undo").await;
    assert!(pull.is_draft());

    // The thread's own push needs no second look.
    scene.push_file("more.txt").await;
    scene.gh("gh pr ready 3; gh pr merge 3 --squash -d -t Subject -b Body -R acme/app").await;
    assert!(pull.merge_commit().is_some() && app.branch(BRANCH).is_none());
    let merge = scene.world.github.requests_to("PUT", "/repos/**").pop().unwrap().json();
    assert_eq!(
        [&merge["merge_method"], &merge["commit_title"], &merge["commit_message"]],
        ["squash", "Subject", "Body"]
    );
}

#[tokio::test]
async fn a_persons_pull_request_is_reviewed_discussed_and_closed() {
    let scene = Scene::start("never").await;
    let pull = scene.world.app.pull_request(PULL);
    let resolved = scene.gh(r#"gh pr review 2 -r -b 'Not yet'; gh pr review 2 -c -b Hm; gh pr review 2 -a
        C=repos/acme/app/pulls/2/comments
        id=$(gh api $C -f body=Why -f path=a.txt -F line=2 -F start_line=1 --jq .id)
        gh api $C/$id/replies -f body=Because --silent
        gh api $C -f body=Fine -F in_reply_to=$id --silent
        thread=$(gh api graphql --jq .data.repository.pullRequest.reviewThreads.nodes[0].id \
          -f query='{repository(owner:"acme",name:"app"){pullRequest(number:2){reviewThreads(first:1){nodes{id}}}}}')
        gh api graphql --silent -f t=$thread -f query='mutation($t:ID!){addPullRequestReviewThreadReply(input:{pullRequestReviewThreadId:$t,body:"Done"}){comment{id url}}}'
        gh api graphql -f t=$thread -f query='mutation($t:ID!){resolveReviewThread(input:{threadId:$t}){thread{isResolved}}}'
        gh pr close 2 -c Later"#).await;
    assert_says(&resolved, r#""isResolved":true"#);
    let states: Vec<_> = pull.reviews().into_iter().map(|review| review.state).collect();
    assert_eq!(states[..3], ["CHANGES_REQUESTED", "COMMENTED", "APPROVED"]);
    let thread = scene.key.get("/api/v3/repos/acme/app/pulls/2/comments").await.ok();
    let said: Vec<_> = thread.as_array().unwrap().iter().map(|it| text(&it["body"])).collect();
    assert_eq!(said, ["Why", "Because", "Fine", "Done"]);
    assert_eq!(thread[0]["start_line"], 1);

    let issue = scene.world.app.issue(PULL);
    assert!(!issue.is_open() && bodies(&issue) == ["Later"]);
    scene.world.app.set_branch("next", "main");
    scene.gh("gh pr reopen 2").await;
    assert!(issue.is_open());
    assert_says(&scene.fails("gh pr edit 2 -B next").await, "base");
    assert_eq!(pull.base(), "main");
}

#[tokio::test]
async fn workflows_are_started_repeated_and_cancelled() {
    let scene = Scene::start("never").await;
    let workflow = scene.world.app.add_workflow("CI", "ci.yml");
    let [all, failed] = [(); 2].map(|()| workflow.add_run("owner", "main", "failure"));
    failed.add_job("build", "failure", "");
    let script = format!(
        "gh run rerun {}; gh run rerun {1} --failed; gh run cancel {1}; gh workflow run ci.yml -f level=high",
        all.id(),
        failed.id()
    );
    scene.gh(&script).await;
    assert_eq!([all.attempt(), failed.attempt()], [2, 2]);
    for end in ["rerun-failed-jobs", "cancel"] {
        let path = format!("/repos/acme/app/actions/runs/{}/{end}", failed.id());
        assert_eq!(scene.world.github.requests_to("POST", &path).len(), 1);
    }
    assert!(workflow.runs().iter().any(|run| run.inputs() == json!({"level": "high"})));
}

#[tokio::test]
async fn a_clones_branch_is_opened_merged_and_deleted_without_naming_it() {
    let scene = Scene::start("never").await;
    let script = "unset GH_REPO; git clone -q https://github.com/acme/app; cd app
        git switch -qc novo/fix; echo a >fix.txt; git add .; git commit -qm Fix
        git push -qu origin novo/fix; gh pr create --fill
        gh pr merge --squash -d; git branch --show-current; cat fix.txt";
    assert!(scene.gh(script).await.ends_with("main\na"));
    assert_eq!(scene.world.app.issue(3).title(), "Fix");
    assert_eq!(scene.world.app.branch(BRANCH), None);
}

#[tokio::test]
async fn gh_drafts_a_release_and_closes_a_duplicate() {
    let scene = Scene::start("never").await;
    let url =
        scene.gh("gh release create v1 --draft --title One --notes Faster. --target theirs").await;
    let release = scene.world.app.releases().remove(0);
    let fields =
        ["html_url", "draft", "name", "body", "target_commitish"].map(|name| &release[name]);
    assert_eq!(json!(fields), json!([url, true, "One", "Faster.", "theirs"]));

    let copy = scene.world.app.open_issue("reporter", "The same crash", "");
    scene.gh("gh issue close 3 --duplicate-of 1").await;
    assert_eq!(copy.duplicate_of(), Some(ISSUE));
}

#[tokio::test]
async fn gh_fails_if_github_drops_part_of_a_write() {
    let scene = Scene::start("never").await;
    let said =
        scene.fails("gh api repos/acme/app/issues/1/assignees -f 'assignees[]=reporter'").await;
    assert_says(&said, "GitHub did not apply: assignee reporter");
}

#[tokio::test]
async fn gh_api_pages_issues_by_cursor_and_reads_the_rate_limit() {
    let scene = Scene::start("never").await;
    scene.world.github.limit_issue_pages(0);
    scene.world.app.open_issue("reporter", "Another", "");
    assert_eq!(
        scene.gh("gh api --paginate 'repos/acme/app/issues?per_page=1' -q '.[].number'").await,
        "3\n2\n1"
    );
    assert_eq!(scene.gh("gh api rate_limit -q .resources.core.limit").await, "5000");
}

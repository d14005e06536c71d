//! Pushing, with guard cases 3 (names), 5 (compare-and-swap) and 7 (what is reported).

use github_sim::Fault;

use super::*;

#[tokio::test]
async fn a_push_moves_one_branch_on_a_token_for_one_repository() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    let mut expected = world.app.refs();
    thread.publish("novo/fix").await;
    world.github.take_requests();
    expected.insert("refs/heads/novo/fix".into(), thread.publish("novo/fix").await);
    assert_eq!(world.app.refs(), expected);
    assert_eq!(world.app.read("novo/fix", "notes.txt").unwrap(), b"line\nline\n");

    let (api, git): (Vec<_>, Vec<_>) = world
        .github
        .requests()
        .into_iter()
        .partition(|request| request.host == github_sim::Host::Api);
    let [listing, push] = &git[..] else { panic!("a warm push takes two git requests") };
    let [visibility] = &api[..] else { panic!("the private checkout calls for one look at it") };
    assert!(push.header("content-length").is_some() && push.header("transfer-encoding").is_none());
    for (request, level) in [(visibility, "read"), (listing, "read"), (push, "write")] {
        let scope = request.scope().unwrap();
        assert_eq!(scope.repository_ids, Some(vec![world.app.id()]));
        assert_eq!(scope.permissions.to_string(), format!("contents:{level} metadata:read"));
    }
    assert_eq!(thread.sh("git diff --quiet HEAD origin/novo/fix; echo tracked").await, "tracked");
}

#[tokio::test]
async fn a_name_outside_the_rules_is_refused() {
    let world = world().await;
    world.app.set_branch("novo/trunk", "main");
    world.app.set_branch("novo/release", "main");
    world.app.set_default_branch("novo/trunk");
    let thread =
        Thread::with_policy(&world, json!({"baseBranches": ["main", "novo/release"]})).await;
    thread.publish("novo/fix").await;
    thread.commit("notes.txt").await;
    let names = "fix|novo-x|novo|novo/|main|novo/release|novo/trunk|novo/TRUNK|refs/tags/novo/v1|\
                 refs/heads/novo/a|novo/a..b|novo/../main|novo/a@{1}|novo/a:main|:novo/fix|novo/a b|\
                 novo/a\0b|novo/a\nb|-novo/a|+novo/a|novo/*|novo/a.lock|novo/FIX|novo/\u{202e}a";
    for name in names.split('|') {
        thread.refused_to(name, "branch_not_allowed").await;
    }
    assert_has(&thread.refused_to("fix", "branch_not_allowed").await, "branchPrefix");
}

#[tokio::test]
async fn a_branch_that_moved_is_refused_until_its_new_commits_are_taken_in() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.checkout(json!({"branch": "novo/fix"})).await;
    thread.publish("novo/fix").await;
    world.app.commit("novo/fix", "Fix a typo", [("typo.txt", "fixed\n")]);
    thread.commit("notes.txt").await;
    thread.refused_to("novo/fix", "head_moved").await;
    thread.refused(json!({"branch": "novo/fix", "force": true}), "head_moved").await;

    thread.checkout(json!({"branch": "novo/fix"})).await;
    thread.sh("git rebase -q origin/novo/fix").await;
    assert_eq!(thread.push("novo/fix").await["commits"], 1);
    assert!(world.app.read("novo/fix", "typo.txt").is_some());
}

#[tokio::test]
async fn a_branch_that_someone_rewound_or_deleted_is_not_put_back() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.publish("novo/fix").await;
    world.app.set_branch("novo/fix", "main");
    thread.refused_to("novo/fix", "head_moved").await;
    world.app.delete_branch("novo/fix");
    assert_has(&thread.refused_to("novo/fix", "head_moved").await, "deleted");
}

#[tokio::test]
async fn a_branch_that_changes_between_the_check_and_the_send_keeps_that_change() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.publish("novo/moved").await;
    thread.publish("novo/deleted").await;
    thread.commit("notes.txt").await;
    for (branch, code) in [
        ("novo/moved", "head_moved"),
        ("novo/deleted", "head_moved"),
        ("novo/created", "branch_not_owned"),
    ] {
        let held = world.github.inject(Fault::on("POST", PUSHES).hold());
        let meddle = async {
            held.reached().await;
            match branch {
                "novo/deleted" => world.app.delete_branch(branch),
                _ => world.app.set_branch(branch, "main"),
            }
            let refs = world.app.refs();
            held.release();
            refs
        };
        let (_, refs) =
            tokio::join!(thread.run.failed(PUSH, json!({"branch": branch}), code), meddle);
        assert_eq!(world.app.refs(), refs);
    }
}

#[tokio::test]
async fn a_rewrite_needs_force_and_its_approval_says_so() {
    let world = world().await;
    let thread = Thread::with(&world, json!({})).await;
    thread.commit("notes.txt").await;
    thread.push_approved("first", json!({"branch": "novo/fix"})).await;
    let amended = thread.sh("git commit -q --amend -m Better; git rev-parse HEAD").await;
    assert_has(&thread.refused_to("novo/fix", "invalid_input").await, "force");

    let forced = json!({"branch": "novo/fix", "force": true});
    let approval = thread.approval("second", forced.clone()).await;
    assert_has(text(&approval["summary"]), "rewrites the branch");
    assert_eq!(approval["preview"]["rewrite"], true);
    thread.push_approved("second", forced).await;
    assert_eq!(world.app.branch("novo/fix"), Some(amended));
}

#[tokio::test]
async fn an_approval_names_force_even_while_nothing_would_be_dropped() {
    let world = world().await;
    let thread = Thread::with(&world, json!({})).await;
    thread.commit("notes.txt").await;
    let approval = thread.approval("push", json!({"branch": "novo/fix", "force": true})).await;
    assert_has(text(&approval["summary"]), "may rewrite the branch");
}

#[tokio::test]
async fn an_approval_does_not_cover_a_head_that_changed_after_it() {
    let world = world().await;
    let thread = Thread::with(&world, json!({})).await;
    let (input, before) = (json!({"branch": "novo/fix"}), world.app.refs());
    let shown = thread.commit("harmless.txt").await;
    let first = thread.approval("push", input.clone()).await;
    assert_eq!(first["pinnedSha"], shown);
    world.approve(text(&first["id"])).await;

    let later = thread.commit("unseen.txt").await;
    let second = thread.approval("push", input).await;
    assert_ne!(second["id"], first["id"]);
    assert_eq!(second["pinnedSha"], later);
    assert_eq!(world.app.refs(), before);
    assert!(world.github.requests_to("POST", PUSHES).is_empty());
}

#[tokio::test]
async fn a_new_branch_reports_all_its_unpublished_ancestors_whatever_the_checkout_claims() {
    let world = world().await;
    let thread = Thread::with(&world, json!({})).await;
    let hidden = thread.commit("key.pem").await;
    let head = thread
        .sh("git update-ref refs/remotes/origin/main HEAD; git rm -q key.pem README.md
             git commit -qm 'PACK 0000PACK'; git rev-parse HEAD")
        .await;
    let input = json!({"branch": "novo/fix"});
    let preview = thread.approval("push", input.clone()).await["preview"].take();
    let commits = preview["commits"].as_array().unwrap().iter();
    let commits: Vec<_> =
        commits.map(|each| (text(&each["sha"]), text(&each["subject"]))).collect();
    assert_eq!(commits, [(&*head, "PACK 0000PACK"), (&*hidden, "Change key.pem")]);
    let files = json!([
        {"path": "README.md", "status": "removed"},
        {"path": "key.pem", "status": "added_then_removed"},
    ]);
    assert_eq!(preview["files"], files);
    thread.push_approved("push", input).await;
    assert_eq!(world.app.branch("novo/fix"), Some(head));
}

#[tokio::test]
async fn over_mcp_the_same_commit_replays_and_a_new_one_is_pushed() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    let push = async || {
        let result = thread.run.client.mcp_call(PUSH, json!({"branch": "novo/fix"})).await;
        assert!(!result.is_error, "{result:?}");
        world.github.requests_to("POST", PUSHES).len()
    };
    thread.commit("notes.txt").await;
    assert_eq!([push().await, push().await], [1, 1]);
    let second = thread.commit("notes.txt").await;
    assert_eq!(push().await, 2);
    assert_eq!(world.app.branch("novo/fix"), Some(second));
}

#[tokio::test]
async fn a_push_of_nothing_new_sends_nothing_and_says_to_commit() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    let commit = thread.publish("novo/fix").await;
    // It is no different once the branch has been merged.
    world.app.set_branch("main", &commit);
    let again = thread.run.completed(PUSH, json!({"branch": "novo/fix"})).await;
    assert_has(text(&again["text"]), "commit them");
    assert_eq!(world.github.requests_to("POST", PUSHES).len(), 1);
    assert_eq!(world.app.branch("novo/fix"), Some(commit));
}

#[tokio::test]
async fn a_push_is_not_replayed_once_its_branch_is_elsewhere() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    let clean = thread.commit("notes.txt").await;
    let forced = json!({"branch": "novo/fix", "force": true});
    let push = async || thread.run.client.mcp_call(PUSH, forced.clone()).await.text;
    world.github.inject(Fault::on("POST", PUSHES).after_applying().drop_connection());
    assert_has(&push().await, "outcome_unknown");
    assert_has(&push().await, "happened");

    thread.commit("secret.txt").await;
    push().await;
    thread.sh("git reset -q --hard HEAD~").await;
    assert_has(&push().await, "Rewrote");
    assert_eq!(world.app.branch("novo/fix"), Some(clean));
    assert_has(&push().await, "Replayed");
}

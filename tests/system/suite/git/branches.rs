//! A push publishes the branch that it names, and a fetch need not leave it.

use super::*;

impl Thread<'_> {
    /// Starts a local branch from the base, and returns its first commit.
    async fn work_on(&self, branch: &str) -> String {
        self.checkout(json!({"branch": branch})).await;
        self.commit(&format!("{branch}.txt")).await
    }
}

#[tokio::test]
async fn a_push_publishes_the_local_branch_of_its_name_wherever_head_is() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    let (a, b) = (thread.work_on("novo/a").await, thread.work_on("novo/b").await);
    // Git prefers a tag where only the short name is given.
    thread.sh("git tag novo/a HEAD").await;
    let call = thread.run.completed(PUSH, json!({"branch": "novo/a"})).await;
    assert_has(text(&call["text"]), "HEAD is elsewhere");
    thread.push("novo/b").await;
    assert_eq!([world.app.branch("novo/a"), world.app.branch("novo/b")], [Some(a), Some(b)]);
}

#[tokio::test]
async fn a_branch_of_a_second_worktree_is_published() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.work_on("novo/a").await;
    let b = thread
        .sh("git worktree add -q -b novo/b ../second main; cd ../second
             git commit -q --allow-empty -m B; git rev-parse HEAD")
        .await;
    assert_eq!(thread.push("novo/b").await["sha"], b);
}

#[tokio::test]
async fn two_clients_on_one_key_each_publish_their_own_branch() {
    let world = world().await;
    let agent = world.create_agent(world.agent_body(json!({"approval": "never"})).await).await;
    let (client, _) = world.key(json!({"role": "agent", "agentId": agent})).await;
    let call = async |tool, input| {
        let result = client.mcp_call(tool, input).await;
        assert!(!result.is_error, "{result:?}");
    };
    for name in ["a", "b"] {
        call(CHECKOUT, json!({"branch": format!("novo/{name}")})).await;
        let command = format!("cd app; touch {name}; git add -A; git commit -qm {name}");
        call("shell", json!({"command": command})).await;
    }
    for (name, other) in [("a", "b"), ("b", "a")] {
        let branch = format!("novo/{name}");
        call(PUSH, json!({"branch": branch})).await;
        assert!(
            world.app.read(&branch, name).is_some() && world.app.read(&branch, other).is_none()
        );
    }
}

#[tokio::test]
async fn head_stands_in_for_a_missing_local_branch_only_until_it_moves_to_other_work() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.publish("novo/a").await;
    let second = thread.commit("notes.txt").await;
    thread.sh("git switch -qc novo/b").await;
    thread.commit("other.txt").await;
    assert_has(&thread.refused_to("novo/a", "tool_failed").await, "git branch NAME COMMIT");
    thread.sh("git branch novo/a main").await;
    assert_eq!(thread.push("novo/a").await["sha"], second);
}

#[tokio::test]
async fn another_branchs_work_may_start_a_branch_but_not_go_onto_one_that_exists() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.work_on("novo/a").await;
    thread.push("novo/a").await;
    thread.sh("git branch -m kept; git switch -qc novo/b").await;
    let other = thread.commit("other.txt").await;
    for force in [false, true] {
        let refusal = thread.refused(json!({"branch": "novo/a", "force": force}), "tool_failed");
        assert_has(&refusal.await, "git branch NAME COMMIT");
    }
    assert_eq!(thread.push("novo/c").await["sha"], other);
    let more = thread.commit("more.txt").await;
    assert_eq!(thread.push("novo/c").await["sha"], more);
}

#[tokio::test]
async fn a_push_that_leaves_nothing_beyond_a_base_is_refused() {
    let world = world().await;
    world.app.commit("release", "Release", [("version.txt", "1\n")]);
    let thread = Thread::with_policy(&world, json!({"baseBranches": ["main", "release"]})).await;
    assert_has(&thread.refused_to("novo/a", "tool_failed").await, "commit them");
    let first = thread.work_on("novo/a").await;
    thread.publish("novo/a").await;
    let forced = json!({"branch": "novo/a", "force": true});
    for base in ["main", "release"] {
        thread.sh(&format!("git reset -q --hard origin/{base}")).await;
        let refusal = thread.refused(forced.clone(), "tool_failed").await;
        assert_has(&refusal, &format!("no commit that `{base}` lacks"));
    }
    thread.sh(&format!("git reset -q --hard {first}")).await;
    assert_eq!(thread.run.completed(PUSH, forced).await["output"]["sha"], first);
}

#[tokio::test]
async fn the_fetch_that_a_status_suggests_stays_on_the_branch_and_keeps_the_pull_request_whole() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    let mine = thread.work_on("novo/a").await;
    thread.push("novo/a").await;
    world.app.write("theirs.txt", "theirs\n");
    let status = thread.run.completed("github_status", json!({})).await;
    let (_, advice) = text(&status["text"]).split_once(CHECKOUT).unwrap();
    let input = serde_json::from_str(&advice[..=advice.find('}').unwrap()]).unwrap();

    let output = thread.checkout(input).await;
    let seen = ["branch", "sha", "source", "ahead", "behind"].map(|field| &output[field]);
    assert_eq!(json!(seen), json!(["novo/a", mine, "origin/main", 1, 1]));
    thread.sh("git rebase -q origin/main").await;
    thread.run.completed(PUSH, json!({"branch": "novo/a", "force": true})).await;
    for path in ["novo/a.txt", "theirs.txt"] {
        assert!(world.app.read("novo/a", path).is_some(), "{path}");
    }
}

#[tokio::test]
async fn a_fetch_takes_in_the_current_branch_too_and_touches_no_file() {
    let world = world().await;
    let run = world.run(json!({"approval": "never"})).await;
    let fetch = json!({"fetchOnly": true});
    assert_has(
        text(&run.failed(CHECKOUT, fetch.clone(), "tool_failed").await["message"]),
        "not checked out",
    );
    let thread = Thread::of(&world, run).await;
    let mine = thread.work_on("novo/a").await;
    thread.push("novo/a").await;
    let theirs = world.app.commit("novo/a", "Edit", [("README.md", "theirs\n")]);
    thread.sh("echo mine >README.md").await;
    thread.checkout(fetch.clone()).await;
    let seen = thread.sh("git rev-parse HEAD origin/novo/a; cat README.md").await;
    assert_eq!(seen, format!("{mine}\n{theirs}\nmine"));

    thread.sh("git switch -q --detach").await;
    let detached = thread.commit("notes.txt").await;
    assert_eq!(thread.checkout(fetch).await["sha"], detached);
}

#[tokio::test]
async fn a_checkout_that_leaves_a_branch_says_so() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.work_on("novo/a").await;
    let call = thread.run.completed(CHECKOUT, json!({})).await;
    assert_has(text(&call["text"]), "left the branch `novo/a`");
}

//! Branches and commits through the API.

use github_sim::{Fault, File};
use serde_json::{Value, json};
use system_tests::text;

use super::scene::{BRANCH, Scene};

const CREATE: &str = "github_create_branch";
const WRITE: &str = "github_create_or_update_file";
const COMMIT: &str = "github_commit_files";

fn file(path: &str, content: &str) -> Value {
    json!({"branch": BRANCH, "path": path, "content": content, "message": "Edit"})
}

fn with(mut input: Value, name: &str, value: impl Into<Value>) -> Value {
    input[name] = value.into();
    input
}

/// The same change for both tools that commit.
fn both(branch: &str, path: &str) -> [(&'static str, Value); 2] {
    let files = [json!({"path": path, "content": "a"})];
    [
        (WRITE, with(file(path, "a"), "branch", branch)),
        (COMMIT, json!({"branch": branch, "message": "Edit", "files": files})),
    ]
}

async fn on_own_branch() -> Scene {
    let scene = Scene::start().await;
    scene.done(CREATE, json!({"branch": BRANCH})).await;
    scene
}

#[tokio::test]
async fn a_branch_is_created_once_from_the_default_branch() {
    let scene = Scene::start().await;
    scene.write(CREATE, json!({"branch": BRANCH}), "contents:write").await;
    assert_eq!(scene.repo.branch(BRANCH), scene.repo.branch("main"));
    scene.refused(CREATE, json!({"branch": BRANCH}), "invalid_input").await;
    scene.refused(CREATE, json!({"branch": "novo/b", "base": "nothing"}), "github_not_found").await;
}

#[tokio::test]
async fn a_branch_starts_from_a_tag_or_a_commit_under_the_path_rules() {
    let scene = Scene::start().await;
    let old = scene.repo.branch("main").unwrap();
    scene.repo.tag("v1", &old);
    scene.repo.write("later.txt", "a");
    for (branch, base) in [("novo/tag", "v1"), ("novo/sha", &*old)] {
        scene.write(CREATE, json!({"branch": branch, "base": base}), "contents:write").await;
        assert_eq!(scene.repo.branch(branch).unwrap(), old);
    }
    let risky = scene.repo.commit("risky", "Edit CI", [(".github/workflows/ci.yml", "on: push")]);
    scene.refused(CREATE, json!({"branch": BRANCH, "base": risky}), "path_protected").await;
    let of_a_fork = json!({"branch": BRANCH, "base": "outsider:main"});
    scene.refused_unsent(CREATE, of_a_fork, "invalid_input").await;
}

#[tokio::test]
async fn a_branch_outside_the_prefix_is_refused_on_every_route() {
    let scene = Scene::start().await;
    for branch in ["main", "topic", "novo/../main", "refs/heads/novo/a"] {
        scene.refused_unsent(CREATE, json!({"branch": branch}), "branch_not_allowed").await;
        for (tool, input) in both(branch, "a.txt") {
            scene.refused_unsent(tool, input, "branch_not_allowed").await;
        }
    }
}

#[tokio::test]
async fn a_persons_or_another_threads_branch_is_refused_on_every_route() {
    let mut scene = on_own_branch().await;
    scene.repo.set_branch("novo/theirs", "main");
    scene.start_thread().await;
    for branch in [BRANCH, "novo/theirs"] {
        scene.refused(CREATE, json!({"branch": branch}), "branch_not_owned").await;
        for (tool, input) in both(branch, "a.txt") {
            scene.refused(tool, input, "branch_not_owned").await;
        }
    }
    scene.refused(WRITE, with(file("a", "a"), "branch", "novo/new"), "github_not_found").await;
}

#[tokio::test]
async fn a_protected_path_is_refused_until_the_setting_allows_it() {
    let mut scene = on_own_branch().await;
    let path = ".github/workflows/ci.yml";
    for spelling in [path, "./.GitHub/Workflows/ci.yml"] {
        for (tool, input) in both(BRANCH, spelling) {
            let refusal = scene.refused_unsent(tool, input, "path_protected").await;
            assert!(refusal.contains("protectedPaths"));
        }
    }
    let deletion = json!({"branch": BRANCH, "message": "Drop", "deletions": [path]});
    scene.refused_unsent(COMMIT, deletion, "path_protected").await;
    scene.configure(json!({"git": {"protectedPaths": []}})).await;
    scene.write(WRITE, file(path, "on: push"), "contents:write workflows:write").await;
}

#[tokio::test]
async fn a_branch_cannot_adopt_someone_elses_change_to_a_protected_path() {
    let scene = Scene::start().await;
    scene.repo.commit("risky", "Edit CI", [(".github/workflows/ci.yml", "on: push")]);
    scene.repo.commit("harmless", "Edit", [("a.txt", "a")]);
    scene.refused(CREATE, json!({"branch": BRANCH, "base": "risky"}), "path_protected").await;
    scene.write(CREATE, json!({"branch": BRANCH, "base": "harmless"}), "contents:write").await;
}

#[tokio::test]
async fn a_file_is_replaced_only_with_the_sha_from_reading_it() {
    let scene = on_own_branch().await;
    let read = scene.done("github_get_file_content", json!({"path": "README.md"})).await;
    let edit = |content| with(file("README.md", content), "sha", read.output["sha"].clone());
    scene.refused(WRITE, file("README.md", "Blind"), "invalid_input").await;
    let written = scene.write(WRITE, edit("First"), "contents:write").await;
    scene.refused(WRITE, edit("Stale"), "head_moved").await;

    let current = with(file("README.md", "Second"), "sha", written.output["sha"].clone());
    scene.done(WRITE, current).await;
    assert_eq!(scene.repo.read(BRANCH, "README.md").unwrap(), b"Second");
}

#[tokio::test]
async fn nothing_is_written_over_someone_elses_commit() {
    let scene = on_own_branch().await;
    let theirs = scene.repo.commit_as("writer", BRANCH, "Help", [("b.txt", "b")]);
    for (tool, input) in both(BRANCH, "a.txt") {
        scene.refused(tool, input, "head_moved").await;
    }
    assert_eq!(scene.repo.branch(BRANCH).unwrap(), theirs);
}

#[tokio::test]
async fn a_commit_that_slips_in_during_a_write_does_not_become_the_threads_own() {
    for (index, (method, path)) in
        [("PUT", "/repos/**"), ("POST", "/graphql")].into_iter().enumerate()
    {
        let scene = on_own_branch().await;
        let (tool, input) = both(BRANCH, "a.txt")[index].clone();
        let held = scene.github().inject(Fault::on(method, path).hold());
        let (call, ()) = tokio::join!(scene.call(tool, input), async {
            held.reached().await;
            scene.repo.commit_as("writer", BRANCH, "Slip in", [("b.txt", "b")]);
            held.release();
        });
        assert!(
            call.text.contains(["Another commit reached", "has just moved"][index]),
            "{}",
            call.text
        );
        scene.refused(WRITE, file("c.txt", "c"), "head_moved").await;
    }
}

#[tokio::test]
async fn content_is_base64_only_when_it_says_so() {
    let scene = on_own_branch().await;
    scene.done(WRITE, with(file("bytes", "AP8Q"), "encoding", "base64")).await;
    scene.done(WRITE, file("text", "AP8Q")).await;
    scene.done(WRITE, file("empty", "")).await;
    assert_eq!(scene.repo.read(BRANCH, "bytes").unwrap(), [0x00, 0xff, 0x10]);
    assert_eq!(scene.repo.read(BRANCH, "text").unwrap(), b"AP8Q");
    assert_eq!(scene.repo.read(BRANCH, "empty").unwrap(), b"");
    scene
        .refused_unsent(WRITE, with(file("bad", "A!"), "encoding", "base64"), "invalid_input")
        .await;
}

#[tokio::test]
async fn a_write_through_a_link_is_refused_and_names_the_real_file() {
    let scene = Scene::start().await;
    let files = [
        ("AGENTS.md", File::from("Rules")),
        ("CLAUDE.md", File::Symlink("AGENTS.md".into())),
        ("ci", File::Symlink(".github/workflows".into())),
        ("docs/a.md", "a".into()),
    ];
    scene.repo.commit("main", "Add", files);
    scene.done(CREATE, json!({"branch": BRANCH})).await;
    let faults = [
        ("CLAUDE.md", "link to `AGENTS.md`"),
        ("ci/ci.yml", "link to `.github/workflows`"),
        ("docs", "is a directory"),
        ("AGENTS.md/a", "not a directory"),
        (".git/config", "not a path"),
    ];
    for (path, fault) in faults {
        for (tool, input) in both(BRANCH, path) {
            let refusal = scene.refused(tool, input, "invalid_input").await;
            assert!(refusal.contains(fault), "{refusal}");
        }
    }
}

#[tokio::test]
async fn several_files_change_in_one_commit_that_github_signs() {
    let scene = Scene::start().await;
    scene.repo.write("run.sh", File::Executable("true".into()));
    scene.repo.require_signed_commits();
    scene.done(CREATE, json!({"branch": BRANCH})).await;
    let files = json!([{"path": "src/a.rs", "content": "a"}, {"path": "src/b.rs", "content": "b"}]);
    let input = json!({"branch": BRANCH, "message": "Move\n\nWhy.", "files": files});
    scene
        .write(COMMIT, with(input.clone(), "deletions", json!(["README.md"])), "contents:write")
        .await;
    assert_eq!(scene.repo.read(BRANCH, "src/b.rs").unwrap(), b"b");
    assert_eq!(scene.repo.read(BRANCH, "README.md"), None);
    scene.done(WRITE, file("c.txt", "c")).await;

    for deletion in ["src/a.rs", "missing"] {
        scene
            .refused(COMMIT, with(input.clone(), "deletions", json!([deletion])), "invalid_input")
            .await;
    }
    scene.refused_unsent(COMMIT, with(input, "files", json!([])), "invalid_input").await;
    let [_, (_, executable)] = both(BRANCH, "run.sh");
    assert!(scene.refused(COMMIT, executable, "invalid_input").await.contains(WRITE));
}

#[tokio::test]
async fn an_approver_sees_the_diff_of_a_file_write() {
    let mut scene = on_own_branch().await;
    scene.configure(json!({"approval": "always"})).await;
    let files = [
        json!({"path": "README.md", "content": "# Widgets\nMore\n"}),
        json!({"path": "long.txt", "content": "line\n".repeat(20_000)}),
        json!({"path": "short.txt", "content": "Short\n"}),
    ];
    let approval =
        scene.asked(COMMIT, json!({"branch": BRANCH, "message": "Edit", "files": files})).await;
    let diff = text(&approval["preview"]["diff"]);
    let first = "diff --git a/README.md b/README.md\n@@ -1 +1,2 @@\n # Widgets\n+More\n";
    assert!(diff.starts_with(first) && diff.ends_with("new file\n@@ -0,0 +1 @@\n+Short\n"));
    assert!(text(&approval["preview"]["notShown"][0]).starts_with("long.txt: cut for size"));
}

#[tokio::test]
async fn old_contents_are_not_read_when_nobody_is_asked() {
    let scene = on_own_branch().await;
    let read = scene.done("github_get_file_content", json!({"path": "README.md"})).await;
    let [(_, write), commit] = both(BRANCH, "README.md");
    for (tool, input) in [(WRITE, with(write, "sha", read.output["sha"].clone())), commit] {
        let requests = scene.done(tool, input).await.requests;
        let mut reads = requests.iter().filter(|request| request.method == "GET");
        assert!(!reads.any(|request| request.path.contains("/contents/")), "{tool}");
    }
}

#[tokio::test]
async fn lost_branch_and_file_writes_are_recovered_and_the_thread_carries_on() {
    let scene = Scene::start().await;
    scene
        .recovers(CREATE, json!({"branch": BRANCH}), Fault::on("POST", "/repos/*/*/git/refs"))
        .await;
    let written =
        scene.recovers(WRITE, file("src/a.txt", "a"), Fault::on("PUT", "/repos/**")).await;
    assert_eq!(written.output["headSha"], scene.repo.branch(BRANCH).unwrap());
    let [_, (_, input)] = both(BRANCH, "src/b.txt");
    scene.recovers(COMMIT, input, Fault::on("POST", "/graphql")).await;
    scene.done(WRITE, file("c.txt", "c")).await;
}

//! The diff in a push's approval.

use super::*;

impl Thread<'_> {
    /// The approval of a push of what `script` commits.
    pub(super) async fn approval_after(&self, script: &str) -> Value {
        self.sh(script).await;
        self.approval("push", json!({"branch": "novo/fix"})).await
    }
}

#[tokio::test]
async fn the_diff_shows_each_commits_message_and_changes_in_the_cli_too() {
    let world = world().await;
    let thread = Thread::with(&world, json!({})).await;
    let script = "echo hunter2 >key.pem; git add .; git commit -qm First -m 'The reason'
         git rm -q key.pem; git mv README.md café.md; git commit -qm Second";
    let approval = thread.approval_after(script).await;
    let diff = text(&approval["preview"]["diff"]);
    let expected = ["    The reason", "+hunter2", "    Second", "rename to café.md", "-hunter2"];
    assert_eq!(diff.lines().filter(|line| expected.contains(line)).collect::<Vec<_>>(), expected);
    assert_eq!(approval["preview"]["notShown"], json!([]));
    assert_eq!(approval["preview"]["publishesSecret"], false);

    let settings = world.server.settings.clone().with("NOVO_URL", &world.server.url);
    let admin = settings.with("NOVO_API_KEY", world.admin.bearer.as_ref().unwrap());
    let shown = admin.stdout(&["approvals", "show", text(&approval["id"])]).await;
    assert_has(&shown, "    | @@ -0,0 +1 @@\n    | +hunter2\n");
}

#[tokio::test]
async fn no_attribute_or_setting_of_the_checkout_changes_the_diff() {
    let world = world().await;
    let thread = Thread::with(&world, json!({})).await;
    let script = "printf '*.sh -diff\n*.py diff=quiet\n' | tee .gitattributes >.git/info/attributes
         git config diff.quiet.textconv true; git config diff.external true
         echo shell >a.sh; echo python >b.py; git add .; git commit -qm Hide";
    let approval = thread.approval_after(script).await;
    for line in ["\n+shell\n", "\n+python\n"] {
        assert_has(text(&approval["preview"]["diff"]), line);
    }
}

#[tokio::test]
async fn a_merge_shows_what_its_author_added_and_not_what_is_published() {
    let world = world().await;
    let thread = Thread::with(&world, json!({})).await;
    thread.commit("notes.txt").await;
    world.app.commit("main", "Elsewhere", [("theirs.txt", "published\n")]);
    thread.checkout(json!({})).await;
    let script = "git merge -q --no-commit origin/main
         echo slipped-in >>README.md; git commit -qam Merge";
    let approval = thread.approval_after(script).await;
    let diff = text(&approval["preview"]["diff"]);
    assert!(diff.contains("\n+slipped-in\n") && !diff.contains("published"), "{diff}");
}

#[tokio::test]
async fn binary_and_cut_files_are_named_and_crowd_out_nothing() {
    let world = world().await;
    let thread = Thread::with(&world, json!({})).await;
    let script = r"printf '\0' >'a logo.png'; seq 100000 >b.lock; echo small >c.txt
         git add .; git commit -qm Mixed";
    let preview = thread.approval_after(script).await["preview"].take();
    let diff = text(&preview["diff"]);
    assert!(diff.len() < 70_000 && diff.ends_with("\n+small\n"));
    assert_has(diff, "\n\\ Cut here for size\n");
    assert_eq!(preview["notShownCount"], 2);
    assert_has(text(&preview["notShown"][0]), "a logo.png: binary");
    assert_has(text(&preview["notShown"][1]), "b.lock: cut for size");
}

#[tokio::test]
async fn a_diff_too_large_to_read_says_so_and_still_lists_its_files() {
    let world = world().await;
    let thread = Thread::with(&world, json!({})).await;
    let script = "yes $(seq 500) | head -c 9000000 | tee a >b; echo last >c
         git add .; git commit -qm Large";
    let preview = thread.approval_after(script).await["preview"].take();
    assert_has(text(&preview["notShown"][0]), "too large to read");
    assert_eq!(preview["files"][2]["path"], "c");
}

#[tokio::test]
async fn a_committer_is_shown_and_further_headers_are_named() {
    let world = world().await;
    let thread = Thread::with(&world, json!({})).await;
    let script = r"GIT_COMMITTER_NAME=Aside git commit -q --allow-empty -m Plain
         git commit -q --allow-empty -m Marked
         git reset -q $(git cat-file commit HEAD | sed '/^committer/a committer again' |
             git hash-object -t commit -w --stdin)";
    let preview = thread.approval_after(script).await["preview"].take();
    assert_has(text(&preview["diff"]), "\nCommitter: Aside <");
    let named =
        format!("commit {}: its further headers, such as a signature", text(&preview["sha"]));
    assert_eq!(preview["notShown"], json!([named]));
}

#[tokio::test]
async fn a_file_that_is_moved_twice_is_listed_as_renamed() {
    let world = world().await;
    let thread = Thread::with(&world, json!({})).await;
    let script =
        "git mv README.md a.md; git commit -qm First; git mv a.md b.md; git commit -qm Second";
    let files = json!([
        {"path": "a.md", "status": "added_then_removed"},
        {"path": "b.md", "previousPath": "README.md", "status": "renamed"},
    ]);
    assert_eq!(thread.approval_after(script).await["preview"]["files"], files);
}

#[tokio::test]
async fn a_diff_that_was_cut_can_be_read_to_its_end() {
    let world = world().await;
    let thread = Thread::with(&world, json!({})).await;
    let approval =
        thread.approval_after("seq 200000 >a.lock; git add .; git commit -qm Long").await;
    assert!(approval.to_string().len() < 100_000);
    let path = format!("/v1/approvals/{}/diff", text(&approval["id"]));
    let first = world.admin.get(&path).await.ok();
    let last = world.admin.get(&format!("{path}?cursor={}", text(&first["nextCursor"]))).await.ok();
    let whole = [text(&first["text"]), text(&last["text"])].concat();
    assert!(whole.ends_with("\n+199999\n+200000\n") && last["hasMore"] == false);
    assert_eq!(approval["preview"]["wholeDiffBytes"], whole.len());
    world.admin.get(&format!("{path}?cursor=99999999")).await.refused(400, "invalid_request");
}

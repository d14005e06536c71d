//! A checkout beside what `git clone` gives.

use super::*;

/// What a build could notice of a repository, apart from where `origin` is.
const FACTS: &str = "git for-each-ref --format='%(refname) %(objecttype) %(objectname) %(symref)'
     git config --local --list | grep -v '^remote.origin.url' | sort
     git describe; git status -sb; git ls-files --stage; git fsck --strict 2>&1";

#[tokio::test]
async fn a_checkout_has_the_refs_settings_and_files_of_a_clone() {
    let world = world().await;
    world.app.annotated_tag("v1.0", "main", "First");
    world.app.commit("next", "Next", [("next.txt", "next\n")]);
    let aside = world.app.commit("aside", "Aside", [("aside.txt", "aside\n")]);
    world.app.tag("on-no-branch", &aside);
    world.app.delete_branch("aside");
    world.app.write("later.txt", "later\n");
    let thread = Thread::start(&world).await;

    let folder = tempfile::tempdir().unwrap();
    let clone = format!("git clone -q {} app; cd app\n{FACTS}", world.app.bare_path().display());
    let expected = String::from_utf8(sh(folder.path(), &clone)).unwrap();
    assert_has(&expected, "v1.0-1-g");
    assert_eq!(thread.sh(FACTS).await, expected.trim_end());
}

#[tokio::test]
async fn checking_out_again_follows_githubs_refs_and_keeps_the_agents_tags() {
    let world = world().await;
    world.app.tag("nightly", "main");
    world.app.commit("fix", "Fix", [("fix.txt", "fix\n")]);
    let thread = Thread::start(&world).await;
    let mine = thread.commit("mine.txt").await;
    thread.sh("git tag v2").await;

    let tip = world.app.write("later.txt", "later\n");
    sh(
        &world.app.bare_path(),
        "git tag -f nightly main; git tag v2 main; git tag -am Three v3 main",
    );
    world.app.delete_branch("fix");
    let nested = world.app.commit("fix/again", "Again", [("again.txt", "again\n")]);
    thread.checkout(json!({"fetchOnly": true})).await;
    let seen =
        thread.sh("git rev-parse nightly v2 origin/fix/again; git describe origin/main").await;
    assert_eq!(seen, format!("{tip}\n{mine}\n{nested}\nv3"));
}

#[tokio::test]
async fn instructions_that_are_not_plain_utf8_are_read_or_reported() {
    let world = world().await;
    let utf16: Vec<u8> =
        "\u{feff}Run the café's tests".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (content, expected) in [
        ("\u{feff}Run the café's tests".as_bytes(), "app\n\nRun the café's tests"),
        (&utf16, "app\n\nRun the café's tests"),
        (b"Run the caf\xe9's tests", "some characters are lost. Tell the user.)\n\nRun the caf"),
        (&utf16[2..], "not UTF-8 text, so it is left out"),
    ] {
        world.app.write("AGENTS.md", content.to_vec());
        let run = world.run(json!({})).await;
        assert_has(text(&run.opened["instructions"]), expected);
    }
}

#[tokio::test]
async fn the_source_that_a_result_names_can_be_given_as_a_ref() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    let tip = world.app.write("later.txt", "later\n");
    let fetched = thread.run.completed(CHECKOUT, json!({"fetchOnly": true})).await;
    assert_has(text(&fetched["text"]), "It lacks 1 commits of origin/main");
    let moved = thread.checkout(json!({"ref": fetched["output"]["source"]})).await;
    assert_eq!((text(&moved["branch"]), text(&moved["sha"])), ("main", tip.as_str()));
}

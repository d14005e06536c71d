//! Submodules, each of which is checked out by a call of its own.

use github_sim::File;

use super::*;

/// `acme/app` has `acme/other` in `vendor/lib`, which has an older commit of itself in `inner`.
async fn nested_world() -> World {
    let world = world().await;
    let inner = world.other.write("lib.txt", "one\n");
    world.other.write("lib.txt", "two\n");
    let pinned = world.other.add_submodule("inner", &world.other.clone_url(), &inner);
    world.other.write("lib.txt", "not pinned\n");
    world.app.add_submodule("vendor/lib", "../other.git", &pinned);
    world
}

async fn run_with_both(world: &World, rules: Value) -> Run {
    let mut agent = world.agent_body(json!({"repositories": ["acme/app", "acme/other"]})).await;
    agent["rules"] = rules;
    world.open_run(&world.create_agent(agent).await).await
}

fn app() -> Value {
    json!({"repository": "acme/app"})
}

#[tokio::test]
async fn granted_submodules_come_at_any_depth_and_follow_their_pins() {
    let world = nested_world().await;
    let thread = Thread { world: &world, run: run_with_both(&world, json!([])).await };
    let call = thread.run.completed(CHECKOUT, app()).await;
    assert_has(text(&call["text"]), "Submodule `app/vendor/lib/inner`: Checked out acme/other");
    let state = "cat vendor/lib/lib.txt vendor/lib/inner/lib.txt; git status -s
                 git submodule status --recursive | cut -c1 | tr ' ' .; ls .git/modules/vendor";
    assert_eq!(thread.sh(state).await, "two\none\n.\n.\nlib");

    let asked = || world.github.requests_to("*", "/acme/other.git/**").len();
    let before = asked();
    thread.checkout(app()).await;
    assert_eq!(asked(), before);

    world.app.write("vendor/lib", File::Submodule(world.other.write("lib.txt", "three\n")));
    thread.checkout(app()).await;
    assert_eq!(thread.sh(state).await, "three\none\n.\n.\nlib");
}

#[tokio::test]
async fn a_submodule_outside_the_grant_or_on_another_host_is_named_and_never_asked_for() {
    let world = nested_world().await;
    world.app.add_submodule("elsewhere", "https://example.invalid/acme/app.git", &"1".repeat(40));
    let thread = Thread::start(&world).await;
    let call = thread.run.completed(CHECKOUT, json!({})).await;
    assert_has(text(&call["text"]), "`app/vendor/lib` was not fetched: acme/other is not granted");
    assert_has(text(&call["text"]), "`app/elsewhere` was not fetched: it is not on this GitHub");
    assert_eq!(thread.sh("ls -A vendor/lib; git status -s").await, "");
    assert!(world.github.requests_to("*", "/acme/other.git/**").is_empty());
}

#[tokio::test]
async fn a_rule_against_a_repository_holds_for_it_as_a_submodule() {
    let world = nested_world().await;
    let rules = json!([{"when": "repository == 'acme/other'", "then": "deny", "reason": "Closed"}]);
    let run = run_with_both(&world, rules).await;
    let call = run.completed(CHECKOUT, app()).await;
    assert_has(text(&call["text"]), "Submodule `app/vendor/lib`: denied_by_rule");
    assert_eq!(run.shell("ls -A app/vendor/lib").await, "");
}

#[tokio::test]
async fn work_in_a_submodule_is_not_lost_to_a_new_pin() {
    let world = nested_world().await;
    let thread = Thread { world: &world, run: run_with_both(&world, json!([])).await };
    thread.checkout(app()).await;
    thread.sh("echo mine >vendor/lib/lib.txt").await;
    world.app.write("vendor/lib", File::Submodule(world.other.write("lib.txt", "three\n")));
    assert_has(
        text(&thread.run.completed(CHECKOUT, app()).await["text"]),
        "local work is untouched",
    );
    assert_eq!(thread.sh("cat vendor/lib/lib.txt").await, "mine");
}

#[tokio::test]
async fn a_folder_that_is_no_submodule_is_refused() {
    let world = nested_world().await;
    let run = run_with_both(&world, json!([])).await;
    run.completed(CHECKOUT, app()).await;
    for folder in ["app", "app/vendor", "vendor/lib", "app/README.md", "app/../app/vendor/lib"] {
        let input = json!({"repository": "acme/other", "submodule": folder});
        run.failed(CHECKOUT, input, "invalid_input").await;
    }
}

#[tokio::test]
async fn a_submodule_that_moves_or_turns_into_files_leaves_nothing_behind() {
    let world = nested_world().await;
    let thread = Thread { world: &world, run: run_with_both(&world, json!([])).await };
    thread.checkout(app()).await;
    let change = |script: &str| {
        let (folder, bare) = (tempfile::tempdir().unwrap(), world.app.bare_path());
        let commit = "git -c user.name=A -c user.email=a@example.com commit -qm Change";
        let clone = format!("git clone -q {} .", bare.display());
        sh(folder.path(), &format!("{clone}; {script}; git add -A; {commit}; git push -q"));
    };
    change("git mv vendor/lib 'the lib'");
    thread.checkout(app()).await;
    let state = "git status -s; ls; cat 'the lib/lib.txt'";
    assert_eq!(thread.sh(state).await, "README.md\nthe lib\ntwo");

    change("git rm -q 'the lib'; mkdir -p 'the lib'; echo copied >'the lib/lib.txt'");
    thread.checkout(app()).await;
    assert_eq!(thread.sh(state).await, "README.md\nthe lib\ncopied");
}

#[tokio::test]
async fn a_submodule_that_is_gone_stays_while_it_holds_work() {
    let world = world().await;
    world.app.set_branch("before", "main");
    let inner = world.other.write(".gitignore", "built\n");
    let pinned = world.other.add_submodule("inner", "../other.git", &inner);
    world.app.add_submodule("lib", "../other.git", &pinned);
    let branch = "git switch -qc mine; git commit -qm Mine --allow-empty; git switch -qd @~";
    for work in ["echo mine >built", branch] {
        let thread = Thread { world: &world, run: run_with_both(&world, json!([])).await };
        thread.checkout(app()).await;
        thread.sh(&format!("cd lib/inner; {work}")).await;
        thread.checkout(json!({"repository": "acme/app", "ref": "before"})).await;
        assert_eq!(thread.sh("git status -s").await, "?? lib/", "{work}");
    }
}

#[tokio::test]
async fn a_submodule_stays_where_the_agent_moved_it_until_that_is_committed() {
    let world = nested_world().await;
    let thread = Thread { world: &world, run: run_with_both(&world, json!([])).await };
    thread.checkout(app()).await;
    thread.checkout(json!({"repository": "acme/other", "submodule": "app/vendor/lib"})).await;
    let input = json!({"repository": "acme/app", "branch": "novo/bump"});
    assert_has(text(&thread.run.completed(CHECKOUT, input).await["text"]), "where you moved it");
    assert_eq!(thread.sh("cat vendor/lib/lib.txt; git commit -qam Bump").await, "not pinned");
    thread.checkout(app()).await;
    assert_eq!(thread.sh("cat vendor/lib/lib.txt; git status -s").await, "two");
}

#[tokio::test]
async fn a_submodules_folder_takes_only_its_own_repository_and_comes_back_if_removed() {
    let world = nested_world().await;
    let thread = Thread { world: &world, run: run_with_both(&world, json!([])).await };
    for before in ["true", "rm -r vendor"] {
        thread.checkout(app()).await;
        thread.sh(before).await;
        let input = json!({"repository": "acme/app", "submodule": "app/vendor/lib"});
        let error = thread.run.failed(CHECKOUT, input, "invalid_input").await;
        assert_has(text(&error["message"]), "the submodule of another repository");
    }
    thread.checkout(json!({"repository": "acme/other", "submodule": "app/vendor/lib"})).await;
    assert_eq!(thread.sh("cat vendor/lib/lib.txt").await, "not pinned");
}

#[tokio::test]
async fn a_renamed_submodule_is_filled_at_its_pin_under_its_new_name() {
    let world = world().await;
    world.other.write_lfs("a.bin", "weights\n");
    let pinned = world.other.write("lib.txt", "one\n");
    world.app.add_submodule("lib", "../former.git", &pinned);
    let run = run_with_both(&world, json!([])).await;
    assert_has(text(&run.completed(CHECKOUT, app()).await["text"]), "under a new name");
    let input = json!({"repository": "acme/other", "submodule": "app/lib", "ref": pinned});
    run.completed(CHECKOUT, input).await;
    assert_eq!(run.shell("cat app/lib/lib.txt app/lib/a.bin").await, "one\nweights");
}

//! Stock `git` and `gh`, and `novo exec` itself, on a laptop.

use serde_json::json;
use system_tests::Laptop;

use super::{Scene, assert_has, files, words};
use crate::git::repository::{Shape, add_refs, import};

async fn laptop(scene: &Scene) -> Laptop {
    let world = &scene.world;
    let agent = world.local_agent(json!({"approval": "never"})).await;
    Laptop::new(world, &world.agent_key(&agent).await).await
}

/// A script that prints the nanoseconds that `command` took, and then what `check` prints.
fn timed(prepare: &str, command: &str, check: &str) -> String {
    format!(
        "{prepare}\nstart=$(date +%s%N); {command} >~/printed; echo $(($(date +%s%N) - start))\n{check}"
    )
}

/// The milliseconds of a [`timed`] script, whose check must have printed `proof`.
fn proved(printed: &str, proof: &str) -> f64 {
    let (nanoseconds, checked) = printed.split_once('\n').expect("the check prints a line");
    assert_has(checked, proof);
    nanoseconds.parse::<f64>().expect("a number") / 1e6
}

pub(super) async fn git(scene: &Scene) {
    let (app, size) = (&scene.world.app, scene.size);
    let shape =
        Shape { files: 300 * size, file_bytes: 3_000, commits: 200 * size, files_per_commit: 2 };
    import(app, shape);
    add_refs(app, 20 * size, 100 * size);
    let (laptop, tip) = (laptop(scene).await, || app.branch("main").expect("main is there"));

    let clone = "git clone -q https://github.com/acme/app";
    let clone = timed("rm -rf app", clone, "cd app; echo $(git rev-parse @) $(git tag | wc -l)");
    let clone = async || proved(&laptop.ok(&clone).await, &format!("{} {}", tip(), 100 * size));
    let title = "`git clone`: 300 files, 200 commits, 20 branches, 100 tags";
    scene.record(title, async { vec![clone().await] }).await;
    scene.sample("The same, from a warm mirror", async |_| clone().await).await;

    let fetch = timed("cd app", "git fetch -q", "git rev-parse origin/main");
    let fetch = async || proved(&laptop.ok(&fetch).await, &tip());
    scene.sample("`git fetch` there, with nothing new", async |_| fetch().await).await;
    let fetch_news = async |turn| {
        app.commit("main", "News", files(turn, 5 * size));
        fetch().await
    };
    scene.sample("`git fetch` of 5 files", fetch_news).await;

    let push = async |turn| {
        let edit = format!(
            "cd app; for file in $(git ls-files src | head -{}); do echo {turn} >>$file; done
             git commit -qam Edit",
            5 * size
        );
        let push = timed(&edit, "git push -q origin @:refs/heads/novo/edit", "git rev-parse @");
        let printed = laptop.ok(&push).await;
        proved(&printed, &app.branch("novo/edit").expect("it is pushed"))
    };
    scene.sample("`git push` of 5 files", push).await;
}

pub(super) async fn gh(scene: &Scene) {
    let (app, size) = (&scene.world.app, scene.size);
    app.write("README.md", "# App\n");
    let issue = app.open_issue("reporter", "The oldest", &words(0, 2_000));
    let head = app.commit("idea", "Change", files(0, 10 * size));
    app.open_pull_request("owner", "idea", "Idea", "");
    for (_, seed) in (0..20 * size).zip(1..) {
        issue.comment("reporter", &format!("Remark\n{}", words(seed, 500)));
        app.open_issue("reporter", "Remark", &words(seed, 500));
        app.set_check_run(&head, &format!("Remark {seed}"), "success");
    }
    let laptop = laptop(scene).await.with("GH_REPO", "acme/app");
    for (title, command, line, lines) in [
        ("`gh issue list` of 20", "issue list -L 1000", "Remark", 20),
        ("`gh issue view` with 20 comments", "issue view 1 --comments", "Remark", 20),
        ("`gh pr diff` of 10 files", "pr diff 2", "^diff --git", 10),
        ("`gh pr checks` of 20", "pr checks 2", "Remark", 20),
    ] {
        let count = format!("echo \"<$(grep -c '{line}' printed)>\"");
        let (script, proof) =
            (timed("", &format!("gh {command}"), &count), format!("<{}>", lines * size));
        scene.sample(title, async |_| proved(&laptop.ok(&script).await, &proof)).await;
    }

    let comment = async |turn| {
        let body = words(turn, 1_000 * size) + "The end";
        std::fs::write(laptop.home().join("body"), &body).expect("a file is written");
        let printed = laptop.ok(&timed("", "gh pr comment 2 -F body", "cat printed")).await;
        assert_has(&app.issue(2).comments().pop().expect("it has arrived").body, body.trim());
        proved(&printed, "#issuecomment-")
    };
    scene.sample("`gh pr comment` of 1 kB", comment).await;
}

pub(super) async fn exec(scene: &Scene) {
    let laptop = laptop(scene).await;
    let clone = format!(
        "git init -q app; cd app; for number in $(seq {}); do
           git remote add fork$number https://github.com/fork$number/app
           git config -f .gitmodules submodule.lib$number.url https://github.com/acme/lib$number
         done",
        2 * scene.size
    );
    laptop.outside(&clone).await;
    let launch = async |turn| {
        let launch = format!("novo exec --thread work-{turn} -- git remote get-url fork1");
        proved(&laptop.outside(&timed("cd app", &launch, "cat ~/printed")).await, "http://github")
    };
    scene.sample("`novo exec` in a new thread, with 2 remotes and 2 submodules", launch).await;
}

//! The real `gh`, through `novo exec`.

use std::fmt::Write as _;

use system_tests::{Laptop, package_path};

use super::*;
use crate::commenting::assert_says;

const PRELUDE: &str = r#"
all() { gh "$@" --json "$(gh "$@" --json 2>&1 | grep '^  ' | tr -d ' ' | paste -sd,)"; }
git init -q app; cd app; git commit -q --allow-empty -m first
git remote add origin https://github.com/acme/app
"#;
const ONLY_NEW: &str = "Debian's gh lacks these.";
const END: &str = "--- end of command ---";

fn commands() -> String {
    std::fs::read_to_string(package_path("suite/gh_reads/commands.txt")).unwrap()
}

async fn run_all(scene: &Scene, laptop: &Laptop, commands: &str) {
    let commands: Vec<_> =
        commands.split("\n$ ").skip(1).map(|case| case.split_once('\n').unwrap()).collect();
    let mut script = format!("{PRELUDE}RUN={}\n", scene.workflow_run);
    for (command, _) in &commands {
        writeln!(script, "{{ {command}; }} 2>&1 || echo FAILED; echo '{END}'").unwrap();
    }
    let printed = laptop.ok(&script).await;
    assert_eq!(printed.matches(END).count(), commands.len());
    let is_wrong = |((_, expected), printed): &(&(&str, &str), &str)| {
        let mut expected = expected.lines().take_while(|line| !line.is_empty());
        printed.contains("FAILED\n")
            || printed.contains(OUTSIDE)
            || !expected.all(|line| printed.contains(line))
    };
    let wrong: Vec<_> = commands.iter().zip(printed.split(END)).filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(scene.take_reads() >= commands.len());
}

#[tokio::test]
async fn every_read_command_works_with_all_its_json_fields() {
    let scene = Scene::start().await;
    let laptop = Laptop::new(&scene.world, &scene.key).await;
    run_all(&scene, &laptop, &commands()).await;
}

#[tokio::test]
async fn every_read_command_works_with_debians_older_gh() {
    let scene = Scene::start().await;
    let laptop = Laptop::new(&scene.world, &scene.key).await.with_old_gh();
    run_all(&scene, &laptop, commands().split_once(ONLY_NEW).unwrap().0).await;
}

#[tokio::test]
async fn gh_follows_comments_and_reviews_past_the_first_page() {
    let scene = Scene::start().await;
    let pull = scene.world.app.pull_request(PULL);
    for number in 0..101 {
        pull.comment("reporter", &format!("Comment {number}"));
        pull.review("reviewer", "COMMENTED", &format!("Review {number}"));
    }
    let laptop = Laptop::new(&scene.world, &scene.key).await;
    let printed = laptop.ok("gh pr view 3 --repo acme/app --json comments,reviews").await;
    assert_says(&printed, "Comment 100");
    assert_says(&printed, "Review 100");
    assert_eq!(scene.take_reads(), 3);
}

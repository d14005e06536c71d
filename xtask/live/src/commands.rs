//! Stock `git` and `gh`, which take the tools' folder out again.

use std::{io, process::Output, time::Instant};

use crate::{Verdict, tools::Merged, tour::Tour};

/// The steps that the later ones build on. If one fails, those are skipped.
const BUILDING: [&str; 4] = ["git clone", "git switch", "git push", "gh pr create"];

/// The scripts take their values from variables, so the report names no repository.
const STEPS: [&str; 16] = [
    "git clone \"https://github.com/$REPOSITORY\" \"$NAME\"",
    "git fetch --tags",
    "gh repo view --json name",
    "gh issue list --state all",
    "gh run list",
    "gh api \"repos/$REPOSITORY/labels\"",
    "git switch -c \"$NAME/commands\" && git rm -r \"$NAME\" && git commit -m 'Remove the test files'",
    "git push -u origin HEAD",
    "gh pr create --title \"$NAME: remove the folder\" --body 'A test.'",
    "gh pr view",
    "gh pr diff",
    "gh pr list",
    "gh pr comment --body 'A comment'",
    "gh pr edit --body 'An edited test.'",
    "gh pr merge --squash --delete-branch",
    "git switch \"$BASE\" && git pull && test ! -e \"$NAME\"",
];

fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

pub(crate) async fn run(
    tour: &mut Tour<'_>,
    merged: &Merged,
    shell: impl AsyncFn(&str, &str) -> io::Result<Output>,
) {
    let key = match tour.local_key().await {
        Ok(key) => key,
        Err(error) => {
            return tour.note("make a key", Verdict::Failed(format!("{error:#}")), Instant::now());
        }
    };
    if let Ok(versions) = shell(&key, "git --version; gh --version | head -n 1").await {
        let versions = String::from_utf8_lossy(&versions.stdout);
        tour.report.setting.extend(versions.lines().map(str::to_owned));
    }
    let prelude = format!(
        "REPOSITORY={} BASE={} NAME={}\n\
         export GIT_AUTHOR_NAME=Novo GIT_AUTHOR_EMAIL=novo@noreply.invalid\n\
         export GIT_COMMITTER_NAME=Novo GIT_COMMITTER_EMAIL=novo@noreply.invalid\n\
         [ ! -d \"$NAME\" ] || cd \"$NAME\"",
        shell_word(&tour.options.repository),
        shell_word(&merged.default_branch),
        tour.name,
    );
    let (mut obstacle, mut is_clean) = (None, false);
    for step in STEPS {
        if step.starts_with("git switch") && !merged.has_added_folder {
            obstacle.get_or_insert("github_merge_pull_request");
        }
        let started = Instant::now();
        let verdict = match obstacle {
            Some(earlier) => Verdict::Skipped(format!("it needs `{earlier}`")),
            None => match shell(&key, &format!("{prelude}\n{step}")).await {
                Ok(output) if output.status.success() => Verdict::Passed,
                Ok(output) => Verdict::Failed(String::from_utf8_lossy(&output.stderr).into_owned()),
                Err(error) => Verdict::Failed(error.to_string()),
            },
        };
        is_clean = verdict == Verdict::Passed;
        if !is_clean {
            obstacle = obstacle.or(BUILDING.into_iter().find(|start| step.starts_with(start)));
        }
        tour.note(step, verdict, started);
    }
    let name = &tour.name;
    match (merged.has_added_folder, is_clean) {
        (true, true) => tour.report.left_behind.push("a second pull request that undoes it".into()),
        (true, false) => tour.report.left_behind.push(format!("the folder and any branch {name}/")),
        (false, _) => {}
    }
}

use std::{fs, process::Command};

use base64::prelude::*;
use github_sim::{Fault, Visibility};
use tempfile::TempDir;

use crate::support::Acme;

/// A working copy that real git drives.
struct Checkout {
    folder: TempDir,
    authorization: String,
}

fn basic(token: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("x-access-token:{token}")))
}

impl Checkout {
    fn empty(authorization: String) -> Self {
        Self { folder: TempDir::new().unwrap(), authorization }
    }

    fn of_widgets(acme: &Acme, permissions: &str) -> Self {
        let checkout = Self::empty(basic(&acme.token(permissions)));
        checkout.git(&format!("clone {} .", acme.widgets.clone_url())).unwrap();
        checkout
    }

    /// What git printed, or else its complaint.
    fn git(&self, words: &str) -> Result<String, String> {
        let output = Command::new("git")
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_TERMINAL_PROMPT", "0")])
            .args(["-c", "user.name=agent", "-c", "user.email=agent@example.com", "-c"])
            .arg(format!("http.extraHeader=Authorization: {}", self.authorization))
            .args(words.split(' '))
            .current_dir(&self.folder)
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    fn commit(&self, path: &str, content: &[u8]) -> String {
        let file = self.folder.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
        self.git("add .").and_then(|_| self.git("commit -m Change")).unwrap();
        self.git("rev-parse HEAD").unwrap()
    }
}

#[tokio::test]
async fn git_takes_basic_credentials_within_their_scope() {
    let acme = Acme::start().await;
    acme.widgets.write("README.md", "Hello");
    let list = format!("ls-remote {}", acme.widgets.clone_url());
    for refused in [
        format!("Bearer {}", acme.token("contents:read")),
        basic(&acme.token("issues:read")),
        basic("guess"),
    ] {
        assert!(Checkout::empty(refused).git(&list).is_err());
    }
    let reader = Checkout::of_widgets(&acme, "contents:read");
    assert_eq!(acme.github.requests().pop().unwrap().header("git-protocol"), Some("version=2"));
    reader.commit("file", b"");
    assert!(reader.git("push").unwrap_err().contains("403"));
}

#[tokio::test]
async fn a_push_moves_its_pull_request_but_cannot_write_the_pull_ref() {
    let acme = Acme::start().await;
    let pull = acme.widgets.open_pull_request("owner", "topic", "Title", "");
    let checkout = Checkout::of_widgets(&acme, "contents:write");
    checkout.git("switch topic").unwrap();
    // Incompressible, and large enough that git sends it in chunks.
    let noise: Vec<_> = (0..50_000_u32)
        .flat_map(|seed| {
            ring::digest::digest(&ring::digest::SHA256, &seed.to_be_bytes()).as_ref().to_vec()
        })
        .collect();
    let sha = checkout.commit("noise", &noise);
    assert!(checkout.git("push origin HEAD:refs/pull/1/head").unwrap_err().contains("hidden ref"));
    checkout.git("push").unwrap();
    assert_eq!((&pull.head_sha(), &acme.widgets.refs()["refs/pull/1/head"]), (&sha, &sha));
    assert!(acme.github.requests().iter().all(|request| request.body.is_empty()));
    assert_eq!(Checkout::of_widgets(&acme, "contents:read").git("rev-parse origin/topic"), Ok(sha));
}

#[tokio::test]
async fn a_fork_is_fetched_through_the_pull_ref() {
    let acme = Acme::start().await;
    acme.widgets.write("README.md", "Hello");
    let fork = acme.widgets.fork("stranger");
    fork.write("first", "1");
    acme.widgets.open_pull_request_from(&fork, "stranger", "main", "Title", "");
    let moved = fork.write("second", "2");
    let checkout = Checkout::of_widgets(&acme, "contents:read");
    checkout.git("fetch origin refs/pull/1/head").unwrap();
    assert_eq!(checkout.git("rev-parse FETCH_HEAD"), Ok(moved));
}

#[tokio::test]
async fn a_push_that_breaks_a_rule_changes_nothing() {
    let acme = Acme::start().await;
    acme.widgets.write(".github/workflows/old.yml", "on: push");
    acme.widgets.protect_branch("main");
    let mut checkout = Checkout::of_widgets(&acme, "contents:write");
    checkout.commit("file", b"");
    checkout.git("push origin HEAD:refs/heads/plain").unwrap();
    let before = acme.widgets.refs();
    assert!(checkout.git("push").unwrap_err().contains("protected branch"));
    checkout.commit(".github/workflows/ci.yml", b"on: push");
    assert!(
        checkout
            .git("push origin HEAD:plain")
            .unwrap_err()
            .contains("workflow `.github/workflows/ci.yml`")
    );
    assert_eq!(acme.widgets.refs(), before);

    checkout.authorization = basic(&acme.token("contents:write workflows:write"));
    checkout.git("push origin HEAD:plain").unwrap();
    acme.widgets.require_signed_commits();
    checkout.commit("unsigned", b"");
    assert!(checkout.git("push origin HEAD:plain").unwrap_err().contains("verified signatures"));
}

#[tokio::test]
async fn a_push_can_land_and_lose_its_reply() {
    let acme = Acme::start().await;
    let checkout = Checkout::of_widgets(&acme, "contents:write");
    let sha = checkout.commit("file", b"");
    acme.github.inject(Fault::on("POST", "/*/*/git-receive-pack").after_applying().status(502));
    assert!(checkout.git("push origin HEAD:refs/heads/main").is_err());
    assert_eq!(acme.widgets.branch("main"), Some(sha));
}

#[tokio::test]
async fn a_repository_is_seeded_from_disk() {
    let acme = Acme::start().await;
    acme.widgets.set_default_branch("trunk");
    acme.widgets.write("file", "text");
    let copy = acme.github.add_repository("acme/copy", Visibility::Private);
    copy.import(&acme.widgets.bare_path());
    assert_eq!(copy.read(&copy.default_branch(), "file"), Some(b"text".into()));
}

#[tokio::test]
async fn a_clone_has_the_seeded_tags_and_submodules() {
    let acme = Acme::start().await;
    let parts = acme.github.add_repository("acme/parts", Visibility::Private);
    acme.widgets.add_submodule("parts", "../parts.git", &parts.write("bolt.txt", "M8"));
    let tag = acme.widgets.annotated_tag("v1", "main", "First");
    let checkout = Checkout::of_widgets(&acme, "contents:read");
    assert_eq!(checkout.git("rev-parse v1"), Ok(tag));
    assert_eq!(checkout.git("cat-file -t v1").unwrap(), "tag");
    checkout.git("submodule update --init").unwrap();
    assert_eq!(fs::read_to_string(checkout.folder.path().join("parts/bolt.txt")).unwrap(), "M8");
}

//! A push whose pack comes from what stock git sends to a server. No workspace takes part.

use std::io::Cursor;

use async_trait::async_trait;
use novo_git_boundary::{CheckedPush, CommitSha, GitBoundary, PackSource, PushEvidence, Violation};
use novo_journal::{Authority, Claim, Conditions, Evidence, Intent, Journal, OwnedBranch, ToolUse};
use novo_signing::Digest;
use serde_json::{Value, json};
use system_tests::{World, text};
use tokio::io::AsyncWrite;

use super::*;

const COMMIT: &str = "echo change >>README.md; git commit -qam Change";

/// The body of a receive-pack request, read up to the start of its pack.
struct Body(Cursor<Vec<u8>>);

#[async_trait]
impl PackSource for Body {
    async fn write_pack(
        &mut self,
        _: &[CommitSha],
        sink: &mut (dyn AsyncWrite + Send + Unpin),
    ) -> Result<(), GitError> {
        let copied = tokio::io::copy(&mut self.0, sink).await;
        copied.map(drop).map_err(|error| GitError::BadPack(error.to_string()))
    }
}

struct Endpoint {
    git: Embedded,
    boundary: GitBoundary,
    thread: ThreadId,
    policy: GitPolicy,
}

impl Endpoint {
    async fn start() -> Self {
        let git = Embedded::start(Limits::default()).await;
        let boundary = GitBoundary::new(Arc::new(git.transport.clone()));
        Self { git, boundary, thread: system_ambient().new_id(), policy: GitPolicy::default() }
    }

    /// What git sends for a push of HEAD to `branch`, after `work` in a new clone.
    fn request(&self, work: &str, branch: &str) -> Vec<u8> {
        let upstream = self.git.repository.bare_path();
        let script = format!(
            "git clone -q --bare --no-local '{}' .git/server; {work}
             git push -qf --receive-pack='tee .git/body | git receive-pack' .git/server HEAD:refs/heads/{branch}
             cat .git/body",
            upstream.display()
        );
        sh(self.git.scratch_clone().path(), &script)
    }

    /// Reads the request's one command, and hands the rest of it to the push rules.
    async fn check(
        &self,
        request: Vec<u8>,
        owned: Option<&OwnedBranch>,
    ) -> Result<CheckedPush, GitError> {
        let length = usize::from_str_radix(str::from_utf8(&request[..4]).unwrap(), 16).unwrap();
        let command: Vec<_> =
            str::from_utf8(&request[4..length]).unwrap().split([' ', '\0']).collect();
        let commit = command[1].parse().unwrap();
        let branch = command[2].strip_prefix("refs/heads/").unwrap().parse().unwrap();
        let mut body = Cursor::new(request);
        body.set_position((length + "0000".len()) as u64);

        let context = self.git.context(self.thread, &self.policy);
        let push = self.boundary.begin_push(&context, branch).of(commit, Body(body));
        self.boundary.check_push(&context, push, owned, false).await
    }

    async fn refusal(&self, request: Vec<u8>, owned: Option<&OwnedBranch>) -> GitError {
        let refusal = self.check(request, owned).await.err().expect("the push is refused");
        assert!(self.git.github.requests_to("POST", PUSHES).is_empty());
        refusal
    }

    async fn violation(&self, work: &str, branch: &str, owned: Option<&OwnedBranch>) -> Violation {
        match self.refusal(self.request(work, branch), owned).await {
            GitError::Violation(violation) => violation,
            other => panic!("{other}"),
        }
    }
}

/// Only a journal makes a claim, and only for a run that is open. So this borrows a gateway's.
async fn claim() -> Claim {
    fn id<T: serde::de::DeserializeOwned>(value: &Value) -> T {
        serde_json::from_value(value.clone()).unwrap()
    }
    let (world, ambient) = (World::start().await, system_ambient());
    let run = world.run(json!({})).await.opened;
    let intent = Intent {
        id: ambient.new_id(),
        organization: id(&world.admin.get("/v1/organization").await.ok()["id"]),
        agent: id(&run["agentId"]),
        agent_version: 1,
        person: None,
        approved_by: None,
        thread: id(&run["threadId"]),
        run: id(&run["id"]),
        call_id: "push".parse().unwrap(),
        is_anonymous: false,
        call: ToolUse { name: "push".into(), input: json!({}) },
        fingerprint: Digest::of("push"),
        content: Digest::of("push"),
        repository: None,
        branch: None,
        takeover: None,
        provenance: None,
        subject: None,
        approval: None,
        standing_approval: None,
        retry_of: None,
        evidence: Evidence::default(),
        created_at: ambient.now(),
    };
    let key = id(&run["keyId"]);
    let authority = Authority { key, connection: None, nothing_private_read: false };
    let database = Database::Sqlite(world.server.settings.data_folder().join("novo.db"));
    let journal =
        Journal::new(Arc::new(Storage::open(database, ambient.clone()).await.unwrap()), ambient);
    journal.claim(intent, &Conditions { authority, budgets: Vec::new() }).await.unwrap().unwrap()
}

#[tokio::test]
async fn a_requests_body_is_checked_previewed_sent_and_found_again() {
    let endpoint = Endpoint::start().await;
    let Endpoint { git, boundary, .. } = &endpoint;
    let mut expected = git.repository.refs();
    let checked = endpoint.check(endpoint.request(COMMIT, "novo/fix"), None).await.unwrap();
    let preview = json!(checked.preview().await.unwrap());
    assert_eq!(preview["files"], json!([{"path": "README.md", "status": "modified"}]));
    assert!(text(&preview["diff"]).contains("\n+change\n"), "{preview:#}");

    let (update, context) =
        (checked.report.update.clone(), git.context(endpoint.thread, &endpoint.policy));
    let writing = permit(&git.github, &git.repository, checked.report.permissions);
    let ready = checked.ready(&writing).await.unwrap();
    assert_eq!(boundary.find_push(&context, &update).await.unwrap(), PushEvidence::Unchanged);
    boundary.push(ready, &claim().await).await.unwrap();
    expected.insert("refs/heads/novo/fix".into(), update.new.to_string());
    assert_eq!(git.repository.refs(), expected);
    assert_eq!(boundary.find_push(&context, &update).await.unwrap(), PushEvidence::Landed);
}

#[tokio::test]
async fn a_requests_body_meets_every_rule_of_a_push() {
    let endpoint = Endpoint::start().await;
    let theirs = endpoint.git.repository.commit("novo/theirs", "Theirs", [("theirs.txt", "")]);
    let workflow =
        "mkdir -p .github/workflows; touch .github/workflows/ci.yml; git add .; git commit -qm CI";
    let violation = async |work, branch| endpoint.violation(work, branch, None).await;
    assert!(matches!(violation(COMMIT, "main").await, Violation::OutsidePrefix { .. }));
    assert!(matches!(violation(COMMIT, "novo/theirs").await, Violation::NotOwned(_)));
    assert!(matches!(violation(workflow, "novo/fix").await, Violation::PathProtected(_)));
    assert!(matches!(violation(":", "novo/fix").await, Violation::NothingBeyondBase { .. }));

    let name = "novo/theirs".to_owned();
    let owned = OwnedBranch {
        thread: endpoint.thread,
        name,
        last_pushed: Some(theirs),
        inherited: None,
        foreign_commits: Vec::new(),
    };
    let rewrite = endpoint.violation(COMMIT, "novo/theirs", Some(&owned)).await;
    assert!(matches!(rewrite, Violation::UnrequestedRewrite(_)));
}

#[tokio::test]
async fn a_body_that_breaks_off_is_refused() {
    let endpoint = Endpoint::start().await;
    let mut request = endpoint.request(COMMIT, "novo/fix");
    request.truncate(request.len() - 30);
    assert!(matches!(endpoint.refusal(request, None).await, GitError::BadPack(_)));
}

#[tokio::test]
async fn commits_that_git_leaves_out_because_another_branch_has_them_are_checked_too() {
    let endpoint = Endpoint::start().await;
    let Embedded { repository, permit, .. } = &endpoint.git;
    repository.commit("ci", "Edit CI", [(".github/workflows/ci.yml", "on: push")]);
    // Git packs only what the advertised refs lack, so the mirror must hold those.
    drop(endpoint.git.mirror_of(permit, &["refs/heads/ci"]).await.unwrap());
    let work = format!("git reset -q --hard origin/ci; {COMMIT}");
    let violation = endpoint.violation(&work, "novo/fix", None).await;
    assert_eq!(violation, Violation::PathProtected(".github/workflows/ci.yml".into()));
}

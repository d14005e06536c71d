//! Guard case 11: the credential window, with real git behind a header-injecting proxy.

use github_sim::{Fault, InjectedFault, Lag};
use novo_replies::{ErrorCode, ToolError};
use novo_workspace_git::{CheckedOut, Delivery, StartPoint, WorkspaceGit};
use novo_workspaces::WorkspaceError;

use super::{
    provider::{Defect, Provider},
    *,
};
use crate::git::eventually;

struct Embedder {
    git: Embedded,
    provider: Provider,
    node: Node,
    thread: ThreadId,
    policy: GitPolicy,
    config: ManagedConfig,
    workspaces: Workspaces,
}

impl Embedder {
    async fn start(defects: &[Defect]) -> Self {
        let git = Embedded::start(Limits::default()).await;
        let provider = Provider::start(git.folder.path().join("tree"), git.github.web_url()).await;
        provider.record.lock().defects = defects.into();
        let (ambient, policy) = (system_ambient(), GitPolicy::default());
        let node = Node { id: ambient.new_id(), name: "first".into() };
        let workspaces = git.workspaces(provider.clone(), &node).await;
        Self {
            git,
            provider,
            node,
            thread: ambient.new_id(),
            policy,
            config: ManagedConfig::default(),
            workspaces,
        }
    }

    /// The same node after a restart: nothing is shared with it but the database's file.
    async fn restarted(&self) -> Workspaces {
        self.git.workspaces(self.provider.clone(), &self.node).await
    }

    fn service(&self) -> WorkspaceGit {
        let remote = Arc::new(self.git.transport.clone());
        WorkspaceGit::new(self.workspaces.clone(), remote, Delivery::Window)
    }

    fn thread_checkout(&self) -> ThreadCheckout<'_> {
        ThreadCheckout {
            submodule: None,
            context: self.git.context(self.thread, &self.policy),
            workspace: &self.config,
        }
    }

    async fn checkout(&self) -> Result<CheckedOut, ToolError> {
        Ok(self.service().checkout(&self.thread_checkout(), &StartPoint::Base, None).await?)
    }

    /// Holds the sandbox's own fetch, which alone asks for an advertisement.
    fn hold_the_window_open(&self) -> InjectedFault {
        self.git.github.inject(Fault::on("GET", "/*/*/info/refs").hold())
    }

    /// Whether `git` succeeds with these arguments for any process of the sandbox.
    async fn sandbox_can(&self, arguments: &[&str]) -> bool {
        let mut git = system_tests::local_command("git", &self.provider.tree);
        git.args(arguments).env("http_proxy", &self.provider.proxy_url);
        tokio::process::Command::from(git).output().await.unwrap().status.success()
    }

    async fn sandbox_can_read(&self, repository: &Repository) -> bool {
        self.sandbox_can(&["ls-remote", &repository.clone_url()]).await
    }

    async fn assert_shut(&self, workspaces: &Workspaces) {
        let opened = workspaces.open(self.git.permit.organization(), self.thread).await;
        assert!(matches!(opened, Err(WorkspaceError::Tainted { .. })));
    }

    /// Only the gateway's own token for listing refs is left.
    fn is_loan_revoked(&self) -> bool {
        self.git.github.live_installation_tokens() == 1
    }

    fn terminations(&self) -> usize {
        self.provider.record.lock().terminations
    }
}

async fn assert_taints(defect: Defect, reason: &str) {
    let embedder = Embedder::start(&[defect]).await;
    let error = embedder.checkout().await.unwrap_err();
    assert_eq!(error.code, ErrorCode::WorkspaceTainted);
    assert!(error.message.contains(reason), "{error}");
    assert_eq!(embedder.terminations(), 1);
    assert!(embedder.is_loan_revoked());
    assert!(!embedder.sandbox_can_read(&embedder.git.repository).await);
    assert_eq!(embedder.checkout().await.unwrap_err().code, ErrorCode::WorkspaceTainted);
    embedder.assert_shut(&embedder.restarted().await).await;
}

#[tokio::test]
async fn the_sandbox_fetches_for_itself_and_is_left_with_nothing() {
    let embedder = Embedder::start(&[]).await;
    let Embedded { github, repository, .. } = &embedder.git;
    github.set_fresh_token_lag(Lag::Requests(1), 401);
    embedder.checkout().await.unwrap();
    let tip = repository.write("more.txt", "more\n");
    assert_eq!(embedder.checkout().await.unwrap().sha.unwrap().as_str(), tip);

    assert_eq!(sh(&embedder.provider.tree, "cat app/more.txt"), b"more\n");
    assert!(embedder.git.object_folders().is_empty());
    assert!(embedder.is_loan_revoked() && !embedder.sandbox_can_read(repository).await);
    assert_eq!(
        github.find_secret(sh(&embedder.provider.tree, "find . -type f -exec cat {} +")),
        None
    );
}

#[tokio::test]
async fn an_open_window_reads_one_repository_and_writes_nothing() {
    let embedder = Embedder::start(&[]).await;
    let Embedded { github, repository, .. } = &embedder.git;
    let other = github.add_repository("acme/other", Visibility::Private);
    other.write("README.md", "# Other\n");
    embedder.checkout().await.unwrap();
    repository.write("more.txt", "more\n");
    let (held, before) = (embedder.hold_the_window_open(), repository.refs());
    let meanwhile = async {
        held.reached().await;
        assert!(embedder.sandbox_can_read(repository).await);
        assert!(!embedder.sandbox_can_read(&other).await);
        assert!(!embedder.sandbox_can(&["-C", "app", "push", "origin", "HEAD:refs/tags/v1"]).await);
        held.release();
    };
    tokio::join!(embedder.checkout(), meanwhile).0.unwrap();

    assert_eq!(repository.refs(), before);
    for scope in github.requests().iter().filter_map(|request| request.scope()) {
        assert_eq!(scope.repository_ids, Some(vec![repository.id()]));
        assert_eq!(scope.permissions.to_string(), "contents:read metadata:read");
    }
}

#[tokio::test]
async fn no_write_token_is_ever_applied() {
    let embedder = Embedder::start(&[]).await;
    let Embedded { github, repository, transport, .. } = &embedder.git;
    let writing = permit(github, repository, Permissions::write(Contents));
    assert!(transport.fetch_token(&writing).await.is_err());

    embedder.checkout().await.unwrap();
    sh(&embedder.provider.tree, "cd app; git commit -q --allow-empty -m Change");
    embedder.provider.record.lock().most_in_force = 0;
    let (service, checkout) = (embedder.service(), embedder.thread_checkout());
    let push = service.begin_push(&checkout, "novo/a").await.unwrap().push;
    let checked =
        service.boundary().check_push(&checkout.context, push, None, false).await.unwrap();
    assert_eq!(checked.report.outgoing.commits.len(), 1);
    checked.ready(&writing).await.unwrap();
    assert_eq!(embedder.provider.record.lock().most_in_force, 0);
}

#[tokio::test]
async fn an_apply_that_times_out_taints() {
    assert_taints(Defect::ApplyHangs, "applying").await;
}

#[tokio::test]
async fn a_restore_that_fails_taints() {
    assert_taints(Defect::RestoreFails, "restoring").await;
}

#[tokio::test]
async fn a_restore_that_hangs_taints() {
    assert_taints(Defect::RestoreHangs, "restoring").await;
}

#[tokio::test]
async fn a_read_back_that_differs_taints() {
    assert_taints(Defect::RestoreLies, "read back differently").await;
}

#[tokio::test]
async fn a_failed_fetch_closes_the_window_without_taint() {
    let embedder = Embedder::start(&[]).await;
    embedder.git.github.inject(Fault::on("GET", "/*/*/info/refs").status(503));
    assert_eq!(embedder.checkout().await.unwrap_err().code, ErrorCode::GithubUnavailable);
    assert!(embedder.is_loan_revoked() && embedder.provider.record.lock().in_force.is_empty());
    embedder.checkout().await.unwrap();
}

#[tokio::test]
async fn a_cancelled_caller_still_closes_the_window() {
    let embedder = Embedder::start(&[]).await;
    let held = embedder.hold_the_window_open();
    tokio::select! {
        _ = embedder.checkout() => panic!("the fetch was held"),
        () = held.reached() => held.release(),
    }
    eventually("the token is revoked", || embedder.is_loan_revoked()).await;
    assert!(embedder.provider.record.lock().in_force.is_empty());
    embedder.checkout().await.unwrap();
    assert_eq!(embedder.terminations(), 0);
}

#[tokio::test]
async fn a_node_that_dies_with_the_window_open_taints_at_its_next_start() {
    let embedder = Embedder::start(&[]).await;
    let held = embedder.hold_the_window_open();
    // The fetch is never released, so nothing of the first life runs again.
    tokio::select! {
        _ = embedder.checkout() => panic!("the fetch was held"),
        () = held.reached() => {}
    }
    let next_life = embedder.restarted().await;
    next_life.maintain().await.unwrap();
    assert_eq!(embedder.terminations(), 1);
    embedder.assert_shut(&next_life).await;
}

#[tokio::test]
async fn a_failed_termination_is_retried_across_a_restart_until_it_is_confirmed() {
    let embedder = Embedder::start(&[Defect::RestoreFails, Defect::TerminationFails]).await;
    assert_eq!(embedder.checkout().await.unwrap_err().code, ErrorCode::WorkspaceTainted);
    let next_life = embedder.restarted().await;
    next_life.maintain().await.unwrap();
    assert_eq!(embedder.terminations(), 0);

    embedder.provider.record.lock().defects.clear();
    next_life.maintain().await.unwrap();
    next_life.maintain().await.unwrap();
    assert_eq!(embedder.terminations(), 1);
    embedder.assert_shut(&next_life).await;
}

#[tokio::test]
async fn overlapping_operations_never_share_a_window() {
    let embedder = Embedder::start(&[]).await;
    let held = embedder.hold_the_window_open();
    let second = async {
        held.reached().await;
        let tip = embedder.git.repository.write("more.txt", "more\n");
        let (checked_out, ()) = tokio::join!(embedder.checkout(), async { held.release() });
        assert_eq!(checked_out.unwrap().sha.unwrap().as_str(), tip);
    };
    tokio::join!(embedder.checkout(), second).0.unwrap();
    assert_eq!(embedder.provider.record.lock().most_in_force, 1);
    assert_eq!(embedder.terminations(), 0);
}

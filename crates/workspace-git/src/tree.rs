//! A checkout, as git inside the sandbox shows it. Nothing that comes back is trusted.

use std::{sync::Arc, time::Duration};

use novo_git_boundary::{BranchName, CommitSha, Seed};
use novo_grants::Repository;
use novo_workspaces::{
    Capture, Command, Cut, Exit, ManagedSteps, Redactor, Sandbox, SandboxError, Streams,
};
use tokio::io::{AsyncRead, AsyncWrite};

use crate::{CheckoutError, ThreadCheckout};

pub(crate) const MAX_OUTPUT_BYTES: usize = 1 << 20;
/// Room for a list of some hundred thousand refs or files.
const MAX_LIST_BYTES: usize = 32 << 20;
const MAX_ERROR_BYTES: usize = 8 << 10;
/// More would only make a pack a little smaller.
pub(crate) const MAX_HELD_COMMITS: usize = 1000;
/// For a step whose time grows with the repository.
const BULK: Duration = Duration::from_mins(15);
const QUICK: Duration = Duration::from_secs(30);
/// The journal waits for this step, so it must not be able to hold that up.
const MOMENT: Duration = Duration::from_secs(2);
/// The folder that `prelude.sh` calls `staging`.
const STAGING: &str = ".checkout~";

#[derive(Clone, Copy)]
pub(crate) struct Step {
    script: &'static str,
    pub(crate) timeout: Duration,
}

macro_rules! steps {
    ($($name:ident = $($file:literal)+, $timeout:expr;)*) => {
        impl Step {$(
            pub(crate) const $name: Self = Self {
                script: concat!(include_str!("tree/prelude.sh"), $(include_str!($file)),+),
                timeout: $timeout,
            };
        )*}
    };
}

steps! {
    PREPARE = "tree/prepare.sh", BULK;
    RECEIVE = "tree/receive.sh", BULK;
    FETCH = "tree/fetch.sh", BULK;
    PLACE = "tree/switching.sh" "tree/leftovers.sh" "tree/place.sh", BULK;
    STATUS = "tree/switching.sh" "tree/status.sh", QUICK;
    SUBMODULES = "tree/submodules.sh", BULK;
    LFS_LIST = "tree/lfs-store.sh" "tree/lfs-list.sh", BULK;
    LFS_RECEIVE = "tree/lfs-store.sh" "tree/lfs-receive.sh", BULK;
    LFS_PLACE = "tree/lfs-store.sh" "tree/lfs-place.sh", BULK;
    TIP = "tree/tip.sh", QUICK;
    EXPORT = "tree/export.sh", BULK;
    TRACK = "tree/track.sh", MOMENT;
}

#[derive(Clone)]
pub(crate) struct WorkTree {
    sandbox: Arc<dyn Sandbox>,
    repository: Repository,
    /// Empty unless the checkout is a submodule of another.
    submodule: String,
    /// A command may have left a projected secret in any name or content of the tree.
    pub(crate) redactor: Arc<Redactor>,
}

impl WorkTree {
    /// The checkout, in a fresh sandbox without network or secrets.
    pub(crate) async fn open(
        steps: &ManagedSteps,
        checkout: &ThreadCheckout<'_>,
    ) -> Result<Self, CheckoutError> {
        let secrets = steps.workspace().secrets(checkout.workspace).await;
        let redactor = secrets.map_err(CheckoutError::Secrets)?.1.into();
        Ok(Self {
            sandbox: steps.isolated().await?,
            repository: checkout.context.repository.clone(),
            submodule: checkout.submodule.unwrap_or_default().to_owned(),
            redactor,
        })
    }

    /// The same checkout, through another sandbox.
    pub(crate) fn seen_from(&self, sandbox: Arc<dyn Sandbox>) -> Self {
        Self { sandbox, ..self.clone() }
    }

    /// Code in the sandbox can influence what its errors say.
    fn redact(&self, mut error: SandboxError) -> CheckoutError {
        if let SandboxError::Refused(quoted) | SandboxError::Lost(quoted) = &mut error {
            self.redactor.hide_in(quoted, Cut::END);
        }
        error.into()
    }

    /// Runs a step and returns the start of what it printed.
    pub(crate) async fn run(
        &self,
        step: Step,
        arguments: &[&str],
        stdin: Option<&mut (dyn AsyncRead + Send + Unpin)>,
    ) -> Result<String, CheckoutError> {
        let mut stdout = Capture::new(MAX_OUTPUT_BYTES, 0);
        self.stream(step, arguments, stdin, &mut stdout).await?;
        Ok(String::from_utf8_lossy(stdout.head()).into_owned())
    }

    /// Runs a step that prints a list which grows with the repository.
    pub(crate) async fn run_long(
        &self,
        step: Step,
        arguments: &[&str],
        stdin: Option<&mut (dyn AsyncRead + Send + Unpin)>,
    ) -> Result<String, CheckoutError> {
        let mut stdout = Capture::new(MAX_LIST_BYTES, 0);
        self.stream(step, arguments, stdin, &mut stdout).await?;
        if stdout.head().len() == MAX_LIST_BYTES {
            return Err(CheckoutError::Step("it has too many refs or LFS files to list".into()));
        }
        Ok(String::from_utf8_lossy(stdout.head()).into_owned())
    }

    pub(crate) async fn stream(
        &self,
        step: Step,
        arguments: &[&str],
        stdin: Option<&mut (dyn AsyncRead + Send + Unpin)>,
        stdout: &mut (dyn AsyncWrite + Send + Unpin),
    ) -> Result<(), CheckoutError> {
        let id = self.repository.id.to_string();
        let shell =
            ["-c", step.script, "novo-git", &id, self.repository.name.name(), &self.submodule];
        let command = Command::new("sh", shell.iter().chain(arguments).copied(), step.timeout);
        let mut stderr = Capture::new(MAX_ERROR_BYTES, 0);
        let stdin = stdin.map(|stdin| stdin as _);
        let streams = Streams { stdin, stdout, stderr: &mut stderr };
        Err(
            match self.sandbox.exec(&command, streams).await.map_err(|error| self.redact(error))? {
                Exit::Code(0) => return Ok(()),
                Exit::Code(90) => CheckoutError::NoCheckout,
                Exit::Code(91) => CheckoutError::NoCommit,
                Exit::Code(92) => CheckoutError::FolderTaken,
                Exit::Code(93) => CheckoutError::DetachedWork,
                Exit::Code(94) => CheckoutError::LocalWork(stderr.into_text(&self.redactor, false)),
                Exit::Code(95) => CheckoutError::OtherWork,
                Exit::Code(96) => CheckoutError::NoSubmodule,
                Exit::Code(97) => CheckoutError::OtherSubmodule,
                Exit::Code(_) => CheckoutError::Step(stderr.into_text(&self.redactor, false)),
                Exit::TimedOut => {
                    CheckoutError::Step(format!("no end after {} s", step.timeout.as_secs()))
                }
            },
        )
    }

    /// Copies a seed into the checkout that [`Step::PREPARE`] started.
    pub(crate) async fn plant(&self, seed: &Seed) -> Result<(), CheckoutError> {
        for (source, extension) in [(&seed.pack, "pack"), (&seed.index, "idx")] {
            let target = format!("{STAGING}/.git/objects/pack/pack-seed.{extension}");
            self.sandbox.copy_in(source, &target).await.map_err(|error| self.redact(error))?;
        }
        Ok(())
    }
}

/// The commits in a list of one on each line.
pub(crate) fn commits(lines: &str) -> Vec<CommitSha> {
    lines.lines().filter_map(|line| line.parse().ok()).take(MAX_HELD_COMMITS).collect()
}

pub(crate) fn tracking_ref(branch: &BranchName) -> String {
    format!("refs/remotes/origin/{branch}")
}

pub(crate) fn unreadable_output() -> CheckoutError {
    CheckoutError::Step("its output was unreadable".into())
}

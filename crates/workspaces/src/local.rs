//! What a node remembers about a workspace that it has used lately.

use std::sync::{Arc, atomic::AtomicBool};

use novo_primitives::{SecretString, Timestamp};
use tokio::sync::Mutex;

use crate::{Egress, Sandbox, Tree, WorkspaceError, runs::Runs, sandbox_slots::SandboxSlot};

pub(crate) struct LocalWorkspace {
    pub(crate) tree: Tree,
    /// Held while a sandbox starts or stops.
    pub(crate) state: Mutex<State>,
    /// Held through a series of managed steps.
    pub(crate) steps: Arc<Mutex<()>>,
    /// Held from an edit's read to its write.
    pub(crate) edits: Mutex<()>,
    /// The values that its commands have received, the latest last.
    pub(crate) secrets: parking_lot::Mutex<Vec<SecretString>>,
    pub(crate) last_used: parking_lot::Mutex<Timestamp>,
    pub(crate) runs: Runs,
    /// Whether the store has said that the agent has heard of every earlier removal.
    pub(crate) has_told_of_removal: AtomicBool,
}

pub(crate) enum State {
    Stopped,
    Running {
        sandbox: Arc<dyn Sandbox>,
        egress: Egress,
        _slot: SandboxSlot,
    },
    /// Tainted or deleted: a caller that opened it earlier may start nothing more.
    Shut(WorkspaceError),
}

impl State {
    pub(crate) fn check_not_shut(&self) -> Result<(), WorkspaceError> {
        match self {
            Self::Shut(error) => Err(error.clone()),
            Self::Stopped | Self::Running { .. } => Ok(()),
        }
    }
}

impl LocalWorkspace {
    pub(crate) fn new(tree: Tree, now: Timestamp) -> Self {
        Self {
            tree,
            state: Mutex::new(State::Stopped),
            steps: Arc::default(),
            edits: Mutex::default(),
            secrets: Vec::new().into(),
            last_used: now.into(),
            runs: Runs::default(),
            has_told_of_removal: AtomicBool::new(false),
        }
    }
}

//! Hosts other than Linux. There is no unsandboxed mode, so nothing starts.

use std::{process::ExitCode, sync::Arc};

use async_trait::async_trait;
use novo_workspaces::{Sandbox, SandboxError, SandboxProvider, SandboxSettings, Tree};

use crate::BubblewrapSettings;

pub struct Bubblewrap;

fn unsupported<T>() -> Result<T, SandboxError> {
    Err(SandboxError::Unsupported {
        cause: "bubblewrap needs Linux".into(),
        fix: "Run the gateway in a Linux virtual machine, or embed it with another sandbox provider",
    })
}

impl Bubblewrap {
    pub fn new(_: BubblewrapSettings) -> Self {
        Self
    }

    pub fn probe(&self) -> impl Future<Output = Result<(), SandboxError>> {
        std::future::ready(unsupported())
    }
}

#[async_trait]
impl SandboxProvider for Bubblewrap {
    async fn create(&self, _: Tree) -> Result<(), SandboxError> {
        unsupported()
    }

    async fn resume(&self, _: Tree, _: &SandboxSettings) -> Result<Arc<dyn Sandbox>, SandboxError> {
        unsupported()
    }

    async fn isolate(&self, _: Tree) -> Result<Arc<dyn Sandbox>, SandboxError> {
        unsupported()
    }

    async fn terminate(&self, _: Tree) -> Result<(), SandboxError> {
        Ok(())
    }

    async fn delete(&self, _: Tree) -> Result<(), SandboxError> {
        unsupported()
    }
}

pub fn supervise() -> ExitCode {
    ExitCode::FAILURE
}

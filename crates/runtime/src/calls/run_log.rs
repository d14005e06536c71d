//! A run's events and marks, as the adapters use them.

use std::sync::{Arc, Weak};

use async_trait::async_trait;
use novo_adapters::{AdapterEvent, RunLog};
use novo_primitives::StoreError;
use novo_tools::CallContext;
use serde_json::Value;

use crate::{Gateway, RuntimeStore, gateway::Shared};

struct GatewayLog {
    /// Weak, since the gateway keeps the tools that hold this.
    gateway: Weak<Shared>,
    store: Arc<dyn RuntimeStore>,
}

impl Gateway {
    pub(crate) fn run_log(&self) -> Arc<dyn RunLog> {
        Arc::new(GatewayLog {
            gateway: Arc::downgrade(&self.0),
            store: self.0.services.store.clone(),
        })
    }
}

#[async_trait]
impl RunLog for GatewayLog {
    fn emit(&self, context: &CallContext, event: AdapterEvent, data: &Value) {
        if let Some(shared) = self.gateway.upgrade() {
            Gateway(shared).records().emit(context.organization, context.run, event.into(), data);
        }
    }

    async fn mark(&self, context: &CallContext, mark: &str) -> Result<bool, StoreError> {
        self.store.mark_run(context.organization, context.run, mark).await
    }

    async fn has_mark(&self, context: &CallContext, mark: &str) -> Result<bool, StoreError> {
        let marks = self.store.run_marks(context.organization, context.run).await?;
        Ok(marks.iter().any(|each| each == mark))
    }
}

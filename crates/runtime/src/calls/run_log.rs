//! A run's events and flags, as the adapters use them.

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

    async fn set_flag(&self, context: &CallContext, flag: &str) -> Result<bool, StoreError> {
        self.store.flag_run(context.organization, context.run, flag).await
    }

    async fn has_flag(&self, context: &CallContext, flag: &str) -> Result<bool, StoreError> {
        let flags = self.store.run_flags(context.organization, context.run).await?;
        Ok(flags.iter().any(|each| each == flag))
    }
}

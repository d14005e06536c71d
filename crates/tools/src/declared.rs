//! A family whose tools are each declared once, for those that need only the cautious defaults.

use std::sync::Arc;

use async_trait::async_trait;
use novo_signing::Digest;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{
    Call, CallContext, Disclosure, InputSchema, Plan, Read, Reply, ToolError, ToolFamily, ToolSpec,
    Write, deserialize, no_such_tool,
};

type Bind = dyn Fn(&CallContext, Map<String, Value>) -> Result<Call, ToolError> + Send + Sync;

/// Tools whose schemas come from their input types. Every write asks for approval, and once a
/// thread has read a private repository, so does every read.
#[derive(Default)]
#[must_use]
pub struct DeclaredTools(Vec<Declared>);

struct Declared {
    spec: Arc<ToolSpec>,
    schema: InputSchema,
    bind: Box<Bind>,
}

impl DeclaredTools {
    /// Adds a tool that changes nothing. The future that `read` gives runs once the call is allowed.
    pub fn read<Input, Reading>(
        mut self,
        name: &'static str,
        description: &str,
        read: impl Fn(Input, CallContext) -> Reading + Send + Sync + 'static,
    ) -> Self
    where
        Input: DeserializeOwned + JsonSchema,
        Reading: Future<Output = Result<Reply, ToolError>> + Send + 'static,
    {
        let schema = InputSchema::of::<Input>();
        let bind: Box<Bind> = Box::new(move |context, input| {
            let read = Read::new(read(deserialize(&input)?, context.clone()));
            let disclosure =
                Disclosure { input, summary: format!("Call {name}"), request: Digest::of(name) };
            Ok(Call::Read(Read { disclosure: Some(disclosure.into()), ..read }))
        });
        self.0.push(Declared {
            spec: ToolSpec::read(name, description, &schema).into(),
            schema,
            bind,
        });
        self
    }

    /// Adds a tool that changes something. `plan` must change nothing itself: it is called again
    /// for each repeat, and before anyone has approved. If it fails, nobody is asked.
    pub fn write<Input: DeserializeOwned + JsonSchema>(
        mut self,
        name: &'static str,
        description: &str,
        plan: impl Fn(Input, CallContext) -> Result<Plan, ToolError> + Send + Sync + 'static,
    ) -> Self {
        let schema = InputSchema::of::<Input>();
        let bind: Box<Bind> = Box::new(move |context, input| {
            let plan = plan(deserialize(&input)?, context.clone())?;
            Ok(Call::Write(Write::new(input, plan)))
        });
        self.0.push(Declared {
            spec: ToolSpec::write(name, description, &schema).into(),
            schema,
            bind,
        });
        self
    }

    fn find(&self, name: &str) -> Option<&Declared> {
        self.0.iter().find(|tool| tool.spec.name == name)
    }
}

#[async_trait]
impl ToolFamily for DeclaredTools {
    fn owns(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    async fn list(&self, _: &CallContext) -> Vec<Arc<ToolSpec>> {
        self.0.iter().map(|tool| tool.spec.clone()).collect()
    }

    async fn bind(
        &self,
        context: &CallContext,
        name: &str,
        mut input: Map<String, Value>,
    ) -> Result<Call, ToolError> {
        let tool = self.find(name).ok_or_else(|| no_such_tool(name))?;
        tool.schema.normalize(&mut input)?;
        (tool.bind)(context, input)
    }
}

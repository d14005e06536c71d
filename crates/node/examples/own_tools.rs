//! A gateway with a tool family of its own:
//! `cargo run -p novo-node --example own_tools FOLDER ORGANIZATION_ID`.
//!
//! The agents of one organization can read and make refunds. The family says what each tool does.
//! The gateway asks a person before a refund, makes it at most once, and records both.

use std::sync::Arc;

use async_trait::async_trait;
use novo_node::{Addresses, AgentSetup, Builder, DataOptions, Node};
use novo_primitives::OrganizationId;
use novo_tools::{
    Call, CallContext, InputSchema, Outcome, Plan, Read, ToolError, ToolFamily, ToolSpec, Write,
    deserialize, no_such_tool,
};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let [_, folder, staff] = &std::env::args().collect::<Vec<_>>()[..] else {
        anyhow::bail!("give a data folder and an organization's id");
    };
    let builder = with_shop(Node::builder(DataOptions::in_folder(folder)), staff.parse()?);
    let server = builder.listen(&Addresses::new(([127, 0, 0, 1], 8787).into())).await?;
    server.serve_until(async { drop(tokio::signal::ctrl_c().await) }).await;
    Ok(())
}

pub(crate) fn with_shop(builder: Builder, staff: OrganizationId) -> Builder {
    let shop: Arc<dyn ToolFamily> = Arc::new(Shop::default());
    builder.tools(move |setup: &AgentSetup<'_>| {
        (setup.agent.organization == staff).then(|| shop.clone())
    })
}

#[derive(Default)]
struct Shop {
    refunds: Arc<Mutex<Vec<Refund>>>,
}

#[derive(Deserialize, JsonSchema)]
struct Order {
    order: u32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Refund {
    order: u32,
    cents: u32,
}

#[async_trait]
impl ToolFamily for Shop {
    fn owns(&self, name: &str) -> bool {
        name.starts_with("shop_")
    }

    async fn list(&self, _: &CallContext) -> Vec<Arc<ToolSpec>> {
        let (order, refund) = (InputSchema::of::<Order>(), InputSchema::of::<Refund>());
        vec![
            ToolSpec::read("shop_get_refunds", "Read an order's refunded total.", &order).into(),
            ToolSpec::write("shop_refund", "Refund part of an order.", &refund).into(),
        ]
    }

    async fn bind(
        &self,
        context: &CallContext,
        name: &str,
        mut input: Map<String, Value>,
    ) -> Result<Call, ToolError> {
        let (refunds, mut text) = (self.refunds.clone(), context.text());
        match name {
            "shop_get_refunds" => {
                let Order { order } = InputSchema::of::<Order>().read(input)?;
                Ok(Call::Read(Read::new(async move {
                    let refunds = refunds.lock();
                    let of_order = refunds.iter().filter(|refund| refund.order == order);
                    let cents: u64 = of_order.map(|refund| u64::from(refund.cents)).sum();
                    text.line(format_args!("{cents} cents have been refunded."));
                    Ok(text.reply(&json!({"cents": cents})))
                })))
            }
            "shop_refund" => {
                InputSchema::of::<Refund>().normalize(&mut input)?;
                let refund: Refund = deserialize(&input)?;
                let summary = format!("Refund {} cents of order {}", refund.cents, refund.order);
                // This runs only once the refund is approved and claimed in the journal.
                let send = async move {
                    text.line("Refunded.");
                    let reply = text.reply(&refund);
                    refunds.lock().push(refund);
                    Outcome::Completed(reply)
                };
                Ok(Call::Write(Write::new(input, Plan::new(summary, send))))
            }
            _ => Err(no_such_tool(name)),
        }
    }
}

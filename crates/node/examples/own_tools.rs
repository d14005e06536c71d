//! A gateway with a tool family of its own:
//! `cargo run -p novo-node --example own_tools FOLDER ORGANIZATION_ID`. `GET /v1/organization` has the id.
//!
//! The agents of one organization can read and make refunds. The family says what each tool does.
//! The gateway asks a person before a refund, makes it at most once, and records both.

use std::sync::Arc;

use novo_node::{Addresses, AgentSetup, Builder, DataOptions, Node};
use novo_primitives::OrganizationId;
use novo_tools::{DeclaredTools, Outcome, Plan, ToolError, ToolFamily};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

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
    let shop: Arc<dyn ToolFamily> = Arc::new(shop());
    builder.tools(move |setup: &AgentSetup<'_>| {
        (setup.agent.organization == staff).then(|| shop.clone())
    })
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

fn shop() -> DeclaredTools {
    let ledger = Arc::<Mutex<Vec<Refund>>>::default();
    let refunds = ledger.clone();
    DeclaredTools::default()
        .read(
            "shop_get_refunds",
            "Read an order's refunded total.",
            move |Order { order }, call| {
                let refunds = refunds.clone();
                async move {
                    let refunds = refunds.lock();
                    let of_order = refunds.iter().filter(|refund| refund.order == order);
                    let cents: u64 = of_order.map(|refund| u64::from(refund.cents)).sum();
                    let mut text = call.text();
                    text.line(format_args!("{cents} cents have been refunded."));
                    Ok(text.reply(&json!({"cents": cents})))
                }
            },
        )
        .write("shop_refund", "Refund part of an order.", move |refund: Refund, call| {
            if refund.cents == 0 {
                return Err(ToolError::invalid_input("cents", "refund at least one cent"));
            }
            let summary = format!("Refund {} cents of order {}", refund.cents, refund.order);
            let ledger = ledger.clone();
            // This future runs only once the refund is approved and claimed in the journal.
            Ok(Plan::new(summary, async move {
                let mut text = call.text();
                text.line("Refunded.");
                let reply = text.reply(&refund);
                ledger.lock().push(refund);
                Outcome::Completed(reply)
            }))
        })
}

//! What GitHub gets for any accepted document is GraphQL, and names only the granted repository.

#![no_main]

mod agent;

use novo_api_boundary::graphql::{Confined, Operation, Query, Request, Selected};
use novo_tools::{ErrorCode, ToolError};

fn parse(text: &str) -> Result<Operation, ToolError> {
    Operation::parse(&Request { query: text.into(), variables: None, operation_name: None })
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(Operation::Query(selection)) = parse(text) else { return };
    let Ok(query) = Query::check(&selection, "novo[bot]") else { return };
    let Ok(confined) = Confined::new(query, &agent::Agent::new(), &[]) else { return };
    let sent = confined.document();
    let roots = match parse(sent) {
        Ok(Operation::Query(roots)) => roots,
        // The proofs can take a document past the limits that hold for a caller's.
        Err(error) if error.code == ErrorCode::LimitReached => return,
        other => panic!("{sent} was read as {other:?}"),
    };
    for root in roots {
        let Selected::Field(root) = root else { panic!("{sent} has a fragment at its root") };
        let text = |name: &str| root.arguments[name].as_str().unwrap();
        match root.name.as_str() {
            "repository" => assert_eq!((text("owner"), text("name")), ("acme", "app")),
            "search" => assert!(text("query").starts_with("repo:acme/app "), "{sent}"),
            _ => panic!("{sent} has another root"),
        }
    }
});

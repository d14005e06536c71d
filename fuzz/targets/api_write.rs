//! Any accepted mutation or REST write stays in the granted repository, looks up nothing else, and
//! becomes calls that cannot name another repository or retry a write.
//!
//! An input is a mutation, or a method, a path and a body with a space between each.

#![no_main]

mod agent;

use novo_api_boundary::{
    Node, NodeKind,
    graphql::{Operation, Request, Selected},
    writes::{Facts, Write},
};
use novo_grants::RepositoryId;
use novo_tools::{ErrorCode, RETRY_OF};

const KINDS: [NodeKind; 4] =
    [NodeKind::Repository, NodeKind::Issue(1), NodeKind::PullRequest(2), NodeKind::ReviewThread];

fn read(text: &str) -> Option<Write> {
    let request = Request { query: text.into(), variables: None, operation_name: None };
    if let Ok(Operation::Mutation(field)) = Operation::parse(&request) {
        return Write::mutation(&request, field).ok();
    }
    let mut parts = text.splitn(3, ' ');
    Write::rest(parts.next()?, parts.next()?, "", parts.next().unwrap_or_default().as_bytes()).ok()
}

fn check_lookup(body: &[u8]) {
    let request = Request::read(body).unwrap();
    let roots = match Operation::parse(&request) {
        Ok(Operation::Query(roots)) => roots,
        Err(error) if error.code == ErrorCode::LimitReached => return,
        other => panic!("{} was read as {other:?}", request.query),
    };
    for root in roots {
        let Selected::Field(root) = root else { panic!("a lookup has a fragment at its root") };
        let is_ours = || root.arguments["owner"] == "acme" && root.arguments["name"] == "app";
        assert!(root.name == "nodes" || (root.name == "repository" && is_ours()));
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    for kind in KINDS {
        let Some(write) = read(text) else { return };
        let node = Node { repository: RepositoryId(1), kind };
        let Ok(placed) = write.place(&agent::Agent::new(), Some(node)) else { continue };
        assert_eq!(placed.repository().id, RepositoryId(1));
        if let Some(lookup) = placed.lookup(None) {
            check_lookup(&lookup.body.unwrap());
        }
        for call in placed.calls(&Facts::default(), Some("head")).unwrap_or_default() {
            assert!(!call.input.contains_key("repository") && !call.input.contains_key(RETRY_OF));
        }
    }
});

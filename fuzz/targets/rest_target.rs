//! The URL that GitHub gets for any accepted one stays below the granted repository.

#![no_main]

mod agent;

use novo_api_boundary::rest::{Confined, Get};
use novo_tool_catalog::github::Endpoint;

libfuzzer_sys::fuzz_target!(|target: &str| {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let Ok(get) = Get::parse(path, query, "") else { return };
    let Ok(confined) = Confined::new(get, &agent::Agent::new()) else { return };
    let Endpoint::Rest(sent) = &confined.request().endpoint else { panic!("it is not REST") };
    let (path, query) = sent.split_once('?').unwrap_or((sent, ""));
    let segments: Vec<_> = path.split('/').skip(1).collect();
    assert!(!segments.iter().any(|segment| matches!(*segment, "" | "." | "..")), "{sent}");
    assert!(!sent.contains(['#', '\\', ' ']) && !path.contains("%2F"), "{sent}");
    match segments[..] {
        ["repositories", "1", ..] => {}
        ["search", _] => assert!(query.starts_with("q=repo%3Aacme%2Fapp%20"), "{sent}"),
        _ => panic!("{sent} leaves the repository"),
    }
});

//! Judges that the gateway's and the simulator's authors did not write.

mod checks;
mod examples;
mod openapi;
mod tokens;

use std::{
    io::{BufRead, BufReader, Write},
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::{LazyLock, Mutex},
};

use github_sim::{Host, LoggedRequest};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use system_tests::package_path;

/// A file of an installed npm package.
fn package(file: &str) -> PathBuf {
    let path = package_path("node_modules").join(file);
    assert!(path.exists(), "{file} is missing: `cargo xtask test` installs it");
    path
}

/// Asks `oracle.mjs`. One process serves all tests, and ends when they do.
fn ask<T: DeserializeOwned>(question: &str, input: &Value) -> T {
    static NODE: LazyLock<Mutex<Child>> = LazyLock::new(|| {
        let mut node = Command::new("node");
        node.arg(package_path("oracle.mjs"));
        Mutex::new(node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    });
    let (mut node, mut answer) = (NODE.lock().unwrap(), String::new());
    writeln!(node.stdin.as_ref().unwrap(), "{}", json!([question, input])).unwrap();
    BufReader::new(node.stdout.as_mut().unwrap()).read_line(&mut answer).unwrap();
    serde_json::from_str(&answer)
        .expect("oracle.mjs needs the packages that `cargo xtask test` installs")
}

/// How many `o200k_base` tokens `text` takes.
fn count_tokens(text: &str) -> usize {
    ask("tokens", &json!(text))
}

/// Checks one exchange with GitHub's API against GitHub's descriptions of it.
pub(crate) fn check(request: &LoggedRequest) -> Result<(), String> {
    let verdict = match (request.host, &*request.path) {
        (Host::Web | Host::Downloads, _) => Ok(()),
        (Host::Api, "/graphql") => {
            ask::<Vec<String>>("graphql", &request.json()).pop().map_or(Ok(()), Err)
        }
        (Host::Api, _) => openapi::check(request),
    };
    verdict.map_err(|fault| format!("{} {}: {fault}", request.method, request.path))
}

/// Checks that GitHub's schema has each type, field, argument and value of the gateway's own.
pub(crate) fn check_subschema(source: &str) {
    assert_eq!(ask::<Vec<String>>("subschema", &json!(source)), [] as [String; 0]);
}

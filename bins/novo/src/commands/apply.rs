//! `novo apply`. The gateway checks the file and makes the changes.

mod report;

use std::{
    collections::BTreeMap,
    fs::File,
    io::{Read, stdin},
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, bail, ensure};
use clap::Args;
use hyper::Method;
use novo_configuration::{DEFAULT_VARIABLE_PREFIX, named_variables};
use serde_json::json;

use crate::{
    output::{Output, plain},
    remote::{LONG_TIMEOUT, Refusal, RemoteSettings},
};

/// Leaves room in a request for the escapes that JSON adds, and for the secrets.
const MAX_FILE_BYTES: usize = 24 * 1024 * 1024;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A file in the form that `novo export` prints, or `-` for standard input
    file: PathBuf,

    /// Check the file and show what would change, but change nothing
    #[arg(long)]
    dry_run: bool,

    /// In each section that the file has, delete what it does not name
    #[arg(long)]
    prune: bool,

    #[command(flatten)]
    remote: RemoteSettings,

    #[command(flatten)]
    output: Output,
}

pub(crate) async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { file, dry_run, prune, remote, output } = arguments;
    let text = read(&file).with_context(|| file.display().to_string())?;
    let body =
        json!({"variables": variables_for(&text), "text": text, "dryRun": dry_run, "prune": prune});
    let remote = remote.connect()?;
    match remote.ask(Method::POST, "/v1/configuration/apply", Some(body), LONG_TIMEOUT).await {
        Ok(applied) => {
            output.print(&applied, report::lines(&applied))?;
            for warning in applied["warnings"].as_array().into_iter().flatten() {
                eprintln!("warning: {}", plain(warning));
            }
            Ok(())
        }
        Err(error) => {
            let refusal = error.downcast_ref::<Refusal>();
            let Some(problems) = refusal.and_then(|it| it.0["details"]["problems"].as_array())
            else {
                return Err(error);
            };
            let source = if file == Path::new("-") { Path::new("<stdin>") } else { file.as_path() };
            for problem in problems {
                let (line, message) = (&problem["line"], plain(&problem["message"]));
                eprintln!("{}:{line}: {message}", source.display());
            }
            bail!("nothing was changed")
        }
    }
}

fn read(path: &Path) -> anyhow::Result<String> {
    let source: Box<dyn Read> =
        if path == Path::new("-") { Box::new(stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    source.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_FILE_BYTES, "a file may have {MAX_FILE_BYTES} bytes at most");
    // PowerShell writes UTF-16 when it redirects `novo export`, and marks it so.
    let (text, encoding, has_faults) = encoding_rs::UTF_8.decode(&bytes);
    if has_faults {
        let line = text.lines().take_while(|line| !line.contains('\u{fffd}')).count() + 1;
        return Err(anyhow!("line {line} is not {}. Save the file as UTF-8", encoding.name()));
    }
    Ok(text.into_owned())
}

/// No other part of the environment leaves the machine.
fn variables_for(text: &str) -> BTreeMap<String, String> {
    let named = named_variables(text);
    let all = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    all.filter(|(name, _)| name.starts_with(DEFAULT_VARIABLE_PREFIX) || named.contains(name))
        .collect()
}

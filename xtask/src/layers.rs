//! Holds the crates to the layers that `docs/architecture.md` describes.

use std::fs;

use anyhow::{Context, ensure};

use crate::shell::{output, root};

const ARCHITECTURE: &str = "docs/architecture.md";
const IO_LIBRARIES: [&str; 6] = ["axum", "diesel", "hyper", "octocrab", "reqwest", "rmcp"];
/// They read arguments and variables, or set up the whole process.
const COMMAND_LIBRARIES: [&str; 3] = ["clap", "dirs", "tracing_subscriber"];

/// The page's table is the rule: a crate may depend only on the rows above its own.
pub(crate) fn check() -> anyhow::Result<()> {
    let page = fs::read_to_string(root().join(ARCHITECTURE))?;
    let rows: Vec<(&str, &str)> = page.lines().filter_map(row).collect();
    for folder in fs::read_dir(root().join("crates"))? {
        let name = folder?.file_name().to_string_lossy().into_owned();
        let place = rows.iter().position(|&(_, listed)| listed == name);
        let place =
            place.with_context(|| format!("{ARCHITECTURE} does not list the crate {name}"))?;
        let layer = rows[place].0;
        let tree = output(&format!(
            "cargo tree --locked --edges normal --prefix none --format {{lib}} --package novo-{name}"
        ))?;
        for dependency in tree.lines().skip(1).filter_map(|line| line.split(' ').next()) {
            ensure!(
                layer != "Domain" || !IO_LIBRARIES.contains(&dependency),
                "the domain crate {name} depends on {dependency}"
            );
            ensure!(
                !COMMAND_LIBRARIES.contains(&dependency),
                "{name} depends on {dependency}, which belongs in the binary"
            );
            let Some(ours) = dependency.strip_prefix("novo_").map(|ours| ours.replace('_', "-"))
            else {
                continue;
            };
            let is_allowed = |&(its_layer, listed): &(&str, &str)| {
                listed == ours
                    && match its_layer {
                        "Implementation" => layer == "Wiring",
                        "Plumbing" => layer != "Edge",
                        _ => true,
                    }
            };
            ensure!(
                rows[..place].iter().any(is_allowed),
                "{name} may not depend on {ours}; see {ARCHITECTURE}"
            );
        }
    }
    let stale = rows.iter().find(|(_, name)| !root().join("crates").join(name).exists());
    ensure!(stale.is_none(), "{ARCHITECTURE} lists a crate that is gone: {stale:?}");
    Ok(())
}

/// The layer and the crate of a line such as ``| Domain | `grants` | … |``.
fn row(line: &str) -> Option<(&str, &str)> {
    let mut cells = line.strip_prefix('|')?.split('|').map(str::trim);
    let layer = cells.next().filter(|layer| {
        ["Domain", "Plumbing", "Implementation", "Edge", "Wiring"].contains(layer)
    })?;
    Some((layer, cells.next()?.strip_prefix('`')?.strip_suffix('`')?))
}

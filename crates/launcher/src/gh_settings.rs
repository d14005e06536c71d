//! The settings that send all of `gh`'s requests to the relay's socket, as plain HTTP.

use std::{fs, io, path::Path};

use serde_json::json;

use crate::environment::Environment;

/// Writes the settings into `folder`, and names them in `environment`. JSON strings are YAML too.
pub(crate) fn install(
    folder: &Path,
    host: &str,
    socket: &Path,
    secret: &str,
    environment: &mut Environment,
) -> io::Result<()> {
    let folder = folder.join("gh");
    fs::create_dir(&folder)?;
    // Without a version, `gh` would first try to migrate these files.
    let socket = json!(socket.to_string_lossy());
    let config = format!("version: \"1\"\ngit_protocol: https\nhttp_unix_socket: {socket}\n");
    fs::write(folder.join("config.yml"), config)?;
    // Some agents drop variables that are named like tokens, and `gh` then finds this one.
    let hosts = format!("{}:\n  oauth_token: {secret}\n  git_protocol: https\n", json!(host));
    fs::write(folder.join("hosts.yml"), hosts)?;
    environment.set("GH_CONFIG_DIR", folder);
    environment.set("GH_HOST", host);
    environment.set("GH_TOKEN", secret);
    // `gh` sends this one to every other host, as when it follows a link to the gateway.
    environment.set("GH_ENTERPRISE_TOKEN", secret);
    environment.set("GH_NO_UPDATE_NOTIFIER", "1");
    environment.set("GH_TELEMETRY", "0");
    Ok(())
}

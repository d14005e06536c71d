use novo_workspaces::Variable;
use serde_json::json;

use crate::host::Host;

const FIRST: &str = "QWERTYUIOPASDFGHJKL";
const SECOND: &str = "ZXCVBNMZXCVBNM";

fn project(host: &Host, value: &str) {
    *host.secrets.0.lock().unwrap() = vec![Variable::new("TOKEN", value)];
}

#[tokio::test]
async fn a_secret_reaches_commands_and_no_result() {
    let host = Host::new();
    project(&host, FIRST);
    assert_eq!(host.sh("echo $TOKEN | tee file $TOKEN | tr A-Z a-z").await, FIRST.to_lowercase());
    assert!(host.sh("echo -n user:$TOKEN | base64").await.contains("[redacted]"));
    for (name, input) in [
        ("shell", json!({"command": "env; echo $TOKEN >&2"})),
        ("read_file", json!({"path": "file"})),
        ("read_file", json!({"path": "file", "cursor": "4"})),
        ("list_files", json!({})),
        ("search_files", json!({"query": "."})),
    ] {
        let reply = host.reply(name, input).await.unwrap();
        let all = format!("{} {}", reply.text, reply.output);
        assert!(all.contains("[redacted]") && !all.contains(&FIRST[8..]), "{all}");
    }
    let exported = host.tools().read_bytes(&host.context, "file", 100).await.unwrap();
    assert!(exported.starts_with(b"[redacted]"));
}

#[tokio::test]
async fn a_rotation_needs_no_restart_and_the_old_value_stays_hidden() {
    let host = Host::new();
    project(&host, FIRST);
    host.sh("echo $TOKEN >/tmp/old").await;
    project(&host, SECOND);
    assert_eq!(host.sh("echo ${TOKEN,,}").await, SECOND.to_lowercase());
    assert!(host.sh("cat /tmp/old").await.starts_with("[redacted]"));
}

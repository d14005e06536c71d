mod arguments;
mod client;
mod launch;
mod provider;
mod proxy;
mod supervisor;
mod trees;
mod wire;

pub use provider::Bubblewrap;
pub use supervisor::supervise;

/// The shell's starting folder, and the agent's home, as a sandbox sees them.
const WORKSPACE: &str = "/workspace";
const HOME: &str = "/home/agent";
/// The user and group that a sandbox sees itself as.
const AGENT_ID: u32 = 1000;
const PROXY_ADDRESS: &str = "127.0.0.1:3128";

fn not_started(cause: impl std::fmt::Display) -> novo_workspaces::SandboxError {
    novo_workspaces::SandboxError::NotStarted(cause.to_string())
}

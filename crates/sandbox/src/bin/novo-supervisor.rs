//! A supervisor for embedders whose own program should not be started inside a sandbox.

fn main() -> std::process::ExitCode {
    novo_sandbox::supervise()
}

//! `cargo xtask demo`.

#[tokio::main]
async fn main() -> Result<(), String> {
    let keep = match std::env::args().nth(1).as_deref() {
        None => false,
        Some("--keep") => true,
        Some(other) => return Err(format!("the only option is --keep, not {other}")),
    };
    let (world, run) = demo::narrate(system_tests::Laptop::with_installed_gh).await;
    if keep {
        demo::print_access(&world, &run).await;
        tokio::signal::ctrl_c().await.map_err(|error| error.to_string())?;
    }
    Ok(())
}

//! `cargo xtask chaos`: half of the writes and kills on SQLite, half on two PostgreSQL nodes.

use std::process::ExitCode;

use clap::Parser;
use system_tests::chaos::{Plan, run};

#[derive(Parser)]
#[command(name = "cargo xtask chaos")]
struct Options {
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(2..))]
    writes: u32,
    #[arg(long, default_value_t = 200)]
    kills: u32,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Options { seed, writes, kills } = Options::parse();
    let [writes, kills] = [writes, kills].map(|total| total.div_ceil(2) as usize);
    let plan = |on_postgres| Plan { seed, writes, kills, on_postgres, skips_waiting: false };
    let reports = <[_; 2]>::from(tokio::join!(run(plan(false)), run(plan(true))));
    for report in &reports {
        println!("{report}");
    }
    ExitCode::from(u8::from(!reports.iter().all(system_tests::chaos::Report::has_passed)))
}

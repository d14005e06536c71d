//! `novo doctor`: checks what `novo serve` would need with the same settings, and says how to mend
//! what is wrong. It takes no lock and opens no port, so it works beside a running gateway.

use std::{fmt::Display, process::Command};

use anyhow::{Context, ensure};
use clap::Args;
use novo_connections::{AppRegistration, STANDARD_PERMISSIONS};
use novo_grants::{Permission, Permissions};
use novo_node::Data;
use novo_runtime::HealthStore;
use serde::Serialize;
use serde_json::json;

use crate::{
    advice::explain,
    output::{Output, table},
    settings::ServeSettings,
};

/// GitHub refuses the App's tokens from a clock that is more than a minute fast.
const MAX_CLOCK_ERROR_SECONDS: u64 = 30;
const OLDEST_GIT: (u32, u32) = (2, 36);

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    settings: ServeSettings,

    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: Status,
    /// What was found and, unless all is well, what to do.
    message: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Status {
    Ok,
    /// The gateway works, with less than all of its features.
    Warning,
    Failed,
    Skipped,
}

#[derive(Default)]
struct Report(Vec<Check>);

pub(crate) async fn run(Arguments { settings, output }: Arguments) -> anyhow::Result<()> {
    let mut report = Report::default();
    let public_url = report.note("settings", public_url(&settings).await);
    let data = report.note("database", open(&settings).await);
    match public_url.zip(data) {
        Some((public_url, data)) => {
            report.check_writes(&data).await?;
            report.check_app(&settings, &data, &public_url).await;
            if let Some(finding) = provider(&settings, &data, &public_url).await.transpose() {
                report.note("oidc", finding);
            }
            report.note("sandbox", sandbox(&settings, &data).await);
        }
        None => report.skip(&["app", "permissions", "clock", "sandbox"], "mend the above first"),
    }
    report.note("git", git());

    let Report(checks) = report;
    let failures = checks.iter().filter(|check| check.status == Status::Failed).count();
    let rows = checks.iter().map(|it| [it.status.to_string(), it.name.into(), it.message.clone()]);
    output.print(&json!({"ok": failures == 0, "checks": checks}), table(rows))?;
    ensure!(failures == 0, "{failures} of the checks failed");
    Ok(())
}

/// What a check found, and what it says about that.
type Finding<T> = anyhow::Result<(T, String)>;

impl Report {
    fn add(&mut self, name: &'static str, status: Status, message: impl Display) {
        self.0.push(Check { name, status, message: format!("{message:#}") });
    }

    fn note<T>(&mut self, name: &'static str, finding: Finding<T>) -> Option<T> {
        let (status, message, found) = match finding {
            Ok((found, message)) => (Status::Ok, message, Some(found)),
            Err(error) => (Status::Failed, format!("{:#}", explain(error)), None),
        };
        self.add(name, status, message);
        found
    }

    fn skip(&mut self, names: &[&'static str], reason: &str) {
        for name in names {
            self.add(name, Status::Skipped, reason);
        }
    }

    async fn check_writes(&mut self, data: &Data) -> anyhow::Result<()> {
        if data.storage.are_writes_held().await? {
            let advice = "none is sent after a restore until `novo restore --confirm`";
            self.add("writes", Status::Warning, advice);
        }
        Ok(())
    }

    async fn check_app(&mut self, settings: &ServeSettings, data: &Data, public_url: &str) {
        let finding = registration(settings, data, public_url).await.transpose();
        if finding.is_none() {
            let advice = "there is no GitHub App yet. Create one in the console, whose link \
                          `novo console` prints, or set NOVO_GITHUB_APP_ID and the rest";
            self.add("app", Status::Warning, advice);
        }
        let Some(registration) = finding.and_then(|finding| self.note("app", finding)) else {
            return self.skip(&["permissions", "clock"], "this needs an App that GitHub accepts");
        };
        let held = registration.permissions.and_read(Permission::Metadata);
        match STANDARD_PERMISSIONS.beyond(held) {
            Permissions::NONE => self.add("permissions", Status::Ok, held),
            missing => {
                let advice = format!(
                    "the App lacks {missing}, so some tools are off. Add that in the App's \
                     settings on GitHub, and have each installation accept it"
                );
                self.add("permissions", Status::Warning, advice);
            }
        }
        match registration.githubs_time {
            Some(time) => {
                self.note("clock", clock(data.ambient.now().unix_seconds() - time.unix_seconds()));
            }
            None => self.skip(&["clock"], "GitHub did not say what time it is"),
        }
    }
}

async fn public_url(settings: &ServeSettings) -> Finding<String> {
    let addresses = settings.addresses().await?;
    let (address, public_url) = (addresses.listen, addresses.public_url_at(addresses.listen)?);
    settings.github.client()?;
    settings.oidc.options()?;
    settings.outbound.options()?;
    settings.workspaces.options()?;
    let message = format!("it would listen on {address}, and its links start with {public_url}");
    Ok((public_url, message))
}

async fn open(settings: &ServeSettings) -> Finding<Data> {
    let data = Data::open(&settings.data.options()?).await?;
    data.unlock().await?;
    let place = data.sqlite_file().map_or("PostgreSQL".into(), |file| file.display().to_string());
    Ok((data, format!("{place} is up to date, and the master key opens it")))
}

/// None if there is no App.
async fn registration(
    settings: &ServeSettings,
    data: &Data,
    public_url: &str,
) -> anyhow::Result<Option<(AppRegistration, String)>> {
    let app = settings
        .github
        .options()?
        .load_app(data, &settings.outbound.options()?, public_url)
        .await?;
    let Some(app) = app else { return Ok(None) };
    let registration = app.registration().await?;
    let message = format!(
        "GitHub accepts the key of {}. Its callback URL must be {public_url}/v1/github/callback",
        novo_replies::visible(&registration.slug, usize::MAX)
    );
    Ok(Some((registration, message)))
}

/// None if the settings name no OpenID Connect provider.
async fn provider(
    settings: &ServeSettings,
    data: &Data,
    public_url: &str,
) -> anyhow::Result<Option<((), String)>> {
    let Some(provider) = settings.oidc.options()? else { return Ok(None) };
    let issuer = provider.issuer.to_string();
    let client = settings.outbound.options()?.oidc_client(provider, data, public_url);
    client.check().await?;
    let redirect = client.redirect_uri();
    Ok(Some(((), format!("{issuer} answers. The client's redirect URI must be {redirect}"))))
}

fn clock(seconds_ahead: i64) -> Finding<()> {
    ensure!(
        seconds_ahead.unsigned_abs() <= MAX_CLOCK_ERROR_SECONDS,
        "it is {} s {} GitHub's, which spoils signatures and expiries. Turn on time \
         synchronisation, as with `timedatectl set-ntp true`",
        seconds_ahead.abs(),
        if seconds_ahead > 0 { "ahead of" } else { "behind" },
    );
    Ok(((), format!("it is within {MAX_CLOCK_ERROR_SECONDS} s of GitHub's")))
}

async fn sandbox(settings: &ServeSettings, data: &Data) -> Finding<()> {
    settings.workspaces.bubblewrap()?.provider(data)?.probe().await?;
    Ok(((), "a workspace's sandbox starts".into()))
}

fn git() -> Finding<()> {
    let advice = || format!("install git {}.{} or later", OLDEST_GIT.0, OLDEST_GIT.1);
    let output = Command::new("git").arg("--version").output().with_context(advice)?;
    let text = String::from_utf8_lossy(&output.stdout);
    let mut numbers = text.split([' ', '.']).filter_map(|part| part.trim().parse::<u32>().ok());
    ensure!(numbers.next().zip(numbers.next()) >= Some(OLDEST_GIT), "{}", advice());
    Ok(((), text.trim().into()))
}

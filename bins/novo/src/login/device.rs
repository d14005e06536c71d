//! Signing in with a browser on another machine, by the device grant of RFC 8628.

use std::time::Duration;

use anyhow::Context;
use novo_oauth::{DEVICE_CODE_LIFE, DEVICE_GRANT, ErrorCode, POLL_INTERVAL, paths};
use serde::Deserialize;

use super::server::{Server, Tokens, refused, shown};

/// What RFC 8628 has a client add to its interval when it is told to slow down.
const SLOWER: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
struct Codes {
    device_code: String,
    user_code: String,
}

pub(crate) async fn sign_in(server: &Server) -> anyhow::Result<Tokens> {
    let codes: Codes = server.post(paths::DEVICE, &[]).await?.map_err(refused)?;
    let (page, code) = (format!("{}{}", server.url, paths::CONSENT), shown(&codes.user_code));
    eprintln!("Open {page} in any browser, and enter the code {code}");
    let fields = [("grant_type", DEVICE_GRANT), ("device_code", codes.device_code.as_str())];
    let wait = async {
        let mut interval = POLL_INTERVAL;
        loop {
            tokio::time::sleep(interval).await;
            // A gateway that is restarting keeps the code.
            let Ok(answer) = server.post::<Tokens>(paths::TOKEN, &fields).await else { continue };
            match answer.as_ref().map_err(|error| error.code) {
                Err(ErrorCode::AuthorizationPending) => {}
                Err(ErrorCode::SlowDown) => interval += SLOWER,
                _ => return answer.map_err(refused),
            }
        }
    };
    let timed = tokio::time::timeout(DEVICE_CODE_LIFE, wait).await;
    timed.ok().context("the code has expired. Run `novo login` again")?
}

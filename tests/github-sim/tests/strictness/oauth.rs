use base64::prelude::*;
use github_sim::{BrowserError, Role, Selection, Visibility};
use ring::digest;
use serde_json::json;
use url::Url;

use crate::support::{Acme, Answer};

fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into())
}

async fn exchange(acme: &Acme, fields: &[(&str, &str)]) -> Answer {
    let app = acme.github.app();
    let form =
        [&[("client_id", app.client_id.as_str()), ("client_secret", &app.client_secret)], fields]
            .concat();
    let url = format!("{}/login/oauth/access_token", acme.github.web_url());
    Answer::to(acme.client.post(url).header("accept", "application/json").form(&form)).await
}

#[tokio::test]
async fn a_late_approval_loses_the_state() {
    let acme = Acme::start().await;
    let github = &acme.github;
    github.add_organization("other", "owner");
    github.add_member("other", "member");
    let link = format!("{}/apps/gateway/installations/new?state=abc", github.web_url());
    assert_eq!(
        github.browser("owner").install(&link, "acme", Selection::All),
        Err(BrowserError::AlreadyInstalled)
    );
    assert_eq!(
        github.browser("member").install(&link, "other", Selection::All),
        Err(BrowserError::NotAllowed)
    );

    let asked = github.browser("member").request_install(&link, "other").unwrap();
    assert_eq!(
        (parameter(&asked, "state").as_deref(), parameter(&asked, "installation_id")),
        (Some("abc"), None)
    );
    assert_eq!(
        acme.get(&acme.jwt(), "/app/installation-requests").await.body[0]["requester"]["login"],
        "member"
    );
    let approved = github.browser("owner").approve_request("other", Selection::All).unwrap();
    assert_eq!(parameter(&approved, "state"), None);
    assert_eq!(
        acme.get(&acme.jwt(), "/app/installations").await.body[1]["account"]["login"],
        "other"
    );
}

#[tokio::test]
async fn codes_need_their_verifier_and_refresh_tokens_work_once() {
    let acme = Acme::start().await;
    let challenge = BASE64_URL_SAFE_NO_PAD.encode(digest::digest(&digest::SHA256, b"verifier"));
    let (web, client) = (acme.github.web_url(), acme.github.app().client_id);
    let link = format!(
        "{web}/login/oauth/authorize?client_id={client}&code_challenge={challenge}&code_challenge_method=S256"
    );
    let browser = acme.github.browser("owner");
    assert_eq!(
        browser.authorize(&format!("{link}&redirect_uri=http://127.0.0.1:1/other")),
        Err(BrowserError::RedirectUriMismatch)
    );
    let code = || parameter(&browser.authorize(&link).unwrap(), "code").unwrap();
    let refused = exchange(&acme, &[("code", &code())]).await;
    assert_eq!((refused.status, refused.text("error")), (200, "bad_verification_code"));

    let first = exchange(&acme, &[("code", &code()), ("code_verifier", "verifier")]).await;
    let refresh = [("grant_type", "refresh_token"), ("refresh_token", first.text("refresh_token"))];
    let second = exchange(&acme, &refresh).await;
    assert_eq!(exchange(&acme, &refresh).await.text("error"), "bad_refresh_token");
    assert_eq!(acme.get(first.text("access_token"), "/user").await.status, 401);
    assert_eq!(acme.get(second.text("access_token"), "/user").await.text("login"), "owner");
    acme.github.revoke_authorization("owner");
    assert_eq!(acme.get(second.text("access_token"), "/user").await.status, 401);
}

#[tokio::test]
async fn a_reader_sees_the_installation_but_only_their_repository() {
    let acme = Acme::start().await;
    acme.github.add_repository("acme/secrets", Visibility::Private);
    acme.widgets.add_collaborator("reader", Role::Pull);
    let token = acme.github.user_token("reader");
    assert_eq!(acme.get(&token, "/user/installations").await.body["total_count"], 1);
    let path = format!("/user/installations/{}/repositories", acme.installation.id());
    let listed = acme.get(&token, &path).await.body;
    assert_eq!(
        (&listed["total_count"], &listed["repositories"][0]["permissions"]["push"]),
        (&json!(1), &json!(false))
    );
    assert_eq!(acme.get(&acme.github.user_token("stranger"), &path).await.status, 404);
}

#[tokio::test]
async fn a_manifest_converts_once() {
    let acme = Acme::start().await;
    let manifest = json!({"name": "My App", "url": "http://127.0.0.1:1", "redirect_url": "http://127.0.0.1:1/done"});
    let action = format!("{}/settings/apps/new?state=abc", acme.github.web_url());
    let landing = acme.github.browser("owner").create_app(&action, &manifest.to_string()).unwrap();
    let url = format!(
        "{}/app-manifests/{}/conversions",
        acme.github.api_url(),
        parameter(&landing, "code").unwrap()
    );
    let convert = || Answer::to(acme.client.post(&url).header("user-agent", "test"));
    assert_eq!(convert().await.text("slug"), "my-app");
    assert_eq!(convert().await.status, 404);
}

use github_sim::{Fault, Role, Visibility};
use system_tests::Setup;

use super::*;

/// `url` with another value for one of its parameters.
fn altered(url: &str, name: &str, value: impl Display) -> String {
    let (head, rest) = url.split_once(&format!("{name}=")).unwrap();
    format!("{head}{name}={value}{}", rest.find('&').map_or("", |end| &rest[end..]))
}

async fn assert_failed(connection: &Connection, reason: &str) {
    let progress = connection.progress().await;
    assert_eq!([&progress["status"], &progress["connection"]["status"]], ["failed", "error"]);
    assert_eq!(progress["connection"]["access"]["repositories"], json!([]));
    assert_says(&progress["connection"]["statusReason"], reason);
}

#[tokio::test]
async fn an_owner_installs_and_the_selection_is_granted_on_both_databases() {
    for setup in [Setup::default(), Setup::default().on_postgres()] {
        let mut world = setup.start().await;
        let (connection, links) = Connection::pending(&world).await;
        let progress = connection.progress().await;
        assert_eq!([&progress["status"], &progress["connection"]["status"]], ["pending"; 2]);
        assert!(!progress.to_string().contains("state="), "the links are shown once");

        world.server.restart().await;
        let callback =
            world.github.browser("owner").install(&links.url, "acme", Selection::of([&world.app]));
        assert_returned(&visit(&world, callback.unwrap()).await);

        let (progress, mut read) = (connection.progress().await, connection.read().await);
        assert_eq!((&progress["status"], &progress["connection"]), (&json!("completed"), &read));
        assert_eq!(world.admin.get("/v1/github-connections").await.items(), [read.clone()]);
        for time in ["lastSyncedAt", "createdAt", "updatedAt"] {
            assert!(read.as_object_mut().unwrap().remove(time).unwrap().is_string(), "{time}");
        }
        let expected = json!({
            "id": connection.id, "object": "github_connection", "name": "acme-github",
            "status": "ready", "statusReason": null, "enabled": true,
            "account": {"login": "acme", "type": "Organization"},
            "access": {"repositories": ["acme/app"], "owners": ["acme"], "account": false},
            "supportsRepositoryTools": true, "supportsAccountTools": false,
            "metadata": {}, "configVersion": 2,
        });
        assert_eq!(read, expected);
    }
}

#[tokio::test]
async fn without_a_return_url_a_page_says_what_was_connected() {
    let world = World::start().await;
    let (_, links) = Connection::authorize(&world.admin, json!({"name": "<b>acme</b>"})).await;
    let page = visit(&world, install(&world, &links.url)).await;
    assert_says(&page.text, "grants 2 repositories to the Novo organization “acme”");
    assert!(page.status == 200 && !page.text.contains("<b>"));
}

#[tokio::test]
async fn a_forged_installation_id_is_refused() {
    let world = World::start().await;
    world.github.add_organization("rival", "stranger");
    world.github.add_repository("rival/plans", Visibility::Private);
    let theirs = world.github.install("rival", Selection::All);
    let (connection, links) = Connection::pending(&world).await;
    let forged = altered(&install(&world, &links.url), "installation_id", theirs.id());
    assert_eq!(visit(&world, forged).await.status, 403);
    assert_failed(&connection, "no access to that installation").await;
}

#[tokio::test]
async fn a_reused_state_is_refused() {
    let world = World::start().await;
    let (connection, links) = Connection::pending(&world).await;
    let callback = install(&world, &links.url);
    assert_returned(&visit(&world, &callback).await);
    let bound = connection.read().await;

    let other_link = world.github.browser("owner").authorize(&links.oauth_url).unwrap();
    for again in [callback, other_link.into()] {
        let page = visit(&world, again).await;
        assert_eq!(page.status, 400);
        assert_says(page.text, "used already");
    }
    assert_eq!(world.github.requests_to("POST", OAUTH).len(), 1);
    assert_eq!(connection.read().await, bound);
}

#[tokio::test]
async fn a_guessed_or_malformed_state_is_refused_and_spoils_nothing() {
    let world = World::start().await;
    let (connection, links) = Connection::pending(&world).await;
    let callback = install(&world, &links.url);
    for wrong in [
        format!("{callback}0"),
        altered(&callback, "state", "abc"),
        altered(&callback, "installation_id", "one"),
    ] {
        assert_eq!(visit(&world, wrong).await.status, 400);
    }
    assert_eq!(connection.status().await, "pending");
    assert_returned(&visit(&world, callback).await);
}

#[tokio::test]
async fn a_link_that_a_repair_replaced_is_refused() {
    let world = World::start().await;
    let (connection, lost) = Connection::pending(&world).await;
    connection.repair().await;
    assert_eq!(visit(&world, install(&world, &lost.url)).await.status, 400);
    assert_eq!(connection.status().await, "pending");
}

#[tokio::test]
async fn a_read_only_collaborator_is_refused() {
    let world = World::start().await;
    world.app.add_collaborator("reader", Role::Pull);
    let id = world.github.install("acme", Selection::All).id();
    let (connection, links) = Connection::pending(&world).await;
    let reader = world.github.browser("reader");
    assert_eq!(visit(&world, reader.authorize(&links.oauth_url).unwrap()).await.status, 403);
    assert_failed(&connection, "cannot push").await;

    // A sign-in that is dressed up as an install fares no better.
    let links = connection.repair().await;
    let (_, state) = links.url.split_once("state=").unwrap();
    let (plain, _) = links.oauth_url.split_once("&code_challenge").unwrap();
    let callback = reader.authorize(&altered(plain, "state", state)).unwrap();
    let dressed = format!("{callback}&setup_action=install&installation_id={id}");
    assert_eq!(visit(&world, dressed).await.status, 403);
    assert_failed(&connection, "cannot push").await;
}

#[tokio::test]
async fn a_failed_sign_in_is_an_error_that_a_repair_mends() {
    let world = World::start().await;
    let (connection, links) = Connection::pending(&world).await;
    let page = visit(&world, altered(&install(&world, &links.url), "code", "made-up")).await;
    assert_says(page.text, RETURN_URL);
    assert_failed(&connection, "did not accept the sign-in").await;

    let links = connection.repair().await;
    assert_eq!(connection.status().await, "pending");
    sign_in(&world, "owner", &links.oauth_url).await;
    assert_eq!(connection.status().await, "ready");
}

#[tokio::test]
async fn a_code_is_sent_once_even_if_github_fails() {
    let world = World::start().await;
    let (connection, links) = Connection::pending(&world).await;
    let outage = world.github.inject(Fault::on("POST", OAUTH).status(502).always());
    visit(&world, install(&world, &links.url)).await;
    assert_failed(&connection, "unavailable").await;
    assert_eq!(outage.hits(), 1);
}

#[tokio::test]
async fn an_install_without_a_code_goes_on_to_sign_in() {
    let world = World::start().await;
    let (connection, links) = Connection::pending(&world).await;
    let onward = visit(&world, install(&world, &links.url).replace("?code=", "?other=")).await;
    assert_eq!(connection.status().await, "pending");
    sign_in(&world, "owner", onward.headers["location"].to_str().unwrap()).await;
    assert_eq!(connection.status().await, "ready");
}

#[tokio::test]
async fn an_owners_later_approval_binds_nothing_until_a_repair() {
    let world = World::start().await;
    world.github.add_member("acme", "member");
    let (connection, links) = Connection::pending(&world).await;
    let request = world.github.browser("member").request_install(&links.url, "acme").unwrap();
    assert_returned(&visit(&world, request).await);

    let approval = world.github.browser("owner").approve_request("acme", Selection::All).unwrap();
    let page = visit(&world, approval).await;
    assert_says(page.text, "Nothing was connected");
    let progress = connection.progress().await;
    assert_eq!([&progress["status"], &progress["connection"]["status"]], ["action_required"; 2]);

    sign_in(&world, "owner", &connection.repair().await.oauth_url).await;
    assert_eq!(connection.granted().await, json!(["acme/app", "acme/other"]));
}

#[tokio::test]
async fn a_bad_authorize_request_is_refused_by_field() {
    let world = World::start().await;
    for (request, field) in [
        (json!({}), "name"),
        (json!({"name": " "}), "name"),
        (json!({"name": "acme", "returnUrl": "javascript:alert(1)"}), "returnUrl"),
        (json!({"name": "acme", "returnUrl": "/relative"}), "returnUrl"),
        (json!({"name": "acme", "token": "pasted"}), "token"),
    ] {
        let reply = world.admin.post("/v1/github-connections/authorize", request).await;
        assert_eq!(reply.refused(400, "invalid_request")["details"]["field"], field);
    }
    assert!(world.admin.get("/v1/github-connections").await.items().is_empty());
}

#[tokio::test]
async fn an_error_from_github_is_told_from_a_person_who_declines() {
    let world = World::start().await;
    for (error, status, reason) in [
        ("access_denied", 303, "declined"),
        ("redirect_uri_mismatch", 403, "`redirect_uri_mismatch`"),
    ] {
        let (connection, links) = Connection::pending(&world).await;
        let callback = world.github.browser("owner").authorize(&links.oauth_url).unwrap();
        assert_eq!(visit(&world, format!("{callback}&error={error}")).await.status, status);
        assert_failed(&connection, reason).await;
    }
}

#[tokio::test]
async fn signing_in_before_the_app_is_installed_says_so() {
    let world = World::start().await;
    let (connection, links) = Connection::pending(&world).await;
    visit(&world, world.github.browser("owner").authorize(&links.oauth_url).unwrap()).await;
    assert_failed(&connection, "not installed").await;
}

#[tokio::test]
async fn an_installation_behind_saml_is_explained_and_those_steps_bring_it_on_offer() {
    let world = World::start().await;
    world.github.install("acme", Selection::All);
    world.github.require_sso("acme");
    for _ in 0..2 {
        let (connection, links) = Connection::pending(&world).await;
        visit(&world, world.github.browser("owner").authorize(&links.oauth_url).unwrap()).await;
        assert_failed(&connection, "SAML single sign-on").await;
        world.admin.delete(&format!("/v1/github-connections/{}", connection.id)).await.ok();
        world.github.start_sso("acme", "owner");
    }
    world.github.revoke_authorization("owner");
    let (_, links) = Connection::pending(&world).await;
    sign_in(&world, "owner", &links.oauth_url).await;
}

use github_sim::{Role, Visibility};
use system_tests::Setup;

use super::*;

/// The App is installed already, and `person` has followed the plain OAuth link.
async fn offered_to(world: &World, person: &str) -> (Connection, Offer) {
    world.github.install("acme", Selection::All);
    let (connection, links) = Connection::pending(world).await;
    (connection, Offer::open(world, person, &links.oauth_url).await)
}

#[tokio::test]
async fn an_unconfirmed_oauth_callback_binds_nothing() {
    let world = World::start().await;
    let id = world.github.install("acme", Selection::All).id();
    let (connection, links) = Connection::pending(&world).await;
    let callback = world.github.browser("owner").authorize(&links.oauth_url).unwrap();
    let page = visit(&world, format!("{callback}&setup_action=install&installation_id={id}")).await;
    assert_says(page.text, "<form");
    let progress = connection.progress().await;
    assert_eq!([&progress["status"], &progress["connection"]["status"]], ["pending"; 2]);
    assert_eq!(progress["connection"]["account"], Value::Null);
}

#[tokio::test]
async fn the_page_names_the_organization_as_text_and_cannot_be_framed() {
    let world = World::start().await;
    world.github.install("acme", Selection::All);
    let tenant = world.admin_of("<i>initech</i>").await;
    let (_, links) = Connection::authorize(&tenant, json!({"name": "<script>"})).await;
    let page = Offer::open(&world, "owner", &links.oauth_url).await.page;
    for shown in ["initech", "acme/app", "acme/other", "2 repositories"] {
        assert_says(&page.text, shown);
    }
    assert!(!page.text.contains("<i>") && !page.text.contains("<script"));
    let header = |name: &str| page.headers[name].to_str().unwrap();
    assert_says(header("content-security-policy"), "default-src 'none'");
    assert_says(header("content-security-policy"), "frame-ancestors 'none'");
    assert_says(header("set-cookie"), "HttpOnly; SameSite=Strict");
    assert_eq!(header("cache-control"), "no-store");
    assert_says(visit(&world, "/v1/github/pages.css").await.text, "prefers-color-scheme: dark");
}

#[tokio::test]
async fn the_person_picks_one_of_several_accounts_once() {
    let world = World::start().await;
    world.github.add_repository("owner/notes", Visibility::Public);
    let personal = world.github.install("owner", Selection::All);
    let (connection, offer) = offered_to(&world, "owner").await;
    assert_says(&offer.page.text, "acme/app");
    assert!(!offer.page.text.contains("checked"), "nothing is chosen for them");

    assert_returned(&offer.choose(&world, &personal).await);
    assert_eq!(offer.choose(&world, &installation(&world)).await.status, 400);
    assert_eq!(connection.read().await["account"], json!({"login": "owner", "type": "User"}));
    assert_eq!(connection.granted().await, json!(["owner/notes"]));
}

#[tokio::test]
async fn the_first_grant_is_capped_at_what_the_person_can_push_to() {
    let world = World::start().await;
    world.app.add_collaborator("writer", Role::Push);
    world.other.add_collaborator("writer", Role::Pull);
    let (connection, offer) = offered_to(&world, "writer").await;
    assert!(!offer.page.text.contains("acme/other"));
    assert_returned(&offer.choose(&world, &installation(&world)).await);
    assert_eq!(connection.granted().await, json!(["acme/app"]));
}

#[tokio::test]
async fn a_confirmation_from_another_site_or_browser_is_refused() {
    let world = World::start().await;
    let (connection, mut offer) = offered_to(&world, "owner").await;
    let acme = installation(&world);
    let answer = ("installation", acme.id().to_string());
    assert_eq!(offer.send(&world, "https://other.test", answer).await.status, 403);

    let (cookie, token) = (offer.cookie.clone(), offer.token.clone());
    let wrong = [
        (String::new(), token.clone(), 403),
        (format!("{cookie}0"), token.clone(), 400),
        (cookie.clone(), format!("{token}0"), 400),
    ];
    for (cookie, token, status) in wrong {
        (offer.cookie, offer.token) = (cookie, token);
        assert_eq!(offer.choose(&world, &acme).await.status, status);
    }
    assert_eq!(connection.status().await, "pending");

    (offer.cookie, offer.token) = (cookie, token);
    assert_returned(&offer.choose(&world, &acme).await);
}

#[tokio::test]
async fn another_programs_cookie_does_not_spoil_a_confirmation() {
    let world = World::start().await;
    let (connection, mut offer) = offered_to(&world, "owner").await;
    offer.cookie = format!("city=Zürich; {}", offer.cookie);
    assert_returned(&offer.choose(&world, &installation(&world)).await);
    assert_eq!(connection.status().await, "ready");
}

#[tokio::test]
async fn an_installation_that_was_not_offered_is_refused() {
    let world = World::start().await;
    let theirs = world.github.install("stranger", Selection::All);
    let (connection, offer) = offered_to(&world, "owner").await;
    assert_eq!(offer.choose(&world, &theirs).await.status, 403);
    assert_eq!(connection.status().await, "error");
}

#[tokio::test]
async fn declining_ends_the_authorization() {
    let world = World::start().await;
    let (connection, offer) = offered_to(&world, "owner").await;
    assert_returned(&offer.send(&world, &world.server.url, ("decline", "yes".into())).await);
    assert_eq!(offer.choose(&world, &installation(&world)).await.status, 400);
    assert_eq!(connection.progress().await["status"], "failed");
}

#[tokio::test]
async fn a_forwarded_install_link_asks_first_where_there_are_several_organizations() {
    for setup in [Setup::default(), Setup::default().on_postgres()] {
        let world = setup.start().await;
        world.github.add_repository("owner/notes", Visibility::Private);
        world.github.install("owner", Selection::All);
        let tenant = world.admin_of("initech").await;
        let request = json!({"name": "github", "returnUrl": RETURN_URL});
        let (connection, links) = Connection::authorize(&tenant, request).await;

        let offer = Offer::on(visit(&world, install(&world, &links.url)).await);
        assert_says(&offer.page.text, "initech");
        assert!(offer.page.text.contains("acme/app") && !offer.page.text.contains("owner/notes"));
        assert_eq!(
            (connection.status().await, connection.granted().await),
            ("pending".into(), json!([]))
        );

        assert_returned(&offer.choose(&world, &installation(&world)).await);
        assert_eq!(connection.granted().await, json!(["acme/app", "acme/other"]));
    }
}

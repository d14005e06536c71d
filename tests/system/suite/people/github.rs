use serde_json::json;
use system_tests::{Offer, Setup, SignIn, World, text};

use super::session_of;

#[tokio::test]
async fn someone_who_is_not_listed_or_is_disabled_is_refused() {
    let world = World::start().await;
    let refusal = world.sign_in("owner").await.refused(403, "sign_in_refused");
    assert!(text(&refusal["message"]).starts_with("owner has no access"), "{refusal}");
    let id = world
        .create("people", json!({"githubLogin": "owner", "role": "admin", "enabled": false}))
        .await;
    let refusal = world.sign_in("owner").await.refused(403, "sign_in_refused");
    assert!(text(&refusal["message"]).contains("switched off"), "{refusal}");
    assert_eq!(world.admin.get("/v1/audit?kind=refusal").await.items()[0]["resourceId"], id);
}

#[tokio::test]
async fn a_recycled_github_login_is_refused_and_its_first_holder_stays() {
    let world = World::start().await;
    world.connection().await;
    world.github.user("ada");
    let id = world.create("people", json!({"githubLogin": "ada", "role": "admin"})).await;
    assert!(world.github.requests_to("GET", "/users/ada")[0].header("authorization").is_some());
    // Before she has ever signed in.
    world.github.rename_account("ada", "ada-l");
    let refusal = world.sign_in("ada").await.refused(403, "sign_in_refused");
    assert!(text(&refusal["message"]).contains("another account"), "{refusal}");

    let person =
        &session_of(&world.admin.signed_in_by(world.sign_in("ada-l").await)).await["person"];
    assert_eq!((text(&person["id"]), text(&person["account"]["login"])), (&*id, "ada-l"));
}

#[tokio::test]
async fn a_login_that_github_did_not_know_is_bound_by_its_first_sign_in() {
    let world = World::start().await;
    world.create("people", json!({"githubLogin": "ada", "role": "member"})).await;
    world.sign_in("ada").await.ok();
    world.github.rename_account("ada", "ada-l");
    world.sign_in("ada").await.refused(403, "sign_in_refused");
}

#[tokio::test]
async fn a_stolen_sign_in_code_works_in_no_other_browser_and_only_once() {
    let world = World::start().await;
    world.person("ada", json!({"role": "admin"})).await;
    let [own, thiefs] =
        [SignIn::start(&world.admin, "github").await, SignIn::start(&world.admin, "github").await];
    let landing = own.on_github(&world, "ada").await;
    thiefs.finish(&landing, None).await.refused(403, "sign_in_refused");
    own.finish(&landing, None).await.ok();
    own.finish(&landing, None).await.refused(403, "sign_in_refused");

    // Under the thief's own state, the code fails PKCE.
    let (stolen, mut forged) =
        (own.on_github(&world, "ada").await, thiefs.on_github(&world, "thief").await);
    forged.query_pairs_mut().extend_pairs(stolen.query_pairs().filter(|(name, _)| name == "code"));
    let refusal = thiefs.finish(&forged, None).await.refused(403, "sign_in_refused");
    assert!(text(&refusal["message"]).contains("code"), "{refusal}");
}

#[tokio::test]
async fn many_sign_ins_leave_the_connection_its_authorization() {
    let world = World::start().await;
    let connection = format!("/v1/github-connections/{}", world.connection().await);
    world.person("owner", json!({"role": "admin"})).await;
    for _ in 0..10 {
        world.sign_in("owner").await.ok();
    }
    world.admin.patch(&connection, json!({"access": {"account": true}})).await.ok();
    let test = world.admin.post(&format!("{connection}/test"), json!({})).await.ok();
    assert_eq!(test["accountGrant"]["ok"], true, "{test}");
}

#[tokio::test]
async fn a_person_in_two_organizations_chooses_one_and_gains_nothing_in_the_other() {
    let world = World::start().await;
    let (_, id) = world.person("ada", json!({"role": "member"})).await;
    let (rival, third) = (world.admin_of("rival").await, world.admin_of("third").await);
    rival.post("/v1/people", json!({"githubLogin": "ada", "role": "admin"})).await.ok();
    let offer = world.sign_in("ada").await.ok();
    let names: Vec<_> =
        offer["organizations"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
    assert_eq!((json!(names), offer.get("proof")), (json!(["acme", "rival"]), None));

    let choose = async |admin: &system_tests::Client| {
        let organization = admin.get("/v1/organization").await.ok();
        let sign_in = SignIn::start(&world.admin, "github").await;
        sign_in
            .finish(&sign_in.on_github(&world, "ada").await, Some(text(&organization["id"])))
            .await
    };
    choose(&third).await.refused(403, "sign_in_refused");
    let in_rival = world.admin.signed_in_by(choose(&rival).await);
    let in_acme = world.admin.signed_in_by(choose(&world.admin).await);
    let (path, promotion) = (format!("/v1/people/{id}"), json!({"role": "admin"}));
    in_rival.patch(&path, promotion.clone()).await.refused(404, "not_found");
    in_acme.patch(&path, promotion).await.refused(403, "forbidden");
}

#[tokio::test]
async fn only_the_operator_makes_a_first_admin_and_never_through_a_forwarded_link() {
    let world = World::start().await;
    let link = world.server.settings.stdout(&["console"]).await;
    let spend = world.admin.request(reqwest::Method::POST, "/console/session/link");
    let body = json!({"link": link.split_once("link=").unwrap().1, "organization": "acme"});
    let operator = world
        .admin
        .signed_in_by(world.admin.send(spend.header("novo-console", "").json(&body)).await);
    let own = json!({"connectionId": world.connection().await});

    let request = json!({"name": "forwarded", "forOwner": true});
    let links = operator.post("/v1/github-connections/authorize", request).await.ok();
    let offer = Offer::open(&world, "owner", text(&links["url"])).await;
    offer.choose(&world, &world.github.installation("acme").unwrap()).await.ok();
    let forwarded = json!({"connectionId": links["id"]});
    assert_eq!(operator.post("/console/first-admin", forwarded).await.ok(), json!(null));

    assert_eq!(operator.post("/console/first-admin", own.clone()).await.ok()["name"], "owner");
    assert_eq!(operator.post("/console/first-admin", own.clone()).await.ok(), json!(null));
    let owner = world.admin.signed_in_by(world.sign_in("owner").await);
    owner.post("/console/first-admin", own).await.refused(403, "forbidden");
}

#[tokio::test]
async fn a_provider_that_the_gateway_lacks_is_not_offered() {
    let world = Setup::default().without_app().start().await;
    assert_eq!(world.admin.get("/console/session/providers").await.ok()["providers"], json!([]));
    for provider in ["github", "oidc"] {
        let start = world.admin.request(reqwest::Method::POST, "/console/session/start");
        let start = start.header("novo-console", "").json(&json!({"provider": provider}));
        world.admin.send(start).await.refused(403, "sign_in_refused");
    }
}

use github_sim::Installation;
use reqwest::Method;

use crate::{Reply, World};

/// The page that asks a person to confirm a connection, as a browser holds it.
pub struct Offer {
    pub page: Reply,
    pub token: String,
    pub cookie: String,
    action: String,
}

impl Offer {
    /// `person` follows a plain OAuth link.
    pub async fn open(world: &World, person: &str, link: &str) -> Self {
        let callback = world.github.browser(person).authorize(link).expect("GitHub signs them in");
        Self::on(world.admin.anonymous().get(callback.as_str()).await)
    }

    #[track_caller]
    pub fn on(page: Reply) -> Self {
        assert_eq!(page.status, 200, "{}", page.text);
        let quoted_after = |start| {
            let rest = page.text.split(start).nth(1).expect("the page has a form");
            rest.split('"').take(1).collect()
        };
        let cookie = page.headers["set-cookie"].to_str().expect("a cookie is text");
        Self {
            action: quoted_after(r#"action=""#),
            token: quoted_after(r#"name="token" value=""#),
            cookie: cookie.split(';').take(1).collect(),
            page,
        }
    }

    pub async fn send(&self, world: &World, origin: &str, answer: (&str, String)) -> Reply {
        let browser = world.admin.anonymous();
        let request = browser.request(Method::POST, &self.action);
        let request = request.header("origin", origin).header("cookie", self.cookie.as_bytes());
        browser.send(request.form(&[("token", self.token.clone()), answer])).await
    }

    pub async fn choose(&self, world: &World, installation: &Installation) -> Reply {
        self.send(world, &world.server.url, ("installation", installation.id().to_string())).await
    }
}

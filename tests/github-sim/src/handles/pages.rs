//! The pages behind [`Browser`], for tests that drive a real one.

use std::collections::HashMap;

use url::form_urlencoded;

use crate::{Browser, Host, LoggedRequest, Selection, http::Reply, world::SharedWorld};

const FORM: &str = r#"<!doctype html><title>GitHub</title><form method="post">
<label>Person <input name="login"></label> <label>Account <input name="account"></label>
<input type="hidden" name="sent" value="{sent}"><button>Confirm</button></form>"#;

/// Each page asks who is acting, and on which account. None if the request is for no page.
pub(crate) fn serve(world: &SharedWorld, request: &LoggedRequest) -> Option<Reply> {
    let path = &request.path;
    let pages = ["/settings/apps/new", "/installations/new", "/login/oauth/authorize"];
    if request.host != Host::Web || !pages.iter().any(|page| path.ends_with(page)) {
        return None;
    }
    let parse = |form: &[u8]| form_urlencoded::parse(form).into_owned().collect::<HashMap<_, _>>();
    let form = parse(&request.body);
    let (Some(login), Some(account), Some(sent)) =
        (form.get("login"), form.get("account"), form.get("sent"))
    else {
        // Encoded again, what the browser sent holds nothing that HTML would interpret.
        let sent = form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
        return Some(Reply::bytes(200, "text/html", FORM.replace("{sent}", &sent)));
    };
    let browser = Browser::of(world, login);
    let link = format!("{}{path}?{}", world.lock().urls.web, request.query);
    let landing = match parse(sent.as_bytes()).get("manifest") {
        Some(manifest) => browser.create_app(&link, manifest),
        None if path.starts_with("/login/") => browser.authorize(&link),
        None => browser.install(&link, account, Selection::All),
    };
    Some(match landing {
        Ok(url) => Reply::empty(302).header("location", url),
        Err(refusal) => Reply::bytes(422, "text/plain", refusal.to_string()),
    })
}

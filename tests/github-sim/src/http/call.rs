//! A request as handlers see it.

use serde_json::Value;
use url::form_urlencoded;

use super::{Outcome, Reply};
use crate::{LoggedRequest, world::Caller};

/// The longest title, body or comment text that GitHub stores.
const MAX_BODY_CHARACTERS: usize = 65_536;

pub(crate) struct Call<'a> {
    pub(crate) request: &'a LoggedRequest,
    pub(crate) caller: Caller,
    /// The repository that the path names; zero on other routes.
    pub(crate) repo: u64,
    /// The request's path, naming its repository by id, as links do.
    pub(crate) link_path: String,
    /// What the route's wildcards matched.
    pub(crate) params: Vec<String>,
}

impl Call<'_> {
    pub(crate) fn id(&self, index: usize) -> Outcome<u64> {
        self.params[index].parse().map_err(|_| Reply::not_found())
    }

    pub(crate) fn query(&self, name: &str) -> Option<String> {
        form_urlencoded::parse(self.request.query.as_bytes())
            .find(|(key, value)| key == name && !value.is_empty())
            .map(|(_, value)| value.into())
    }

    /// A query parameter that must be one of `choices`, of which the first is the default.
    pub(crate) fn choice(&self, name: &str, choices: &[&'static str]) -> Outcome<&'static str> {
        let Some(given) = self.query(name) else { return Ok(choices[0]) };
        choices
            .iter()
            .copied()
            .find(|&choice| choice == given)
            .ok_or_else(|| Reply::invalid("Query", name))
    }

    /// A time in the query as Unix seconds.
    pub(crate) fn time(&self, name: &str) -> Outcome<Option<i64>> {
        let time = self.query(name).map(|text| text.parse::<jiff::Timestamp>()).transpose();
        Ok(time.map_err(|_| Reply::invalid("Query", name))?.map(jiff::Timestamp::as_second))
    }

    pub(crate) fn accepts(&self, media_type_part: &str) -> bool {
        self.request.header("accept").is_some_and(|accept| accept.contains(media_type_part))
    }

    pub(crate) fn json(&self) -> Outcome<Value> {
        if self.request.body.is_empty() {
            return Ok(Value::Null);
        }
        serde_json::from_slice(&self.request.body)
            .map_err(|_| Reply::error(400, "Problems parsing JSON"))
    }
}

/// Reads the fields of a JSON body, refusing wrong types as GitHub does.
pub(crate) trait Fields {
    fn field<'a, T>(
        &'a self,
        name: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Outcome<Option<T>>;

    fn text(&self, name: &str) -> Outcome<Option<&str>> {
        self.field(name, Value::as_str)
    }

    fn required(&self, name: &str) -> Outcome<&str> {
        self.text(name)?.filter(|text| !text.trim().is_empty()).ok_or_else(|| {
            Reply::error(422, &format!("Invalid request.\n\n\"{name}\" wasn't supplied."))
        })
    }

    fn one_of(&self, name: &str, choices: &[&'static str]) -> Outcome<Option<&'static str>> {
        self.field(name, |value| choices.iter().copied().find(|choice| value == choice))
    }

    fn texts(&self, name: &str) -> Outcome<Option<Vec<&str>>> {
        self.field(name, |value| value.as_array()?.iter().map(Value::as_str).collect())
    }

    /// The `body` field, within GitHub's limit.
    fn prose(&self) -> Outcome<Option<&str>> {
        let body = self.text("body")?;
        if body.is_some_and(|body| body.chars().count() > MAX_BODY_CHARACTERS) {
            return Err(Reply::rejected("Body", "body is too long (maximum is 65536 characters)"));
        }
        Ok(body)
    }

    fn required_prose(&self) -> Outcome<&str> {
        self.prose()?;
        self.required("body")
    }
}

impl Fields for Value {
    fn field<'a, T>(
        &'a self,
        name: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Outcome<Option<T>> {
        let invalid = || {
            Reply::error(
                422,
                &format!("Invalid request.\n\nFor 'properties/{name}', the value is not valid."),
            )
        };
        self.get(name)
            .filter(|value| !value.is_null())
            .map(|value| read(value).ok_or_else(invalid))
            .transpose()
    }
}

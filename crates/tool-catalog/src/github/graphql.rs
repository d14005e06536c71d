//! Reading GraphQL's replies, which report failures with status 200.

use std::time::Duration;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    GithubError, Method, ReadRequest, Response, WriteFailure, WriteRequest, context::Github,
};

/// GitHub's advice when it names no time.
const RATE_LIMIT_WAIT: Duration = Duration::from_mins(1);

#[derive(Deserialize)]
struct Data<T> {
    data: Option<T>,
}

#[derive(Deserialize)]
struct Errors {
    #[serde(default)]
    errors: Vec<Fault>,
}

#[derive(Deserialize)]
struct Fault {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(default)]
    message: String,
}

/// A mutation's one field, under the alias `payload`.
#[derive(Deserialize)]
struct Mutated<T> {
    payload: Option<T>,
}

impl Fault {
    /// The refusal as REST would report it, if it is of a kind that changes nothing.
    fn refusal(&self) -> Option<GithubError> {
        let status = match self.kind.as_deref()? {
            "RATE_LIMITED" | "RATE_LIMIT" => {
                return Some(GithubError::RateLimited { retry_after: RATE_LIMIT_WAIT });
            }
            "FORBIDDEN" => 403,
            "NOT_FOUND" => 404,
            "STALE_DATA" => 409,
            "UNPROCESSABLE" | "BRANCH_PROTECTION_RULE_VIOLATION" => 422,
            _ => return None,
        };
        Some(GithubError::Rejected { status, message: self.message.clone() })
    }
}

impl Response {
    /// A query's data. Partial data is not used.
    fn data<'a, T: Deserialize<'a>>(&'a self) -> Result<T, GithubError> {
        if let Some(fault) = self.json::<Errors>()?.errors.into_iter().next() {
            let refusal = fault.refusal();
            return Err(
                refusal.unwrap_or(GithubError::Rejected { status: 422, message: fault.message })
            );
        }
        self.json::<Data<T>>()?
            .data
            .ok_or_else(|| GithubError::Unavailable("it sent no data".into()))
    }

    /// A mutation's payload. Without one, only a familiar refusal shows that nothing happened.
    pub(super) fn payload<'a, T: Deserialize<'a>>(&'a self) -> Result<T, WriteFailure> {
        if let Some(payload) = self.json::<Data<Mutated<T>>>()?.data.and_then(|data| data.payload) {
            return Ok(payload);
        }
        let refusals: Option<Vec<_>> =
            self.json::<Errors>()?.errors.iter().map(Fault::refusal).collect();
        Err(match refusals.and_then(|refusals| refusals.into_iter().next()) {
            Some(refusal) => WriteFailure::NotApplied(refusal),
            None => WriteFailure::Unknown("GitHub answered with an unfamiliar error".into()),
        })
    }
}

impl Github {
    /// What a query's data holds at `pointer`, if it is of that type.
    pub(super) async fn query<T: DeserializeOwned>(
        &self,
        document: &'static str,
        variables: Value,
        pointer: &str,
    ) -> Result<Option<T>, GithubError> {
        let data: Value = self.read(&ReadRequest::graphql(document, &variables)).await?.data()?;
        Ok(data.pointer(pointer).and_then(|found| T::deserialize(found).ok()))
    }
}

impl WriteRequest {
    pub(super) fn graphql(mutation: &'static str, variables: &impl Serialize) -> Self {
        let ReadRequest { endpoint, body, .. } = ReadRequest::graphql(mutation, variables);
        Self { method: Method::Post, endpoint, body, optional_field: None }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn response(body: &Value) -> Response {
        Response {
            status: 200,
            body: body.to_string().into(),
            has_next_page: false,
            next_after: None,
            date: None,
        }
    }

    #[test]
    fn a_mutation_without_a_payload_failed_only_if_every_error_is_a_known_refusal() {
        let outcome = |errors: Value| {
            response(&json!({"data": {"payload": null}, "errors": errors})).payload::<Value>()
        };
        let stale = json!({"type": "STALE_DATA", "message": "moved"});
        assert!(matches!(outcome(json!([stale])), Err(WriteFailure::NotApplied(_))));
        for errors in [json!([]), json!([{"message": "timeout"}]), json!([stale, {"type": "NEW"}])]
        {
            assert!(matches!(outcome(errors), Err(WriteFailure::Unknown(_))));
        }
    }

    #[test]
    fn a_query_with_an_error_fails_although_it_has_data() {
        let partial = response(&json!({"data": {"node": null}, "errors": [{"type": "NOT_FOUND"}]}));
        assert_eq!(partial.data::<Value>().unwrap_err().status(), Some(404));
    }
}

//! Who did something, apart from the credential that proved it.

use std::fmt;

use novo_primitives::{ApprovalHookId, KeyId, PersonId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// The API shows an actor only as the decider of an approval, which the operator never is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Decider")]
pub enum Actor {
    /// Whoever runs the gateway, working on its database with no credential.
    #[schemars(skip)]
    Operator,
    /// The holder of a key, whether they showed the key, a console session or a run's token.
    #[serde(untagged)]
    Key(KeyId),
    /// Someone who has signed in to the console. A token of theirs acts as its key.
    #[serde(untagged)]
    Person(PersonId),
    /// An approval hook.
    #[serde(untagged)]
    Hook(ApprovalHookId),
}

impl Actor {
    /// Whether this actor's decision counts as a person's. Only approvers and admins decide.
    pub fn is_human(self) -> bool {
        match self {
            Self::Operator | Self::Key(_) | Self::Person(_) => true,
            Self::Hook(_) => false,
        }
    }

    pub fn key(self) -> Option<KeyId> {
        if let Self::Key(key) = self { Some(key) } else { None }
    }

    pub fn person(self) -> Option<PersonId> {
        if let Self::Person(person) = self { Some(person) } else { None }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Operator => f.write_str("the operator"),
            Self::Key(key) => key.fmt(f),
            Self::Person(person) => person.fmt(f),
            Self::Hook(hook) => hook.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_actor_is_stored_as_its_bare_id() {
        let ambient = novo_signing::system_ambient();
        let (key, person, hook) = (ambient.new_id(), ambient.new_id(), ambient.new_id());
        for (actor, stored) in [
            (Actor::Key(key), json!(key)),
            (Actor::Person(person), json!(person)),
            (Actor::Hook(hook), json!(hook)),
            (Actor::Operator, json!("operator")),
        ] {
            assert_eq!(json!(actor), stored);
            assert_eq!(serde_json::from_value::<Actor>(stored).unwrap(), actor);
        }
    }
}

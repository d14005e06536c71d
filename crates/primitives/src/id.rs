use std::{borrow::Cow, fmt, hash::Hash, marker::PhantomData, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Timestamp;

/// Marks what an [`Id`] names. Declare one with [`id_kinds!`](crate::id_kinds).
pub trait IdKind: Copy + Ord + Hash + Send + Sync + 'static {
    const PREFIX: &'static str;
}

/// A prefix and 32 hex digits: the creation time, then 72 random bits. Ids sort by age.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id<K>(u128, PhantomData<K>);

const RANDOM_BYTES: usize = 9;
const HEX_DIGITS: usize = 32;

impl<K: IdKind> Id<K> {
    pub(crate) fn new(time: Timestamp, random: [u8; RANDOM_BYTES]) -> Self {
        let time = u128::from(time.unix_micros().cast_unsigned());
        Self(random.iter().fold(time, |id, &byte| id << 8 | u128::from(byte)), PhantomData)
    }

    /// Sorts before every id made at `time` or later, and after every earlier one.
    pub fn first_at(time: Timestamp) -> Self {
        Self::new(time.max(Timestamp::from_unix_micros(0)), [0; RANDOM_BYTES])
    }

    /// The bytes sort as the ids do.
    pub fn to_bytes(self) -> [u8; 16] {
        self.0.to_be_bytes()
    }

    pub fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(u128::from_be_bytes(bytes), PhantomData)
    }

    pub fn created_at(self) -> Timestamp {
        Timestamp::from_unix_micros((self.0 >> (8 * RANDOM_BYTES)).try_into().unwrap_or(i64::MAX))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("expected an id that starts with `{prefix}_`, as the API returned it")]
pub struct MalformedId {
    prefix: &'static str,
}

impl<K: IdKind> FromStr for Id<K> {
    type Err = MalformedId;

    fn from_str(text: &str) -> Result<Self, MalformedId> {
        text.strip_prefix(K::PREFIX)
            .and_then(|rest| rest.strip_prefix('_'))
            .filter(|digits| digits.len() == HEX_DIGITS)
            .filter(|digits| digits.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f')))
            .and_then(|digits| u128::from_str_radix(digits, 16).ok())
            .map(|value| Self(value, PhantomData))
            .ok_or(MalformedId { prefix: K::PREFIX })
    }
}

impl<K: IdKind> fmt::Display for Id<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // In one piece, since each call writes dozens of ids and padding is written a digit at a time.
        let mut rest = [b'_'; 1 + HEX_DIGITS];
        hex::encode_to_slice(self.to_bytes(), &mut rest[1..]).map_err(|_| fmt::Error)?;
        f.write_str(K::PREFIX)?;
        f.write_str(str::from_utf8(&rest).map_err(|_| fmt::Error)?)
    }
}

impl<K: IdKind> fmt::Debug for Id<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<K: IdKind> Serialize for Id<K> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de, K: IdKind> Deserialize<'de> for Id<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl<K: IdKind> JsonSchema for Id<K> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        K::PREFIX.into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let pattern = format!("^{}_[0-9a-f]{{{HEX_DIGITS}}}$", K::PREFIX);
        json_schema!({"type": "string", "pattern": pattern})
    }
}

/// The prefix of the ids that a JSON schema's `pattern` describes, if it describes ids.
pub fn prefix_of_id_pattern(pattern: &str) -> Option<&str> {
    pattern.strip_prefix('^')?.strip_suffix(&format!("_[0-9a-f]{{{HEX_DIGITS}}}$"))
}

/// Declares id types: `id_kinds! { AgentId: AgentKind = "agent"; }`.
#[macro_export]
macro_rules! id_kinds {
    ($($id:ident: $kind:ident = $prefix:literal;)*) => {$(
        #[doc(hidden)]
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $kind {}

        impl $crate::IdKind for $kind {
            const PREFIX: &'static str = $prefix;
        }

        pub type $id = $crate::Id<$kind>;
    )*};
}

id_kinds! {
    ActionId: ActionKind = "act";
    AgentId: AgentKind = "agent";
    ApprovalHookId: ApprovalHookKind = "hook";
    ApprovalId: ApprovalKind = "apr";
    AuditId: AuditKind = "aud";
    ConnectionId: ConnectionKind = "ghc";
    EnvironmentId: EnvironmentKind = "env";
    GroupMappingId: GroupMappingKind = "grp";
    HttpConnectionId: HttpConnectionKind = "httpc";
    KeyId: KeyKind = "key";
    NodeId: NodeKind = "node";
    NoticeId: NoticeKind = "ntc";
    NotifierId: NotifierKind = "ntf";
    OrganizationId: OrganizationKind = "org";
    PersonId: PersonKind = "person";
    ResultHandlerId: ResultHandlerKind = "rh";
    RunId: RunKind = "run";
    SecretContextId: SecretContextKind = "sctx";
    SecretId: SecretKind = "sec";
    StandingApprovalId: StandingApprovalKind = "sta";
    ThreadId: ThreadKind = "thread";
    ToolServerId: ToolServerKind = "ts";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_order_is_age_order() {
        let older = RunId::new(Timestamp::from_unix_micros(15), [0xff; 9]);
        let newer = RunId::new(Timestamp::from_unix_micros(16), [0; 9]);
        assert!(older.to_string() < newer.to_string());
        assert_eq!(older.to_string().parse(), Ok(older));
    }

    #[test]
    fn another_kind_or_spelling_is_refused() {
        let digits = "0".repeat(31);
        for text in [format!("key_{digits}0"), format!("run_+{digits}"), format!("run_{digits}")] {
            assert!(text.parse::<RunId>().is_err(), "{text}");
        }
    }
}

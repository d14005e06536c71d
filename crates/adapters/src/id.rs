use std::{fmt, str::FromStr};

use novo_primitives::{
    ApprovalHookId, EnvironmentId, HttpConnectionId, ResultHandlerId, SecretContextId, SecretId,
    ToolServerId,
};
use serde::{Serialize, Serializer};

macro_rules! adapter_ids {
    ($($variant:ident($id:ty),)*) => {
        /// The id of any of the seven resources.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum AdapterId {
            $($variant($id),)*
        }

        $(impl From<$id> for AdapterId {
            fn from(id: $id) -> Self {
                Self::$variant(id)
            }
        })*

        impl fmt::Display for AdapterId {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$variant(id) => id.fmt(f),)*
                }
            }
        }

        impl FromStr for AdapterId {
            type Err = &'static str;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                None$(.or_else(|| text.parse().map(Self::$variant).ok()))*
                    .ok_or("not the id of an adapter or a Secret")
            }
        }
    };
}

adapter_ids! {
    Secret(SecretId),
    SecretContext(SecretContextId),
    Environment(EnvironmentId),
    ResultHandler(ResultHandlerId),
    ApprovalHook(ApprovalHookId),
    ToolServer(ToolServerId),
    HttpConnection(HttpConnectionId),
}

novo_primitives::string_schema!(AdapterId, {"type": "string"});

impl Serialize for AdapterId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

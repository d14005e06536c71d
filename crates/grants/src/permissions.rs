use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use strum::{EnumCount, IntoEnumIterator};

/// The App permissions that some tool needs, under GitHub's names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumCount, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Permission {
    Actions,
    Administration,
    Checks,
    Contents,
    Gists,
    Issues,
    Members,
    Metadata,
    PullRequests,
    Statuses,
    Workflows,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Level {
    Read,
    Write,
}

/// A level for each permission. It reads and writes GitHub's form, `{"issues": "write"}`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Permissions([Option<Level>; Permission::COUNT]);

impl Permissions {
    pub const NONE: Self = Self([None; Permission::COUNT]);

    pub const fn read(permission: Permission) -> Self {
        Self::NONE.and_read(permission)
    }

    pub const fn write(permission: Permission) -> Self {
        Self::NONE.and_write(permission)
    }

    pub const fn and_read(mut self, permission: Permission) -> Self {
        if self.0[permission as usize].is_none() {
            self.0[permission as usize] = Some(Level::Read);
        }
        self
    }

    pub const fn and_write(mut self, permission: Permission) -> Self {
        self.0[permission as usize] = Some(Level::Write);
        self
    }

    fn level(self, permission: Permission) -> Option<Level> {
        self.0[permission as usize]
    }

    /// What the checks before a write need. `workflows` has no read level.
    pub fn read_only(self) -> Self {
        let readable = self.iter().filter(|&(permission, _)| permission != Permission::Workflows);
        readable.fold(Self::NONE, |held, (permission, _)| held.and_read(permission))
    }

    pub fn covers(self, needed: Self) -> bool {
        needed.beyond(self) == Self::NONE
    }

    /// The part of these that `held` does not cover.
    pub fn beyond(self, held: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index].filter(|_| self.0[index] > held.0[index])))
    }

    pub fn iter(self) -> impl Iterator<Item = (Permission, Level)> {
        Permission::iter().filter_map(move |permission| Some((permission, self.level(permission)?)))
    }
}

impl fmt::Display for Permissions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<_> = self.iter().map(|(name, level)| format!("{name}:{level}")).collect();
        f.write_str(&pairs.join(", "))
    }
}

impl fmt::Debug for Permissions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{self}]")
    }
}

impl Serialize for Permissions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer
            .collect_map(self.iter().map(|(name, level)| (name.to_string(), level.to_string())))
    }
}

/// Permissions that no tool uses are passed over, and an unknown level counts as none.
impl<'de> Deserialize<'de> for Permissions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let levels = BTreeMap::<String, String>::deserialize(deserializer)?;
        Ok(Permission::iter().fold(Self::NONE, |held, permission| {
            match levels.get(&permission.to_string()).map(String::as_str) {
                Some("read") => held.and_read(permission),
                Some("write" | "admin") => held.and_write(permission),
                _ => held,
            }
        }))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Permission::*, *};

    #[test]
    fn write_covers_read_but_not_the_reverse() {
        assert!(Permissions::write(Issues).covers(Permissions::read(Issues)));
        assert!(!Permissions::read(Issues).covers(Permissions::write(Issues)));
        assert!(!Permissions::write(Issues).covers(Permissions::read(Contents)));
    }

    #[test]
    fn githubs_form_is_read_without_what_no_tool_uses() {
        let held = json!({"pull_requests": "write", "pages": "write", "issues": "someday"});
        let held: Permissions = serde_json::from_value(held).unwrap();
        assert_eq!(json!(held), json!({"pull_requests": "write"}));
    }
}

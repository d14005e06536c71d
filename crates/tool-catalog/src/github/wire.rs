//! The parts of GitHub's replies that several tools read. They borrow from the reply, and ask only
//! for the fields in use, since GitHub sends `null` in more places than it documents.

use std::{borrow::Cow, fmt};

use serde::{Deserialize, Serialize, Serializer};

use crate::Fence;

/// A string that borrows where it can, also inside an `Option` or a `Vec`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Str<'a>(#[serde(borrow)] pub(super) Cow<'a, str>);

impl std::ops::Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Str<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

/// An account. Outputs give its login alone.
#[derive(Debug, Deserialize)]
pub(super) struct User<'a> {
    #[serde(borrow, default)]
    pub(super) login: Str<'a>,
}

/// A label. Outputs give its name alone.
#[derive(Debug, Deserialize)]
pub(super) struct Label<'a> {
    #[serde(borrow, default)]
    pub(super) name: Str<'a>,
}

macro_rules! shown_as {
    ($type:ident, $field:ident) => {
        impl fmt::Display for $type<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.$field.fmt(f)
            }
        }

        impl Serialize for $type<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.$field.serialize(serializer)
            }
        }
    };
}

shown_as!(User, login);
shown_as!(Label, name);

/// Who wrote something, and how they are tied to the repository: `login (MEMBER)`.
pub(super) fn author<'a>(
    user: Option<&'a User<'_>>,
    association: Option<&'a str>,
) -> impl fmt::Display + 'a {
    let login = user.map_or("ghost", |user| &user.login);
    fmt::from_fn(move |f| write!(f, "{login} ({})", association.unwrap_or("NONE")))
}

/// The items with commas between them.
pub(super) fn joined<T: fmt::Display>(items: Option<&[T]>) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let mut items = items.into_iter().flatten();
        items.next().map_or(Ok(()), |first| first.fmt(f))?;
        items.try_for_each(|item| write!(f, ",{item}"))
    })
}

impl Fence<'_> {
    /// Adds `name` and the items as a row, unless there are none.
    pub(super) fn row_unless_empty<T: fmt::Display>(&mut self, name: &str, items: Option<&[T]>) {
        if items.is_some_and(|items| !items.is_empty()) {
            self.row(&[&name, &joined(items)]);
        }
    }
}

/// The day of an RFC 3339 time.
pub(super) fn day(time: Option<&str>) -> &str {
    time.and_then(|time| time.split('T').next()).unwrap_or_default()
}

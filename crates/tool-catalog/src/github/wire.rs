//! The parts of GitHub's replies that several tools read. They borrow from the reply, and accept
//! `null`, which GitHub sends in more places than it documents.

use std::{
    borrow::Cow,
    fmt::{self, Display},
    ops::Deref,
};

use novo_grants::RepositoryId;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};

/// A string that borrows where it can, also inside an `Option` or a `Vec`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Str<'a>(#[serde(borrow)] pub(super) Cow<'a, str>);

/// A string that may be missing, and then reads as empty.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Maybe<'a>(#[serde(borrow)] Option<Str<'a>>);

/// A list that may be missing, and then reads as empty. It is shown with commas.
#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub(super) struct Many<T>(Option<Vec<T>>);

/// An account, which may have been deleted. Outputs give its login alone.
#[derive(Debug, Default, Deserialize)]
#[serde(transparent)]
pub(super) struct User<'a>(#[serde(borrow)] Option<Login<'a>>);

#[derive(Debug, Deserialize)]
struct Login<'a> {
    #[serde(borrow)]
    login: Maybe<'a>,
}

/// A repository, of which only the id matters.
#[derive(Deserialize, PartialEq, Eq)]
pub(super) struct Identified {
    pub(super) id: RepositoryId,
}

/// A label. Outputs give its name alone.
#[derive(Debug, Deserialize)]
pub(super) struct Label<'a> {
    #[serde(borrow)]
    name: Maybe<'a>,
}

macro_rules! reads_as_text {
    ($type:ident, |$this:ident| $text:expr) => {
        impl Deref for $type<'_> {
            type Target = str;

            fn deref(&self) -> &str {
                let $this = self;
                $text
            }
        }

        impl Display for $type<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self)
            }
        }
    };
}

reads_as_text!(Str, |text| &text.0);
reads_as_text!(Maybe, |text| text.0.as_deref().unwrap_or_default());
reads_as_text!(User, |user| user.0.as_ref().map_or("ghost", |user| &user.login));
reads_as_text!(Label, |label| &label.name);

impl User<'_> {
    /// Whether GitHub names no account.
    pub(super) fn is_unknown(&self) -> bool {
        self.0.is_none()
    }
}

impl Serialize for User<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.as_ref().map(|user| &user.login).serialize(serializer)
    }
}

impl Serialize for Label<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.name.serialize(serializer)
    }
}

impl<T> Deref for Many<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl<T: Display> Display for Many<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        joined(self).fmt(f)
    }
}

impl<T: Serialize> Serialize for Many<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

/// One object with the fields of both.
#[derive(Serialize)]
pub(super) struct Merged<A, B> {
    #[serde(flatten)]
    first: A,
    #[serde(flatten)]
    second: B,
}

pub(super) fn merged<A, B>(first: A, second: B) -> Merged<A, B> {
    Merged { first, second }
}

/// A struct's fields, as a preview holds them.
pub(super) fn fields_of(fields: impl Serialize) -> Map<String, Value> {
    let Value::Object(fields) = json!(fields) else { unreachable!("it is a struct") };
    fields
}

/// Who wrote something, and how they are tied to the repository: `login (MEMBER)`.
pub(super) fn author<'a>(login: &'a str, association: &'a str) -> impl Display {
    let association = if association.is_empty() { "NONE" } else { association };
    fmt::from_fn(move |f| write!(f, "{login} ({association})"))
}

/// The items with commas between them.
pub(super) fn joined<T: Display>(items: &[T]) -> impl Display {
    fmt::from_fn(move |f| {
        let mut items = items.iter();
        items.next().map_or(Ok(()), |first| first.fmt(f))?;
        items.try_for_each(|item| write!(f, ",{item}"))
    })
}

/// The value, or an empty cell.
pub(super) fn or_blank(value: Option<impl Display>) -> impl Display {
    fmt::from_fn(move |f| value.as_ref().map_or(Ok(()), |value| value.fmt(f)))
}

/// A time in ISO 8601's basic form, `20270102T101500Z`, which takes half the tokens in a row.
pub(super) fn compact(time: &str) -> impl Display {
    const SECONDS_END: usize = "2027-01-02T10:15:00".len();
    let (local, zone) = time.split_at_checked(SECONDS_END).unwrap_or(("", time));
    fmt::from_fn(move |f| {
        local.split(['-', ':']).chain([zone]).try_for_each(|part| f.write_str(part))
    })
}

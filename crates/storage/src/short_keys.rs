//! The short keys of the tables that grow with every call: the journal, the audit trail and events.

use std::collections::HashMap;

use diesel::prelude::*;
use novo_journal::CallId;
use novo_primitives::{Id, IdKind, OrganizationId};
use novo_signing::Digest;
use parking_lot::RwLock;

use crate::{
    db::{Db, Fault, sql},
    schema::organization_numbers as numbers,
};

/// No call id that a caller chooses holds a control character.
const DERIVED_CALL: u8 = 0;
const URL_KEY_BYTES: usize = 12;

/// An organization's number never changes, so each is looked up once.
#[derive(Default)]
pub(crate) struct KnownOrganizations {
    numbers: RwLock<HashMap<OrganizationId, i64>>,
    ids: RwLock<HashMap<i64, OrganizationId>>,
}

impl Db<'_> {
    pub(crate) fn number_organization(&mut self, new: OrganizationId) -> Result<(), Fault> {
        let row = numbers::id.eq(new.to_string());
        Ok(sql!(self.execute(diesel::insert_into(numbers::table).values(row))).map(drop)?)
    }

    pub(crate) fn number_of(&mut self, organization: OrganizationId) -> Result<i64, Fault> {
        let known = &self.context.organizations.numbers;
        if let Some(&number) = known.read().get(&organization) {
            return Ok(number);
        }
        let row = numbers::table.filter(numbers::id.eq(organization.to_string()));
        let number = sql!(self.first::<i64>(row.select(numbers::number)))?;
        known.write().insert(organization, number);
        Ok(number)
    }

    pub(crate) fn organization_numbered(&mut self, number: i64) -> Result<OrganizationId, Fault> {
        let known = &self.context.organizations.ids;
        if let Some(&organization) = known.read().get(&number) {
            return Ok(organization);
        }
        let row = numbers::table.find(number);
        let organization = sql!(self.first::<String>(row.select(numbers::id)))?.parse()?;
        known.write().insert(number, organization);
        Ok(organization)
    }
}

/// Keys sort as their ids do.
pub(crate) fn key<K: IdKind>(id: Id<K>) -> Vec<u8> {
    id.to_bytes().into()
}

pub(crate) fn id_of<K: IdKind>(key: &[u8]) -> Result<Id<K>, Fault> {
    Ok(Id::from_bytes(key.try_into()?))
}

/// What stands in a record's JSON for an id that its row holds. It is in the dictionary.
pub(crate) fn blank_id<K: IdKind>() -> Id<K> {
    Id::from_bytes([0; 16])
}

pub(crate) fn call_key(id: &CallId) -> Vec<u8> {
    match id.derived_from() {
        Some(bytes) => [&[DERIVED_CALL][..], &bytes[..]].concat(),
        None => id.as_str().into(),
    }
}

pub(crate) fn call_of(key: &[u8]) -> Result<CallId, Fault> {
    match key {
        [DERIVED_CALL, bytes @ ..] => Ok(CallId::derived(bytes.try_into()?)),
        text => Ok(str::from_utf8(text)?.parse::<CallId>()?),
    }
}

pub(crate) fn url_key(url: &str) -> Vec<u8> {
    Digest::of(url).as_bytes()[..URL_KEY_BYTES].into()
}

/// The same for every anchor on a page. GitHub ignores the case of owners and repositories.
pub(crate) fn page_key(url: &str) -> Vec<u8> {
    url_key(&url.split_once('#').map_or(url, |(page, _)| page).to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_id_comes_back_as_it_was_spelled() {
        let digits = "0123456789abcdef".repeat(2);
        for (text, bytes) in [
            (format!("call_{digits}"), 17),
            (format!("call_{}", digits.to_uppercase()), 37),
            (format!("call_+{}", &digits[1..]), 37),
            (format!("call_{}", &digits[1..]), 36),
            ("é".to_owned(), 2),
        ] {
            let key = call_key(&text.parse().unwrap());
            assert_eq!((key.len(), call_of(&key).unwrap().to_string()), (bytes, text));
        }
    }
}

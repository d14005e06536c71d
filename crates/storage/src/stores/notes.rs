//! A thread's notes.

use diesel::prelude::*;
use novo_journal::NoteKey;

use crate::db::{Db, Fault, sql};

diesel::table! {
    thread_notes (organization_id, thread_id, repository_id, name) {
        organization_id -> Text,
        thread_id -> Text,
        repository_id -> BigInt,
        name -> Text,
        note -> Text,
    }
}

fn primary_key(key: &NoteKey) -> (String, String, i64, String) {
    let repository = key.repository.0.cast_signed();
    (key.organization.to_string(), key.thread.to_string(), repository, key.name.clone())
}

impl Db<'_> {
    pub(super) fn thread_note(&mut self, key: &NoteKey) -> Result<Option<String>, Fault> {
        let note = thread_notes::table.find(primary_key(key)).select(thread_notes::note);
        Ok(sql!(self.first::<String>(note)).optional()?)
    }

    pub(super) fn set_thread_note(&mut self, key: &NoteKey, text: &str) -> Result<(), Fault> {
        use thread_notes::{name, note, organization_id, repository_id, table, thread_id};
        let (organization, thread, repository, subject) = primary_key(key);
        let row = (
            organization_id.eq(organization),
            thread_id.eq(thread),
            repository_id.eq(repository),
            name.eq(subject),
            note.eq(text),
        );
        sql!(
            self.execute(
                diesel::insert_into(table)
                    .values(row)
                    .on_conflict((organization_id, thread_id, repository_id, name))
                    .do_update()
                    .set(note.eq(text))
            )
        )?;
        Ok(())
    }
}

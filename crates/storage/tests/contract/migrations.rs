use std::{fs, path::Path};

use novo_signing::Digest;

/// Databases in use have applied these, so a change to one would never reach them.
const RELEASED: [(&str, &str); 2] = [
    ("postgres/0001_schema", "966910e5b180a2d6b12772c00b3748d4f857402f2b2a528f7cdc26c622483b18"),
    ("sqlite/0001_schema", "be50058d7369600039c51fc53f369df2cdea7b4619acae836834d0ae702fda4a"),
];
const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/migrations");

#[test]
fn a_released_migration_never_changes() {
    for (name, checksum) in RELEASED {
        let sql = fs::read(Path::new(FOLDER).join(name).join("up.sql")).unwrap();
        assert_eq!(Digest::of(sql).to_string(), checksum, "{name} is released; add a migration");
    }
}

#[test]
fn both_databases_have_the_same_migrations() {
    let names = |database: &str| {
        let folder = fs::read_dir(Path::new(FOLDER).join(database)).unwrap();
        let mut names: Vec<_> = folder.map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        names
    };
    assert_eq!(names("sqlite"), names("postgres"));
}

#[test]
fn the_dictionary_that_stored_records_need_never_changes() {
    let dictionary = include_bytes!("../../src/packing/dictionary.txt");
    let checksum = "03f1aa5782e6de7ae6db9d65ef34998d328daa50e065c0c9338dc093662b5747";
    assert_eq!(Digest::of(dictionary).to_string(), checksum);
}

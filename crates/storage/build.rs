fn main() {
    // `embed_migrations!` cannot tell Cargo about the files that it reads.
    println!("cargo::rerun-if-changed=migrations");
}

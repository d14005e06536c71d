//! Repositories of made-up text, the same in every run.

use std::{
    io::{self, BufWriter, Write},
    path::Path,
    process::Stdio,
};

use github_sim::Repository;
use system_tests::{local_command, local_shell};

const FILES_PER_FOLDER: usize = 50;
const LETTERS: &[u8; 32] = b"abcdefghijklmnopqrstuvwxyz_(); \n";

#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) files: usize,
    pub(crate) file_bytes: usize,
    /// After the first, which adds every file.
    pub(crate) commits: usize,
    pub(crate) files_per_commit: usize,
}

/// Makes a bare repository in `folder`.
pub(crate) fn generate(folder: &Path, shape: Shape) {
    local_shell(folder, "git init -q --bare -b main");
    let mut import = local_command("git", folder);
    import.args(["-c", "core.compression=1", "fast-import", "--quiet"]).stdin(Stdio::piped());
    let mut import = import.spawn().expect("git runs");
    let stream = BufWriter::new(import.stdin.take().expect("stdin is piped"));
    write_history(stream, shape).expect("git reads the history");
    assert!(import.wait().expect("git ends").success());
}

/// Fills an empty repository of the simulator.
pub(crate) fn import(repository: &Repository, shape: Shape) {
    let source = tempfile::tempdir().expect("a folder");
    generate(source.path(), shape);
    repository.import(source.path());
}

/// Adds branches with a commit each, and annotated tags, along the last 200 commits of `main`.
pub(crate) fn add_refs(repository: &Repository, branches: usize, tags: usize) {
    let script = format!(
        r#"who='owner <owner@example.com> 1800000000 +0000'
        {{ for n in $(seq {branches}); do
             printf 'commit refs/heads/topic-%s\ncommitter %s\ndata 0\n' $n "$who"
             printf 'from main~%s\nM 100644 inline topic-%s.txt\ndata 0\n' $((n * 37 % 200)) $n
           done
           for n in $(seq {tags}); do
             printf 'tag v%s\nfrom main~%s\ntagger %s\ndata 0\n' $n $((n * 53 % 200)) "$who"
           done
        }} | git fast-import --quiet
        git pack-refs --all"#
    );
    local_shell(&repository.bare_path(), &script);
}

fn write_history(mut stream: impl Write, shape: Shape) -> io::Result<()> {
    let (mut noise, mut content) = (fastrand::Rng::with_seed(1), vec![0; shape.file_bytes]);
    let mut file = 0;
    for commit in 0..=shape.commits {
        let time = 1_700_000_000 + commit;
        writeln!(
            stream,
            "commit refs/heads/main\ncommitter owner <owner@example.com> {time} +0000"
        )?;
        writeln!(stream, "data 7\nChange")?;
        for _ in 0..if commit == 0 { shape.files } else { shape.files_per_commit } {
            noise.fill(&mut content);
            for byte in &mut content {
                *byte = LETTERS[usize::from(*byte) % LETTERS.len()];
            }
            let path = format!("src/{}/{file}.txt", file / FILES_PER_FOLDER);
            writeln!(stream, "M 100644 inline {path}\ndata {}", content.len())?;
            stream.write_all(&content)?;
            file = (file + 1) % shape.files;
        }
    }
    stream.flush()
}

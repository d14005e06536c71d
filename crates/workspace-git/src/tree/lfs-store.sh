# Contents are kept where Git LFS keeps them, so the real program can take over at any time.

# Sets `object` to the place of the content with this SHA-256.
locate() {
    rest=${1#??}
    object=$git_dir/lfs/objects/${1%"$rest"}/${rest%"${rest#??}"}/$1
}

# Copies standard input to the file `spooled`.
spool() {
    [ -d "$git_dir/lfs/tmp" ] || mkdir -p "$git_dir/lfs/tmp"
    spooled=$(mktemp "$git_dir/lfs/tmp/XXXXXXXX")
    trap 'rm -f "$spooled"' EXIT
    cat >"$spooled"
}

# Sets `oid` to its SHA-256.
hash_spooled() {
    oid=$(sha256sum <"$spooled")
    oid=${oid%% *}
}

store_spooled() {
    locate "$oid"
    mkdir -p "${object%/*}"
    mv -f "$spooled" "$object"
}

# Takes a file and its size. It starts no process, since it runs for every LFS file.
is_pointer() {
    [ "$2" -lt 1024 ] && IFS= read -r first_line <"$1" &&
        [ "${first_line#version https://git-lfs.github.com/spec/}" != "$first_line" ]
}


# Contents are kept where Git LFS keeps them, so the real program can take over at any time.

# Sets `object` to the place of the content with this SHA-256.
locate() {
    rest=${1#??}
    object=$git_dir/lfs/objects/${1%"$rest"}/${rest%"${rest#??}"}/$1
}

# Copies standard input to the file `spooled`, and sets `oid` to its SHA-256.
spool() {
    mkdir -p "$git_dir/lfs/tmp"
    spooled=$(mktemp "$git_dir/lfs/tmp/XXXXXXXX")
    trap 'rm -f "$spooled"' EXIT
    cat >"$spooled"
    oid=$(sha256sum <"$spooled")
    oid=${oid%% *}
}

store_spooled() {
    locate "$oid"
    mkdir -p "${object%/*}"
    mv -f "$spooled" "$object"
}

is_pointer() {
    [ "$(head -c 40 "$1" | tr -d '\0')" = 'version https://git-lfs.github.com/spec/' ] &&
        [ "$(wc -c <"$1")" -lt 1024 ]
}


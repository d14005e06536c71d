# Git's filter for LFS files, since a workspace need not have git-lfs. It never uses the network.
set -eu
direction=$1 path=$2 git_dir=${0%/*}
spool
size=$(wc -c <"$spooled")
if [ "$direction" = smudge ]; then
    if is_pointer "$spooled" $size; then
        while read -r key value; do
            [ "$key" != oid ] || locate "${value#sha256:}"
        done <"$spooled"
    fi
    [ -f "${object:-}" ] || object=$spooled
    cat "$object"
elif [ ! -s "$spooled" ] || is_pointer "$spooled" $size ||
    # A file that was committed past the filter would otherwise always show as changed.
    [ "$(git hash-object --no-filters "$spooled")" = "$(git rev-parse -q --verify ":0:$path")" ]; then
    cat "$spooled"
else
    hash_spooled
    store_spooled
    printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %s\n' "$oid" $size
fi

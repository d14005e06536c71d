# Installs the filter that arrives on standard input, and prints the id and size of each LFS file
# whose content the checkout lacks.
enter_checkout
list_locks_in novo-locks
cat >"$git_dir/novo-lfs.new"
mv -f "$git_dir/novo-lfs.new" "$git_dir/novo-lfs"
use_lfs_filter
oid=
git grep --cached --text -h --no-line-number --no-color --extended-regexp \
    '^(oid sha256:[0-9a-f]{64}|size [0-9]+)$' -- ':(attr:filter=lfs)' |
    while read -r key value; do
        if [ "$key" = oid ]; then
            oid=${value#sha256:}
        elif [ -n "$oid" ]; then
            locate "$oid"
            [ -f "$object" ] || echo "$oid $value"
            oid=
        fi
    done

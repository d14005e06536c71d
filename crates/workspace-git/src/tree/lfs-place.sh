# Replaces each unchanged pointer with its content. Git writes only a file that is gone, so the
# paths are noted first, and a step that is killed leaves the next one to bring them back.
enter_checkout
list_locks_in novo-locks
will_lock index
noted=$git_dir/novo-lfs-paths
write_noted() {
    tr '\n' '\0' <"$noted" | git checkout-index --quiet --index -z --stdin
}
[ ! -s "$noted" ] || write_noted || :
lfs_files() { git ls-files -z "$@" -- ':(attr:filter=lfs)' | tr '\0' '\n'; }
lfs_files --modified | sort >"$noted.modified"
# The last line of several is their total, which does not start with `./`.
lfs_files | sort -u | comm -23 - "$noted.modified" | while IFS= read -r path; do
    [ ! -f "./$path" ] || [ -L "./$path" ] || printf './%s\0' "$path"
done | wc -c --files0-from=- | while IFS= read -r line; do
    path=${line#*./}
    if [ "$path" != "$line" ] && is_pointer "./$path" ${line%%./*}; then printf '%s\n' "$path"; fi
done >"$noted"
while IFS= read -r path; do rm "./$path"; done <"$noted"
write_noted
rm "$noted" "$noted.modified"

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
git ls-files --stage -z -- ':(attr:filter=lfs)' | tr '\0' '\n' | while IFS= read -r entry; do
    path=${entry#*	} id=${entry#* }
    if [ -f "./$path" ] && [ ! -L "./$path" ] && is_pointer "./$path" &&
        [ "$(git hash-object --no-filters "./$path")" = "${id%% *}" ]; then
        printf '%s\n' "$path"
    fi
done >"$noted"
while IFS= read -r path; do rm "./$path"; done <"$noted"
write_noted
rm "$noted"

# Prints each submodule, at any depth, that is not at its pinned commit: its folder, that commit,
# its URL, and the URL that a relative one starts from.
list() (
    cd "./$1"
    [ -f .gitmodules ] || exit 0
    origin=$(git config remote.origin.url) || origin=
    setting() { git config --file .gitmodules --get "${key%.path}.$1" || :; }
    git config --file .gitmodules --name-only --get-regexp '^submodule\..*\.path$' |
        while IFS= read -r key; do
            path=$(setting path)
            entry=$(git --literal-pathspecs ls-files --stage -- "$path") || continue
            pinned=${entry#160000 }
            [ "$pinned" != "$entry" ] && [ "$(setting update)" != none ] || continue
            pinned=${pinned%% *}
            if [ -e "./$path/.git" ] && [ "$(git -C "./$path" rev-parse HEAD)" = "$pinned" ]; then
                list "$path" "$2/$path"
            else
                printf '%s\0' "$2/$path" "$pinned" "$(setting url)" "$origin"
            fi
        done
)
find_checkout || exit $no_checkout
list "$folder" "$folder"

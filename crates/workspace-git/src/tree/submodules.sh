# Prints each submodule, at any depth, that is not at its pinned commit: its folder, that commit,
# its URL, the URL that a relative one starts from, and whether the agent has moved it. It has if no
# commit of the parent ever pinned the one that the submodule is at.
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
            head='' is_moved=false
            [ ! -e "./$path/.git" ] || head=$(git -C "./$path" rev-parse -q --verify HEAD) || :
            if [ "$head" = "$pinned" ]; then
                list "$path" "$2/$path"
                continue
            fi
            [ -z "$head" ] || [ -n "$(git --literal-pathspecs log -1 -m --format=%H --all --reflog \
                --full-history --find-object="$head" -- "$path")" ] || is_moved=true
            printf '%s\0' "$2/$path" "$pinned" "$(setting url)" "$origin" $is_moved
        done
)
find_checkout || exit $no_checkout
list "$folder" "$folder"

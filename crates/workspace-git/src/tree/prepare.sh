# Prints the checkout's remote branches and tags, an empty line, and the tags that it got from
# GitHub. Or it prints `new` after starting a checkout. The argument is the commit that was asked
# for by its id, or nothing.
asked_for=$1

# Sets `pinned`, and `parent` to the nearest folder above the submodule that still exists.
find_pin() {
    parent=${submodule%/*}
    while [ ! -d "./$parent" ] && [ "$parent" != "${parent%/*}" ]; do parent=${parent%/*}; done
    entry=$(git -C "./$parent" --literal-pathspecs ls-files --stage -z -- "${submodule#"$parent"/}" |
        tr '\0' '\n')
    pinned=${entry#* }
    pinned=${pinned%% *}
    [ "${entry%% *} $parent/${entry#*	}" = "160000 $submodule" ]
}

# This catches a slip, and guards nothing. A repository that has the pinned commit is always right,
# since a submodule's URL can change, and can hold a name that the repository has since lost.
is_submodules_repository() (
    [ "$asked_for" != "$pinned" ] || exit 0
    if find_checkout && enter "$folder" && [ -f "$git_dir/novo-repository" ]; then
        read -r id <"$git_dir/novo-repository" && [ "$id" = "$repository_id" ]
    else
        cd "$GIT_CEILING_DIRECTORIES/$parent"
        git grep --quiet --ignore-case --extended-regexp \
            "/$repository_name(\\.git)?/?\"?[[:space:]]*\$" -- :/.gitmodules
    fi
)

if [ -n "$submodule" ]; then
    find_pin || exit $no_submodule
    is_submodules_repository || exit $other_submodule
    mkdir -p "./$submodule"
fi
if find_checkout; then
    enter "$folder"
    git for-each-ref --format='%(objectname) %(refname)' refs/remotes refs/tags
    echo
    [ ! -f "$git_dir/novo-tags" ] || cat "$git_dir/novo-tags"
    exit
fi
if [ -e "./$folder" ] || [ -L "./$folder" ]; then
    rmdir "./$folder" || exit $folder_taken
    [ -z "$submodule" ] || mkdir "./$folder"
fi
[ ! -e "./$staging" ] || rm -rf "./$staging"
GIT_DEFAULT_REF_FORMAT=files git init --quiet --initial-branch=main "./$staging"
echo "$repository_id" >"./$staging/$id_file"
: >"./$staging/.git/novo-set-up"
echo new

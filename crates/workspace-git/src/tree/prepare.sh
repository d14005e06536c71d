# Prints the checkout's remote branches and tags, an empty line, and the tags that it got from
# GitHub. Or it prints `new` after starting a checkout.
if [ -n "$submodule" ]; then
    entry=$(git -C "./${submodule%/*}" -c core.quotePath=false --literal-pathspecs \
        ls-files --stage -- "${submodule##*/}") || exit $no_submodule
    [ "${entry%% *} ${submodule%/*}/${entry#*	}" = "160000 $submodule" ] || exit $no_submodule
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

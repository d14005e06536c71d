# Removes the refs in the last arguments, and sets those that standard input lists. Then, unless
# `mode` is `stay`, it moves to `branch` at `source` as far as that loses nothing. No branch detaches
# HEAD, and no source means an empty repository.
url=$1 mode=$2 branch=$3 source=$4 default=refs/remotes/origin/$5
shift 5
updates=$(cat)
enter_checkout_or_staging
recover

previous=''
$is_new || previous=$(git branch --show-current)
if [ "$mode" != stay ] && ! $is_new && [ -z "$previous" ] &&
    [ -n "$(git rev-list -1 HEAD --not --branches --remotes --tags --)" ]; then
    exit $detached_work
fi
will_lock config
git config --replace-all remote.origin.url "$url"
git config --replace-all remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
[ -z "$submodule" ] || echo "$repository_id" >"$git_dir/novo-repository"
for ref; do
    will_lock "$ref" packed-refs
    git update-ref -d "$ref"
done
if [ -n "$updates" ]; then
    # These are the tags that a later checkout may move, and that are no unpushed work.
    printf '%s\n' "$updates" | while read -r id ref; do
        case $ref in refs/tags/*) echo "$id $ref" ;; esac
    done >>"$git_dir/novo-tags"
    if $is_new; then
        printf '%s\n' "$updates" >"$git_dir/packed-refs"
    else
        printf '%s\n' "$updates" | while read -r id ref; do
            will_lock "$ref"
            echo "update $ref $id"
        done | git update-ref --stdin
    fi
    will_lock refs/remotes/origin/HEAD
    ! has "$default" || git symbolic-ref refs/remotes/origin/HEAD "$default"
fi

if [ "$mode" = stay ]; then
    branch=$previous
elif [ -z "$branch" ]; then
    switch_without_leftovers "$source" --detach "$source"
elif $is_new || ! has "refs/heads/$branch"; then
    switch_without_leftovers "$source" --force-create "$branch" ${source:+"$source"}
elif [ -n "$source" ] && git merge-base --is-ancestor "refs/heads/$branch" "$source"; then
    switch_without_leftovers "$source" --force-create "$branch" "$source"
else
    switch_without_leftovers "refs/heads/$branch" "$branch"
fi

head=$(git rev-parse --quiet --verify HEAD) || :
distance='0 0' submodules=false lfs=false set_up=false
if [ -n "$source" ] && ! $is_new; then
    if [ -n "$head" ]; then
        distance=$(git rev-list --left-right --count "HEAD...$source")
    else
        distance="0 $(git rev-list --count "$source")"
    fi
fi
[ ! -f .gitmodules ] || submodules=true
! git grep --cached --quiet --fixed-strings filter=lfs -- '*.gitattributes' || lfs=true
if $is_new; then
    rm -f "$locks"
    cd ..
    mv -T "./$staging" "./$folder"
    git_dir=$PWD/$folder/.git
    # Git also works with a submodule that keeps its own `.git` folder, so this may fail.
    [ -z "$submodule" ] || for action in init absorbgitdirs; do
        git -C "./${submodule%/*}" --literal-pathspecs submodule --quiet $action -- \
            "${submodule##*/}" >&2 || :
    done
fi
[ -n "$submodule" ] || [ ! -f "$git_dir/novo-set-up" ] || set_up=true
printf '%s\0' "$folder" "$branch" "$previous" "$head" $distance $submodules $lfs $set_up

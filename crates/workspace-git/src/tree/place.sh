# Updates the refs that standard input lists. Then, unless `mode` is `stay`, it moves to `branch` at
# `source` as far as that loses nothing. No branch detaches HEAD, and no source means an empty
# repository.
url=$1 mode=$2 branch=$3 source=$4
updates=$(cat)
enter_checkout_or_staging
recover

has() { git rev-parse --quiet --verify "$1" >/dev/null; }

previous=''
$is_new || previous=$(git branch --show-current)
if [ "$mode" != stay ] && ! $is_new && [ -z "$previous" ] &&
    [ -n "$(git rev-list -1 HEAD --not --branches --remotes --tags --)" ]; then
    exit $detached_work
fi
will_lock config
git config --replace-all remote.origin.url "$url"
git config --replace-all remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
if [ -n "$updates" ]; then
    printf '%s\n' "$updates" | while read -r _ ref _; do will_lock "$ref"; done
    printf '%s\n' "$updates" | git update-ref --stdin
fi

if [ "$mode" = stay ]; then
    branch=$previous
elif [ -z "$branch" ]; then
    switch_to "$source" --detach "$source"
elif $is_new || ! has "refs/heads/$branch"; then
    switch_to "$source" --force-create "$branch" ${source:+"$source"}
elif [ -n "$source" ] && git merge-base --is-ancestor "refs/heads/$branch" "$source"; then
    switch_to "$source" --force-create "$branch" "$source"
else
    switch_to "refs/heads/$branch" "$branch"
fi

head=$(git rev-parse --quiet --verify HEAD) || :
distance='0 0' submodules=false lfs=false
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
    mv "./$staging" "./$folder"
fi
printf '%s\0' "$folder" "$branch" "$previous" "$head" $distance $submodules $lfs

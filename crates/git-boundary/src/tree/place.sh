# Updates the refs that standard input lists, then moves to `branch` at `source` as far as that
# loses nothing. No branch detaches HEAD, and no source means an empty repository.
url=$1 branch=$2 source=$3
enter_checkout_or_staging

has() { git rev-parse --quiet --verify "$1" >/dev/null; }
switch() { git switch --quiet --no-guess --no-overwrite-ignore "$@" || exit $local_work; }

if ! $is_new && ! git symbolic-ref --quiet HEAD >/dev/null &&
    [ -n "$(git rev-list -1 HEAD --not --branches --remotes --tags --)" ]; then
    exit $detached_work
fi
git config --replace-all remote.origin.url "$url"
git config --replace-all remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
git update-ref --stdin

if [ -z "$branch" ]; then
    switch --detach "$source"
elif $is_new || ! has "refs/heads/$branch"; then
    switch --force-create "$branch" ${source:+"$source"}
elif [ -n "$source" ] && git merge-base --is-ancestor "refs/heads/$branch" "$source"; then
    switch --force-create "$branch" "$source"
else
    switch "$branch"
fi

head=$(git rev-parse --quiet --verify HEAD) || :
distance='0 0' submodules=false lfs=false
[ -z "$source" ] || $is_new || distance=$(git rev-list --left-right --count "HEAD...$source")
[ ! -f .gitmodules ] || submodules=true
! git grep --cached --quiet --fixed-strings filter=lfs -- '*.gitattributes' || lfs=true
if $is_new; then
    cd ..
    mv "./$staging" "./$folder"
fi
printf '%s\0' "$folder" "$head" $distance $submodules $lfs

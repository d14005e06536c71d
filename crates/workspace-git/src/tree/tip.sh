# Prints the commit that a push to `branch` publishes, HEAD, the local branch that the commit is
# taken from, the one that stood in for `branch` before, and then the commits that the checkout got
# from GitHub.
branch=$1 before=
enter_checkout
if git show-ref --quiet --verify "refs/heads/$branch"; then
    from=refs/heads/$branch
else
    # HEAD stands in, unless it has left the branch that stood in last time: that is other work.
    from=$(git symbolic-ref --quiet HEAD) || from=HEAD
    if [ -f "$git_dir/novo-stand-ins" ]; then
        while read -r name ref; do
            [ "$name" != "$branch" ] || before=$ref
        done <"$git_dir/novo-stand-ins"
    fi
    if [ -n "$before" ] && [ "$before" != "$from" ] && [ "$before" != HEAD ] &&
        git show-ref --quiet --verify "$before"; then
        exit $other_work
    fi
fi
git rev-parse --quiet --verify "$from" || exit $no_commit
git rev-parse --quiet --verify HEAD || echo
printf '%s\n' "$from" "$before"
# Only the first are read, so the default branch comes first and the rest by age.
git rev-parse --quiet --verify refs/remotes/origin/HEAD || :
exec git for-each-ref --sort=-committerdate --format='%(objectname)' refs/remotes

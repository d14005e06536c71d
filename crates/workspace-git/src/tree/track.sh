# Records a push, as git itself would, and which local ref stood in for a missing branch. This step
# runs without the workspace's lock, so it keeps a list of locks of its own.
branch=$1 commit=$2 from=$3
enter_checkout
list_locks_in novo-track-locks
will_lock "refs/remotes/origin/$branch"
git update-ref "refs/remotes/origin/$branch" "$commit"
[ "$from" = "refs/heads/$branch" ] || printf '%s\n' "$branch $from" >>"$git_dir/novo-stand-ins"

# Succeeds only if no repository below this folder has an uncommitted change, a stash, or a commit
# that no remote is known to have. A repository that git cannot read counts as having one.
export GIT_OPTIONAL_LOCKS=0 GIT_NO_LAZY_FETCH=1
exec find . -name .git -prune -exec sh -ec '
    for repository; do
        in_it() { git -C "${repository%.git}" --git-dir=.git -c core.fsmonitor=false "$@"; }
        changes=$(in_it status --porcelain --untracked-files=normal)
        commits=$(in_it rev-list -1 --ignore-missing --branches refs/stash --not --remotes --)
        detached=$(in_it rev-list -1 --ignore-missing HEAD --not --remotes --tags --)
        [ -z "$changes$commits$detached" ]
    done
' sh {} +

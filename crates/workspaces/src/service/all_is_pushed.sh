# Succeeds only if no repository below this folder or in the agent's home has an uncommitted change,
# a stash, or a commit that no remote is known to have. A repository that git cannot read counts as
# having one. The home's hidden folders are left out, since package managers keep their clones there.
export GIT_OPTIONAL_LOCKS=0 GIT_NO_LAZY_FETCH=1
for folder in "${AGENT_HOME:-/nonexistent}"/*/; do
    [ ! -d "$folder" ] || set -- "$@" "$folder"
done
exec find . "$@" -name .git -prune -exec sh -ec '
    for repository; do
        in_it() { git -C "${repository%.git}" --git-dir=.git -c core.fsmonitor=false "$@"; }
        changes=$(in_it status --porcelain --untracked-files=normal)
        # A checkout lists the tags that it got from GitHub, whose commits may be on no branch.
        fetched=$(in_it rev-parse --absolute-git-dir)/novo-tags
        [ -f "$fetched" ] || fetched=/dev/null
        commits=$(while read -r id _; do echo "^$id"; done <"$fetched" |
            in_it rev-list -1 --ignore-missing --stdin --branches --tags refs/stash HEAD --not --remotes --)
        [ -z "$changes$commits" ]
    done
' sh {} +

# Prints the folder, the refs that came from GitHub, and git's own status. Those refs are the
# arguments, the default branch and the current one. What an interrupted checkout left is undone
# first, so that it does not show as the agent's changes.
enter_checkout
recover
default=$(git symbolic-ref --quiet refs/remotes/origin/HEAD) || default=refs/remotes/origin
current=$(git branch --show-current)
printf '%s\0' "$folder" "$(git for-each-ref --format='%(objectname) %(refname)' "$@" "$default" \
    ${current:+"refs/remotes/origin/$current"})"
git status --porcelain=v2 --branch --no-renames --untracked-files=normal -z

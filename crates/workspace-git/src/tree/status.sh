# Prints the folder, the refs that came from GitHub, and git's own status. What an interrupted
# checkout left is undone first, so that it does not show as the agent's changes.
enter_checkout
recover
printf '%s\0' "$folder" "$(git for-each-ref --format='%(objectname) %(refname)' refs/remotes/origin)"
git status --porcelain=v2 --branch --no-renames --untracked-files=normal -z

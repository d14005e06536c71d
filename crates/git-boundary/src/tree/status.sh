# Prints the folder, the refs that came from GitHub, and git's own status.
enter_checkout
printf '%s\0' "$folder" "$(git for-each-ref --format='%(objectname) %(refname)' refs/remotes/origin)"
exec git status --porcelain=v2 --branch --no-renames --untracked-files=normal -z

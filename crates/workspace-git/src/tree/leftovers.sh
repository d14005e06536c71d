# Git leaves a submodule's files behind when it switches to a commit without it. They would show as
# the agent's own, or stand in the way of files that take their place.

# Succeeds if the current repository has no file or commit of the agent's.
holds_no_work='files=$(git status --porcelain --ignored --untracked-files=normal) &&
    commits=$(git rev-list -1 --ignore-missing --branches refs/stash HEAD --not --remotes --) &&
    [ -z "$files$commits" ]'

# Prints the submodules of the first commit that the second lacks.
dropped_submodules() {
    git -c core.quotePath=false diff-tree -r --no-renames --diff-filter=DT "$1" "$2" |
        while IFS= read -r entry; do
            [ "${entry%% *}" != :160000 ] || printf '%s\n' "${entry#*	}"
        done
}

# Leaves an empty folder in place of a submodule, unless it or one inside it holds work.
empty_submodule() {
    [ -e "./$1/.git" ] && [ ! -L "./$1" ] || return 0
    (cd "./$1" && eval "$holds_no_work" &&
        git submodule --quiet foreach --recursive "$holds_no_work") 2>/dev/null || return 0
    its_git_dir=$(git -C "./$1" rev-parse --absolute-git-dir)
    # A move is whole, so a step that is killed leaves no half of a submodule.
    rm -rf "$git_dir/novo-leftover"
    mv "./$1" "$git_dir/novo-leftover"
    mkdir "./$1"
    case $its_git_dir in "$git_dir"/modules/*) mv -T "$its_git_dir" "$git_dir/novo-leftover/.git~" ;; esac
    rm -rf "$git_dir/novo-leftover"
}

# Runs `switch_to`. A submodule goes first only if it is in the way, since the switch may be refused.
switch_without_leftovers() {
    dropped_paths=
    if [ -n "$1" ] && ! $is_new && [ -f .gitmodules ] && has HEAD; then
        dropped_paths=$(dropped_submodules HEAD "$1")
    fi
    [ -n "$dropped_paths" ] || { switch_to "$@"; return; }
    printf '%s\n' "$dropped_paths" | while IFS= read -r path; do
        ! has "$1:$path" || empty_submodule "$path"
    done
    switch_to "$@"
    printf '%s\n' "$dropped_paths" | while IFS= read -r path; do
        empty_submodule "$path"
        rmdir -p "./$path" 2>/dev/null || :
    done
}

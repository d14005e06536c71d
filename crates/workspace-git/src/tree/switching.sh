# Git changes a tree file by file, so a switch that is killed leaves a mixture of two commits. The
# switch is therefore recorded first, and the next step undoes what it finds of it. Lists of paths
# are sorted lines, in git's quoting.

paths() { git -c core.quotePath=false "$@" | sort -u; }
changed_between() { paths diff-tree -r --name-only --no-renames "$@"; }
staged_against() { paths diff-index --cached --name-only --no-renames "$1" --; }
without() { comm -23 - "$1"; }
within() { comm -12 - "$1"; }
empty_tree() { git hash-object -t tree /dev/null; }
head_or_empty_tree() { git rev-parse --quiet --verify HEAD || empty_tree; }
on_scratch_index() (
    export GIT_INDEX_FILE="$record/index"
    "$@"
)

# Clears up after any step that was killed. Only a step that holds the workspace's lock may call it.
recover() {
    list_locks_in novo-locks novo-track-locks
    if [ -f "$git_dir/novo-lfs" ] && git config --local filter.lfs.process >/dev/null; then
        use_lfs_filter
    fi
    undo_switch
}

# Runs `git switch` with the arguments after the first, which names the commit that it goes to.
switch_to() {
    record=$git_dir/novo-switch
    [ -z "$1" ] || $is_new || record_switch "$(git rev-parse --verify "$1^{commit}")"
    shift
    will_lock index HEAD ${branch:+"refs/heads/$branch"}
    status=0
    git switch --quiet --no-guess --no-overwrite-ignore "$@" || status=$?
    [ $status -le 128 ] || exit $status
    if [ $status -ne 0 ]; then
        undo_switch
        exit $local_work
    fi
    forget_switch
}

# Notes which paths the switch may write and the agent has not changed. No other is ever repaired.
record_switch() {
    from=$(head_or_empty_tree) to=$1
    [ "$from" != "$to" ] || return 0
    mkdir "$record"
    paths ls-files --deleted >"$record/deleted"
    on_scratch_index git read-tree "$to"
    on_scratch_index paths diff-files --name-only --diff-filter=D >"$record/absent"
    {
        staged_against "$from"
        paths ls-files --modified | without "$record/deleted"
        changed_between --diff-filter=A "$from" "$to" | without "$record/absent"
    } | sort -u >"$record/agents"
    changed_between "$from" "$to" | without "$record/agents" >"$record/paths"
    echo "$from $to" >"$record/commits"
}

forget_switch() {
    [ -d "$record" ] || return 0
    rm -f "$record/commits"
    rm -r "$record"
}

# Brings the recorded paths back to HEAD. The agent may have worked on the mixture meanwhile, so
# this removes only what git wrote, and overwrites nothing. It can be killed and run again.
undo_switch() {
    record=$git_dir/novo-switch
    if [ -s "$record/commits" ]; then
        read -r kept dropped <"$record/commits"
        head=$(head_or_empty_tree)
        [ "$head" != "$dropped" ] || read -r dropped kept <"$record/commits"
        rm -f "$record/index.lock"
        staged_against "$kept" >"$record/staged"
        {
            changed_between "$kept" "$head"
            staged_against "$dropped" | within "$record/staged"
        } | sort -u >"$record/agents"
        without "$record/agents" <"$record/paths" >"$record/ours"
        unstage_ours
        remove_written_files
        remove_torn_files
        remove_empty_folders
        paths ls-files --deleted | within "$record/ours" | without "$record/deleted" |
            git checkout-index --quiet --stdin || :
    fi
    forget_switch
}

unstage_ours() {
    within "$record/ours" <"$record/staged" >"$record/list"
    [ -s "$record/list" ] || return 0
    will_lock index
    git --literal-pathspecs reset --quiet "$kept" --pathspec-from-file="$record/list"
}

# Leaves in the scratch index only files that are exactly as in `dropped`, and has git remove them.
remove_written_files() {
    on_scratch_index git read-tree "$dropped"
    on_scratch_index paths ls-files | without "$record/ours" >"$record/list"
    on_scratch_index git update-index --force-remove --stdin <"$record/list"
    on_scratch_index paths ls-files --modified >"$record/list"
    on_scratch_index git update-index --force-remove --stdin <"$record/list"
    on_scratch_index git -c core.sparseCheckout=false read-tree --reset -u "$(empty_tree)"
}

# A write that was cut short leaves whole pages from the start of a file, or none.
remove_torn_files() {
    paths ls-files --modified >"$record/list"
    paths ls-files | without "$record/list" >"$record/intact"
    without "$record/intact" <"$record/ours" | while IFS= read -r path; do
        { [ -f "./$path" ] && [ ! -L "./$path" ]; } || continue
        size=$(wc -c <"./$path")
        [ $((size % 4096)) -eq 0 ] || continue
        for commit in "$dropped" "$kept"; do
            git cat-file --filters "$commit:$path" >"$record/content" 2>/dev/null || continue
            if [ "$(head -c "$size" "$record/content" | git hash-object --stdin)" = \
                "$(git hash-object --stdin <"./$path")" ]; then
                rm "./$path"
                break
            fi
        done
    done
}

# Git makes folders before their files, and one may stand where `kept` has a file.
remove_empty_folders() {
    paths ls-tree -r -d --name-only "$kept" >"$record/list"
    paths ls-tree -r -d --name-only "$dropped" | without "$record/list" | sort -r |
        while IFS= read -r path; do
            [ ! -d "./$path" ] || rmdir "./$path" 2>/dev/null || :
        done
}

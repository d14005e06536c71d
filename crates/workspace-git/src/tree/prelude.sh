# Runs before each step. The first arguments are the repository's id and name, and the folder of the
# submodule that the step is for, or nothing.
set -eu
repository_id=$1 repository_name=$2 submodule=$3
shift 3

# The gateway knows these exit codes.
no_checkout=90 no_commit=91 folder_taken=92 detached_work=93 local_work=94 other_work=95
no_submodule=96 other_submodule=97

# A new checkout is built here and moved into place whole. No repository can have this name.
staging=.checkout~
id_file=.git/novo-repository

export LC_ALL=C GIT_CEILING_DIRECTORIES="$PWD" GIT_TERMINAL_PROMPT=0 GIT_OPTIONAL_LOCKS=0
export GIT_NO_REPLACE_OBJECTS=1 GIT_NO_LAZY_FETCH=1 GIT_LFS_SKIP_SMUDGE=1
# Safety does not rest on these: they keep the tree's own settings from slowing or stalling a step.
export GIT_CONFIG_COUNT=4
export GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=/dev/null
export GIT_CONFIG_KEY_1=core.fsmonitor GIT_CONFIG_VALUE_1=false
export GIT_CONFIG_KEY_2=submodule.recurse GIT_CONFIG_VALUE_2=false
export GIT_CONFIG_KEY_3=checkout.workers GIT_CONFIG_VALUE_3=0

# Sets `folder`. The id finds a checkout after its repository or its folder was renamed.
find_checkout() {
    if [ -n "$submodule" ]; then
        folder=$submodule
        [ -e "./$folder/.git" ]
        return
    fi
    for folder in "$repository_name" * .*; do
        if [ "$folder" != "$staging" ] && [ -f "./$folder/$id_file" ] &&
            read -r id <"./$folder/$id_file" && [ "$id" = "$repository_id" ]; then
            return 0
        fi
    done
    folder=$repository_name
    [ -e "./$folder/.git" ] && [ ! -e "./$folder/$id_file" ]
}

# Sets `git_dir`.
enter() {
    cd "./$1"
    git_dir=$PWD/.git
    [ -d .git ] || git_dir=$(git rev-parse --absolute-git-dir)
}

enter_checkout() {
    find_checkout || exit $no_checkout
    enter "$folder"
}

# Sets `is_new`.
enter_checkout_or_staging() {
    if find_checkout; then
        is_new=false
        enter "$folder"
    else
        is_new=true
        enter "$staging"
    fi
}

# A git that is killed leaves its lock files behind. So a step lists the locks that it may take, and
# a later step removes them if the list is still there. The first argument names this step's list,
# and the others name further lists to clear.
list_locks_in() {
    for list; do
        [ -f "$git_dir/$list" ] || continue
        while read -r name; do rm -f "$git_dir/$name.lock"; done <"$git_dir/$list"
        rm -f "$git_dir/$list"
    done
    locks=$git_dir/$1
    trap '[ $? -gt 128 ] || [ ! -f "$locks" ] || rm -f "$locks"' EXIT
}

will_lock() { printf '%s\n' "$@" >>"$locks"; }

# Makes the gateway's filter the one for LFS files. `git lfs install --force` replaces it with a
# program that a step may not have, and that could download nothing.
use_lfs_filter() {
    will_lock config
    git config --unset-all filter.lfs.process || :
    for direction in clean smudge; do
        git config --replace-all "filter.lfs.$direction" \
            "sh \"\$(git rev-parse --git-common-dir)/novo-lfs\" $direction %f"
    done
    git config filter.lfs.required true
}

has() { git rev-parse --quiet --verify "$1" >/dev/null; }

# Prints the commits that the checkout got from GitHub, or `new` after starting one.
if find_checkout; then
    cd "./$folder"
    exec git rev-parse --remotes
fi
if [ -e "./$folder" ] || [ -L "./$folder" ]; then
    rmdir "./$folder" || exit $folder_taken
fi
[ ! -e "./$staging" ] || rm -rf "./$staging"
git init --quiet --initial-branch=main "./$staging"
echo "$repository_id" >"./$staging/$id_file"
echo new

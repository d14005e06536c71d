# Prints HEAD, then the commits that the checkout got from GitHub.
enter_checkout
git rev-parse HEAD --remotes || exit $no_commit

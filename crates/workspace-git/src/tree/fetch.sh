# Fetches the objects that standard input lists from a URL, inside the credential window.
enter_checkout_or_staging
exec git -c protocol.version=2 -c http.followRedirects=false fetch --quiet --no-tags \
    --no-recurse-submodules --no-write-fetch-head --no-auto-maintenance --stdin -- "$1"

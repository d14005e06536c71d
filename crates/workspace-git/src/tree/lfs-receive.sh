# Stores the content that arrives on standard input, if it has the SHA-256 in the first argument.
enter_checkout
spool
hash_spooled
[ "$oid" = "$1" ] || { echo "its content does not match its pointer" >&2 && exit 1; }
store_spooled

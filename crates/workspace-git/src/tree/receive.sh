# Stores the pack that arrives on standard input.
enter_checkout_or_staging
exec git index-pack --stdin --fix-thin

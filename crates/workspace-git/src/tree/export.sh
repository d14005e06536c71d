# Writes a thin pack of the revisions that standard input lists.
enter_checkout
exec git pack-objects --quiet --revs --thin --delta-base-offset --stdout

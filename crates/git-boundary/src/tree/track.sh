# Records a push, as git itself would. Arguments: the tracking ref and the commit.
enter_checkout
exec git update-ref "$1" "$2"

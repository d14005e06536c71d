# Prints the branch that the checkout is on, if it is on one.
enter_checkout
exec git branch --show-current

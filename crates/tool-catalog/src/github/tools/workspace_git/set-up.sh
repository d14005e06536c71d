# Runs the agent's set-up command, or waits for the checkout that is running it.
cd "$folder" && exec 9>>.git/novo-set-up.log && flock 9 || exit
mark=.git/novo-set-up
if [ -e $mark ]; then
    if [ "$(git rev-parse HEAD)" != "$commit" ]; then
        echo "It was not run, since the checkout has moved. Check out again." >&2
        exit 1
    fi
    # A command that is cut short gets one more try, so one that hangs cannot stall every checkout.
    if [ -s $mark ]; then rm $mark; else echo tried >$mark; fi
    echo 137 >$mark.code
    bash -c "$command" >$mark.log 2>&1 9>&-
    echo $? >$mark.code
    rm -f $mark
fi
tail -c "$shown_bytes" $mark.log
exit "$(cat $mark.code)"

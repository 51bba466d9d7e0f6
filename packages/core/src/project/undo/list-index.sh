# Lists the index, and then an empty name. Git is $0. This reads only the index, so it runs no filter.
"$0" -c core.fsmonitor=false ls-files -v -z || exit
printf '\0'

# Runs before gate.sh where sbx has no outer network. $1 is env, $2 to $4 are the socket maker's command, and
# descriptor 9 is its channel, which the sandbox's command must not inherit.
"$1" -i NODE_CHANNEL_FD=9 "$2" "$3" "$4" </dev/null >&2 || exit 125
exec 9>&-
shift 4

# Git's credential helper in a pod. A Secret that was made from a file often ends in a line break.
[ "$1" = get ] || exit 0
printf 'username=%s\n' "$(printf %s "$SBX_GIT_USERNAME" | tr -d '\r\n')"
printf 'password=%s\n' "$(printf %s "$SBX_GIT_PASSWORD" | tr -d '\r\n')"

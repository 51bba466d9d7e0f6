# Does what `unshare --map-root-user --net` does, where only bubblewrap may make a user namespace.
# $0 is bubblewrap, $1 nsenter, and the rest the command.
nsenter=$1
shift
# AppArmor takes all capabilities from bubblewrap's children, so this one only holds the namespaces, and the command
# enters them from outside. The holder ends with its standard input, and so with sbx.
holder=$("$0" --unshare-user --uid 0 --gid 0 --cap-drop ALL --unshare-net --dev-bind / / -- \
  /bin/sh -c 'exec 4<&0; (exec >&- 2>&-; read -r _ <&4) & echo $!' 3>&-) || exit
exec "$nsenter" --target "$holder" --user --net --preserve-credentials -- "$@" </dev/null

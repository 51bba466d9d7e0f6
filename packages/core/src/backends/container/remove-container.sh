# Waits on the host until sbx closes standard input or dies, then has the engine in $0 remove the container $1.
# So the container ends whatever was done to the bridge. A line of input names a stopped client to wake.
read -r client
read -r _
"$0" rm --force --volumes "$1"
[ -z "$client" ] || kill -CONT "$client"

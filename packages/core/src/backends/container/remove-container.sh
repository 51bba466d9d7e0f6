# Waits on the host until sbx closes standard input or dies, then has the engine in $0 remove the container $1.
# So the container ends whatever was done to the bridge. A line of input names a stopped client to wake.
read -r client
read -r _
# While --rm is removing the container, Docker refuses at once instead of waiting for that.
tries=100
until "$0" rm --force --volumes "$1" || ! "$0" container inspect "$1" || [ $((tries -= 1)) = 0 ]; do
  sleep 0.05
done
[ -z "$client" ] || kill -CONT "$client"

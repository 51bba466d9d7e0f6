# Runs git, which is $0, with every filter turned off. A shell does both steps for the price of one spawn.
# Status 1 means that there is no filter. Git allows no line break in a key.
keys=$("$0" config --name-only --get-regexp '^filter\.') || [ $? = 1 ] || exit
set -f
IFS='
'
count=0
# An empty value is no command, and for `required` it is false.
for key in $keys; do
  export "GIT_CONFIG_KEY_$count=$key" "GIT_CONFIG_VALUE_$count="
  count=$((count + 1))
done
export GIT_CONFIG_COUNT=$count
exec "$0" "$@"

#!/bin/sh
# Git runs this inside the sandbox, with a remote's name. It speaks HTTP to sbx, which decides everything.
for key in url pushurl; do
  url=$(git config --get "remote.$1.$key")
  url=${url#*://}
  if [ "${url##*@}" != "$(git config --get "sbx.$1.$key")" ]; then
    echo "sbx: the URL of $1 has changed. --git push reaches only the remotes that the repository had at the start." >&2
    exit 1
  fi
done
exec git -c http.proxy= -c "remote.$1.proxy=" remote-http "$1" "$(git config --get "sbx.$1.relay")"

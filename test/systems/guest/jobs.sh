#!/bin/bash
# Runs the tests' scripts in a guest, several at once. A request is the line "ID SCRIPT", and its answer is the line
# "ID STATUS STDOUT STDERR", with the texts in base64. The first answer, for ID 0, says that the guest is ready.
export PATH=/usr/local/bin:/usr/bin LANG=C.UTF-8
cd || exit
jobs=$(mktemp -d)
echo '0 0  '
while read -r id script; do
  (
    base64 -d <<<"$script" >"$jobs/$id"
    bash "$jobs/$id" </dev/null >"$jobs/$id.out" 2>"$jobs/$id.err"
    answer="$id $? $(base64 -w0 "$jobs/$id.out") $(base64 -w0 "$jobs/$id.err")"
    { flock 9 && echo "$answer"; } 9>"$jobs/lock"
  ) &
done

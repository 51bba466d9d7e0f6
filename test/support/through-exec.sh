#!/bin/bash
# A wrapper that takes `node sbx run FLAGS -- COMMAND`, starts that sandbox idle, and runs COMMAND with `sbx exec`.
start=()
while [ "$1" != -- ]; do start+=("$1"); shift; done
coproc idle { exec "${start[@]}" -- sh -c 'echo ready; read -r _; true'; }
pid=$idle_PID input=${idle[1]}
read -r _ <&"${idle[0]}" || exit 125
"${start[@]:0:2}" exec --run "$pid" "$@"
status=$?
exec {input}>&-
wait "$pid"
exit $status

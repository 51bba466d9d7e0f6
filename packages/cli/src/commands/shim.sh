# Runs the agent in an sbx sandbox. Every argument is the agent's. `sbx shim` writes this file anew.

# In a sandbox already: run the next program of this name that is not a shim.
if [ -e /run/sbx/briefing.md ]; then
  IFS=:
  set -f
  for folder in $PATH; do
    [ -f "$folder/$agent" ] && [ -x "$folder/$agent" ] || continue
    head -c 30 "$folder/$agent" | grep -q '^# sbx shim ' || exec "$folder/$agent" "$@"
  done
  echo "sbx: $agent is not on PATH in this sandbox. Show its folder with --ro." >&2
  exit 127
fi

if [ ! -x "$node" ] || [ ! -e "$sbx" ]; then
  echo "sbx: $0 needs $node and $sbx, and one is gone. To write it anew: sbx shim $preset" >&2
  exit 125
fi

# Node takes options such as --env-file from anywhere on its command line, so the arguments go in variables.
SBX_WORDS=0
for word in as-agent "$preset" "$@"; do
  SBX_WORDS=$((SBX_WORDS + 1))
  export "SBX_WORD_$SBX_WORDS=$word"
done
export SBX_WORDS
exec "$node" -- "$sbx"

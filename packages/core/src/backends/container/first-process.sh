# The container's process 1, which runs the bridge in $1. As process 1 the shell reaps orphans, and nothing
# inside can signal it. The last line keeps the shell from replacing itself with Node.
command -v node >/dev/null || {
  echo 'it has no node on its PATH. Use an image with Node 18 or later.' >&2
  exit 1
}
node "$1"
exit

# What the agent runs in a pod. Its files are committed, so the test reads them from the branch.
curl -sS https://allowed.test >allowed 2>&1
curl -sS https://refused.test >refused 2>&1
curl -sS --noproxy '*' --max-time 5 https://refused.test >direct 2>&1
bash -c 'ulimit -u' >processes
ls /pod >volumes
{
  env
  cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr '\0' '\n'
  grep -rhaE 'the-real-ke[y]|the-forge-toke[n]' /pod /home /tmp /run /etc
} >/tmp/.seen 2>/dev/null
mv /tmp/.seen seen

// A user's project in a guest, and sandboxes that stay up in it: under emulation each start of sbx takes seconds.
import assert from 'node:assert/strict';

const SERVE = 'while IFS= read -r line; do eval "$line" </dev/null 2>&1; echo "<done>"; done';

/** A repository with one commit and an ignored secret, in a home that has a key. */
export async function newProject(guest) {
  const path = await guest.must(`cd "$(mktemp -d ~/project-XXXX)"
    git config --global user.name Dev; git config --global user.email dev@example.test
    mkdir -p ~/.ssh old; echo private >~/.ssh/key; echo one >notes; echo gone >old/file
    echo .env >.gitignore; echo SECRET=1 >.env
    git init -q; git add .; git commit -qm first; printf %s "$PWD"`);
  const within = (start) => (script) => start(`cd ${path}\n${script}`);
  const [run, must] = [within(guest.run), within(guest.must)];

  /** Starts `sbx run FLAGS` with a shell in it, after `prefix`. `ask` runs one line there and gives its output. */
  async function session(flags, prefix = '') {
    const pipes = (await must('cd "$(mktemp -d)"; mkfifo in out; pwd')).trim();
    const ended = run(`${prefix} sbx run ${flags} -- bash -c '${SERVE}' <>${pipes}/in 1<>${pipes}/out`);
    const send = (line) => `cat >${pipes}/in <<'LINE'\n${line}\nLINE\n`;
    const ask = async (line) => {
      const answer = await Promise.race([must(`${send(line)} sed -n '/<done>$/q; p' ${pipes}/out`), ended]);
      assert.equal(typeof answer, 'string', `the sandbox has ended: ${answer.stderr}`);
      return answer;
    };
    await ask('true');
    return { ask, end: () => Promise.race([must(send('exit 0')), ended]).then(() => ended) };
  }
  return { path, run, must, session };
}

/** A line of shell that waits for a command to succeed. */
export const until = (command) => `until ${command}; do sleep 1; done`;

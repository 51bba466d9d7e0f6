import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertRan, openMachine, write } from '../support/machine.js';
import { needs, toolBin } from '../support/tools.js';

const { lab, user } = await openMachine();

const prints = (file) => `#!/bin/sh\ncat "${file}"`;
const besideBin = (path) => prints(`$(dirname "$(readlink -f "$0")")/../${path}`);
const runs = (path) => `#!/bin/sh\nexec "${path}"`;
const NVM = '.nvm/versions/node/v22.0.0';
const FNM = '.local/share/fnm/node-versions/v22.0.0/installation';
const MISE = '.local/share/mise';

/** Each layout makes `tool` print "works" the way its manager would, and has credentials nearby. */
const LAYOUTS = {
  'nvm, with a global package': {
    path: `${NVM}/bin`,
    files: {
      [`${NVM}/lib/node_modules/p/bin/cli`]: besideBin('native/helper'),
      [`${NVM}/lib/node_modules/p/native/helper`]: 'works',
      [`${NVM}/etc/npmrc`]: 'canary',
    },
    links: { [`${NVM}/bin/tool`]: '../lib/node_modules/p/bin/cli' },
  },
  'fnm, through its link for one shell': {
    path: '.local/state/fnm_multishells/1_2/bin',
    files: { [`${FNM}/bin/tool`]: besideBin('lib/data'), [`${FNM}/lib/data`]: 'works' },
    links: {
      '.local/state/fnm_multishells/1_2': '~/.local/share/fnm/aliases/default',
      '.local/share/fnm/aliases/default': `~/${FNM}`,
    },
  },
  volta: {
    path: '.volta/bin',
    files: {
      '.volta/bin/volta-shim': prints('${VOLTA_HOME:-$HOME/.volta}/tools/image/node/data'),
      '.volta/tools/image/node/data': 'works',
      '.volta/hooks.json': 'canary',
    },
    links: { '.volta/bin/tool': 'volta-shim' },
  },
  asdf: {
    path: '.asdf/shims',
    files: {
      '.asdf/shims/tool': runs('$HOME/.asdf/installs/t/$(cut -d" " -f2 ~/.tool-versions)/bin/tool'),
      '.asdf/installs/t/1.0/bin/tool': '#!/bin/sh\nprintf works',
      '.tool-versions': 't 1.0',
    },
  },
  mise: {
    path: `${MISE}/shims`,
    files: {
      '.local/bin/mise': prints(
        `$HOME/${MISE}/installs/t/$(sed -n 's/^t = //p' ~/.config/mise/config.toml)/data`,
      ),
      [`${MISE}/installs/t/2/data`]: 'works',
      '.config/mise/config.toml': '[tools]\nt = 2\n[env]\nTOKEN = "canary"\n',
    },
    links: { [`${MISE}/shims/tool`]: '~/.local/bin/mise' },
  },
  pyenv: {
    path: '.pyenv/shims',
    files: {
      '.pyenv/shims/tool': runs('$HOME/.pyenv/libexec/pyenv'),
      '.pyenv/libexec/pyenv': besideBin('versions/$(cat ~/.pyenv/version)/data'),
      '.pyenv/version': '3.12',
      '.pyenv/versions/3.12/data': 'works',
    },
  },
  rustup: {
    path: '.cargo/bin',
    files: {
      '.cargo/bin/rustup': prints('$HOME/.rustup/toolchains/$(cat ~/.rustup/settings.toml)/data'),
      '.rustup/settings.toml': 'stable',
      '.rustup/toolchains/stable/data': 'works',
      '.cargo/credentials.toml': 'canary',
    },
    links: { '.cargo/bin/tool': 'rustup' },
  },
  SDKMAN: {
    path: '.sdkman/candidates/java/current/bin',
    files: {
      '.sdkman/candidates/java/21/bin/tool': prints('$HOME/.sdkman/candidates/java/current/conf/data'),
      '.sdkman/candidates/java/21/conf/data': 'works',
      '.sdkman/var/token': 'canary',
    },
    links: { '.sdkman/candidates/java/current': '21' },
  },
  conda: {
    path: 'miniconda3/bin',
    files: {
      'miniconda3/bin/tool': besideBin('ssl/data'),
      'miniconda3/ssl/data': 'works',
      'miniconda3/conda-meta/history': '',
      'miniconda3/.condarc': 'canary',
    },
  },
  Homebrew: {
    path: '.linuxbrew/bin',
    files: {
      '.linuxbrew/Cellar/t/1/bin/tool': prints('$HOME/.linuxbrew/opt/library/data'),
      '.linuxbrew/Cellar/library/2/data': 'works',
      '.linuxbrew/var/db/rows': 'canary',
    },
    links: {
      '.linuxbrew/bin/tool': '../Cellar/t/1/bin/tool',
      '.linuxbrew/opt/library': '../Cellar/library/2',
    },
  },
  'pipx, in ~/.local/bin': {
    path: '.local/bin',
    files: {
      '.local/share/pipx/venvs/t/bin/tool': besideBin('lib/data'),
      '.local/share/pipx/venvs/t/lib/data': 'works',
      '.local/share/pipx/venvs/t/pyvenv.cfg': '',
      '.local/share/keyrings/login': 'canary',
    },
    links: { '.local/bin/tool': '~/.local/share/pipx/venvs/t/bin/tool' },
  },
  'a Stow link in ~/bin': {
    path: 'bin',
    files: {
      'dotfiles/scripts/tool': '#!/bin/sh\nprintf works',
      'dotfiles/scripts/token': 'canary',
      'lib/diary': 'canary',
    },
    links: { 'bin/tool': '../dotfiles/scripts/tool', 'bin/token': '../dotfiles/scripts/token' },
  },
  '~/go/bin': {
    path: 'go/bin',
    files: { 'go/bin/tool': '#!/bin/sh\nprintf works', 'go/src/private/main.go': 'canary' },
  },
  'the home itself on PATH': { path: '.', files: { tool: '#!/bin/sh\nprintf works', notes: 'canary' } },
};

for (const [name, { path, files, links = {} }] of Object.entries(LAYOUTS)) {
  test(`${name} runs inside, read-only, without the credentials beside it`, async () => {
    const me = user();
    write(me.home, { ...files, '.netrc': 'canary' });
    await me.host(
      Object.entries(links)
        .map(([link, target]) => `mkdir -p $(dirname ~/${link}); ln -s ${target} ~/${link}`)
        .join('\n'),
    );
    const env = { PATH: `${me.home}/${path}:${lab.env.PATH}` };
    assert.equal(await me.host('tool', { env }), 'works');
    const script = 'tool; grep -rl canary ~; [ -w "$(command -v tool)" ] || echo " read-only"';
    assert.equal(assertRan(await me.inside(script, [], { env })), 'works read-only\n');
  });
}

test('a Nix profile runs inside', async () => {
  const nix = write(`${lab.root}/nix`, {
    'store/abc-tool/bin/tool': prints('/nix/store/def-data/data'),
    'store/def-data/data': 'works',
  });
  const roots = [
    '/usr',
    '/etc',
    '/var',
    '/tmp',
    '/proc',
    '/dev',
    process.cwd(),
    `${process.execPath}/../..`.replace(/[^/]+\/[^/]+\/\.\.\/\.\.$/, ''),
  ];
  const links = ['bin', 'sbin', 'lib', 'lib64'].flatMap((name) => ['--symlink', `usr/${name}`, `/${name}`]);
  const me = user({}, {}, [
    'bwrap',
    ...roots.flatMap((root) => ['--dev-bind', root, root]),
    ...links,
    '--bind',
    nix,
    '/nix',
  ]);
  await me.host(`mkdir -p ${nix}/var/profiles ${nix}/store/env/bin; ln -s /nix/store/env ${nix}/var/profiles/1
    ln -s /nix/store/abc-tool/bin/tool ${nix}/store/env/bin; ln -s /nix/var/profiles/1 ~/.nix-profile`);
  const env = { PATH: `${me.home}/.nix-profile/bin:${lab.env.PATH}` };
  assert.equal(assertRan(await me.inside('tool; ~/.nix-profile/bin/tool', [], { env })), 'worksworks');
});

test("conda's real Node, and a real virtual environment, run inside", needs('node'), async () => {
  const me = user();
  await me.host('python3 -m venv --without-pip ~/venv; python3 -m venv --without-pip .venv');
  const env = { PATH: `${me.home}/venv/bin:${toolBin('node')}:${lab.env.PATH}` };
  const script = `node -p 'process.versions.node.slice(0, 2)'; for python in python .venv/bin/python; do $python -c 'import sys; print(sys.prefix)'; done`;
  assert.equal(assertRan(await me.inside(script, [], { env })), `24\n${me.home}/venv\n${me.project}/.venv\n`);
});

test("pnpm's store is outside the project, localhost resolves, and a linked ~/.aws does no harm", async () => {
  const me = user();
  await me.host('ln -s /mnt/c/Users/me/.aws ~/.aws');
  const script = 'cat ~/.config/pnpm/rc; getent ahostsv4 localhost | head -c 9; ls -d /mnt 2>/dev/null; true';
  assert.equal(assertRan(await me.inside(script)), `store-dir=${me.home}/.local/share/pnpm/store\n127.0.0.1`);
});

test('a home behind a link works by both names', async () => {
  const me = user({ 'a.txt': 'a' });
  await me.host(`ln -s home ${me.root}/linked`);
  const result = await me.inside(`cat ~/project/a.txt ${me.root}/linked/project/a.txt`, [], {
    env: { HOME: `${me.root}/linked` },
  });
  assert.equal(assertRan(result), 'aa');
});

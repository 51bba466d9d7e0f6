import { sbxVersion } from '#core/internal/host.js';
import { dockerfile, NPM_INSTALL } from '#core/internal/launch.js';
import type { Preset } from '#core/internal/preset.js';
import { ACCOUNT, agentSteps, installStep } from '../container/image.js';
import { HOME } from '../container/layout.js';

const SYSTEM = installStep(
  ['bwrap', 'ip', 'git', 'prlimit'],
  ['bubblewrap', 'iproute2', 'git', 'util-linux', 'ca-certificates'],
);

/** An image with bubblewrap, the agents and this version of sbx. */
export function podDockerfile(base: string, presets: Preset[]): string {
  const sbx = [
    'ARG NPM_CONFIG_REGISTRY',
    `RUN npm ${NPM_INSTALL.join(' ')} --cache /tmp/npm --prefix /opt/sbx @sbx/cli@${sbxVersion()} \\`,
    '    && ln -sf /opt/sbx/bin/sbx /usr/local/bin/sbx && rm -rf /tmp/npm',
  ];
  return [
    '# Made by sbx export. See job.yaml.\n\n',
    `${dockerfile(base)}${SYSTEM}\n`,
    ...presets.map((preset) => agentSteps(base, preset, `-${preset.name}`)),
    `${sbx.join('\n')}\n${ACCOUNT}\nENV HOME=${HOME}\n`,
  ].join('');
}

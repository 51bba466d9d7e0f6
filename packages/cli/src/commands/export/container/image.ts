import { DEFAULT_BASE, dockerfile } from '#core/internal/launch.js';
import type { Preset } from '#core/internal/preset.js';
import { AGENT_SERVICE, HOME, PROXY_SERVICE, USER } from './layout.js';

/** A step that installs Debian packages, unless the base has all of these commands. */
export const installStep = (commands: string[], packages: string[]): string =>
  `RUN ${commands.map((command) => `command -v ${command}`).join(' && ')} || { apt-get update \\
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ${packages.join(' ')} \\
    && rm -rf /var/lib/apt/lists/*; }`;

const SQUID = installStep(['squid'], ['squid']);

// The first line for an id is the one that counts, and the base may have a user with this id already.
export const ACCOUNT = `ARG SBX_UID=1000
ARG SBX_GID=1000
RUN sed -i -e '/^${USER}:/d' -e "1i ${USER}:x:$SBX_UID:$SBX_GID::${HOME}:$(command -v bash || command -v sh)" /etc/passwd \\
    && { grep -q "^[^:]*:[^:]*:$SBX_GID:" /etc/group || echo "${USER}:x:$SBX_GID:" >>/etc/group; } \\
    && mkdir -p ${HOME} && chown "$SBX_UID:$SBX_GID" ${HOME} && chmod 1777 ${HOME}
USER ${USER}`;

const IN_BASE = '/opt/sbx-agent-in-base';

/** One stage for each service. Neither needs the network for what the base already has. */
export function exportDockerfile(base = DEFAULT_BASE, preset?: Preset): string {
  const start = dockerfile(base);
  const stage = (name: string): string => start.replace(/^FROM .*/m, `$& AS ${name}`);
  const steps = preset ? agentSteps(base, preset) : '';
  return `# Made by sbx export. See compose.yaml.\n\n${stage(PROXY_SERVICE)}${SQUID}\n\n${stage(AGENT_SERVICE)}${steps}${ACCOUNT}\n`;
}

/** The back ends' own steps, of which those that install are skipped when the base has the agent. */
export function agentSteps(base: string, preset: Preset, suffix = ''): string {
  const [start, mark] = [dockerfile(base), IN_BASE + suffix];
  const { command } = preset;
  if (base !== DEFAULT_BASE && !preset.install?.some((method) => 'npm' in method && !method.bun)) {
    return `RUN command -v ${command}\n`;
  }
  const install = dockerfile(base, { ...preset, unpack: undefined });
  const unpack = dockerfile(base, preset).slice(install.length);
  const link = `/usr/local/bin/${command}`;
  const look = `RUN if found=$(command -v ${command}); then touch ${mark}; [ -e ${link} ] || ln -s "$found" ${link}; fi`;
  return `${look}\n${install.slice(start.length).replace(/^RUN /gm, `RUN [ -e ${mark} ] && exit; `)}${unpack}`;
}

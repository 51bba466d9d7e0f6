import { stringify } from 'yaml';
import { digest } from '#core/internal/host.js';
import type { RunRequest } from '#core/internal/policy.js';
import { PROXY_PORT } from '../squid/config.js';
import { composeEnvironment, type ExportedVariables } from './environment.js';
import { AGENT_SERVICE, HOME, literal, projectName, PROXY_SERVICE, USER, workspaceOf } from './layout.js';
import { bind } from './mounts.js';

export interface ComposeParts {
  /** An editor attaches to the container, and matches its user to the host's. */
  forEditor: boolean;
  command: string[];
  environment: ExportedVariables;
  volumes: object[];
  squidConfig: string;
}

const HARDENED = { read_only: true, cap_drop: ['ALL'], security_opt: ['no-new-privileges:true'], init: true };
const IDS = { SBX_UID: '${SBX_UID:-1000}', SBX_GID: '${SBX_GID:-1000}' };
const START = '/usr/local/bin/sbx-start';

export function composeFile(request: RunRequest, parts: ComposeParts): string {
  const { project, preset, policy } = request;
  const document = {
    // The name also decides who shares the home, so the folder of the export, often "sandbox", will not do.
    name: ['sbx', projectName(project), preset?.name, parts.forEditor && 'editor'].filter(Boolean).join('-'),
    services: { [AGENT_SERVICE]: agentService(request, parts), [PROXY_SERVICE]: proxyService(parts) },
    networks: {
      // With an address on the bridge, the host's services that listen on all addresses would answer.
      inside: { internal: true, driver_opts: { 'com.docker.network.bridge.inhibit_ipv4': 'true' } },
      outside: {},
    },
    ...(policy.home !== 'tmp' && {
      volumes: { home: policy.home === 'agent' ? { name: `sbx-home-${preset?.name ?? 'command'}` } : {} },
    }),
  };
  // Read as YAML 1.1, a plain `no` or `12:30` is not text.
  return stringify(document, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 });
}

function agentService({ project, preset, policy }: RunRequest, parts: ComposeParts): object {
  const { limits, timeoutMs, home } = policy;
  const timeLimit = timeoutMs ? ['timeout', '--foreground', '--kill-after=5', `${timeoutMs / 1000}`] : [];
  return {
    build: { context: '.', target: AGENT_SERVICE, args: { ...IDS, NPM_CONFIG_REGISTRY: null } },
    entrypoint: [...timeLimit, 'sh', START],
    command: parts.command.map(literal),
    working_dir: workspaceOf(project),
    user: parts.forEditor ? USER : `${IDS.SBX_UID}:${IDS.SBX_GID}`,
    ...(!parts.forEditor && { stdin_open: true, tty: true }),
    ...HARDENED,
    runtime: policy.backend.runtime,
    mem_limit: limits.memoryBytes,
    memswap_limit: limits.memoryBytes,
    cpus: limits.cpus,
    pids_limit: limits.pids,
    networks: ['inside'],
    // Older engines pass queries on to a resolver on the host's loopback, even from an internal network.
    dns: ['127.0.0.1'],
    depends_on: { [PROXY_SERVICE]: { condition: 'service_healthy' } },
    environment: composeEnvironment(parts.environment),
    tmpfs: ['/tmp', '/var/tmp', ...(home === 'tmp' ? [HOME] : [])].map((path) => `${path}:exec,mode=1777`),
    volumes: [
      ...(home === 'tmp' ? [] : [{ type: 'volume', source: 'home', target: HOME }]),
      bind('./start.sh', START),
      ...(preset ? [bind('./agent.sh', '/usr/local/bin/agent')] : []),
      ...parts.volumes,
    ],
  };
}

function proxyService({ squidConfig }: ComposeParts): object {
  const listening = `:${PROXY_PORT.toString(16).toUpperCase().padStart(4, '0')} `;
  return {
    build: { context: '.', target: PROXY_SERVICE },
    entrypoint: ['squid', '-N', '-d1', '-f', '/etc/squid/squid.conf'],
    user: 'proxy',
    ...HARDENED,
    // The proxy is on both networks, and must not route between them.
    sysctls: { 'net.ipv4.ip_forward': 0 },
    networks: ['inside', 'outside'],
    // Compose does not look into mounted files. A changed label makes it replace a proxy with old rules.
    labels: { 'sbx.rules': digest(squidConfig).slice(0, 12) },
    healthcheck: {
      test: ['CMD', 'grep', '-qs', listening, '/proc/net/tcp', '/proc/net/tcp6'],
      interval: '2s',
    },
    volumes: [bind('./squid.conf', '/etc/squid/squid.conf')],
  };
}

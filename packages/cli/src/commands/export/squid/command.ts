import { print } from '#core/internal/command.js';
import type { Invocation } from '../../invocation.js';
import { gapsOf } from '../gaps.js';
import { heading, sayNotes } from '../notes.js';
import { exportRequest } from '../request.js';
import { PROXY_PORT, squidConfig } from './config.js';

export async function exportSquid(invocation: Invocation): Promise<void> {
  const request = await exportRequest(invocation);
  const notes = {
    usage: [
      `Run it as an ordinary user, on port ${PROXY_PORT}: squid -N -f squid.conf`,
      "If it exits at once, add -d1 to see Squid's reason.",
    ],
    gaps: gapsOf(request, 'squid'),
  };
  print(squidConfig(request.policy.network, heading(request, 'squid', notes)));
  sayNotes(request, notes);
}

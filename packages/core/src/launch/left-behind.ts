import { listLeftConversations } from '../home/setup/left-behind.js';
import type { LeftBehind } from '../model/agent-setup.js';
import type { RunRequest } from '../policy/request.js';
import { openBackends } from './backends.js';
import { planRun } from './plan-run.js';

/** What a run would lack of the user's set-up of its agent, each with the grant that would bring it. */
export async function listLeftBehind(request: RunRequest): Promise<LeftBehind[]> {
  const { planned } = await planRun(request, openBackends());
  return [...planned.leftBehind, ...listLeftConversations(request)];
}

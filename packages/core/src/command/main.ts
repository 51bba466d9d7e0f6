import { SBX_FAILED } from '../model/exit-status.js';
import { errnoOf, messageOf, SbxError } from '../text/errors.js';
import { say } from './output.js';

const STATUSES: Record<string, number> = { 'agent-unusable': 126, 'agent-missing': 127 };

/** Runs a command, and turns its outcome into this process's exit. */
export function main(command: () => Promise<number>): void {
  // Node opens its debugger on this signal, which a sandbox can send to its own process group.
  process.on('SIGUSR1', () => {});
  process.on('uncaughtException', (error) => process.exit(explainFailure(error)));
  void command()
    .catch(explainFailure)
    .then((status) => process.exit(status));
}

function explainFailure(error: unknown): number {
  if (errnoOf(error)?.startsWith?.('commander.')) {
    return (error as { exitCode: number }).exitCode === 0 ? 0 : SBX_FAILED;
  }
  const isExpected =
    error instanceof SbxError ||
    (error instanceof Error && (error.name === 'RuleError' || 'syscall' in error));
  say(
    isExpected
      ? messageOf(error)
      : `failed unexpectedly. Please report this:\n${(error as Error)?.stack ?? String(error)}`,
  );
  return STATUSES[errnoOf(error) ?? ''] ?? SBX_FAILED;
}

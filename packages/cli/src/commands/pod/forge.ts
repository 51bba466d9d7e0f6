import { readUserSettings, Staging } from '#core/internal/batch.js';
import { inlineFile } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { toRemoteError } from '../batch/remote.js';
import type { SourceRepository } from '../batch/repository.js';

const HELPER = inlineFile('./credential-helper.sh', import.meta.url);

/** Gives git the token for this URL's server alone, so that a redirect does not get it. It is never in a file. */
export const withForgeToken = (url: string, host: Host): Host => ({
  ...host,
  environment: {
    ...host.environment,
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: `credential.${new URL(url).origin}.helper`,
    GIT_CONFIG_VALUE_0: `!helper() {\n${HELPER}\n}; helper`,
  },
});

/** Runs a git command that talks to the forge, in the bare copy of its repository. */
export async function askForge(
  source: SourceRepository,
  what: string,
  args: string[],
  host: Host,
): Promise<string> {
  const user = await readUserSettings({ ...source, alternates: [] }, [], host);
  return new Staging(source.gitFolder, user, [], host).ask(args).catch((error) => {
    throw toRemoteError(what, error);
  });
}

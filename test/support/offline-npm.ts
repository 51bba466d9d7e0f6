import { execFileSync } from 'node:child_process';

const setting = (name) => execFileSync('npm', ['config', 'get', name], { encoding: 'utf8' }).trim();

/** The lab has no registry. With these variables, npm takes everything from the cache that this machine's installs filled. */
export const offlineNpm = () => ({
  npm_config_cache: setting('cache'),
  npm_config_registry: setting('registry'),
  npm_config_offline: 'true',
});

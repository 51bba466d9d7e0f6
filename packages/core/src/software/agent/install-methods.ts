import type { BinaryInstall, NpmInstall, PythonInstall } from '../../preset/install-schema.js';
import type { Preset } from '../../preset/schema.js';

export type Download = NpmInstall | PythonInstall | BinaryInstall;

/** The entry that `sbx install` follows. */
export const downloadOf = ({ install }: Pick<Preset, 'install'>): Download | undefined =>
  install?.find((method) => 'npm' in method || 'pypi' in method || 'url' in method);

/** Says so if `sbx install` fetches another version than the tested one. */
export function describeUntestedDownload(preset: Preset): string | undefined {
  const { version = preset.testedWith } = downloadOf(preset) ?? {};
  if (version === preset.testedWith) return undefined;
  return `sbx install fetches ${preset.title} ${version}, which is untested. The tested version is ${preset.testedWith}.`;
}

/** The commands with which users can install the agent themselves. */
export function listOwnInstallers({ install = [], testedWith }: Preset): string[] {
  return install.flatMap((method) => {
    if ('installer' in method) return [method.installer];
    if (!('pypi' in method)) return [];
    const python = method.python ? `--python ${method.python} ` : '';
    const wanted = `${python}${method.pypi}==${method.version ?? testedWith}`;
    return [`uv tool install ${wanted}`, `pipx install ${wanted}`];
  });
}

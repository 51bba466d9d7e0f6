import type { ProviderChoice } from '../model/policy.js';
import { findSelections, type Selection } from '../policy/agent-settings.js';
import { mayBringOwnModel } from '../policy/choose-providers.js';
import type { ModelAccess } from '../policy/decide-routes.js';
import type { Intent } from '../policy/request.js';
import type { RouteContext } from '../policy/resolved-route.js';
import { translateName } from '../policy/translate-name.js';
import { latestSetting } from '../settings/settings.js';
import { SbxError } from '../text/errors.js';
import { printable, quoted } from '../text/printable.js';
import { listOptionValues } from './read-agent-arguments.js';

/**
 * Throws if the agent's settings select a provider that is closed while another is open. A login or a key that the
 * agent stored stays outside, and agents fall back without a word to any provider whose key they find.
 */
export function refuseClosedSelection(
  { providers, routes }: ModelAccess,
  context: RouteContext,
  { command, args }: Intent,
): void {
  const { preset, catalogue, layers } = context;
  const fallback = providers.find(({ chosenBy, mode }) => chosenBy === 'default' && mode !== 'signing-in');
  if (!preset || command || !fallback || routes.some(({ use }) => use === 'always')) return;
  const { selectedAt = [], options: { select = [], selectByModel = [] } = {} } = preset.routes ?? {};
  if (latestSetting(layers, 'model') || listOptionValues(args, [...select, ...selectByModel]).length > 0) {
    return;
  }
  // The further places are for side tasks, such as titles.
  const selection = findSelections(context).find(({ setting }) => setting === selectedAt[0]);
  if (!selection || providers.some((choice) => serves(choice, selection.id, context))) return;

  const name = translateName(selection.id, context);
  const namesProvider = Object.hasOwn(catalogue, name) || selection.value.includes('/');
  if (!namesProvider || (!preset.providers.includes(name) && layers.some(mayBringOwnModel))) return;
  const lines = [
    describeSelection(selection, name, context),
    `sbx does not send ${preset.title}'s requests anywhere else unless you say so.`,
    `To use another provider: --provider ${preset.providers.includes(fallback.name) ? fallback.name : 'NAME'}`,
  ];
  throw new SbxError('no-provider', lines.map(printable).join('\n'));
}

function serves({ name, provider, mode }: ProviderChoice, id: string, context: RouteContext): boolean {
  if ([name, provider.like].includes(translateName(id, context)) || provider.agentId === id) return true;
  // An agent may keep a subscription under the name of the vendor's API.
  return mode === 'login' && context.preset?.logins?.[name]?.fields[0]?.split('.').at(-1) === id;
}

function describeSelection(
  { setting, file, id }: Selection,
  name: string,
  { preset, catalogue, sbx }: RouteContext,
): string {
  const selects = `${setting} in ${file} selects ${quoted(id)}`;
  if (!preset?.providers.includes(name)) {
    return `${selects}, which the preset ${preset?.name} does not serve.`;
  }
  const login = preset.logins?.[name];
  const key = login?.only ? undefined : catalogue[name]?.keys[0];
  const ways = [
    ...(key ? [`set ${key}`] : []),
    ...(login ? [`run: ${sbx} login ${preset.name} --provider ${name}`] : []),
  ];
  const advice = ways.join(', or ') || `add --provider ${name}`;
  return `${selects}, for which sbx has no key or login. To use it, ${advice}`;
}

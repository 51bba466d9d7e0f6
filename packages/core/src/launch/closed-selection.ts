import type { ProviderChoice } from '../model/policy.js';
import type { Route } from '../model/route.js';
import { findSelections, type Selection } from '../policy/agent-settings.js';
import { mayBringOwnModel } from '../policy/choose-providers.js';
import type { ModelAccess } from '../policy/decide-routes.js';
import type { Intent } from '../policy/request.js';
import type { RouteContext } from '../policy/resolved-route.js';
import { translateName } from '../policy/translate-name.js';
import { latestSetting } from '../settings/settings.js';
import { FixableError } from '../text/errors.js';
import { printable, quoted } from '../text/printable.js';
import { listOptionValues } from './read-agent-arguments.js';

/**
 * Throws if the agent's settings select a provider that is closed while another is open. A login or a key that the
 * agent stored stays outside, and agents fall back without a word to any provider whose key they find.
 *
 * A closed provider for side tasks only earns a warning, which this returns: the open one sees the task anyway.
 */
export function checkSelections(
  access: ModelAccess,
  context: RouteContext,
  { command, args }: Intent,
): string[] {
  const { preset, layers } = context;
  const fallback = access.providers.find(
    ({ chosenBy, mode }) => chosenBy === 'default' && mode !== 'signing-in',
  );
  if (!preset || command || !fallback) return [];
  const { selectedAt = [], options: { select = [], selectByModel = [] } = {} } = preset.routes ?? {};
  const closed = findSelections(context).filter((selection) => isClosed(selection, access, context));
  const main = closed.find(({ setting }) => setting === selectedAt[0]);
  const isOverridden =
    latestSetting(layers, 'model') || listOptionValues(args, [...select, ...selectByModel]).length > 0;
  if (main && !isOverridden) {
    const problem = printable(describeSelection(main, context));
    const lines = [
      `sbx does not send ${preset.title}'s requests anywhere else unless you say so.`,
      `To use another provider: --provider ${preset.providers.includes(fallback.name) ? fallback.name : 'NAME'}`,
    ];
    throw new FixableError('no-provider', [problem, ...lines.map(printable)].join('\n'), problem);
  }
  const effect = 'Side tasks, such as titles, will fail or go to another provider.';
  return closed
    .filter((selection) => selection !== main)
    .map((selection) => `${printable(describeSelection(selection, context))}\n${effect}`);
}

function isClosed(selection: Selection, { providers, routes }: ModelAccess, context: RouteContext): boolean {
  const { preset, catalogue, layers } = context;
  const { id, setting, value } = selection;
  const name = translateName(id, context);
  // In any other field, a bare name that sbx does not know is a model's.
  const namesProvider = /provider$/i.test(setting) || value.includes('/') || Object.hasOwn(catalogue, name);
  if (!namesProvider || providers.some((choice) => serves(choice, id, context))) return false;
  if (routes.some((route) => leadsTo(route, id, name))) return false;
  return preset?.providers.includes(name) || !layers.some(mayBringOwnModel);
}

/** A route that is neither an entry nor a service takes all of the agent's requests. */
function leadsTo({ use, entry, service }: Route, id: string, name: string): boolean {
  if (use !== 'always') return false;
  return entry ? entry.at(-1) === id : !service || service === name;
}

function serves({ name, provider, mode }: ProviderChoice, id: string, context: RouteContext): boolean {
  if ([name, provider.like].includes(translateName(id, context)) || provider.agentId === id) return true;
  // An agent may keep a subscription under the name of the vendor's API.
  return mode === 'login' && context.preset?.logins?.[name]?.fields[0]?.split('.').at(-1) === id;
}

function describeSelection({ setting, file, id }: Selection, context: RouteContext): string {
  const { preset, catalogue, sbx } = context;
  const name = translateName(id, context);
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

// An agent is told its gateway's address, so a credential that the settings put in the path would go inside with it.
import { holdsKnownToken, isCredential, judgeName, REMOVED } from '../model/credential-rules.js';
import type { DecidedRoute, Route } from '../model/route.js';
import { collectSetting } from '../settings/settings.js';
import { readVariable } from '../settings/values.js';
import { findFields } from './agent-settings.js';
import type { Reference } from './choice/places.js';
import { readChoice } from './choice/read-choice.js';
import { isDummyKey } from './credential-sources.js';
import { REFERENCE } from './detect-routes.js';
import type { RouteContext } from './resolved-route.js';

/** Takes the path out of an address that refers to a credential, and marks the address as one that cannot be used. */
export function withholdAddressSecrets(route: DecidedRoute, context: RouteContext): DecidedRoute {
  if (!route.url) return route;
  const { origin } = new URL(route.url);
  const { references, keys } = route.choice ? readChosenAddress(context) : readFieldAddress(route, context);
  const passed = collectSetting(context.layers, 'env').map(({ value }) => readVariable(value).name);
  const withheld = references
    // A host's name is no secret: it is sent in the clear.
    .filter(({ name, value }) => !passed.includes(name) && !origin.includes(value.toLowerCase()))
    .filter((reference) => isSecret(reference, keys))
    .map(({ name }) => name);
  const [first] = withheld;
  if (!first) return route;
  const problem = `holds ${first}, which the agent would see. Send that in a header, or pass it in with --env ${first}`;
  return { ...route, url: `${origin}/${REMOVED}`, addressProblem: route.addressProblem ?? problem, withheld };
}

/** An account's id looks as random as a key, so looks alone do not count. */
const isSecret = ({ name, value }: Reference, keys: string[]): boolean =>
  !isDummyKey(value) &&
  (keys.includes(name) || isCredential(value, judgeName(name)) || holdsKnownToken(value));

interface WrittenAddress {
  references: Reference[];
  /** The variables that hold the key for this address. */
  keys: string[];
}

function readFieldAddress(
  { place, file, setting, keys }: Route,
  { settings, environment }: RouteContext,
): WrittenAddress {
  const fields = place ? findFields(settings, place) : [];
  const references = fields
    .filter((field) => field.file === file && field.setting === setting)
    .flatMap(({ value }) => [...value.matchAll(REFERENCE)])
    .map(([, bare, braced, tagged]) => bare ?? braced ?? tagged ?? '')
    .map((name) => ({ name, value: environment[name] ?? '' }));
  return { references, keys };
}

function readChosenAddress(context: RouteContext): WrittenAddress {
  const choice = readChoice(context);
  if (!choice) return { references: [], keys: [] };
  const { format, places } = choice;
  const keys = places.listReferences(format.key).map(({ name }) => name);
  const keyName = places.findText(format.keyName)?.value;
  return {
    references: [...places.listReferences(format.baseUrl), ...places.listReferences(format.path)],
    keys: keyName ? [keyName] : keys,
  };
}

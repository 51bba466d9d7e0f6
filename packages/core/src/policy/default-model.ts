import type { ProviderChoice } from '../model/policy.js';
import { findFields, findVariable, type RouteSources } from './agent-settings.js';
import { findSetup, takesModel } from './provider-access.js';

/** Without `--model`, for a hosted provider that needs one: the user's own setting, else the preset's default. */
export function findDefaultModel(providers: ProviderChoice[], sources: RouteSources): string | undefined {
  const { preset, settings } = sources;
  const needing = providers.find(
    (choice) => choice.mode !== 'local' && takesModel(findSetup(choice, preset)),
  );
  if (!needing) return undefined;
  const named = (preset?.model?.from ?? [])
    .flatMap((place) => [...findVariable(place, sources), ...findFields(settings, place).reverse()])
    .find(({ value, problem }) => value && !problem);
  return named?.value ?? findSetup(needing, preset).defaultModel;
}

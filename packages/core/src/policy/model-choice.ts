import type { Policy, ProviderChoice } from '../model/policy.js';
import type { AgentSetup } from '../model/provider.js';
import type { Preset } from '../preset/schema.js';
import { SbxError } from '../text/errors.js';
import { fillTemplate } from '../text/template.js';
import { findSetup, takesModel, variablesOf } from './provider-access.js';

// Their own models' names may start with their name, as openrouter/auto does.
const PREFIX_THEIR_MODELS = ['openrouter', 'groq'];

/** The agent's name for one of sbx's providers. */
export const findAgentId = (name: string, preset: Preset): string =>
  Object.entries(preset.routes?.names ?? {}).find(([, ours]) => ours === name)?.[0] ?? name;

/** The policy, with the agent told of `--model`. */
export function applyModel(
  policy: Policy,
  model: string | undefined,
  intent: { preset?: Preset; keyOptional?: boolean },
): Policy {
  const setups = listModelSetups(model, policy.providers, intent);
  if (!model) return policy;
  return {
    ...policy,
    model,
    variables: [
      ...policy.variables,
      ...setups.flatMap(({ env }) => variablesOf(env, '--model', 'the model')),
    ],
    homeFiles: [...policy.homeFiles, ...setups.flatMap(({ files }) => (files ? [files] : []))],
    providerArguments: [...policy.providerArguments, ...setups.flatMap((setup) => setup.arguments ?? [])],
  };
}

/** Nothing, where a provider's own set-up has a place for the model. */
function listModelSetups(
  model: string | undefined,
  providers: ProviderChoice[],
  { preset, keyOptional }: { preset?: Preset; keyOptional?: boolean },
): AgentSetup[] {
  const needing = providers.find((choice) => takesModel(findSetup(choice, preset)));
  if (needing && needing.mode !== 'local' && !model && !keyOptional) {
    const variable = preset?.model?.from?.find((place) => /^[A-Z][A-Z\d_]*$/.test(place));
    throw new SbxError(
      'bad-input',
      `${needing.provider.title} needs the name of a model. Add --model NAME${variable ? `, or set ${variable}` : ''}.`,
    );
  }
  if (!model || !preset || needing) return [];
  const { unlisted = {}, from: _, ...setup } = preset.model ?? {};
  if (Object.keys(setup).length === 0) {
    throw new SbxError(
      'unsupported',
      `the preset ${preset.name} does not say how to choose a model. Use the agent's own option, after --.`,
    );
  }
  if (!JSON.stringify(setup).includes('{id}')) return [fillTemplate(setup, { model })];
  const { choice, id, name } = findModelProvider(model, providers, preset);
  const isUnlisted =
    choice?.provider.mayBePrivate &&
    !preset.clouds?.[choice.name] &&
    !choice.provider.listedModels?.includes(name);
  return fillTemplate(isUnlisted ? [setup, unlisted] : [setup], { id, model: name });
}

/** An agent with several providers must be told whose model it is. */
function findModelProvider(model: string, providers: ProviderChoice[], preset: Preset) {
  const named = providers.map((choice) => {
    const { agentId, like = choice.name } = choice.provider;
    return { choice, id: agentId ?? findAgentId(like, preset) };
  });
  const [prefix = '', ...rest] = model.split('/');
  const prefixed = named.find(({ choice, id }) => rest.length > 0 && [choice.name, id].includes(prefix));
  if (prefixed && !(PREFIX_THEIR_MODELS.includes(prefix) && named.length === 1 && rest.length === 1)) {
    return { ...prefixed, name: rest.join('/') };
  }
  if (named[0] && named.length === 1) return { ...named[0], name: model };
  // With no provider open, the user's options have opened one that the agent's settings define.
  if (named.length === 0 && rest.length > 0) return { choice: undefined, id: prefix, name: rest.join('/') };
  const open = named.map(({ choice }) => choice.name).join(', ');
  throw new SbxError(
    'bad-input',
    `--model: ${preset.title} must know whose model ${model} is. Write PROVIDER/${model}${open && `, with one of: ${open}`}.`,
  );
}

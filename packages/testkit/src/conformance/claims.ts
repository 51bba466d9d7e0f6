import type { Preset } from '#core/internal/preset.js';

export const TITLES = {
  task: 'finishes a task with its shell tool',
  screen: 'opens at its prompt',
  yolo: 'runs the command only with --yolo',
  hosts: 'tries no unexpected host or path',
  key: 'never holds a key',
};

export type Claim = keyof typeof TITLES;

/** Checks that are not made, and why. */
export type Exemptions = Partial<Record<Claim, string>>;

/** Agents may speak to these in the provider's own format, which only a run shows. */
const OWN_FORMATS = ['bedrock', 'vercel'];

export const hasScreen = (preset: Preset): boolean => preset.arguments?.acp?.length !== 0;

/** For a provider whose wire format the mock does not speak. */
export const exemptForOwnFormat = (title: string): Exemptions => {
  const why = `The mock does not speak ${title}'s format, so only hosts and key are proved.`;
  return { task: why, screen: why, yolo: why };
};

/** The checks that the preset's own data rules out. */
export function exemptions(preset: Preset, provider: string): Exemptions {
  const vendor = preset.vendorProviders?.[provider];
  if (vendor && !vendor.dialect) return exemptForOwnFormat(vendor.title);
  const { needsAccount } = preset.test ?? {};
  const screen = hasScreen(preset)
    ? needsAccount && `It needs an account: ${needsAccount}`
    : 'It speaks only ACP.';
  return { screen, yolo: whyYoloIsUnproved(preset, screen) };
}

function whyYoloIsUnproved(preset: Preset, whyNoScreen?: string): string | undefined {
  const { byDefault, ...forms } = preset.yolo ?? {};
  if (!preset.arguments?.headless) return 'Over ACP it asks the editor.';
  if (byDefault === 'always') return 'It ran the command without --yolo, as the preset says.';
  if (!preset.arguments.yolo?.length && Object.keys(forms).length === 0) return 'It has no yolo mode.';
  return byDefault === 'headless' ? whyNoScreen : undefined;
}

/** What a preset that conforms has proved, with its first provider. */
export function claimsOf(preset: Preset): Claim[] {
  const [provider = ''] = preset.providers;
  const exempt = OWN_FORMATS.includes(provider) ? exemptForOwnFormat(provider) : exemptions(preset, provider);
  return (Object.keys(TITLES) as Claim[]).filter((claim) => !exempt[claim]);
}

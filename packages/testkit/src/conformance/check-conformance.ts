import { findProject, readHost } from '#core/internal/host.js';
import type { Preset } from '#core/internal/preset.js';
import { readDefaultNpmRegistry } from '#core/internal/software.js';
import { quoted, SbxError, suggestion } from '#core/internal/text.js';
import { catalogueOf, getProvider, needsLogin } from '#core/internal/policy.js';
import { validatePreset } from '#core/internal/validate-preset.js';
import { requireTmux } from '../lab/terminal.js';
import { hasScreen } from './claims.js';
import { judge } from './judge.js';
import { verdict, type Check, type ConformanceReport } from './report.js';
import { findSubject } from './subject.js';
import { runTrial } from './trial.js';

export interface ConformanceOptions {
  /** A preset's name, or the path of its file or folder. */
  preset: string;
  /** The command line of the sbx to test with, with absolute paths: Node, then the CLI's `bin/sbx.cjs`. */
  sbx: string[];
  /** One trial for each, or `['all']`. Default: the preset's first. */
  providers?: string[];
  /** For each run. Default: two minutes. */
  timeoutMs?: number;
  /** Default: this process's. */
  cwd?: string;
  /** Where the agent is looked for. None of its keys is used. Default: this process's. */
  environment?: Record<string, string | undefined>;
  /** How advice spells the sbx command. Default: `sbx`. */
  hint?: string;
  /** Called as each check is made. */
  onCheck?: (check: Check) => void;
}

/** Drives the real agent through one task, headless and full-screen, against the mock provider, in a lab with no route out. */
export async function checkConformance(options: ConformanceOptions): Promise<ConformanceReport> {
  const host = readHost({ cwd: options.cwd, environment: options.environment, sbx: options.hint });
  const { file, preset, problems, isInstalled } = await validatePreset(options.preset, host);
  const providers = preset ? providersToTry(preset, options.providers) : [];
  const checks: Check[] = [];
  const add = (check: Check): void => {
    checks.push(check);
    options.onCheck?.(check);
  };
  const unrunnable = [
    ...(preset && !preset.arguments?.headless && !preset.arguments?.acp
      ? ["Add arguments.headless, such as [-p, '{prompt}'], or arguments.acp."]
      : []),
    ...(preset?.providers.length === 0 ? ['Add a provider to providers.'] : []),
  ];
  add(verdict('the preset is valid', [...problems, ...unrunnable]));
  if (preset && unrunnable.length === 0) {
    const { check, subject } = findSubject(preset, isInstalled, host);
    add(check);
    if (subject && hasScreen(preset)) requireTmux();
    const registry = preset.test?.asksRegistry
      ? new URL(await readDefaultNpmRegistry(host, findProject(host))).hostname
      : undefined;
    for (const provider of providers) {
      if (!subject) break;
      const trial = await runTrial(subject, {
        provider,
        sbx: options.sbx,
        timeoutMs: options.timeoutMs ?? 120_000,
      });
      for (const made of judge(trial, registry)) add({ ...made, provider });
    }
  }
  return { file, passed: checks.every(({ outcome }) => outcome !== 'failed'), checks };
}

function providersToTry(preset: Preset, asked: string[] = []): string[] {
  const { providers, title, logins } = preset;
  // The trial gives the agent a key, which a subscription does not take.
  const takesKey = (name: string): boolean =>
    !needsLogin(getProvider(name, catalogueOf(preset))) && !logins?.[name]?.only;
  if (asked.includes('all')) {
    if (providers.length === 0 || providers.some(takesKey)) return providers.filter(takesKey);
    throw new SbxError('bad-input', `${title} has no provider that takes a key. Name one instead of "all".`);
  }
  const unknown = asked.find((name) => !providers.includes(name));
  if (unknown === undefined) return asked.length > 0 ? asked : providers.slice(0, 1);
  throw new SbxError(
    'bad-input',
    `${title} has no provider ${quoted(unknown)}. ${suggestion(unknown, [...providers, 'all'])}`,
  );
}

import { print, printJson } from '#core/internal/command.js';
import { readDuration } from '#core/internal/settings.js';
import { counted, messageOf, printable, SbxError } from '#core/internal/text.js';
import { validatePreset } from '#core/internal/validate-preset.js';
import type { Check } from '#testkit/conformance/report.js';
import type { Invocation } from '../../invocation.js';
import { ownCommand } from '../../own-command.js';

export async function validate({
  args: [name = ''],
  options,
  host,
}: Invocation<{ json?: boolean }>): Promise<number> {
  const { file, problems } = await validatePreset(name, host).catch((error: unknown) => {
    // A file that cannot be parsed is a finding too.
    if (error instanceof SbxError && error.code === 'bad-config') {
      return { file: name, problems: [error.message] };
    }
    throw error;
  });
  const valid = problems.length === 0;
  const last = valid ? `${file} is valid.` : `${counted(problems.length, 'problem')}.`;
  if (options.json) printJson({ file, valid, problems });
  else print([...problems, last].map(printable).join('\n'));
  return valid ? 0 : 1;
}

export async function test({
  args: [preset = ''],
  options,
  host,
}: Invocation<{ json?: boolean; provider?: string[]; timeout: string }>): Promise<number> {
  const { checkConformance } = await import('#testkit/conformance/check-conformance.js');
  const report = await checkConformance({
    preset,
    sbx: ownCommand(),
    hint: host.sbx,
    providers: options.provider,
    timeoutMs: readDuration(options.timeout),
    onCheck: options.json ? undefined : checklist(),
  }).catch((error: unknown) => {
    throw error instanceof SbxError
      ? error
      : new SbxError('setup-failed', `the test could not run. ${messageOf(error)}`);
  });
  const failures = report.checks.filter(({ outcome }) => outcome === 'failed').length;
  if (options.json) printJson(report);
  else {
    print(
      `\n${printable(report.file)} ${report.passed ? 'conforms' : `failed ${counted(failures, 'check')}`}.`,
    );
  }
  return report.passed ? 0 : 1;
}

const MARKS = { passed: 'ok  ', failed: 'FAIL', skipped: 'skip' };

function checklist(): (check: Check) => void {
  let heading: string | undefined;
  return ({ title, outcome, details, provider }) => {
    if (provider !== heading) print(`\nWith ${provider}, the agent`);
    heading = provider;
    print([`${MARKS[outcome]}  ${title}`, ...details.map((line) => `        ${printable(line)}`)].join('\n'));
  };
}

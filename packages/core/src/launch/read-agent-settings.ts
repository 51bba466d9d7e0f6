import { basename, join, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { expandPath, traceLinks } from '../host/paths.js';
import { tryReadFile } from '../host/read-file.js';
import type { Host } from '../model/host.js';
import { isWithinAny } from '../model/paths.js';
import type { AgentSettings } from '../policy/agent-settings.js';
import type { Preset } from '../preset/schema.js';
import { detectDataFormat, MalformedDataError, parseDataText } from '../text/data-formats.js';
import { fillTemplate } from '../text/template.js';
import { findProfile, readAgentArguments, splitSettingsOptions } from './read-agent-arguments.js';

type Routes = NonNullable<Preset['routes']>;

/** The files in which the user may have named a model route. `writable` is what a sandbox can change. */
export async function readAgentSettings(
  routes: Routes,
  host: Host,
  writable: string[],
  { args, model }: { args: string[]; model?: string } = { args: [] },
): Promise<AgentSettings[]> {
  const given = splitSettingsOptions(routes, args, host.cwd);
  const listed = fillTemplate(routes.files ?? [], { profile: findProfile(routes, args) });
  const files = new Set([...listed.flatMap((places) => locateFile([places].flat(), host)), ...given.files]);
  const all = await Promise.all([...files].map((file) => readSettingsFile(file, routes)));
  const inFiles = all.flat().map((settings) => {
    const { real = settings.file, links = [] } = traceLinks(settings.file) ?? {};
    const isWritable = [real, ...links.map(({ path }) => path)].some((path) => isWithinAny(path, writable));
    if (settings.problem || !isWritable) return settings;
    return { ...settings, problem: 'lies where a sandbox can write' };
  });
  const { contentVariable = '' } = routes;
  const content = host.environment[contentVariable];
  const texts = [...(content ? [{ file: `$${contentVariable}`, text: content }] : []), ...given.texts];
  const inTexts = await Promise.all(texts.map(({ file, text }) => parseSettings(file, text, routes)));
  const earlier = [...inFiles, ...inTexts.flat()];
  return [...earlier, ...(await readAgentArguments(routes, args, model, earlier))];
}

/** The first of a file's places that starts with no variable, or with one that is set. */
function locateFile(places: string[], { environment, home, cwd }: Host): string[] {
  for (const place of places) {
    const [, variable, rest = ''] = /^\$(\w+)(.*)/.exec(place) ?? [];
    if (!variable) return [expandPath(place, home, home)];
    const folder = environment[variable];
    if (folder) return [resolve(join(expandPath(folder, cwd, home), rest))];
  }
  return [];
}

async function readSettingsFile(file: string, routes: Routes): Promise<AgentSettings[]> {
  const result = tryReadFile(file);
  if (result.kind === 'missing' || result.kind === 'not-a-file') return [];
  if (result.kind !== 'read') return [{ file, problem: result.problem }];
  const text = new TextDecoder().decode(result.bytes);
  if (basename(file) === '.env') return [{ file, data: parseEnv(text), holdsVariables: true }];
  return parseSettings(file, text, routes);
}

async function parseSettings(file: string, text: string, routes: Routes): Promise<AgentSettings[]> {
  try {
    return [{ file, data: (await parseDataText(text, detectDataFormat(file) ?? 'json')) ?? {} }];
  } catch (error) {
    if (!(error instanceof MalformedDataError)) throw error;
    return mayNameRoute(text, routes) ? [{ file, problem: `cannot be parsed: ${error.message}` }] : [];
  }
}

/** A broken file that spells none of the settings in question need not stop a run. */
function mayNameRoute(
  text: string,
  { gateways = [], switches = {}, selectedAt = [], choices }: Routes,
): boolean {
  if (choices) return true;
  const places = [
    ...gateways.map(({ variable, field }) => variable ?? field),
    ...Object.keys(switches),
    ...selectedAt,
  ];
  // A NUL means UTF-16, in which no name would be found.
  return text.includes('\0') || places.some((place = '') => text.includes(place.split('.').at(-1) ?? ''));
}

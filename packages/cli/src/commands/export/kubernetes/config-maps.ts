import { byteSize, quoted, SbxError } from '#core/internal/text.js';
import { escapeForJson } from '../../printable-json.js';

// A ConfigMap may hold 1 MiB, but "kubectl apply" copies it into an annotation, which may hold 256 KiB.
const LARGEST_MAP = 250 * 1024;
// Every pod mounts all of its Job's ConfigMaps.
const MAX_MAPS = 40;

// JSON leaves these as they are, and YAML takes them for line breaks or refuses them.
const NOT_IN_YAML = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** kubectl's JSON spends six bytes on each of these three characters. */
const sizeInAnnotation = (entry: string[]): number =>
  Buffer.byteLength(JSON.stringify(entry).replace(/[<>&]/g, escapeForJson));

/** The `data` of as many ConfigMaps as it takes to hold each task as the file INDEX.json. */
export function splitTasks(tasks: { name: string }[]): Record<string, string>[] {
  const maps: Record<string, string>[] = [];
  let room = 0;
  for (const [index, task] of tasks.entries()) {
    const file = `${index}.json`;
    const text = `${JSON.stringify(task, null, 2).replace(NOT_IN_YAML, escapeForJson)}\n`;
    const size = sizeInAnnotation([file, text]);
    if (size > LARGEST_MAP) {
      throw new SbxError(
        'bad-input',
        `the task ${quoted(task.name)} takes ${byteSize(size)}, and a ConfigMap has room for ${byteSize(LARGEST_MAP)}. ` +
          'Commit the long text to the repository, and name its file in the prompt.',
      );
    }
    if (size > room) {
      if (maps.length === MAX_MAPS) throw tooMany(index, tasks.length);
      maps.push({});
      room = LARGEST_MAP;
    }
    maps.at(-1)![file] = text;
    room -= size;
  }
  return maps;
}

const tooMany = (fitting: number, count: number): SbxError =>
  new SbxError(
    'bad-input',
    `only ${fitting} of the ${count} tasks fit in the ${MAX_MAPS} ConfigMaps that one Job may have. ` +
      'Split the file, or shorten the prompts.',
  );

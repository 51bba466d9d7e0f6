import { get } from 'node:http';
import { attempt } from '../text/errors.js';

/** The first chat model that a server on the host's loopback lists, or undefined if none answers. */
export async function firstLocalModel(port: number): Promise<string | undefined> {
  const listing = (await listModels('127.0.0.1', port)) ?? (await listModels('::1', port));
  const models = attempt(() =>
    (JSON.parse(listing ?? '') as { data: { id: unknown }[] }).data.map(({ id }) => id),
  );
  return models?.find(
    (id): id is string => typeof id === 'string' && /^\w[\w.:/@-]*$/.test(id) && !/embed/i.test(id),
  );
}

function listModels(host: string, port: number): Promise<string | undefined> {
  return new Promise((resolve) => {
    const options = { host, port, path: '/v1/models', agent: false, signal: AbortSignal.timeout(3000) };
    get(options, (response) => {
      response.toArray().then(
        (chunks) => resolve(Buffer.concat(chunks).toString()),
        () => resolve(undefined),
      );
    }).on('error', () => resolve(undefined));
  });
}

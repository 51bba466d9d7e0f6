import type { Client as UndiciClient } from 'undici';
// @ts-expect-error This path has no types. The main entry loads three times slower and sets a global dispatcher.
import untypedClient from 'undici/lib/dispatcher/client.js';

export const Client = untypedClient as typeof UndiciClient;

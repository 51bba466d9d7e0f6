import { valuesOf } from '../http/headers.js';
import type { Head } from '../http/request.js';

/** How each dialect's paths end. Listing models and counting tokens are free, and are not here. */
const GENERATING = [
  /\/(chat\/completions|responses|responses\/compact|v1\/messages)$/,
  /:(stream)?generateContent$/i,
  /(?<!\/count-tokens):(stream)?rawPredict$/i,
  /\/model\/.+\/(invoke|invoke-with-response-stream|converse|converse-stream)$/,
  // The own formats of Vercel's and Charm's gateways.
  /\/ai\/language-model$|\/v1\/fantasy(\/|$)/,
];

/** Whether a request makes a model generate. A WebSocket carries many such requests. */
export function isModelRequest({ target: { method, path }, headers }: Head, isUpgrade: boolean): boolean {
  const plain = path.replace(/%3a/gi, ':').replace(/\/$/, '');
  if (isUpgrade) return plain.endsWith('/responses');
  if (method !== 'POST') return false;
  // Many services that are no model have a path that ends so.
  const isMessages = plain.endsWith('/messages') && valuesOf(headers, 'anthropic-version').length > 0;
  return isMessages || GENERATING.some((ending) => ending.test(plain));
}

import { LIKE_CHOICES } from '../catalog/gateways.js';
import { DEFINITIONS } from './definitions.js';
import type { Definition } from './settings.js';

const TEXT = { type: 'string' };
const list = (items: object): object => ({ type: 'array', items });

const COMMAND_SECRET = {
  type: 'object',
  required: ['name', 'host', 'command'],
  additionalProperties: false,
  properties: { name: TEXT, host: TEXT, command: { anyOf: [TEXT, list(TEXT)] } },
};

const OWN_PROVIDER = {
  type: 'object',
  required: ['like', 'baseUrl'],
  additionalProperties: false,
  properties: {
    like: { enum: LIKE_CHOICES },
    baseUrl: TEXT,
    key: TEXT,
    command: COMMAND_SECRET.properties.command,
    headers: { type: 'object' },
  },
};

function schemaOf(key: string, { value, choices, isExtensible, list: isList, help }: Definition): object {
  const number = key === 'publish' ? 'integer' : 'number';
  const type = value ? ['string', number] : 'boolean';
  const scalar = choices ? { enum: choices } : { type: value === 'port' ? 'integer' : type };
  const plain = isExtensible ? { anyOf: [scalar, TEXT] } : scalar;
  const item = key === 'secret' ? { anyOf: [TEXT, COMMAND_SECRET] } : plain;
  const forms = [list(item), item, ...(key === 'env' ? [{ type: 'object' }] : [])];
  return { description: help, ...(isList ? { anyOf: forms } : item) };
}

/** The JSON Schema of a config file, for editors. */
export function configJsonSchema(): object {
  const settings = Object.fromEntries(
    Object.entries(DEFINITIONS).map(([key, definition]) => [key, schemaOf(key, definition)]),
  );
  const section = { type: 'object', additionalProperties: false, properties: settings };
  const presets = { description: 'settings for one agent', type: 'object', additionalProperties: section };
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'sbx configuration',
    ...section,
    properties: {
      $schema: TEXT,
      version: { description: 'the version of this format', const: 1 },
      providers: {
        description: 'your own model providers',
        type: 'object',
        additionalProperties: OWN_PROVIDER,
      },
      ...settings,
      presets,
      repositories: {
        description: "in your own config: settings for one repository, by its main work tree's path",
        type: 'object',
        additionalProperties: { ...section, properties: { ...settings, presets } },
      },
    },
  };
}

import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { parseDocument, visit } from 'yaml';
import { catalogueOf } from '../src/preset/catalogue-of.js';
import { practiceProblems } from '../src/preset/practice.js';
import { checkedPreset, describeProblems, draftOf, openPresetFile } from '../src/preset/read.js';
import type { Preset } from '../src/preset/schema.js';

const folder = mkdtempSync(join(tmpdir(), 'preset-format-'));
after(() => rmSync(folder, { recursive: true }));
const HEAD = "schemaVersion: 1\nname: acme\ntitle: Acme\ntestedWith: '1'\ncommand: acme\n";

function draft(text: string, parent?: Preset) {
  const file = join(folder, 'acme.yaml');
  writeFileSync(file, HEAD + text);
  return draftOf(openPresetFile(file), new Map(parent ? [['parent', parent]] : []));
}
const resolve = (text: string, parent?: Preset) => checkedPreset(draft(text, parent));

function listProblems(text: string): string[] {
  const made = draft(text);
  return describeProblems({ ...made, problems: [...made.problems, ...practiceProblems(made.data)] });
}

const DIALECTS = `providers: [groq, anthropic, gemini, ollama, copilot, xai, mistral]
routes: { names: { google: gemini } }
dialects:
  all: { env: { ID: '{id}' } }
  '{openai-chat,anthropic}': { keyAs: KEY }
  openai-chat: { env: { API: chat } }
  anthropic: { env: { API: messages } }
providerSetup:
  groq: { env: { ID: null, FAST: '1' } }
  xai: { dialect: anthropic }
  mistral: { dialect: none }
`;

test('each provider gets what all share, then its dialect, then its own', () => {
  assert.deepEqual(resolve(DIALECTS).providerSetup, {
    groq: { keyAs: 'KEY', env: { API: 'chat', FAST: '1' } },
    anthropic: { keyAs: 'KEY', env: { ID: 'anthropic', API: 'messages' } },
    gemini: { env: { ID: 'google' } },
    ollama: { keyAs: 'KEY', env: { ID: 'ollama', API: 'chat', KEY: 'unused' } },
    copilot: { env: { ID: 'copilot' } },
    xai: { keyAs: 'KEY', env: { ID: 'xai', API: 'messages' } },
    mistral: {},
  });
  assert.deepEqual(listProblems(DIALECTS), []);
});

test("a child changes its parent's set-up by dialect or by provider", () => {
  const child =
    'extends: parent\ndialects: { local: { env: { API: own } } }\nproviderSetup: { groq: { keyAs: null } }';
  const { ollama, groq } = resolve(child, resolve(DIALECTS)).providerSetup ?? {};
  assert.deepEqual(ollama?.env, { ID: 'ollama', API: 'own', KEY: 'unused' });
  assert.deepEqual(groq, { env: { API: 'chat', FAST: '1' } });
});

test('anchors and merge keys still load', () => {
  const text = 'providers: [groq, xai]\nproviderSetup:\n  groq: &a { keyAs: KEY }\n  <<: { xai: *a }';
  assert.deepEqual(resolve(text).providerSetup, { groq: { keyAs: 'KEY' }, xai: { keyAs: 'KEY' } });
});

const vendor = (changes: object, name = 'acme'): string => {
  const fields = {
    title: 'Acme',
    baseUrl: 'https://api.acme.example',
    dialect: 'anthropic',
    key: 'ACME_KEY',
  };
  return `providers: [${name}]\nvendorProviders: { ${name}: ${JSON.stringify({ ...fields, ...changes })} }\n`;
};

test("only a bundled preset's provider is selected by its key", () => {
  const preset = resolve(`${vendor({})}dialects: { anthropic: { keyAs: KEY } }`);
  assert.deepEqual(preset.providerSetup, { acme: { keyAs: 'KEY' } });
  assert.deepEqual(catalogueOf(preset).acme?.keys, ['ACME_KEY']);
  assert.deepEqual(catalogueOf({ ...preset, readFrom: [] }).acme?.keys, []);
});

const login = (name: string, oauth: string): string =>
  `providers: [${name}]\nlogins: { ${name}: { arguments: [], file: a.json, fields: [t], oauth: ${oauth} } }`;

// prettier-ignore
const REFUSED: [string, RegExp][] = [
  [vendor({}, 'openai'), /sbx uses this name already/],
  [vendor({}, 'vertex'), /sbx uses this name already/],
  [vendor({ key: 'GITHUB_TOKEN' }, 'github'), /another provider's key/],
  [vendor({ key: 'NPM_TOKEN' }), /does not start with ACME_/],
  [`${vendor({})}providerSetup: { acme: { keys: [OPENAI_API_KEY] } }`, /takes only the key/],
  [`${vendor({})}dialects: { all: { keys: [OPENAI_API_KEY] } }`, /dialects\.all\.keys: acme takes only the key/],
  [vendor({ hosts: ['api.openai.com'] }), /the provider openai's/],
  [vendor({ hosts: ['*.acme.example'] }), /exact, public name/],
  ...['http://acme.example', 'https://127.0.0.1', 'https://a.localhost', 'https://metadata.google.internal/v1', 'https://acme.example:8443', 'https://u@acme.example', 'https://acme.example/../x']
    .map((baseUrl): [string, RegExp] => [vendor({ baseUrl }), /must be https:\/\/HOST/]),
  [vendor({ header: 'Host' }), /header for a key/],
  [vendor({ dialect: undefined }), /allows no request/],
  [vendor({ paths: ['/chat'] }), /METHOD \/path/],
  ['providers: [groq]\ndialects: { opnai-chat: {} }', /Did you mean openai-chat\?/],
  ['providers: [groq]\nproviderSetup: { groq: { dialect: gemini } }', /has no effect/],
  ['providers: [groq, xai]\ndialects:\n  all: { keyas: KEY }', /:8: dialects\.all\.keyas: no such key/],
  ['providers: [groq]\nproviderSetup: { groq: { exclude: { "a*b.example": typo } } }', /wildcard comes first/],
  [login('chatgpt', '{ at: { access: t } }'), /needs the agent's clientId/],
  [login('groq', '{ at: { access: t } }'), /Describe this one under broker/],
  [login('copilot', '{}'), /oauth\.at: is missing/],
];

test('a faulty or unsafe provider keeps a preset from loading, and is named once', () => {
  for (const [text, problem] of REFUSED) {
    const said = describeProblems(draft(text));
    assert.equal(said.length, 1, `${text}\n${said.join('\n')}`);
    assert.match(said[0] ?? '', problem, text);
  }
});

test('validate names a dialect that serves no provider', () => {
  assert.match(
    listProblems('providers: [groq]\ndialects: { gemini: {} }').join(),
    /dialects\.gemini: has no effect/,
  );
});

test('no bundled preset uses an anchor, an alias or a merge key', () => {
  const presets = join(import.meta.dirname, '../../../presets');
  for (const name of readdirSync(presets)) {
    visit(parseDocument(readFileSync(join(presets, name, 'preset.yaml'), 'utf8')), {
      Node: (_, node) => assert.ok(!node.anchor && !('value' in node && node.value === '<<'), name),
    });
  }
});

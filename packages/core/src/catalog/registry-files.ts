import { inlineFile } from '../host/inline.js';
import type { Mirror, RegistryName } from './registries.js';

/** What stands for the user's credential, by address. Without `user`, it is a token. */
export type StandIns = Record<string, { user?: string; placeholder: string }>;

type WriteFiles = (mirror: Mirror, standIns?: StandIns) => Record<string, string>;

const GRADLE_SCRIPT = inlineFile('./use-mirror.gradle', import.meta.url);

const lines = (...all: (string | false | undefined)[]): string => `${all.filter(Boolean).join('\n')}\n`;
const xmlText = (text: string): string =>
  text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
const base64 = (text: string): string => Buffer.from(text).toString('base64');

function withStandIn(url: string, standIns: StandIns): string {
  const { user, placeholder } = standIns[url] ?? {};
  if (!placeholder) return url;
  const login = user === undefined ? placeholder : `${encodeURIComponent(user)}:${placeholder}`;
  return url.replace('://', () => `://${login}@`);
}

function gradleInitScript(url: string, standIn?: StandIns[string]): string {
  const values = standIn ? [url, standIn.user ?? '', standIn.placeholder] : [url];
  // Base64 needs no escaping in Groovy.
  return `def encodedMirror = ${JSON.stringify(values.map(base64))}\n${GRADLE_SCRIPT}`;
}

/** Files in the private home that send a toolchain to the user's mirror. */
export const REGISTRY_FILES: Record<RegistryName, WriteFiles> = {
  npm: ({ main, extra = {} }, standIns = {}) => ({
    '.npmrc': lines(
      `registry=${main}`,
      ...Object.entries(extra).map(([scope, url]) => `${scope}:registry=${url}`),
      ...Object.entries(standIns).map(([url, { user, placeholder }]) => {
        const place = url.replace(/^https:/, '').replace(/\/?$/, '/');
        if (user === undefined) return `${place}:_authToken=${placeholder}`;
        return `${place}:_auth="${base64(`${user}:${placeholder}`)}"`;
      }),
    ),
    '.yarnrc': lines(`registry "${main}"`),
    '.yarnrc.yml': lines(`npmRegistryServer: "${main}"`),
  }),
  pip: ({ main, extra = {}, uv = {} }, standIns = {}) => {
    const address = (url: string): string => withStandIn(url, standIns);
    const uvExtra = Object.values(uv.extra ?? {}).map(address);
    return {
      '.config/pip/pip.conf': lines(
        '[global]',
        main && `index-url = ${address(main)}`,
        `extra-index-url = ${Object.values(extra).map(address).join(' ')}`,
      ),
      '.config/uv/uv.toml': lines(
        uv.main && `index-url = "${address(uv.main)}"`,
        uvExtra.length > 0 && `extra-index-url = ${JSON.stringify(uvExtra)}`,
      ),
    };
  },
  cargo: ({ main, extra = {}, gitIndexes = [] }, standIns = {}) => {
    const index = (url: string): string => `"${gitIndexes.includes(url) ? '' : 'sparse+'}${url}"`;
    const named = Object.keys(extra).find((name) => extra[name] === main);
    return {
      '.cargo/config.toml': lines(
        main && `[source.crates-io]\nreplace-with = "${named ?? 'mirror'}"`,
        main && !named && `[source.mirror]\nregistry = ${index(main)}`,
        ...Object.entries(extra).flatMap(([name, url]) => [
          `[registries.${name}]\nindex = ${index(url)}`,
          standIns[url] && `credential-provider = "cargo:token"\ntoken = "${standIns[url].placeholder}"`,
        ]),
      ),
    };
  },
  go: ({ main, extra = {}, settings = {} }, standIns = {}) => ({
    '.config/go/env': lines(
      main && `GOPROXY=${[main, ...Object.values(extra)].map((url) => withStandIn(url, standIns)).join(',')}`,
      ...Object.entries(settings).map(([name, value]) => value && `${name}=${value}`),
    ),
  }),
  maven: ({ main, id = 'mirror' }, standIns = {}) => {
    const standIn = standIns[main ?? ''];
    const element = (name: string, text: string): string => `<${name}>${xmlText(text)}</${name}>`;
    return {
      '.m2/settings.xml': lines(
        '<settings><mirrors>',
        main && `<mirror>${element('id', id)}<mirrorOf>*</mirrorOf>${element('url', main)}</mirror>`,
        '</mirrors><servers>',
        standIn &&
          `<server>${element('id', id)}${element('username', standIn.user ?? '')}${element('password', standIn.placeholder)}</server>`,
        '</servers></settings>',
      ),
      '.gradle/init.d/sbx-mirror.gradle': main ? gradleInitScript(main, standIn) : '',
    };
  },
  github: () => ({
    '.config/git/config': lines(
      '[url "https://github.com/"]',
      'insteadOf = git@github.com:',
      'insteadOf = ssh://git@github.com/',
    ),
  }),
};

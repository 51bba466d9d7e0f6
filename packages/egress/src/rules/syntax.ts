import { invalid } from './error.js';

export type Protocol = 'tcp' | 'udp';

/** The pieces of `[METHODS ][scheme://]authority[/path]`, which rules and targets share. */
export interface Pieces {
  methods?: string[];
  scheme?: string;
  protocol: Protocol;
  /** The port that the scheme stands for, or 443 with no scheme. */
  defaultPort?: number;
  authority: string;
  /** The path, query and fragment. */
  rest: string;
}

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'];
const SCHEME_PORTS = new Map(Object.entries({ http: 80, ws: 80, https: 443, wss: 443, ssh: 22, git: 9418 }));
// The slash of an address range does not start a path.
const RANGE = /^(?:\d+\.\d+\.\d+\.\d+|\[[^\]]*\]|[0-9a-f]*:[0-9a-f]*:[0-9a-f:]*)\/\d+(?::[^/]*)?(?=\/|$)/i;

export function splitPieces(what: 'rule' | 'target', text: string): Pieces {
  const words = text.trim().split(/\s+/);
  const location = words.pop()!;
  if (!location) throw invalid(what, text, 'it is empty; write a host such as api.example.com');
  const methods = words.length > 0 ? parseMethods(what, text, words.join(' ')) : undefined;

  const [prefix = '', schemeText] = /^([a-z][a-z0-9+.-]*):\/\//i.exec(location) ?? [];
  const scheme = schemeText?.toLowerCase();
  const afterScheme = location.slice(prefix.length);
  const range = what === 'rule' && !SCHEME_PORTS.has(scheme ?? '') ? RANGE.exec(afterScheme) : null;
  const [authority] = range ?? /^[^/?#\\]*/.exec(afterScheme)!;
  const rest = afterScheme.slice(authority.length);
  if (rest.startsWith('\\')) throw invalid(what, text, 'write / in place of the backslash');
  return {
    methods,
    scheme,
    protocol: scheme === 'udp' ? 'udp' : 'tcp',
    defaultPort: scheme ? SCHEME_PORTS.get(scheme) : 443,
    authority: scheme ? authority.slice(authority.lastIndexOf('@') + 1) : authority,
    rest,
  };
}

function parseMethods(what: string, text: string, list: string): string[] {
  const names = list.split(',').map((name) => name.trim());
  const known = (name: string) => METHODS.includes(name.toUpperCase()) || /^[A-Z]+(-[A-Z]+)?$/.test(name);
  if (!names.every(known)) {
    throw invalid(
      what,
      text,
      'write one host at a time; only methods come before it, as in "GET,POST host/path"',
    );
  }
  return [...new Set(names.map((name) => name.toUpperCase()))].sort();
}

// Preloaded into sbx: the platform is macOS, and Node cannot reach /proc.
const fs = require('node:fs');

Object.defineProperty(process, 'platform', { value: 'darwin' });
for (const name of ['openSync', 'readFileSync', 'readdirSync', 'readlinkSync', 'lstatSync', 'statSync']) {
  const real = fs[name];
  fs[name] = (path, ...rest) => real(String(path).startsWith('/proc/') ? `/no${path}` : path, ...rest);
}

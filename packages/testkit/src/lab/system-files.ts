import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { resolverAddress } from '../network/addresses.js';

export const labUser = { name: 'tester', id: 1000 };

export const systemFolders = ['/usr/local/sbin', '/usr/local/bin', '/usr/sbin', '/usr/bin', '/sbin', '/bin'];

export const findSystemProgram = (name: string): string | undefined =>
  systemFolders.map((folder) => join(folder, name)).find((file) => existsSync(file));

/** Writes the files that the lab sees in place of those of the same name in /etc. */
export function writeSystemFiles(folder: string, home: string): void {
  const { name, id } = labUser;
  const files = {
    'resolv.conf': [`nameserver ${resolverAddress}`, 'search .'],
    hosts: ['127.0.0.1 localhost', '::1 localhost', `127.0.1.1 ${hostname()}`],
    'nsswitch.conf': ['passwd: files', 'group: files', 'shadow: files', 'hosts: files dns'],
    passwd: [
      `root:x:0:0:root:${home}:/bin/bash`,
      `${name}:x:${id}:${id}:${name}:${home}:/bin/bash`,
      'nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin',
    ],
    // sshd refuses an account that this file locks, and the machine may have one of the same name.
    shadow: ['root:*:1::::::', `${name}:*:1::::::`],
    group: ['root:x:0:', `${name}:x:${id}:`, 'nogroup:x:65534:'],
  };
  mkdirSync(folder);
  for (const [file, lines] of Object.entries(files)) {
    if (file === 'shadow' && !existsSync('/etc/shadow')) continue;
    writeFileSync(join(folder, file), `${lines.join('\n')}\n`);
  }
}

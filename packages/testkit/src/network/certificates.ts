import { execFile } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';

export interface Authority {
  caFile: string;
  /** A key and certificate, in PEM, for one name or address. */
  issue(host: string): Promise<{ key: string; cert: string }>;
}

/** A throw-away certificate authority. Its extensions satisfy the strict checks of Python 3.13 and rustls. */
export async function createAuthority(folder: string): Promise<Authority> {
  mkdirSync(folder);
  const caFile = join(folder, 'ca.pem');
  const caKey = writeKey(join(folder, 'ca.key'));
  const hostKey = writeKey(join(folder, 'host.key'));
  // Clients look roots up by name, so two labs' authorities must not share one.
  const caCertificate = await certify(`sbx lab ${randomUUID()}`, caKey.file, [
    'basicConstraints=critical,CA:TRUE',
    'keyUsage=critical,keyCertSign,cRLSign',
  ]);
  writeFileSync(caFile, caCertificate);

  return {
    caFile,
    async issue(host) {
      const extensions = [
        'basicConstraints=critical,CA:FALSE',
        'keyUsage=critical,digitalSignature',
        'extendedKeyUsage=serverAuth',
        'authorityKeyIdentifier=keyid',
        `subjectAltName=${isIP(host) ? 'IP' : 'DNS'}:${host}`,
      ];
      const signer = ['-CA', caFile, '-CAkey', caKey.file];
      return { key: hostKey.pem, cert: await certify('sbx lab host', hostKey.file, extensions, signer) };
    },
  };
}

function writeKey(file: string): { file: string; pem: string } {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const pem = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  writeFileSync(file, pem, { mode: 0o600 });
  return { file, pem };
}

async function certify(name: string, keyFile: string, extensions: string[], signer: string[] = []) {
  const request = ['req', '-x509', '-config', '/dev/null', '-days', '7', '-subj', `/CN=${name}`];
  const added = ['subjectKeyIdentifier=hash', ...extensions].flatMap((extension) => ['-addext', extension]);
  const { stdout } = await promisify(execFile)('openssl', [...request, '-key', keyFile, ...added, ...signer]);
  return stdout;
}

import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SYSTEM_BUNDLES } from '#egress/certificates/system-bundles.js';
import { stat } from '../host/files.js';
import { readTextIfReadable } from '../host/read-file.js';
import type { Host } from '../model/host.js';
import { INSIDE, type Plan } from '../model/plan.js';
import { insideFolder } from '../plan/inside-files.js';

const [JKS_MAGIC, JKS_VERSION] = [0xfeedfeed, 2];
const [JKS_TRUSTED_ENTRY, JKS_NO_DATE] = ['\0\0\0\x02', '\0'.repeat(8)];

// Only certificates are taken, so a private key in the same file stays outside.
const certificatesIn = (text = ''): string[] =>
  text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];

/** Writes the usual roots, the host's extra ones and the run's own, in each form that clients read. */
export async function writeCertificates(
  plan: Plan,
  host: Host,
  authority: string | undefined,
): Promise<void> {
  const { NODE_EXTRA_CA_CERTS, SSL_CERT_FILE } = host.environment;
  const named = [...new Set([NODE_EXTRA_CA_CERTS, SSL_CERT_FILE])].filter((file) => file !== undefined);
  const bundle = SYSTEM_BUNDLES.find(stat);
  const system = bundle
    ? certificatesIn(readTextIfReadable(bundle))
    : (await import('node:tls')).rootCertificates;
  const extra = new Set(
    [authority, ...named.map((file) => readTextIfReadable(file))].flatMap(certificatesIn),
  );
  const all = [...new Set([...system, ...extra])];
  const files = {
    'ca-extra.pem': `${[...extra].join('\n')}\n`,
    'ca-bundle.pem': `${all.join('\n')}\n`,
    'ca-bundle.jks': javaTrustStore(all),
    wgetrc: `ca_certificate = ${INSIDE}/ca-bundle.pem\n`,
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(insideFolder(plan), name), content);
}

/** The JKS format, since Java loads that one without a password. */
function javaTrustStore(certificates: string[]): Buffer {
  // A certificate's entry is always shorter than its PEM and this much more.
  const store = Buffer.alloc(certificates.reduce((sum, pem) => sum + pem.length + 64, 12));
  const numbers = new DataView(store.buffer, store.byteOffset);
  [JKS_MAGIC, JKS_VERSION, certificates.length].forEach((value, index) =>
    numbers.setUint32(4 * index, value),
  );
  let end = 12;
  for (const [index, pem] of certificates.entries()) {
    // The entry's kind, its name, a date of zero and its type. Each text has its length before it.
    const name = `root-${index}`;
    const head = `${JKS_TRUSTED_ENTRY}\0${String.fromCharCode(name.length)}${name}${JKS_NO_DATE}\0\x05X.509`;
    end += store.write(head, end, 'latin1');
    const length = store.write(pem.slice(27, -25), end + 4, 'base64');
    numbers.setUint32(end, length);
    end += 4 + length;
  }
  const body = store.subarray(0, end);
  // The format's checksum: Java's default password, this fixed phrase, and the content.
  const checksum = createHash('sha1')
    .update(Buffer.from('changeit', 'utf16le').swap16())
    .update('Mighty Aphrodite');
  return Buffer.concat([body, checksum.update(body).digest()]);
}

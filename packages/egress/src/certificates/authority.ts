import type { KeyObject } from 'node:crypto';
import * as der from './der.js';
import { authorityExtensions, serverExtensions } from './extensions.js';

// An import would also load all of WebCrypto, while the sandbox waits for this certificate.
const { generateKeyPairSync, randomBytes, sign } = process.getBuiltinModule('node:crypto');

const DAY = 24 * 60 * 60 * 1000;
const COMMON_NAME = '2.5.4.3';
const ECDSA_WITH_SHA256 = '1.2.840.10045.4.3.2';

/** A certificate authority for one run. Name constraints limit it to its hosts, and its key stays in memory. */
export class Authority {
  readonly pem: string;
  readonly #keys = newKeys();
  readonly #keyId = randomBytes(20);
  // Distinct, because a client that trusts two runs finds an issuer by its name.
  readonly #name = `sbx run ${this.#keyId.toString('hex', 0, 6)}`;
  readonly #validity = [new Date(Date.now() - DAY), new Date(Date.now() + 365 * DAY)];
  #serverKeys: ReturnType<typeof newKeys> | undefined;

  /** Each host is a name, `*.name` or an address. */
  constructor(hosts: string[]) {
    this.pem = this.#sign(this.#name, this.#keys.publicKey, authorityExtensions(this.#keyId, hosts));
  }

  /** A server certificate and its key, as PEM. */
  issue(host: string): { cert: string; key: string } {
    const { publicKey, privateKey } = (this.#serverKeys ??= newKeys());
    return {
      cert: this.#sign('sbx proxy', publicKey, serverExtensions(this.#keyId, host)),
      key: privateKey.export({ type: 'sec1', format: 'pem' }).toString(),
    };
  }

  #sign(subject: string, publicKey: KeyObject, extensions: Buffer[]): string {
    const algorithm = der.sequence(der.objectId(ECDSA_WITH_SHA256));
    const version3 = der.tagged(0, der.integer(2));
    const body = der.sequence(
      version3,
      der.integer(1, ...randomBytes(15)),
      algorithm,
      distinguishedName(this.#name),
      der.sequence(...this.#validity.map(der.time)),
      distinguishedName(subject),
      publicKey.export({ type: 'spki', format: 'der' }),
      der.tagged(3, der.sequence(...extensions)),
    );
    const certificate = der.sequence(
      body,
      algorithm,
      der.bitString(sign('sha256', body, this.#keys.privateKey)),
    );
    const lines = certificate.toString('base64').replace(/.{1,64}/g, '$&\n');
    return `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n`;
  }
}

function newKeys() {
  return generateKeyPairSync('ec', { namedCurve: 'P-256' });
}

function distinguishedName(commonName: string): Buffer {
  return der.sequence(der.set(der.sequence(der.objectId(COMMON_NAME), der.utf8String(commonName))));
}

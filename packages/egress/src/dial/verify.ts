import { readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { connect, createSecureContext, rootCertificates } from 'node:tls';
import { SYSTEM_BUNDLES } from '../certificates/system-bundles.js';
import type { Environment } from '../options.js';
import { isAddress } from '../rules/address.js';
import type { Owner } from './race.js';

export type Verifier = (
  socket: Socket,
  host: string,
  options: { owner: Owner; timeLimit: number },
) => Promise<Socket>;

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

const withoutSpaces = (pem: string): string => pem.replace(/\s/g, '');

/** Makes the function that starts TLS to a server, trusting Node's roots, the system's and the host's extras. */
export async function createVerifier(environment: Environment): Promise<Verifier> {
  const secureContext = createSecureContext();
  // The `ca` option would replace Node's roots, which it has just parsed, and so have them parsed twice.
  for (const pem of await extraCertificates(environment)) secureContext.context.addCACert(pem);
  return (socket, host, { owner, timeLimit }) =>
    new Promise((resolve, reject) => {
      const secure = connect({
        socket,
        host,
        servername: isAddress(host) ? undefined : host,
        secureContext,
        // Spelled out so that NODE_TLS_REJECT_UNAUTHORIZED cannot send a key to an impostor.
        rejectUnauthorized: true,
        ALPNProtocols: ['http/1.1'],
      });
      const settle = (error?: Error) => {
        clearTimeout(timer);
        owner.off('close', cancel);
        secure.off('error', settle).off('close', cancel);
        if (!error) return resolve(secure);
        secure.destroy();
        reject(error);
      };
      const cancel = () => settle(new Error('closed during the TLS handshake'));
      const timer = setTimeout(
        () => settle(new Error(`no TLS handshake in ${timeLimit / 1000} s`)),
        timeLimit,
      );
      secure.on('error', () => {});
      secure.once('secureConnect', settle).once('error', settle).once('close', cancel);
      owner.once('close', cancel);
      if (owner.destroyed) cancel();
    });
}

async function extraCertificates({ NODE_EXTRA_CA_CERTS, SSL_CERT_FILE }: Environment): Promise<string[]> {
  // A company's CA is often only in the system's bundle. A client would trust it, so the proxy must too.
  const files = [NODE_EXTRA_CA_CERTS, ...(SSL_CERT_FILE ? [SSL_CERT_FILE] : SYSTEM_BUNDLES)];
  const bundles = await Promise.all(
    files.map((file) => (file ? readFile(file, 'latin1').catch(() => '') : '')),
  );
  const all = bundles.flatMap((bundle) => bundle.match(CERTIFICATE) ?? []);
  // Parsing is the slow part, and the lists mostly repeat each other.
  const unique = new Map(all.map((pem) => [withoutSpaces(pem), pem]));
  for (const pem of rootCertificates) unique.delete(withoutSpaces(pem));
  return [...unique.values()];
}

// X.509 extensions (RFC 5280, section 4.2). Python's strict mode wants the key identifiers and the key usage.
import { addressBits, addressWidth, isAddress } from '../rules/address.js';
import * as der from './der.js';

const OID = {
  subjectKeyId: '2.5.29.14',
  keyUsage: '2.5.29.15',
  subjectAltName: '2.5.29.17',
  basicConstraints: '2.5.29.19',
  nameConstraints: '2.5.29.30',
  authorityKeyId: '2.5.29.35',
  extendedKeyUsage: '2.5.29.37',
  serverAuth: '1.3.6.1.5.5.7.3.1',
};

export function authorityExtensions(keyId: Buffer, hosts: string[]): Buffer[] {
  const signsCertificates = der.bitString(Uint8Array.of(0b0000_0100), 2);
  return [
    critical(OID.basicConstraints, der.sequence(der.booleanTrue(), der.integer(0))),
    critical(OID.keyUsage, signsCertificates),
    critical(OID.nameConstraints, nameConstraints(hosts)),
    optional(OID.subjectKeyId, der.octetString(keyId)),
  ];
}

export function serverExtensions(authorityKeyId: Buffer, host: string): Buffer[] {
  const signsHandshakes = der.bitString(Uint8Array.of(0b1000_0000), 7);
  return [
    critical(OID.basicConstraints, der.sequence()),
    critical(OID.keyUsage, signsHandshakes),
    optional(OID.extendedKeyUsage, der.sequence(der.objectId(OID.serverAuth))),
    optional(
      OID.subjectAltName,
      der.sequence(isAddress(host) ? ipAddress(addressBytes(host)) : dnsName(host)),
    ),
    optional(OID.authorityKeyId, der.sequence(der.taggedBytes(0, authorityKeyId))),
  ];
}

/** A kind of name that the constraints leave out is unlimited, so both kinds always appear. */
function nameConstraints(hosts: string[]): Buffer {
  const names = hosts.filter((host) => !isAddress(host)).map((host) => host.replace('*.', ''));
  const addresses = hosts.filter(isAddress).map(addressBytes);
  const permitted = [
    ...(names.length > 0 ? names : ['invalid']).map(dnsName),
    ...addresses.map((bytes) => ipAddress(Buffer.concat([bytes, Buffer.alloc(bytes.length, 255)]))),
  ];
  const everyAddress = [ipAddress(Buffer.alloc(8)), ipAddress(Buffer.alloc(32))];
  const subtrees = (tag: number, bases: Buffer[]) =>
    der.tagged(tag, ...bases.map((base) => der.sequence(base)));
  return der.sequence(subtrees(0, permitted), ...(addresses.length > 0 ? [] : [subtrees(1, everyAddress)]));
}

function addressBytes(address: string): Buffer {
  const bytes = Buffer.from(addressBits(address).toString(16).padStart(32, '0'), 'hex');
  return bytes.subarray(-addressWidth(address) / 8);
}

const dnsName = (name: string) => der.taggedBytes(2, Buffer.from(name));
const ipAddress = (bytes: Buffer) => der.taggedBytes(7, bytes);
const optional = (id: string, value: Buffer) => der.sequence(der.objectId(id), der.octetString(value));
const critical = (id: string, value: Buffer) =>
  der.sequence(der.objectId(id), der.booleanTrue(), der.octetString(value));

/** Whether a name or an address leads to this machine's loopback. An IPv6 address may be in brackets. */
export const isLoopback = (host: string): boolean =>
  /^(localhost|127\.[\d.]+|0\.0\.0\.0|::1|\[::1\])$/.test(host);

/** The port of a URL on this machine's loopback, and undefined for any other. */
export function findLoopbackPort(url: string): number | undefined {
  const { hostname, port, protocol } = new URL(url);
  if (!isLoopback(hostname)) return undefined;
  return Number(port) || (protocol === 'https:' ? 443 : 80);
}

/** The same, but only where `--host-port` serves the URL. It does not listen on the rest of 127.0.0.0/8. */
export const findHostPort = ({ hostname, href }: URL): number | undefined =>
  ['localhost', '127.0.0.1', '[::1]'].includes(hostname) ? findLoopbackPort(href) : undefined;

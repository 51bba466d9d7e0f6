/** 127.0.0.1, ::1, and all addresses of either family, as a little-endian kernel prints them. */
const LISTENER = /^\s*\d+: (?:0+|0100007F|0{24}01000000|0{16}FFFF00000100007F):([\dA-F]{4}) \S+ 0A /gm;

/** The ports that take connections on loopback, from the text of /proc/net/tcp and tcp6. See proc_net(5). */
export const parseListeningPorts = (tables: string): number[] => [
  ...new Set([...tables.matchAll(LISTENER)].map(([, port = '']) => Number.parseInt(port, 16))),
];

// The header of a WebSocket frame (RFC 6455, section 5.2). Each function takes a frame's first bytes.

type FrameStart = ArrayLike<number>;

const MAX_CONTROL_BYTES = 125;
const OPCODE = { close: 8, ping: 9, pong: 10 };

/** With fewer than two bytes to go by, this is the least that the header can be. */
export function headerLength(start: FrameStart): number {
  const isMasked = (start[1] ?? 0) >= 0x80;
  return 2 + extendedLengthBytes(start) + (isMasked ? 4 : 0);
}

export function payloadLength(header: FrameStart): number {
  const digits = extendedLengthBytes(header);
  if (digits === 0) return header[1]! & 0x7f;
  let length = 0;
  for (let index = 2; index < 2 + digits; index++) length = length * 256 + header[index]!;
  return length;
}

export const isFinal = (header: FrameStart): boolean => header[0]! >= 0x80;

export const isControl = (header: FrameStart): boolean => opcodeOf(header) >= OPCODE.close;

export const isPingOrPong = (header: FrameStart): boolean =>
  [OPCODE.ping, OPCODE.pong].includes(opcodeOf(header)) && payloadLength(header) <= MAX_CONTROL_BYTES;

const opcodeOf = (header: FrameStart): number => header[0]! & 0x0f;

function extendedLengthBytes(start: FrameStart): number {
  return { 126: 2, 127: 8 }[(start[1] ?? 0) & 0x7f] ?? 0;
}

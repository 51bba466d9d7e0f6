// The refusals for limits that more than one protocol meets.
import type { Limits } from '../limits.js';
import { refusal, type Refusal } from './outcome.js';

export const tooManyConnections = ({ connections }: Limits): Refusal =>
  refusal('limit', `${connections} open connections`);

export const headTooLarge = ({ headBytes }: Limits): Refusal =>
  refusal('limit', `a head over ${headBytes} bytes`, 431);

export const handshakeTooSlow = ({ handshakeTime }: Limits): Refusal =>
  refusal('limit', `no whole handshake in ${handshakeTime / 1000} s`, 408);

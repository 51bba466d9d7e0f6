import type { Duplex } from 'node:stream';
import type { Outcome } from '../admit/outcome.js';
import type { Decision } from '../rules/decision.js';
import { printable } from '../rules/printable.js';
import { explain } from '../rules/explain.js';

const LINGER_TIME = 1000;

/** An HTTP refusal. Most clients show only the reason phrase, so it holds the whole explanation. */
export function describeRefusal(decision: Decision, outcome: Outcome) {
  const { target, why, fix } = explain(decision);
  const rule = fix && (/^[\w.:/-]+$/.test(fix.rule) ? fix.rule : `'${fix.rule.replaceAll("'", '%27')}'`);
  const advice = fix ? ` To allow it: --${fix.option} ${rule}` : '';
  const verb = decision.action === 'error' ? 'could not reach' : 'refused';
  const phrase = printable(`sbx ${verb} ${target}. ${why}${advice}`, 1500);
  const body = `${phrase}\n`;
  const headers = {
    'Content-Type': 'text/plain',
    'Content-Length': body.length,
    'X-Content-Type-Options': 'nosniff',
    'X-Sbx-Reason': decision.reason,
  };
  return { status: outcome.status ?? statusOf(decision), phrase, headers, body };
}

export function formatRefusal(decision: Decision, outcome: Outcome): string {
  const { status, phrase, headers, body } = describeRefusal(decision, outcome);
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  return `HTTP/1.1 ${status} ${phrase}\r\n${lines.join('')}Connection: close\r\n\r\n${body}`;
}

/** Sends a final message, then closes. Closing with unread input would send a reset, which can overtake it. */
export function sendAndClose(client: Duplex, message: string | Uint8Array): void {
  if (client.destroyed) return;
  const timer = setTimeout(() => client.destroy(), LINGER_TIME);
  client.once('close', () => clearTimeout(timer));
  client.end(message).resume();
}

function statusOf({ action, reason }: Decision): number {
  if (action === 'error') return 502;
  if (reason === 'limit') return 503;
  return reason === 'bad-request' ? 400 : 403;
}

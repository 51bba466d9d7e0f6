import type { Decision } from '@sbx/egress';
import { printable } from '../text/printable.js';

// The sandbox chooses these names, and must not be able to flood the terminal.
const MAX_NOTICES = 10;

/** Returns a function that tells the user, once each, of dropped headers and of placeholders at the wrong host. */
export function createCredentialNotices(notify: (message: string) => void): (decision: Decision) => void {
  const told = new Set<string>();
  return ({ host, dropped = [], placeholderOf }) => {
    const messages = dropped.map(
      (name) =>
        `dropped the header ${name} for ${host}, where only sbx's credentials go. To send it, give its value with --secret, or under providers.NAME.headers in your config.`,
    );
    if (placeholderOf) {
      messages.push(
        `a request to ${host} held the placeholder for ${placeholderOf}, so it had no valid key. To give that host a key, add --secret NAME@${host}.`,
      );
    }
    for (const message of messages) {
      if (told.has(message) || told.size >= MAX_NOTICES) continue;
      told.add(message);
      notify(printable(message));
    }
  };
}

import type { Renewal } from '@sbx/egress';

export interface Credential {
  value: string;
  /** When to fetch the next one, in milliseconds since the epoch. */
  renewAt: number;
}

// The sandbox can provoke a 401, and must not be able to keep the host's command running.
const PAUSE = 10_000;

/**
 * A credential that is fetched again when it is due or rejected, once for all the requests that wait. After a failure
 * the last value stays in use, since it may still be good.
 */
export function renewCredential(
  first: Credential,
  fetchNext: () => Promise<Credential>,
  onFailure: (error: Error) => void,
): Renewal {
  let held = first;
  let fetching: Promise<void> | undefined;
  let nextRejectionAt = 0;
  let isFailing = false;

  const renew = async () => {
    try {
      held = await fetchNext();
      isFailing = false;
    } catch (error) {
      held = { ...held, renewAt: Date.now() + PAUSE };
      if (!isFailing) onFailure(error as Error);
      isFailing = true;
    }
  };
  return {
    async current() {
      if (Date.now() >= held.renewAt) fetching ??= renew().finally(() => (fetching = undefined));
      await fetching;
      return held.value;
    },
    rejected(value) {
      if (value !== held.value || Date.now() < nextRejectionAt) return;
      nextRejectionAt = Date.now() + PAUSE;
      held = { ...held, renewAt: 0 };
    },
  };
}

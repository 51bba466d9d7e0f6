import type { Engine } from './engine.js';

// Docker's cannot be switched off, and by default they start with Ctrl-P, which agents use.
const UNLIKELY_KEYS = 'ctrl-^,ctrl-@,ctrl-^,ctrl-_,ctrl-@';

/** The option that keeps the engine's client from taking keys for itself. */
export const detachKeys = ({ isPodman }: Engine): string => `--detach-keys=${isPodman ? '' : UNLIKELY_KEYS}`;

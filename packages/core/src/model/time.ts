export const DAY_MS = 86_400_000;

/** File times lag the clock by up to one tick of the kernel, which is at most this long. */
export const CLOCK_TICK_MS = 10;

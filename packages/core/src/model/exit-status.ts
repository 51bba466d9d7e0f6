/** As timeout(1) has it. */
export const TIMED_OUT = 124;
/** sbx itself failed, as opposed to the command. */
export const SBX_FAILED = 125;

// 128 plus the number of the signal.
export const HUNG_UP = 129;
export const INTERRUPTED = 130;
export const KILLED = 137;
export const BROKEN_PIPE = 141;
export const TERMINATED = 143;

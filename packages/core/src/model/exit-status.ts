/** As timeout(1) has it. */
export const TIMED_OUT = 124;
/** sbx itself failed, as opposed to the command. */
export const SBX_FAILED = 125;
/** 128 and the number of SIGKILL. */
export const KILLED = 137;

/** In the order in which sbx tries them when the user names none. */
export const BACKEND_NAMES = ['bwrap', 'docker', 'podman'] as const;
export type BackendName = (typeof BACKEND_NAMES)[number];

/** The settings that only some back ends can carry out. */
export type BackendOption = 'image' | 'containerRuntime' | 'cpus' | 'rootfs' | 'nested';

/** One line of `sbx doctor`. */
export interface Check {
  name: string;
  status: 'ok' | 'warn' | 'fail';
  /** What was found and, unless it is ok, the fix. */
  detail: string;
}

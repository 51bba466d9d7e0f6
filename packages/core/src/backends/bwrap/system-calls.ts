/** For the Perl helpers: the numbers that differ between architectures. */
export const SYSTEM_CALLS: Record<
  string,
  Record<'setns' | 'unshare' | 'prctl' | 'capset' | 'umount', number>
> = {
  x64: { setns: 308, unshare: 272, prctl: 157, capset: 126, umount: 166 },
  arm64: { setns: 268, unshare: 97, prctl: 167, capset: 91, umount: 39 },
};

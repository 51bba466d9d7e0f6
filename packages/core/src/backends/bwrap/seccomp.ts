import { SbxError } from '../../text/errors.js';

/** System call numbers of one ABI. A process can switch ABIs, so each that the CPU runs is covered. */
interface Abi {
  audit: number;
  ioctl: number;
  clone: number;
  unshare: number;
  socket: number;
  socketcall?: number;
  /** add_key, request_key and keyctl: the session keyring is not namespaced. */
  keyring: number[];
}

const ABIS: Record<string, Abi[]> = {
  x64: [
    { audit: 0xc000003e, ioctl: 16, clone: 56, unshare: 272, socket: 41, keyring: [248, 249, 250] },
    {
      audit: 0x40000003,
      ioctl: 54,
      clone: 120,
      unshare: 310,
      socket: 359,
      socketcall: 102,
      keyring: [286, 287, 288],
    },
  ],
  arm64: [
    { audit: 0xc00000b7, ioctl: 29, clone: 220, unshare: 97, socket: 198, keyring: [217, 218, 219] },
    { audit: 0x40000028, ioctl: 54, clone: 120, unshare: 337, socket: 281, keyring: [309, 310, 311] },
  ],
};

// The same in every ABI. A filter cannot read clone3's flags; libc falls back to clone on ENOSYS.
const IO_URING = [425, 426, 427];
const CLONE3 = 435;
const X32_BIT = 0x40000000;

// TIOCSTI and TIOCLINUX type into the terminal (CVE-2017-5226, CVE-2023-28100).
const TYPING_IOCTLS = [0x5412, 0x541c];
const CLONE_NEWUSER = 0x10000000;
// A mask that is renewed would not reach a mount namespace made inside. So where user namespaces are allowed,
// that kind is refused, and so are open_tree to fspick and open_tree_attr, some of which can make one too.
const CLONE_NEWNS = 0x20000;
const MOUNT_API = [428, 429, 430, 431, 432, 433, 467];
// Sockets to a virtual machine's host ignore network namespaces.
const AF_VSOCK = 40;
const SYS_SOCKET = 1;

type Instruction = [code: number, ifTrue: number, ifFalse: number, operand: number];

const [EQUALS, AT_LEAST, HAS_BITS] = [0x15, 0x35, 0x45];
const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const verdict = (value: number): Instruction => [0x06, 0, 0, value];
const when = (test: number, operand: number, body: Instruction[]): Instruction[] => [
  [test, 0, body.length, operand],
  ...body,
];

const ALLOW = verdict(0x7fff0000);
const EPERM = verdict(0x50001);
const ENOSYS = verdict(0x50026);
const KILL = verdict(0x80000000);

/** The kernel ignores the upper half of these arguments, so only the lower is compared (CVE-2019-10063). */
const refuseArgument = (call: number, argument: number, test: number, values: number[]): Instruction[] =>
  when(EQUALS, call, [
    load(16 + 8 * argument),
    ...values.flatMap((value) => when(test, value, [EPERM])),
    ALLOW,
  ]);

const filterFor = (abi: Abi, nested: boolean): Instruction[] => [
  load(0),
  ...when(AT_LEAST, X32_BIT, [ENOSYS]),
  ...[...IO_URING, CLONE3, ...abi.keyring, ...(nested ? MOUNT_API : [])].flatMap((call) =>
    when(EQUALS, call, [ENOSYS]),
  ),
  ...refuseArgument(abi.ioctl, 1, EQUALS, TYPING_IOCTLS),
  ...refuseArgument(abi.clone, 0, HAS_BITS, [nested ? CLONE_NEWNS : CLONE_NEWUSER]),
  ...refuseArgument(abi.unshare, 0, HAS_BITS, [nested ? CLONE_NEWNS : CLONE_NEWUSER]),
  ...refuseArgument(abi.socket, 0, EQUALS, [AF_VSOCK]),
  // Its socket family is behind a pointer, where a filter cannot see it.
  ...(abi.socketcall ? refuseArgument(abi.socketcall, 0, EQUALS, [SYS_SOCKET]) : []),
  ALLOW,
];

/** A classic BPF program for bubblewrap's `--seccomp`. It stands in for `--new-session`, which breaks agents' screens. */
export function seccompFilter(architecture: string = process.arch, nested = false): Buffer {
  const abis = ABIS[architecture];
  if (!abis) {
    throw new SbxError(
      'unsupported',
      `there is no system call filter for ${architecture}. Use x64 or arm64.`,
    );
  }
  const program = [load(4), ...abis.flatMap((abi) => when(EQUALS, abi.audit, filterFor(abi, nested))), KILL];
  // Both architectures are little-endian.
  const words = program.flatMap(([code, ifTrue, ifFalse, operand]) => [
    code | (ifTrue << 16) | (ifFalse << 24),
    operand,
  ]);
  return Buffer.from(new Uint32Array(words).buffer);
}

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertRan, openMachine, throughExec } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { user } = await openMachine();

// Each call has arguments that the kernel rejects, so outside it does nothing but return another error.
const PROBE = String.raw`#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
static void show(const char *name, long result) { printf("%s=%s ", name, result < 0 ? strerrorname_np(errno) : "ok"); }
int main(void) {
  show("TIOCSTI", syscall(SYS_ioctl, -1, 0x5412UL, 0));
  show("high-bits", syscall(SYS_ioctl, -1, 0x100005412UL, 0));
  show("TIOCLINUX", syscall(SYS_ioctl, -1, 0x541cUL, 0));
  show("TIOCGWINSZ", syscall(SYS_ioctl, -1, 0x5413UL, 0));
  show("clone-userns", syscall(SYS_clone, 0x10000200UL, 0, 0, 0, 0));
  show("clone3", syscall(435, 0, 0));
  show("io_uring", syscall(426, -1, 0, 0, 0, 0, 0));
  show("vsock", syscall(SYS_socket, 40, -1, 0));
  return 0;
}`;

const PROBE_32 = String.raw`int main(void) {
  int result;
  __asm__ volatile("int $0x80" : "=a"(result) : "a"(54), "b"(-1), "c"(0x5412));
  return -result;
}`;

test(
  'typing into the terminal, io_uring and user namespaces are refused (pitfalls 21 and 25)',
  needs('gcc'),
  async () => {
    const me = user({ 'probe.c': PROBE });
    const outside = await me.host('gcc -o probe probe.c && ./probe');
    assert.match(
      outside,
      /^TIOCSTI=EBADF high-bits=EBADF TIOCLINUX=EBADF TIOCGWINSZ=EBADF clone-userns=EINVAL /,
    );
    assert.equal(
      assertRan(await me.inside('./probe')),
      'TIOCSTI=EPERM high-bits=EPERM TIOCLINUX=EPERM TIOCGWINSZ=EBADF clone-userns=EPERM clone3=ENOSYS io_uring=ENOSYS vsock=EPERM ',
    );
    const second = await user({}, {}, throughExec).inside('./probe', [], { cwd: me.project });
    assert.equal(assertRan(second), assertRan(await me.inside('./probe')));
  },
);

if (process.arch === 'x64') {
  test('the 32-bit system calls are no way round the filter (pitfall 21)', needs('gcc'), async () => {
    const me = user({ 'probe.c': PROBE_32 });
    const outside = await me.host('gcc -o probe probe.c; ./probe || echo $?');
    // EBADF becomes EPERM. A kernel with no 32-bit calls faults on both sides.
    assertRan(await me.inside('./probe'), { '9\n': 1, '139\n': 139 }[outside]);
  });
}

// Preloaded into bubblewrap, this brings about what chance rarely does around its PR_SET_PDEATHSIG. Set FAULT to:
//   KILL_SBX_BEFORE, KILL_SBX_AFTER   sbx dies just before or after that call in bubblewrap's outer process
//   KILL_BUBBLEWRAP                   the outer process itself dies there
//   STARVE_INIT                       the sandbox's first process gets to the call two seconds late
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { PR_SET_PDEATHSIG = 1 };
enum { KILL_SBX_BEFORE, KILL_SBX_AFTER, KILL_BUBBLEWRAP, STARVE_INIT };
static pid_t outer;

__attribute__((constructor)) static void start(void) {
  outer = getpid();
  unsetenv("LD_PRELOAD");
}

static void kill_sbx(void) {
  pid_t sbx = getppid();
  kill(sbx, SIGKILL);
  while (getppid() == sbx) usleep(1000);
}

int prctl(int option, long second, long third, long fourth, long fifth) {
  int in_outer = option == PR_SET_PDEATHSIG && getpid() == outer;
  int in_init = option == PR_SET_PDEATHSIG && getpid() == 1;
  if (FAULT == KILL_SBX_BEFORE && in_outer) kill_sbx();
  if (FAULT == KILL_BUBBLEWRAP && in_outer) raise(SIGKILL);
  // A process that waits for a processor is runnable, so this does not sleep.
  if (FAULT == STARVE_INIT && in_init) for (time_t end = time(0) + 2; time(0) < end;) continue;
  int result = syscall(SYS_prctl, option, second, third, fourth, fifth);
  if (FAULT == KILL_SBX_AFTER && in_outer) kill_sbx();
  return result;
}

#include "runtime/check/sandbox.h"

#include "runtime/base/sanitizer.h"
#include "runtime/base/unwind.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* Headers from before Linux 5.3 lack it. The number is the same on every architecture that Weft runs on. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

enum { SECONDS_PER_CALL = 2, EXIT_UNSEALED = 77 };

/* These are set only in the copy. */
static bool inside, calling;
static const char *stop_reason;
static sigjmp_buf way_out;

void *sandbox_share(size_t bytes)
{
    void *shared = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return shared == MAP_FAILED ? NULL : shared;
}

void sandbox_unshare(void *shared, size_t bytes)
{
    if (shared) munmap(shared, bytes);
}

static _Noreturn void end(int status)
{
    for (;;) syscall(SYS_exit_group, status);
}

static _Noreturn void stop_call(const char *reason)
{
    if (!calling) end(0);
    stop_reason = reason;
    siglongjmp(way_out, 1);
}

static void on_fault(int signal)
{
    stop_call(signal == SIGSYS ? "its CPU version makes a system call, which a rehearsal may not"
                               : "its CPU version crashed in a rehearsal, or used memory that is shared "
                                 "between processes or kept from a fork");
}

void sandbox_leave_if_inside(void)
{
    if (inside) stop_call("its CPU version calls Weft, which a rehearsal may not");
}

/* Its signal ends the copy. It counts processor time, so that a busy machine loses no finding. Only
 * ThreadSanitizer, whose locks the other threads may have held, can block a copy. */
static void timer_restart(void)
{
    setitimer(sanitizer_is_linked() ? ITIMER_REAL : ITIMER_PROF,
              &(struct itimerval){.it_value.tv_sec = SECONDS_PER_CALL}, NULL);
}

static void on_escape(void *unused)
{
    (void)unused;
    stop_call("its CPU version left a rehearsal by longjmp");
}

const char *sandbox_call(void (*kernel)(void *const *arg), void *const *arg)
{
    timer_restart();
    stop_reason = NULL;
    calling = true;
    cleanup_handler handler;
    cleanup_push(&handler, on_escape, NULL);
    if (!sigsetjmp(way_out, true)) {
        if (!unwind_catch(kernel, arg)) stop_reason = "its CPU version threw an exception in a rehearsal";
    }
    cleanup_pop(&handler);
    calling = false;
    return stop_reason;
}

static void catch_faults(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS},
                     timers[] = {SIGALRM, SIGPROF};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < array_length(faults); i++) {
        sigaction(faults[i], &(struct sigaction){.sa_handler = on_fault}, NULL);
        sigdelset(&blocked, faults[i]);
    }
    for (size_t i = 0; i < array_length(timers); i++) {
        sigaction(timers[i], &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        sigdelset(&blocked, timers[i]);
    }
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
}

/* A line of the maps begins "start-end rw-s". Neighbours may be listed as one. */
static bool protect_mapping(const char *line, uintptr_t kept, uintptr_t kept_end)
{
    char *rest;
    uintptr_t start = strtoul(line, &rest, 16), stop = strtoul(rest + 1, &rest, 16);
    if (rest[2] != 'w' || rest[4] != 's' || (start >= kept && stop <= kept_end)) return true;
    return mprotect((void *)start, stop - start, PROT_READ) == 0;
}

static bool protect_shared_memory(uintptr_t kept, size_t kept_bytes)
{
    int maps = open("/proc/self/maps", O_RDONLY);
    char chunk[4096], line[64] = "";
    size_t length = 0;
    ssize_t got = 0;
    bool ok = maps >= 0;
    while (ok && (got = read(maps, chunk, sizeof chunk)) > 0) {
        for (ssize_t i = 0; i < got; i++) {
            if (length < sizeof line - 1) line[length++] = chunk[i];
            if (chunk[i] != '\n') continue;
            ok &= protect_mapping(line, kept, kept + size_align(kept_bytes, (size_t)getpagesize()));
            length = 0;
        }
    }
    return ok && got == 0;
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define ALLOW_CALL(name) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), ALLOW

/* It guards against accidents, and is no defence against a hostile kernel. */
static bool forbid_system_calls(void)
{
    static struct sock_filter rules[] = {
        LOAD(nr),
        ALLOW_CALL(brk),
        ALLOW_CALL(munmap),
        ALLOW_CALL(mremap),
        ALLOW_CALL(mprotect),
        ALLOW_CALL(madvise),
        ALLOW_CALL(mbind),
        ALLOW_CALL(process_vm_readv),
        ALLOW_CALL(getpid),
        ALLOW_CALL(clock_gettime),
        ALLOW_CALL(setitimer),
        ALLOW_CALL(sigaltstack),
        ALLOW_CALL(rt_sigprocmask),
        ALLOW_CALL(rt_sigreturn),
        ALLOW_CALL(exit_group),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 0, 3),
        LOAD(args[3]),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, MAP_ANONYMOUS, 0, 1),
        ALLOW,
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
    };
    struct sock_fprog program = {array_length(rules), rules};
    return prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program, 0, 0) == 0;
}

/* A lock of ThreadSanitizer's may stop the copy before it has set its own timer. */
static void end_if_stuck(pid_t copy)
{
    enum { PATIENCE_MS = 6000 };
    struct pollfd ending = {.fd = (int)syscall(SYS_pidfd_open, copy, 0), .events = POLLIN};
    if (ending.fd < 0) return;
    int ended;
    while ((ended = poll(&ending, 1, PATIENCE_MS)) < 0 && errno == EINTR) continue;
    if (ended == 0) kill(copy, SIGKILL);
    syscall(SYS_close, ending.fd);
}

enum sandbox_end sandbox_run(void (*main)(void *data), void *data, void *shared, size_t shared_bytes)
{
    /* No signal for the program may reach its handler in the copy. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    long copy = syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (copy == 0) {
        inside = true;
        catch_faults();
        timer_restart();
        if (!protect_shared_memory((uintptr_t)shared, shared_bytes) || !forbid_system_calls())
            end(EXIT_UNSEALED);
        main(data);
        end(0);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (copy > 0 && sanitizer_is_linked()) end_if_stuck((pid_t)copy);
    int status = 0;
    while (copy > 0 && waitpid((pid_t)copy, &status, __WALL) < 0 && errno == EINTR) continue;
    if (copy < 0 || (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_UNSEALED)) return SANDBOX_REFUSED;
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return signal == SIGPROF || signal == SIGALRM ? SANDBOX_TIMED_OUT : SANDBOX_ENDED;
}

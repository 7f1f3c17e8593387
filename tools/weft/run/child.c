#include "tools/weft/run/child.h"

#include "tools/weft/run/run.h"
#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* What a terminal sends reaches the child too, as one of the process group. Its stops must stop both. */
int child_run(char **words)
{
    sigset_t passed, mask;
    sigfillset(&passed);
    sigdelset(&passed, SIGTSTP);
    sigdelset(&passed, SIGTTIN);
    sigdelset(&passed, SIGTTOU);
    sigprocmask(SIG_BLOCK, &passed, &mask);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    pid_t parent = getpid(), child = fork();
    if (child < 0) err(EXIT_OWN_FAILURE, "cannot start \"%s\"", *words);
    if (child == 0) {
        /* SIGKILL cannot be passed on. */
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent) _exit(EXIT_OWN_FAILURE);
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &mask, NULL);
        program_execute(words);
    }

    int status = 0;
    siginfo_t info;
    while (waitpid(child, &status, WNOHANG) == 0)
        if (sigwaitinfo(&passed, &info) > 0 && info.si_code <= SI_USER && info.si_pid != child)
            kill(child, info.si_signo);
    /* One that the whole group was sent may still be pending here, and must not cost the report. */
    while (sigtimedwait(&passed, NULL, &(struct timespec){0}) > 0) continue;
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return status;
}

int child_imitate(int status)
{
    if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    prctl(PR_SET_DUMPABLE, 0); /* the core file is the child's */
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

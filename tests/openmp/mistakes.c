/* Wrong programs, which must end with a message that names the mistake. */
#include "cases.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

/* The team has one thread. But a trace has another, and AddressSanitizer does not lock its allocator for a
 * fork. */
static bool can_fork(void)
{
#ifdef __SANITIZE_ADDRESS__
    return !getenv("WEFT_TRACE");
#else
    return true;
#endif
}

static void require_refusal(void (*mistake)(void), const char *cause)
{
#pragma omp parallel num_threads(1)
#pragma omp task
    if (can_fork()) {
        char message[512] = "";
        int status;
        FILE *errors = tmpfile();
        require(errors);
        pid_t child = fork();
        if (child == 0) {
            dup2(fileno(errors), STDERR_FILENO);
            mistake();
            _exit(EXIT_SUCCESS);
        }
        require(waitpid(child, &status, 0) == child && WIFEXITED(status) &&
                WEXITSTATUS(status) == EXIT_FAILURE);
        require(pread(fileno(errors), message, sizeof message - 1, 0) > 0 && fclose(errors) == 0);
        require(strstr(message, is_on_weft() ? cause : "libgomp: "));
    }
}

static void use_destroyed_object(void)
{
    int x = 0;
    omp_depend_t object;
#pragma omp depobj(object) depend(in : x)
#pragma omp depobj(object) destroy
#pragma omp task depend(depobj : object)
    linger();
}

CASE(a_depend_object_is_used_after_its_end)
{
    require_refusal(use_destroyed_object, "after it was destroyed");
}

static void join_missing_reduction(void)
{
    int sum = 0, other = 0;
#pragma omp taskgroup task_reduction(+ : sum)
#pragma omp task in_reduction(+ : other)
    other++;
    require(sum + other == 1);
}

CASE(a_task_joins_a_reduction_that_is_not_there)
{
    require_refusal(join_missing_reduction, "is in no task reduction");
}

/* The cases of an OpenMP program that knows nothing of Weft. GCC builds it, whatever builds Weft. */
#ifndef TEST_OPENMP_CASES_H
#define TEST_OPENMP_CASES_H

#include <omp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `service` is "served", or else part of the line with which Weft must decline. */
void case_add(const char *name, const char *service, void (*run)(void));
__attribute__((noreturn)) void case_fail(const char *what, const char *file, int line);
/* Whether Weft is preloaded, for the few promises that libgomp does not make. */
bool is_on_weft(void);

#ifdef __cplusplus
}
#endif

#define CASE_WITH_SERVICE(name, service)                      \
    static void name(void);                                   \
    __attribute__((constructor)) static void name##_add(void) \
    {                                                         \
        case_add(#name, service, name);                       \
    }                                                         \
    static void name(void)
#define CASE(name) CASE_WITH_SERVICE(name, "served")

/* One thread of a team runs the body, as its implicit task. */
#define CASE_IN_SINGLE(name)                                 \
    static void name##_body(void);                           \
    CASE(name)                                               \
    {                                                        \
        _Pragma("omp parallel") _Pragma("omp single nowait") \
        {                                                    \
            name##_body();                                   \
        }                                                    \
    }                                                        \
    static void name##_body(void)

#define require(condition) ((condition) ? (void)0 : case_fail(#condition, __FILE__, __LINE__))

#define peek(variable) __atomic_load_n(&(variable), __ATOMIC_SEQ_CST)
/* Gives the new value. */
#define bump(variable) __atomic_add_fetch(&(variable), 1, __ATOMIC_SEQ_CST)
#define spin_until(condition) \
    while (!(condition)) usleep(20)

/* libgomp's taskwait crashes if another parent's task has a higher priority than its own. */
static inline int priority_if_safe(int priority)
{
    return priority && is_on_weft() ? priority : 0;
}

/* Gives a task that should wait the time to start too early. No case needs it in order to pass. */
static inline void linger(void)
{
    usleep(300);
}

#endif

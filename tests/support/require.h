/* Assertions for tests that run on several ranks at once. Check cannot run those: it forks, and after a
 * failure it would leave the other ranks waiting. */
#ifndef TEST_REQUIRE_H
#define TEST_REQUIRE_H

#include <stdbool.h>
#include <weft.h>

_Noreturn void require_fail(const char *what, const char *file, int line);
bool fails_with(int status, const char *fragment);

#define require(condition) ((condition) ? (void)0 : require_fail(#condition, __FILE__, __LINE__))
#define require_ok(call) require((call) == WEFT_OK)
#define require_failure(call, fragment) require(fails_with(call, fragment))

/* Makes the call inside a recording. Both it and the graph must be refused for that cause, and nothing else
 * must fail. */
#define require_unrecordable(call, fragment)                          \
    (require_ok(weft_graph_begin()), require_failure(call, fragment), \
     require(!weft_graph_end() && fails_with(WEFT_EINVAL, fragment)), require_ok(weft_wait()))

/* Fails with the cause "no luck". */
extern weft_kernel unlucky;

#endif

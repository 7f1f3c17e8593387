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

/* Fails with the cause "no luck". */
extern weft_kernel unlucky;

#endif

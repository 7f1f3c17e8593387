#include "runtime/base/sanitizer.h"

#define OPTIONAL __attribute__((weak, visibility("default")))
typedef void annotation(const char *file, int line);
OPTIONAL annotation AnnotateIgnoreReadsBegin, AnnotateIgnoreReadsEnd, AnnotateIgnoreSyncBegin,
    AnnotateIgnoreSyncEnd;
OPTIONAL void tsan_acquire(const void *clock) __asm__("__tsan_acquire");
OPTIONAL void tsan_release(const void *clock) __asm__("__tsan_release");

#if defined(__SANITIZE_THREAD__)
#define BUILT_WITH_IT
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define BUILT_WITH_IT
#endif
#endif

bool sanitizer_is_present;

static THREAD_LOCAL enum shield current;
static THREAD_LOCAL const void *held;

bool sanitizer_is_linked(void)
{
    return tsan_acquire != NULL;
}

#ifndef BUILT_WITH_IT
__attribute__((constructor(101))) static void sanitizer_detect(void)
{
    sanitizer_is_present = tsan_acquire && AnnotateIgnoreReadsBegin && AnnotateIgnoreSyncBegin;
}
#endif

static void toggle(bool was, bool is, annotation *begin, annotation *end)
{
    if (was != is) (is ? begin : end)(__FILE__, __LINE__);
}

/* ThreadSanitizer has one switch for reads and writes. */
enum shield sanitizer_shield(enum shield shield)
{
    enum shield before = current;
    if (!sanitizer_is_present || shield == before) return before;
    if (held && before == SHIELD_DOWN) tsan_release(held);
    toggle(before != SHIELD_DOWN, shield != SHIELD_DOWN, AnnotateIgnoreReadsBegin, AnnotateIgnoreReadsEnd);
    toggle(before == SHIELD_ALL, shield == SHIELD_ALL, AnnotateIgnoreSyncBegin, AnnotateIgnoreSyncEnd);
    if (held && shield == SHIELD_DOWN) tsan_acquire(held);
    current = shield;
    return before;
}

static void synchronise(void (*operation)(const void *), const void *clock)
{
    if (!sanitizer_is_present) return;
    toggle(current == SHIELD_ALL, false, AnnotateIgnoreSyncBegin, AnnotateIgnoreSyncEnd);
    operation(clock);
    toggle(false, current == SHIELD_ALL, AnnotateIgnoreSyncBegin, AnnotateIgnoreSyncEnd);
}

void sanitizer_release(const void *clock)
{
    synchronise(tsan_release, clock);
}

void sanitizer_acquire(const void *clock)
{
    synchronise(tsan_acquire, clock);
}

void sanitizer_hold(const void *clock)
{
    if (clock && clock != held) sanitizer_acquire(clock);
    held = clock;
}

/* A thread's floating-point controls: rounding, flush-to-zero and traps.
 *
 * Setting them may clear the sticky exception flags. To put those back too, set what float_mode_save gave. */
#ifndef WEFT_BASE_FLOAT_MODE_H
#define WEFT_BASE_FLOAT_MODE_H

#include "runtime/base/compiler.h"

/* 0 is the mode that a C program starts in. */
typedef uint32_t float_mode;

#if defined __x86_64__

/* MXCSR is in the low half, and the x87 control word in the high one. */
enum { FLOAT_MODE_FLAGS = 0x3f, FLOAT_MODE_INITIAL = 0x037f1f80, FLOAT_MODE_RESULT_BITS = 0xe040 };

ALWAYS_INLINE uint16_t x87_control_get(void)
{
    uint16_t control;
    __asm__ volatile("fnstcw %0" : "=m"(control));
    return control;
}

ALWAYS_INLINE float_mode float_mode_save(void)
{
    return ((uint32_t)x87_control_get() << 16 | __builtin_ia32_stmxcsr()) ^ FLOAT_MODE_INITIAL;
}

/* Reading MXCSR takes 5 ns on AMD's cores, and writing the controls that it has takes almost nothing. */
ALWAYS_INLINE void float_mode_set(float_mode mode)
{
    mode ^= FLOAT_MODE_INITIAL;
    uint16_t x87 = mode >> 16;
    /* An x87 flag that is left set would trap as soon as it is unmasked. */
    if (unlikely(x87 != x87_control_get())) __asm__ volatile("fnclex\n\tfldcw %0" : : "m"(x87));
    __builtin_ia32_ldmxcsr(mode & UINT16_MAX);
}

#elif defined __aarch64__

enum { FLOAT_MODE_FLAGS = 0, FLOAT_MODE_RESULT_BITS = 0x1c00003 };

ALWAYS_INLINE float_mode float_mode_save(void)
{
    uint64_t fpcr;
    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    return (float_mode)fpcr;
}

static inline void float_mode_set(float_mode mode)
{
    if (mode != float_mode_save()) __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode));
}

#else

#include <fenv.h>

/* POWER, RISC-V and IBM Z have no flush-to-zero for scalars. */
enum { FLOAT_MODE_FLAGS = 0, FLOAT_MODE_RESULT_BITS = INT32_MAX };

ALWAYS_INLINE float_mode float_mode_save(void)
{
    return (float_mode)(fegetround() ^ FE_TONEAREST);
}

static inline void float_mode_set(float_mode mode)
{
    fesetround((int)mode ^ FE_TONEAREST);
}

#endif

ALWAYS_INLINE float_mode float_mode_get(void)
{
    return float_mode_save() & ~(float_mode)FLOAT_MODE_FLAGS;
}

/* Whether float and double round to nearest and keep their subnormals, as in a generated kernel. */
static inline bool float_mode_is_standard(float_mode mode)
{
    return !(mode & FLOAT_MODE_RESULT_BITS);
}

#endif

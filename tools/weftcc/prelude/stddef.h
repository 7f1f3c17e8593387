/* Macros, so that the preprocessed prelude declares none of the C library's names. */
#define size_t __SIZE_TYPE__
#define NULL ((void *)0)
#define inline __inline__

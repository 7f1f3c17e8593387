/* See stddef.h. */
#define uint8_t __UINT8_TYPE__
#define uint16_t __UINT16_TYPE__
#define uint32_t __UINT32_TYPE__
#define uint64_t __UINT64_TYPE__
#define int32_t __INT32_TYPE__
#define int64_t __INT64_TYPE__
#define uintptr_t __UINTPTR_TYPE__

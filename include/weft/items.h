/* The items of a task: accesses, values, workspaces and options. Programs include <weft.h>.
 * Names that end in an underscore, and the fields of weft_item, are not for programs to use. */
#ifndef WEFT_ITEMS_H
#define WEFT_ITEMS_H

#include <stddef.h>
#include <stdint.h>

#define WEFT_API __attribute__((visibility("default")))
#define WEFT_INLINE_ static inline __attribute__((always_inline, unused))

/* Lets C++ initialise the first fields of a struct without a warning about the rest. */
#ifdef __cplusplus
#include <initializer_list>
#include <type_traits>
#define WEFT_UNSET = {}
#else
#define WEFT_UNSET
#endif

enum weft_processor { WEFT_CPU = 1, WEFT_OPENCL = 2 };

enum weft_mode { WEFT_IN, WEFT_OUT, WEFT_INOUT, WEFT_COMMUTE, WEFT_REDUCE };

/* What is known of an element's or a value's type, beside its size. */
enum weft_type { WEFT_TYPE_OTHER, WEFT_TYPE_SIGNED, WEFT_TYPE_UNSIGNED, WEFT_TYPE_FLOAT };

/* An associative and commutative operation on elements of `size` bytes. */
typedef struct weft_reducer {
    const char *name WEFT_UNSET;
    size_t size WEFT_UNSET;
    const void *identity WEFT_UNSET; /* one element; all zero bytes if NULL */
    void (*combine)(void *into, const void *from, size_t count) WEFT_UNSET;
    enum weft_type type WEFT_UNSET; /* WEFT_TYPE_OTHER accepts any element of that size */
} weft_reducer;

enum weft_item_kind {
    WEFT_ITEM_1D = 1,
    WEFT_ITEM_2D,
    WEFT_ITEM_3D,
    WEFT_ITEM_VALUE,
    WEFT_ITEM_SITE,
    WEFT_ITEM_SCRATCH,
    WEFT_ITEM_LOCAL,
    WEFT_ITEM_GRID,
    WEFT_ITEM_WORKGROUP,
    WEFT_ITEM_PRIORITY,
    WEFT_ITEM_ON,
    WEFT_ITEM_ON_DEVICE,
    WEFT_ITEM_PIECE, /* its `type` is 1 with a halo and 2 for its description; `size` counts its indices */
};

#define WEFT_HELD_BYTES_ 48

/* A constructor sets only the fields that its kind uses: zeroing the rest would cost more than
 * running a short task. */
typedef struct weft_item {
    struct {
        uint8_t kind, mode, type, after; /* the mode of a value is log2 of its alignment */
    } tag;
    size_t size; /* bytes of an element, value or workspace; dimensions of a grid */
    union {
        struct {
            const void *p;
            size_t nx, ny, ld, nz, plane;
        } box;
        struct {
            const void *p;
            size_t n;
            const weft_reducer *op;
        } reduce;
        struct {
            const char *file;
            long line;
        } site;
        struct {
            struct weft_array *array;
            size_t index[3];
        } piece;
        uint64_t word;                        /* a value of up to 8 bytes */
        unsigned char held[WEFT_HELD_BYTES_]; /* a larger one */
        const void *large;                    /* one that does not fit */
        size_t extent[3];
        long number;
    } as;
} weft_item;

WEFT_INLINE_ weft_item weft_item_(int kind, int mode, int type, size_t size)
{
    weft_item item;
#ifdef __SANITIZE_ADDRESS__
    __builtin_memset(&item, 0,
                     sizeof item); /* GCC would copy the unset fields one by one, and warn of each */
#endif
    item.tag.kind = (uint8_t)kind;
    item.tag.mode = (uint8_t)mode;
    item.tag.type = (uint8_t)type;
    item.tag.after = 0;
    item.size = size;
    return item;
}

WEFT_INLINE_ weft_item weft_box_(weft_item item, const volatile void *p, size_t nx, size_t ny, size_t nz,
                                 size_t ld, size_t plane)
{
    item.as.box.p = (const void *)(uintptr_t)p;
    item.as.box.nx = nx;
    if (item.tag.kind >= WEFT_ITEM_2D) {
        item.as.box.ny = ny;
        item.as.box.ld = ld;
    }
    if (item.tag.kind == WEFT_ITEM_3D) {
        item.as.box.nz = nz;
        item.as.box.plane = plane;
    }
    return item;
}

WEFT_INLINE_ weft_item weft_reduce_(weft_item item, const weft_reducer *op)
{
    item.as.reduce.op = op;
    return item;
}

WEFT_INLINE_ weft_item weft_value_(const void *value, size_t size, size_t alignment, int type)
{
    weft_item item = weft_item_(WEFT_ITEM_VALUE, __builtin_ctzl(alignment), type, size);
    if (size <= sizeof item.as.word) {
        uint64_t word = 0;
        __builtin_memcpy(&word, value, size <= sizeof word ? size : 0);
        item.as.word = word;
    } else if (size <= WEFT_HELD_BYTES_) {
        __builtin_memcpy(item.as.held, value, size <= WEFT_HELD_BYTES_ ? size : 0);
    } else {
        item.as.large = value;
    }
    return item;
}

WEFT_INLINE_ weft_item weft_site_(const char *file, long line)
{
    weft_item item = weft_item_(WEFT_ITEM_SITE, 0, 0, 0);
    item.as.site.file = file;
    item.as.site.line = line;
    return item;
}

WEFT_INLINE_ weft_item weft_extent_(int kind, size_t dimensions, size_t x, size_t y, size_t z)
{
    weft_item item = weft_item_(kind, 0, 0, dimensions);
    item.as.extent[0] = x;
    item.as.extent[1] = y;
    item.as.extent[2] = z;
    return item;
}

WEFT_INLINE_ weft_item weft_number_(int kind, long number)
{
    weft_item item = weft_item_(kind, 0, 0, 0);
    item.as.number = number;
    return item;
}

WEFT_INLINE_ weft_item weft_after(weft_item access)
{
    access.tag.after = 1;
    return access;
}

#define WEFT_VOID_MESSAGE_ "weft: an access counts elements, so it cannot take a void pointer"
#define WEFT_CONST_MESSAGE_ "weft: a task cannot write through a const pointer"
#define WEFT_ARRAY_MESSAGE_ "weft: an array is not a value; use weft_in, or wrap it in a struct"

#ifdef __cplusplus

namespace weft_detail
{
template <class T>
constexpr int type_of = std::is_floating_point_v<T> ? WEFT_TYPE_FLOAT
                        : std::is_signed_v<T>       ? WEFT_TYPE_SIGNED
                        : std::is_unsigned_v<T>     ? WEFT_TYPE_UNSIGNED
                                                    : WEFT_TYPE_OTHER;

template <int Kind, int Mode, class T>
inline weft_item access(T *p, size_t nx, size_t ny, size_t nz, size_t ld, size_t plane)
{
    static_assert(!std::is_void_v<T>, WEFT_VOID_MESSAGE_);
    static_assert(Mode == WEFT_IN || !std::is_const_v<T>, WEFT_CONST_MESSAGE_);
    return weft_box_(weft_item_(Kind, Mode, type_of<T>, sizeof(T)), p, nx, ny, nz, ld, plane);
}

template <class T>
inline weft_item value(const T &x)
{
    static_assert(!std::is_array_v<T>, WEFT_ARRAY_MESSAGE_);
    static_assert(std::is_trivially_copyable_v<T>, "weft: a value must be trivially copyable");
    return weft_value_(const_cast<const std::remove_cv_t<T> *>(__builtin_addressof(x)), sizeof x, alignof(T),
                       type_of<T>);
}
} // namespace weft_detail

#define WEFT_ACCESS_(kind, mode, ...) (weft_detail::access<kind, mode>(__VA_ARGS__))
#define weft_value(...) (weft_detail::value(__VA_ARGS__))

#else

// clang-format off
#define WEFT_TYPE_OF_(x)                                                                            \
    _Generic((x), float: WEFT_TYPE_FLOAT, double: WEFT_TYPE_FLOAT, long double: WEFT_TYPE_FLOAT,    \
             signed char: WEFT_TYPE_SIGNED, short: WEFT_TYPE_SIGNED, int: WEFT_TYPE_SIGNED,         \
             long: WEFT_TYPE_SIGNED, long long: WEFT_TYPE_SIGNED,                                   \
             unsigned char: WEFT_TYPE_UNSIGNED, unsigned short: WEFT_TYPE_UNSIGNED,                 \
             unsigned: WEFT_TYPE_UNSIGNED, unsigned long: WEFT_TYPE_UNSIGNED,                       \
             unsigned long long: WEFT_TYPE_UNSIGNED, default: WEFT_TYPE_OTHER)

/* The pointer goes through a variable because sizeof evaluates a pointer to a variable-length array. */
#define WEFT_ACCESS_(kind, mode, p, ...)                                                            \
    __extension__({                                                                                 \
        __auto_type weft_p_ = (p);                                                                  \
        _Static_assert(_Generic(weft_p_, void *: 0, const void *: 0, default: 1),                   \
                       WEFT_VOID_MESSAGE_);                                                         \
        _Static_assert((mode) == WEFT_IN ||                                                         \
                       !__builtin_types_compatible_p(__typeof__(weft_p_),                           \
                                                     const __typeof__(*weft_p_) *),                 \
                       WEFT_CONST_MESSAGE_);                                                        \
        weft_box_(weft_item_(kind, mode, WEFT_TYPE_OF_(*weft_p_), sizeof *weft_p_), weft_p_,        \
                  __VA_ARGS__);                                                                     \
    })

/* The type of the copy. The comma drops qualifiers, and turns an array into a pointer, which is how one
 * is told. Pointers all get one type, since typeof evaluates a pointer to a variable-length array. */
#define WEFT_DECAYED_(...) __typeof__(((void)0, (__VA_ARGS__)))
#define WEFT_PLAIN_(...)                                                                            \
    WEFT_DECAYED_(__builtin_choose_expr(__builtin_classify_type((__VA_ARGS__)) ==                   \
                                            __builtin_classify_type((void *)0),                     \
                                        (const volatile void *)0, (__VA_ARGS__)))
#define weft_value(...)                                                                             \
    __extension__ weft_value_(                                                                      \
        (WEFT_PLAIN_(__VA_ARGS__)[1]){(__VA_ARGS__)},                                               \
        sizeof(WEFT_PLAIN_(__VA_ARGS__)) + 0 * sizeof(({                                            \
            _Static_assert(__builtin_types_compatible_p(__typeof__(__VA_ARGS__),                    \
                                                        WEFT_DECAYED_(__VA_ARGS__)),                \
                           WEFT_ARRAY_MESSAGE_);                                                    \
            'x';                                                                                    \
        })),                                                                                        \
        _Alignof(WEFT_PLAIN_(__VA_ARGS__)), WEFT_TYPE_OF_((__VA_ARGS__)))
// clang-format on

#define WEFT_LIST_(...) \
    (const weft_item[]){__VA_ARGS__}, sizeof((const weft_item[]){__VA_ARGS__}) / sizeof(weft_item)

#endif

#define WEFT_1D_(mode, p, n) WEFT_ACCESS_(WEFT_ITEM_1D, mode, p, n, 1, 1, 0, 0)
#define weft_in(p, n) WEFT_1D_(WEFT_IN, p, n)
#define weft_out(p, n) WEFT_1D_(WEFT_OUT, p, n)
#define weft_inout(p, n) WEFT_1D_(WEFT_INOUT, p, n)
#define weft_commute(p, n) WEFT_1D_(WEFT_COMMUTE, p, n)
#define weft_reduce(p, n, op) weft_reduce_(WEFT_1D_(WEFT_REDUCE, p, n), op)

#define WEFT_2D_(mode, p, len, count, ld) WEFT_ACCESS_(WEFT_ITEM_2D, mode, p, len, count, 1, ld, 0)
#define weft_in2d(p, len, count, ld) WEFT_2D_(WEFT_IN, p, len, count, ld)
#define weft_out2d(p, len, count, ld) WEFT_2D_(WEFT_OUT, p, len, count, ld)
#define weft_inout2d(p, len, count, ld) WEFT_2D_(WEFT_INOUT, p, len, count, ld)

#define weft_in3d(p, nx, ny, nz, ld, plane) WEFT_ACCESS_(WEFT_ITEM_3D, WEFT_IN, p, nx, ny, nz, ld, plane)
#define weft_out3d(p, nx, ny, nz, ld, plane) WEFT_ACCESS_(WEFT_ITEM_3D, WEFT_OUT, p, nx, ny, nz, ld, plane)
#define weft_inout3d(p, nx, ny, nz, ld, plane) \
    WEFT_ACCESS_(WEFT_ITEM_3D, WEFT_INOUT, p, nx, ny, nz, ld, plane)

#define weft_scratch(bytes) weft_item_(WEFT_ITEM_SCRATCH, 0, 0, bytes)
#define weft_local(bytes) weft_item_(WEFT_ITEM_LOCAL, 0, 0, bytes)

#define WEFT_FOURTH_(a, b, c, d, ...) d
#define WEFT_THREE_(x, y, z, ...) x, y, z
#define WEFT_EXTENT_(kind, ...) \
    weft_extent_(kind, WEFT_FOURTH_(__VA_ARGS__, 3, 2, 1, 0), WEFT_THREE_(__VA_ARGS__, 1, 1, 1))
#define weft_grid(...) WEFT_EXTENT_(WEFT_ITEM_GRID, __VA_ARGS__)
#define weft_workgroup(...) WEFT_EXTENT_(WEFT_ITEM_WORKGROUP, __VA_ARGS__)

#define weft_priority(n) weft_number_(WEFT_ITEM_PRIORITY, n)
#define weft_on(processors) weft_number_(WEFT_ITEM_ON, processors)
#define weft_on_device(i) weft_number_(WEFT_ITEM_ON_DEVICE, i)

/* The source line that errors name. weft_task adds it; callers of weft_submit may. */
#define weft_here() weft_site_(__FILE__, __LINE__)

#endif

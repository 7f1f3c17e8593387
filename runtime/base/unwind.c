/* Catching from C, by the Itanium C++ ABI that GCC and Clang follow. The library links no C++ runtime, so it
 * uses the one that threw. */
#include "runtime/base/unwind.h"

#include "runtime/base/error.h"
#include <dlfcn.h>
#include <stdlib.h>
#include <unwind.h>

void (*unwind_before_catch)(void);

static THREAD_LOCAL volatile bool caught;

/* An exception's class spells its vendor, then "C++", then 1 if it refers to another exception. */
enum { LANGUAGE_CXX = 'C' << 16 | '+' << 8 | '+', VENDOR_GNU = 'G' << 24 | 'N' << 16 | 'U' << 8 | 'C' };

struct type_info {
    const struct {
        void (*others[4])(void);
        bool (*catches)(const struct type_info *self, const struct type_info *thrown, void **object,
                        unsigned outer);
    } * methods;
    const char *name;
};

struct std_exception {
    const struct {
        void (*destructors[2])(void);
        const char *(*what)(const struct std_exception *self);
    } * methods;
};

/* What is needed of the C++ runtime. A static link may leave `demangle` out. */
struct cxx_runtime {
    void *(*begin_catch)(void *exception);
    void (*end_catch)(void);
    char *(*demangle)(const char *name, char *buffer, size_t *length, int *status);
    const struct type_info *std_exception;
};

#define WEAK(symbol) __asm__(symbol) __attribute__((weak, visibility("default")))
extern void *linked_begin_catch(void *) WEAK("__cxa_begin_catch");
extern void linked_end_catch(void) WEAK("__cxa_end_catch");
extern char *linked_demangle(const char *, char *, size_t *, int *) WEAK("__cxa_demangle");
extern const struct type_info linked_std_exception WEAK("_ZTISt9exception");

/* Asking the loader takes its lock, which a thread that waits inside a library's constructor holds. So that
 * is only for a runtime that was loaded after this library. */
static struct cxx_runtime cxx_runtime_of(const struct _Unwind_Exception *exception)
{
    struct cxx_runtime found = {linked_begin_catch, linked_end_catch, linked_demangle, &linked_std_exception};
    Dl_info thrower;
    void *library = !found.begin_catch && dladdr(exception->exception_cleanup, &thrower)
                        ? dlopen(thrower.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    if (!library) return found;
    found = (struct cxx_runtime){dlsym(library, "__cxa_begin_catch"), dlsym(library, "__cxa_end_catch"),
                                 dlsym(library, "__cxa_demangle"), dlsym(library, "_ZTISt9exception")};
    dlclose(library); /* the task's own library keeps it loaded */
    return found;
}

/* The ABI puts the object after the unwinder's header, and its type some words before. But what
 * std::rethrow_exception throws has only a pointer to the object. */
static void describe(const struct cxx_runtime *runtime, struct _Unwind_Exception *exception)
{
    enum { TYPE_WORD = -10, GNU_OBJECT_WORD = -10, LLVM_OBJECT_WORD = -11 };
    int object_word = exception->exception_class >> 32 == VENDOR_GNU ? GNU_OBJECT_WORD : LLVM_OBJECT_WORD;
    void *object =
        (exception->exception_class & 0xff) == 1 ? ((void **)exception)[object_word] : exception + 1;
    const struct type_info *type = ((void **)((struct _Unwind_Exception *)object - 1))[TYPE_WORD];
    const struct type_info *base = runtime->std_exception;
    const struct std_exception *standard =
        base && base->methods->catches(base, type, &object, 1) ? object : NULL;
    const char *mangled = type->name + (type->name[0] == '*'); /* GCC's mark of a local type */
    char *name = runtime->demangle ? runtime->demangle(mangled, NULL, NULL, NULL) : NULL;
    error_describe("it threw %s%s%s", name ? name : mangled, standard ? ": " : "",
                   standard ? standard->methods->what(standard) : "");
    free(name);
}

static void describe_and_delete(struct _Unwind_Exception *exception)
{
    bool is_cxx = (exception->exception_class >> 8 & 0xffffff) == LANGUAGE_CXX;
    struct cxx_runtime runtime = is_cxx ? cxx_runtime_of(exception) : (struct cxx_runtime){0};
    if (runtime.begin_catch && runtime.end_catch) {
        runtime.begin_catch(exception);
        describe(&runtime, exception);
        runtime.end_catch();
    } else {
        _Unwind_DeleteException(exception);
        error_describe("it threw an exception");
    }
}

/* The unwinder calls this for unwind_catch's frame. It sets no landing pad, so the frame resumes as if the
 * function had returned. */
__attribute__((used)) INTERNAL _Unwind_Reason_Code unwind_personality(int version, _Unwind_Action actions,
                                                                      _Unwind_Exception_Class class,
                                                                      struct _Unwind_Exception *exception,
                                                                      struct _Unwind_Context *context)
{
    (void)version, (void)class, (void)context;
    NO_CANCELLATION;
    bool thread_ends = actions & _UA_FORCE_UNWIND;
    if (thread_ends && cancellation_was == PTHREAD_CANCEL_ENABLE) return _URC_CONTINUE_UNWIND;
    if ((thread_ends || (actions & _UA_SEARCH_PHASE)) && unwind_before_catch) unwind_before_catch();
    if (actions & _UA_SEARCH_PHASE) return _URC_HANDLER_FOUND;
    if (thread_ends) {
        error_describe("it called pthread_exit on a thread that is not its own");
    } else {
        describe_and_delete(exception);
    }
    caught = true;
    return _URC_INSTALL_CONTEXT;
}

NOINLINE bool unwind_catch(void (*function)(void *const *arg), void *const *arg)
{
    __asm__(".cfi_personality 0x1b, unwind_personality"); /* 0x1b: four signed bytes, relative to here */
    function(arg);
    if (likely(!caught)) return true;
    caught = false;
    return false;
}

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

/* std::rethrow_exception throws a header whose object lies elsewhere. */
static void *thrown_object(struct _Unwind_Exception *exception)
{
    enum { GNU_PRIMARY_SLOT = -10, LLVM_PRIMARY_SLOT = -11 };
    if ((exception->exception_class & 0xff) != 1) return exception + 1;
    return (
        (void **)
            exception)[exception->exception_class >> 32 == VENDOR_GNU ? GNU_PRIMARY_SLOT : LLVM_PRIMARY_SLOT];
}

static void describe_current(void *library, void *object)
{
    const struct type_info *(*current_type)(void) = dlsym(library, "__cxa_current_exception_type");
    char *(*demangle)(const char *, char *, size_t *, int *) = dlsym(library, "__cxa_demangle");
    const struct type_info *base = dlsym(library, "_ZTISt9exception"), *type = current_type();
    const char *mangled = type->name + (type->name[0] == '*'); /* GCC's mark of a local type */
    char *name = demangle(mangled, NULL, NULL, NULL);
    const struct std_exception *standard = base->methods->catches(base, type, &object, 1) ? object : NULL;
    error_describe("it threw %s%s%s", name ? name : mangled, standard ? ": " : "",
                   standard ? standard->methods->what(standard) : "");
    free(name);
}

/* A C++ runtime that is linked statically exports nothing to ask. */
static void describe_and_delete(struct _Unwind_Exception *exception)
{
    Dl_info thrower;
    bool is_cxx = (exception->exception_class >> 8 & 0xffffff) == LANGUAGE_CXX;
    void *library = is_cxx && dladdr(exception->exception_cleanup, &thrower)
                        ? dlopen(thrower.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    void *(*begin_catch)(void *) = library ? dlsym(library, "__cxa_begin_catch") : NULL;
    if (begin_catch) {
        begin_catch(exception);
        describe_current(library, thrown_object(exception));
        ((void (*)(void))dlsym(library, "__cxa_end_catch"))();
    } else {
        _Unwind_DeleteException(exception);
        error_describe("it threw an exception");
    }
    if (library) dlclose(library);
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

#include "runtime/openmp/stack.h"

#include "runtime/base/error.h"
#include "runtime/workers/stack_size.h"
#include "runtime/workers/thread.h"
#include <sys/mman.h>
#include <ucontext.h>

enum { GUARD_BYTES = 1 << 16 };

/* It lies just above the bytes that it describes. */
struct stack {
    char *bottom;
    size_t bytes;
    outlined *fn;
    void *data;
    ucontext_t caller, callee;
};

/* NULL on the thread's own. */
static THREAD_LOCAL struct stack *current_stack;

static struct stack *stack_create(void)
{
    size_t bytes = size_align(size_max(4 * thread_stack_quarter_bytes, USUAL_STACK_BYTES), GUARD_BYTES);
    char *bottom = mmap(NULL, bytes + sizeof(struct stack), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (bottom == MAP_FAILED || mprotect(bottom, GUARD_BYTES, PROT_NONE) != 0)
        openmp_abandon(OUT_OF_MEMORY " for the stack of deeply nested tasks");
    struct stack *stack = (struct stack *)(bottom + bytes);
    stack->bottom = bottom;
    stack->bytes = bytes;
    return stack;
}

void stack_free_spare(struct member *member)
{
    struct stack *stack = member->spare_stack;
    if (stack) munmap(stack->bottom, stack->bytes + sizeof *stack);
    member->spare_stack = NULL;
}

static void stack_main(void)
{
    current_stack->fn(current_stack->data);
}

static NOINLINE void current_stack_enter(void)
{
    getcontext(&current_stack->callee);
    struct stack *stack = current_stack;
    stack->callee.uc_stack = (stack_t){.ss_sp = stack->bottom, .ss_size = stack->bytes};
    stack->callee.uc_link = &stack->caller;
    makecontext(&stack->callee, stack_main, 0);
    swapcontext(&stack->caller, &stack->callee);
}

static NOINLINE void call_on_new_stack(struct member *member, outlined *fn, void *data)
{
    struct stack *below = current_stack, *stack = member->spare_stack ?: stack_create();
    member->spare_stack = NULL;
    stack->fn = fn;
    stack->data = data;
    current_stack = stack;
    current_stack_enter();
    current_stack = below;
    stack_free_spare(member);
    member->spare_stack = stack;
}

void stack_call(struct member *member, outlined *fn, void *data)
{
    const struct stack *stack = current_stack;
    if (stack ? (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack->bottom < stack->bytes / 2
              : thread_stack_room() != STACK_ENOUGH) {
        call_on_new_stack(member, fn, data);
    } else {
        fn(data);
    }
}

void stack_call_roomy(outlined *fn, void *data)
{
    enum { ROOMY_BYTES = 1 << 20 };
    if (thread_stack_bytes() >= ROOMY_BYTES) return fn(data);
    struct member nobody = {0};
    call_on_new_stack(&nobody, fn, data);
    stack_free_spare(&nobody);
}

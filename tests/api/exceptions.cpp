/* A C++ exception fails the task that threw it, on any thread. */
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <stdexcept>
#include <thread>
#include <weft.h>

namespace
{
void require(bool holds, int line)
{
    if (holds) return;
    std::printf("FAILED at line %d (last error: %s)\n", line, weft_error());
    std::exit(EXIT_FAILURE);
}

#define REQUIRE(condition) require(condition, __LINE__)
#define REQUIRE_FAILURE(text) REQUIRE(weft_wait() == WEFT_ETASK && std::strstr(weft_error(), text))

std::atomic<int> alive, thrown;

struct counted {
    counted() noexcept
    {
        alive++;
    }
    counted(const counted &) noexcept
    {
        alive++;
    }
    virtual ~counted()
    {
        alive--;
    }
};

/* Its std::exception does not lie at its start. */
struct compound : counted, std::exception {
    const char *what() const noexcept override
    {
        return "two bases";
    }
};

enum kind { STANDARD, COMPOUND, RETHROWN, PLAIN, KINDS };
const char *const texts[KINDS] = {"it threw std::runtime_error: bad input", "compound: two bases",
                                  "it threw std::range_error: from before", "it threw int"};

void throw_cpu(void *const *arg)
{
    const counted local;
    thrown++;
    switch (weft_arg(arg, 1, int)) {
    case STANDARD:
        throw std::runtime_error("bad input");
    case COMPOUND:
        throw compound();
    case RETHROWN:
        std::rethrow_exception(std::make_exception_ptr(std::range_error("from before")));
    default:
        throw 1;
    }
}

void increment_cpu(void *const *arg)
{
    weft_arg(arg, 0, int)++;
}

weft_kernel thrower = {"thrower", throw_cpu}, increment = {"increment", increment_cpu};

/* A priority has it queued, and then it runs on a worker if there is one, and otherwise in the wait. */
void throw_each_kind(int priority, bool on_worker)
{
    for (int kind = 0; kind < KINDS; kind++) {
        int x = 0, y = 0, before = thrown;
        weft_task(&thrower, weft_inout(&x, 1), weft_value(kind), weft_priority(priority));
        while (on_worker && thrown == before) std::this_thread::yield();
        weft_task(&increment, weft_inout(&x, 1));
        weft_task(&increment, weft_inout(&y, 1));
        REQUIRE_FAILURE(texts[kind]);
        REQUIRE(x == 0 && y == 1 && alive == 0 && std::uncaught_exceptions() == 0 &&
                !std::current_exception());
    }
}

struct watched_local {
    int value = 0;
    ~watched_local()
    {
        REQUIRE(value == 1);
    }
};

void throw_before_the_wait(void *const *)
{
    watched_local local;
    weft_task(&increment, weft_inout(&local.value, 1), weft_priority(1));
    throw std::logic_error("too soon");
}

void catch_a_childs_failure(void *const *arg)
{
    try {
        weft_task(&thrower, weft_inout(static_cast<int *>(arg[0]), 1), weft_value(int{STANDARD}));
        REQUIRE_FAILURE(texts[STANDARD]);
    } catch (...) {
        REQUIRE(false);
    }
}

void throw_in_families()
{
    static weft_kernel hasty = {"hasty", throw_before_the_wait},
                       careful = {"careful", catch_a_childs_failure};
    int x = 0;
    weft_task(&hasty);
    REQUIRE_FAILURE("too soon");
    weft_task(&careful, weft_inout(&x, 1));
    REQUIRE(weft_wait() == WEFT_OK);
}

void throw_in_a_reducer()
{
    static const weft_reducer throwing = {
        "throwing", sizeof(int), nullptr,
        [](void *, const void *, size_t) { throw std::overflow_error("too many"); }, WEFT_TYPE_OTHER};
    int x = 0;
    for (int i = 0; i < 200; i++) weft_task(&increment, weft_reduce(&x, 1, &throwing));
    REQUIRE_FAILURE("too many");
    weft_task(&increment, weft_reduce(&(x = 0), 1, &weft_sum_i32));
    REQUIRE(weft_wait() == WEFT_OK && x == 1);
}

/* The reducer throws only after many repetitions, when the graph has long had a plan. */
void throw_in_a_repeated_reducer()
{
    static const weft_reducer bounded = {"bounded", sizeof(int), nullptr,
                                         [](void *into, const void *from, size_t) {
                                             if ((*(int *)into += *(const int *)from) == 3000)
                                                 throw std::overflow_error("too many");
                                         },
                                         WEFT_TYPE_OTHER};
    int x = 0;
    REQUIRE(weft_graph_begin() == WEFT_OK);
    weft_task(&increment, weft_reduce(&x, 1, &bounded));
    weft_graph *graph = weft_graph_end();
    weft_graph_run(graph, 4000);
    REQUIRE_FAILURE("too many");
    x = 0;
    weft_graph_run(graph, 100);
    weft_graph_free(graph);
    REQUIRE(weft_wait() == WEFT_OK && x == 100);
}

void throw_in_an_enqueue_function()
{
    static weft_kernel enqueuer = {"enqueuer", nullptr, nullptr, [](void *, void *const *) -> int {
                                       throw std::runtime_error("no queue");
                                   }};
    int x = 0;
    weft_task(&enqueuer, weft_inout(&x, 1));
    REQUIRE_FAILURE("no queue");
}
} // namespace

int main()
{
    for (int workers = 1; workers <= 2; workers++) {
        weft_config config;
        config.workers = workers;
        REQUIRE(weft_init(&config) == WEFT_OK);
        throw_each_kind(1, workers > 1);
        throw_each_kind(0, false);
        throw_in_families();
        throw_in_a_reducer();
        throw_in_a_repeated_reducer();
        throw_in_an_enqueue_function();
        REQUIRE(weft_shutdown() == WEFT_OK);
    }
}

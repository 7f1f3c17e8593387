// Uses every kind of item and every kind of wait from C++, on the CPU and on an OpenCL device.
#include <algorithm>
#include <array>
#include <cstdio>
#include <numeric>
#include <vector>
#include <weft.h>

namespace
{
int failures;

void expect(bool holds, const char *what)
{
    if (holds) return;
    std::printf("wrong: %s (%s)\n", what, weft_error());
    failures++;
}

// Too large to be held in the item.
using table = std::array<int, 32>;

void fill_cpu(void *const *arg)
{
    const table &values = weft_arg(arg, 0, table);
    std::copy(values.begin(), values.end(), static_cast<int *>(arg[1]));
}

void add_cpu(void *const *arg)
{
    weft_arg(arg, 1, int) += weft_arg(arg, 0, int);
}

void sum_cpu(void *const *arg)
{
    int *copy = static_cast<int *>(arg[1]);
    std::copy_n(static_cast<const int *>(arg[0]), 16, copy);
    weft_arg(arg, 2, int64_t) += std::accumulate(copy, copy + 16, 0);
}

void lines_try()
{
    static weft_kernel fill = {"fill", fill_cpu}, add = {"add", add_cpu}, sum = {"sum", sum_cpu};
    table values;
    std::iota(values.begin(), values.end(), 1);
    std::vector<int> x(values.size());
    int64_t total = 0;

    weft_task(&fill, weft_value(values), weft_out(x.data(), x.size()), weft_priority(1));
    weft_task(&add, weft_value(100), weft_inout(x.data(), 1), weft_on(WEFT_CPU));
    for (int i = 0; i < 2; i++) weft_task(&add, weft_value(1000), weft_commute(&x.back(), 1));
    for (size_t i = 0; i < x.size(); i += 16)
        weft_task(&sum, weft_in(&x[i], 16), weft_scratch(16 * sizeof(int)),
                  weft_reduce(&total, 1, &weft_sum_i64));
    expect(weft_wait_on(weft_in(&total, 1)) == 0 && total == 528 + 100 + 2000, "1-D accesses");

    int last = 0;
    const weft_item items[] = {weft_value(7), weft_after(weft_in(&total, 1)), weft_inout(&last, 1),
                               weft_here()};
    weft_submit(&add, items, std::size(items));
    expect(weft_wait() == 0 && last == 7, "weft_submit and weft_after");
}

// For three boxes with sides of 2: the second becomes twice the first, and is added to the third.
template <size_t Dimensions>
void boxes_cpu(void *const *arg)
{
    for (size_t cell = 0; cell < 1U << Dimensions; cell++) {
        int *at[3];
        for (size_t box = 0; box < 3; box++) {
            void *const *places = arg + box * Dimensions;
            at[box] = static_cast<int *>(places[0]) + cell % 2;
            for (size_t d = 1; d < Dimensions; d++) at[box] += (cell >> d) % 2 * weft_arg(places, d, size_t);
        }
        *at[1] = 2 * *at[0];
        *at[2] += *at[1];
    }
}

void boxes_try()
{
    static weft_kernel squares = {"squares", boxes_cpu<2>}, cubes = {"cubes", boxes_cpu<3>};
    std::vector<int> a(27, 1), b(27), c(27);
    weft_scope_begin();
    weft_task(&squares, weft_in2d(a.data(), 2, 2, 3), weft_out2d(b.data(), 2, 2, 3),
              weft_inout2d(c.data(), 2, 2, 3));
    weft_task(&cubes, weft_in3d(b.data(), 2, 2, 2, 3, 9), weft_out3d(a.data(), 2, 2, 2, 3, 9),
              weft_inout3d(c.data(), 2, 2, 2, 3, 9));
    expect(weft_scope_end() == 0 && c[4] == 6 && std::accumulate(c.begin(), c.end(), 0) == 24 && a[13] == 0,
           "2-D and 3-D accesses");
}

void device_try()
{
    static weft_kernel reverse = {"reverse", nullptr, R"(
        kernel void reverse(global int *x, local int *group)
        {
            group[get_local_size(0) - 1 - get_local_id(0)] = x[get_global_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            x[get_global_id(0)] = group[get_local_id(0)];
        })"};
    std::vector<int> x = {0, 1, 2, 3};
    weft_task(&reverse, weft_inout(x.data(), 4), weft_local(4 * sizeof(int)), weft_grid(4), weft_workgroup(4),
              weft_on(WEFT_OPENCL));
    weft_task(&reverse, weft_inout(x.data(), 4), weft_local(2 * sizeof(int)), weft_grid(4, 1, 1),
              weft_workgroup(2, 1, 1), weft_on_device(0));
    expect(weft_drain() == 0 && weft_wait() == 0 && x == std::vector<int>{2, 3, 0, 1}, "a device's items");
}

void release_try()
{
    int released = 0;
    weft_release(&released, 1, [](void *p) { *static_cast<int *>(p) = 1; });
    expect(weft_wait() == 0 && released == 1, "weft_release");
}
} // namespace

int main()
{
    lines_try();
    boxes_try();
    device_try();
    release_try();
    if (failures) return 1;
    std::puts("every item works");
}

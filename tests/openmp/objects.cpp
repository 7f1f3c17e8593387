// C++ objects and exceptions in tasks.
#include "cases.h"

#include <stdexcept>
#include <vector>

namespace
{

int alive;

// It notices a copy that was made or moved as bytes.
struct alignas(128) tracked {
    explicit tracked(int number = 0) : value(number)
    {
        bump(alive);
    }
    tracked(const tracked &other) : tracked(other.get())
    {
    }
    tracked &operator=(const tracked &other)
    {
        if (this != &other) value = other.get();
        return *this;
    }
    ~tracked()
    {
        get();
        __atomic_sub_fetch(&alive, 1, __ATOMIC_SEQ_CST);
    }
    int get() const
    {
        require(self == this && reinterpret_cast<uintptr_t>(self) % 128 == 0);
        return value;
    }

    int value;
    const tracked *volatile self = this;
};

#pragma omp declare reduction(+ : tracked : omp_out.value += omp_in.get())

// Its copy constructor has tasks of its own.
struct busy {
    explicit busy(int *cell) : count(cell)
    {
    }
    busy(const busy &other) : count(other.count)
    {
        int *cell = count;
#pragma omp task depend(inout : cell[0])
        bump(*cell);
    }

    int *count;
};

int sum_down(const tracked &from)
{
    tracked next(from.get() - 1);
    int left = 0, right = 0;
    if (from.get() == 0) return 1;
#pragma omp task firstprivate(next) shared(left)
    left = sum_down(next);
#pragma omp task firstprivate(next) shared(right) final(from.get() < 3)
    right = sum_down(next);
#pragma omp taskwait
    return left + right;
}

} // namespace

CASE_IN_SINGLE(each_task_constructs_and_destroys_its_copy)
{
    for (int i = 0; i < 1500; i++) {
        tracked object(i);
        std::vector<int> numbers(3, i);
#pragma omp task firstprivate(object, numbers) if (i % 3) depend(inout : alive)
        {
            require(object.get() == i && numbers[2] == i);
            object.value = numbers[2] = -1;
        }
        require(object.get() == i && numbers[2] == i);
    }
#pragma omp taskwait
    require(alive == 0);
}

CASE_IN_SINGLE(a_recursion_copies_too)
{
    require(sum_down(tracked(10)) == 1024);
    require(alive == 0);
}

CASE_IN_SINGLE(a_taskloop_copies_for_each_task)
{
    for (int defers = 0; defers < 2; defers++) {
        tracked object(7), last;
        std::vector<int> numbers(50, 1);
#pragma omp taskloop firstprivate(object) lastprivate(last) grainsize(1) if (defers)
        for (int i = 0; i < 50; i++) last.value = i + object.value++;
        require(last.get() == 56 && object.get() == 7);
#pragma omp taskloop shared(numbers) num_tasks(7) if (defers)
        for (auto number = numbers.begin(); number < numbers.end(); ++number) ++*number;
        require(numbers == std::vector<int>(50, 2));
    }
    require(alive == 0);
}

CASE_IN_SINGLE(a_reduction_constructs_and_destroys_its_copies)
{
    {
        tracked sum(1);
#pragma omp taskgroup task_reduction(+ : sum)
        for (int i = 0; i < 100; i++) {
#pragma omp task in_reduction(+ : sum)
            sum.value += i;
        }
        require(sum.get() == 4951);
    }
    require(alive == 0);
}

CASE_IN_SINGLE(a_copy_constructor_may_create_tasks)
{
    int count = 0;
    busy object(&count);
#pragma omp taskgroup
    for (int i = 0; i < 20; i++) {
#pragma omp task firstprivate(object) depend(inout : count)
        bump(*object.count);
    }
    require(count == 40);
}

CASE_IN_SINGLE(exceptions_are_caught_inside_tasks)
{
    int caught = 0;
    for (int i = 0; i < 20; i++) {
#pragma omp task shared(caught)
        try {
            throw std::runtime_error("outer");
        } catch (const std::runtime_error &) {
#pragma omp task shared(caught)
            try {
                throw std::logic_error("inner");
            } catch (const std::logic_error &) {
                bump(caught);
            }
#pragma omp taskwait
            bump(caught);
        }
    }
#pragma omp taskwait
    require(caught == 40);
}

CASE_IN_SINGLE(cancellation_leaks_no_copy)
{
    int ran = 0;
#pragma omp taskgroup
    for (int i = 0; i < 40; i++) {
        tracked object(i);
#pragma omp task firstprivate(object) shared(ran) depend(inout : ran)
        {
#pragma omp cancel taskgroup if (object.get() == 5)
            ran++;
        }
    }
    require(alive == 0 && ran == 5);
}

// The clauses as C++ writes them: on references, members and elements, in templates and lambdas.
#include "cases.h"

#include <array>
#include <vector>

namespace
{

// It fails if a step comes out of turn, or overlaps another.
template <class T>
struct counter {
    void step_from(T before)
    {
        require(peek(value) == before);
        linger();
        require(bump(value) == before + 1);
    }
    void spawn_step_from(T before)
    {
#pragma omp task depend(inout : this->value) untied mergeable
        step_from(before);
    }
    void spawn_step_in_any_order()
    {
#pragma omp task depend(mutexinoutset : this->value)
        step_from(peek(value));
    }

    T value = 0;
};

template <class Body>
void spawn_with(omp_depend_t &object, Body body)
{
#pragma omp task depend(depobj : object)
    body();
}

} // namespace

CASE_IN_SINGLE(a_member_and_a_reference_to_it_are_one_address)
{
    counter<long> steps;
    long &value = steps.value;
    steps.spawn_step_from(0);
    for (int i = 0; i < 4; i++) steps.spawn_step_in_any_order();
#pragma omp task depend(in : value) shared(value)
    require(value == 5);
    steps.spawn_step_from(5);
#pragma omp taskyield
#pragma omp taskwait depend(in : value)
    require(value == 6);
#pragma omp taskwait
}

CASE_IN_SINGLE(lambdas_follow_a_depend_object)
{
    counter<int> steps;
    omp_depend_t object;
#pragma omp depobj(object) depend(inout : steps.value)
    for (int i = 0; i < 5; i++) spawn_with(object, [&steps, i] { steps.step_from(i); });
#pragma omp depobj(object) destroy
    steps.spawn_step_from(5);
#pragma omp taskwait
    require(steps.value == 6);
}

CASE_IN_SINGLE(an_iterator_names_a_vectors_elements)
{
    std::vector<counter<int>> all(12);
    const counter<int> *elements = all.data();
    for (auto &steps : all) steps.spawn_step_from(0);
#pragma omp task depend(iterator(size_t i = 0 : all.size()), in : elements[i].value) shared(all)
    for (auto &steps : all) steps.step_from(1);
    for (auto &steps : all) steps.spawn_step_from(2);
#pragma omp taskwait
    for (const auto &steps : all) require(steps.value == 3);
}

CASE(priorities_order_lambdas)
{
    std::vector<int> order;
#pragma omp parallel num_threads(1)
    for (int priority : {2, 7, 4}) {
        auto body = [&order, priority] { order.push_back(priority); };
#pragma omp task priority(priority)
        body();
    }
    require(order == std::vector<int>({7, 4, 2}));
}

CASE_IN_SINGLE(a_lambda_fulfils_an_event)
{
    counter<int> steps;
    omp_event_handle_t event{};
#pragma omp task detach(event) depend(out : steps.value) shared(steps)
    bump(steps.value);
    steps.spawn_step_from(2);
    auto finish = [&steps, event] {
        linger();
        bump(steps.value);
        omp_fulfill_event(event);
    };
    finish();
#pragma omp taskwait
    require(steps.value == 3);
}

CASE_IN_SINGLE(a_target_region_copies_an_object)
{
    counter<int> steps;
    int &value = steps.value;
    std::array<int, 3> amounts{{1, 2, 3}};
    steps.spawn_step_from(0);
#pragma omp target nowait depend(inout : value) map(tofrom : value) firstprivate(amounts)
    value += amounts[2];
    amounts.fill(0);
    steps.spawn_step_from(4);
#pragma omp taskwait
    require(value == 5);
}

#if __GNUC__ >= 13
CASE_IN_SINGLE(inoutset_all_memory_and_nowait_form_a_chain)
{
    counter<int> steps, last;
    steps.spawn_step_from(0);
    for (int i = 0; i < 3; i++) {
#pragma omp task depend(inoutset : steps.value) shared(steps)
        {
            linger();
            require(bump(steps.value) > 1);
        }
    }
#pragma omp taskwait depend(in : steps.value) depend(out : last.value) nowait
#pragma omp task depend(in : last.value) shared(steps)
    steps.step_from(4);
#pragma omp task depend(inout : omp_all_memory) shared(steps, last)
    last.step_from(steps.value - 5);
    last.spawn_step_from(1);
#pragma omp taskwait
    require(last.value == 2);
}
#endif

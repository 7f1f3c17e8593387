/* Every form of the depend clause. */
#include "cases.h"

static void write_late(int *cell, int before)
{
    require(peek(*cell) == before);
    linger();
    bump(*cell);
}

static void read_late(const int *cell, int expected)
{
    require(peek(*cell) == expected);
    linger();
    require(peek(*cell) == expected);
}

static void add_alone(int *cell)
{
    int before = peek(*cell);
    linger();
    require(bump(*cell) == before + 1);
}

CASE_IN_SINGLE(readers_and_writers_keep_their_order)
{
    int x = 0;
    for (int i = 0; i < 6; i += 2) {
#pragma omp task depend(out : x) shared(x)
        write_late(&x, i);
#pragma omp task depend(inout : x) shared(x) if (i != 2)
        write_late(&x, i + 1);
        for (int reader = 0; reader < 3; reader++) {
#pragma omp task depend(in : x) shared(x) if (reader != 1)
            read_late(&x, i + 2);
        }
    }
#pragma omp taskwait
    require(x == 6);
}

CASE_IN_SINGLE(an_address_may_occur_twice)
{
    int x = 0, *same = &x;
#pragma omp task depend(in : x) depend(out : same[0])
    write_late(same, 0);
#pragma omp task depend(in : x, same[0])
    read_late(same, 1);
#pragma omp task depend(out : x, same[0])
    write_late(same, 1);
#pragma omp task depend(mutexinoutset : x, same[0])
    write_late(same, 2);
#pragma omp task depend(mutexinoutset : x) depend(in : same[0])
    write_late(same, 3);
#pragma omp task depend(mutexinoutset : x) depend(out : same[0])
    write_late(same, 4);
#pragma omp task depend(mutexinoutset : x)
    write_late(same, 5);
#pragma omp taskwait
    require(x == 6);
}

CASE_IN_SINGLE(any_number_serves_as_an_address)
{
    static const uintptr_t numbers[] = {0, 1, 2, UINTPTR_MAX / 2, UINTPTR_MAX / 2 + 1, UINTPTR_MAX};
    int cells[6] = {0};
    for (int step = 0; step < 2; step++) {
        for (int i = 0; i < 6; i++) {
            const char *address = (const char *)numbers[i];
#pragma omp task depend(out : address[0]) shared(cells)
            write_late(&cells[i], step);
#pragma omp task depend(in : address[0]) shared(cells)
            read_late(&cells[i], step + 1);
        }
    }
#pragma omp taskwait
}

CASE_IN_SINGLE(neighbouring_bytes_and_readers_do_not_wait)
{
    char bytes[3];
    int arrived = 0, size = omp_get_num_threads() > 1 ? 2 : 1;
    for (int i = 0; i < size; i++) {
#pragma omp task depend(out : bytes[i]) depend(in : bytes[2]) shared(arrived)
        {
            bump(arrived);
            spin_until(peek(arrived) == size);
        }
    }
#pragma omp taskwait
    require(arrived == size);
}

CASE_IN_SINGLE(only_siblings_depend_on_each_other)
{
    int x = 0;
    for (int i = 0; i < 4; i += 2) {
#pragma omp task depend(inout : x) shared(x)
        {
#pragma omp task depend(inout : x) shared(x)
            write_late(&x, i);
#pragma omp task depend(inout : x) shared(x)
            write_late(&x, i + 1);
#pragma omp taskwait
        }
    }
#pragma omp taskwait
    require(x == 4);
}

CASE_IN_SINGLE(mutexinoutset_excludes)
{
    int cells[3] = {0};
#pragma omp task depend(out : cells[0], cells[1], cells[2]) shared(cells)
    read_late(&cells[0], 0);
    for (int i = 0; i < 12; i++) {
        int *a = &cells[i % 3], *b = &cells[(i + 1) % 3];
#pragma omp task depend(mutexinoutset : a[0], b[0]) if (i != 7)
        {
            add_alone(a);
            add_alone(b);
        }
    }
#pragma omp task depend(in : cells[1]) shared(cells)
    read_late(&cells[1], 8);
#pragma omp taskwait
}

CASE_IN_SINGLE(depend_objects_hold_a_kind_and_an_address)
{
    int x = 0, y = 0;
    omp_depend_t object;
#pragma omp depobj(object) depend(out : x)
#pragma omp task depend(depobj : object) shared(x)
    write_late(&x, 0);
#pragma omp depobj(object) update(in)
#pragma omp task depend(depobj : object) depend(out : y) shared(x, y)
    {
        read_late(&x, 1);
        y = 1;
    }
#pragma omp depobj(object) update(mutexinoutset)
    for (int i = 0; i < 3; i++) {
#pragma omp task depend(depobj : object) shared(x)
        add_alone(&x);
    }
#pragma omp depobj(object) update(inout)
#pragma omp task depend(depobj : object) depend(in : y) shared(x, y)
    write_late(&x, 3 + y);
#pragma omp depobj(object) destroy
#pragma omp taskwait
    require(x == 5);
}

CASE_IN_SINGLE(iterators_give_any_number_of_addresses)
{
    enum { MOST = 5000 };
    int *cells = calloc(MOST, sizeof *cells), step = 0;
    for (int count = 0; count <= MOST; count = count < 20 ? count + 1 : count * 250, step++) {
#pragma omp task depend(iterator(i = 0 : count), out : cells[i])
        for (int i = 0; i < count; i++) cells[i] = step;
#pragma omp task depend(iterator(i = count - 1 : -1 : -3), in : cells[i])
        for (int i = count - 1; i >= 0; i -= 3) require(cells[i] == step);
    }
#pragma omp taskwait
    require(cells[MOST - 1] == step - 1);
    free(cells);
}

CASE_IN_SINGLE(taskwait_with_depend_waits_for_predecessors)
{
    int x = 0, read = 0;
#pragma omp taskwait depend(in : x)
#pragma omp task depend(out : x) shared(x)
    write_late(&x, 0);
#pragma omp taskwait depend(in : x)
    require(x == 1);
#pragma omp task depend(in : x) shared(read)
    write_late(&read, 0);
#pragma omp taskwait depend(out : x)
    require(read == 1);
#pragma omp task depend(mutexinoutset : x) shared(x)
    write_late(&x, 1);
#pragma omp taskwait depend(in : x)
    require(x == 2);
}

CASE_IN_SINGLE(taskgroup_waits_for_predecessors_outside_it)
{
    int x = 0;
#pragma omp task depend(out : x) shared(x)
    write_late(&x, 0);
#pragma omp taskgroup
#pragma omp task depend(inout : x) shared(x)
    write_late(&x, 1);
    require(x == 2);
}

CASE_IN_SINGLE(a_wavefront_larger_than_any_window)
{
    enum { SIDE = 80 };
    static unsigned grid[SIDE][SIDE], row[SIDE];
    for (int i = 0; i < SIDE; i++) grid[0][i] = grid[i][0] = row[i] = 1;
    for (int i = 1; i < SIDE; i++) {
        for (int j = 1; j < SIDE; j++) {
            row[j] += row[j - 1];
            grid[i][j] = 0;
#pragma omp task depend(in : grid[i - 1][j], grid[i][j - 1]) depend(out : grid[i][j])
            grid[i][j] = grid[i - 1][j] + grid[i][j - 1];
        }
    }
#pragma omp taskwait
    require(grid[SIDE - 1][SIDE - 1] == row[SIDE - 1]);
}

#if __GNUC__ >= 13
CASE_IN_SINGLE(inoutset_is_ordered_only_with_other_kinds)
{
    int x = 0, arrived = 0, size = omp_get_num_threads() > 1 ? 2 : 1;
    for (int step = 0; step < 2; step++) {
#pragma omp task depend(in : x) shared(x)
        read_late(&x, step * (size + 1));
        for (int i = 0; i < size; i++) {
#pragma omp task depend(inoutset : x) shared(x, arrived)
            {
                bump(arrived);
                spin_until(peek(arrived) == (step + 1) * size);
                bump(x);
            }
        }
#pragma omp task depend(mutexinoutset : x) shared(x)
        write_late(&x, step * (size + 1) + size);
    }
#pragma omp taskwait
}

CASE_IN_SINGLE(all_memory_follows_and_precedes_every_dependence)
{
    int x = 0, y = 0;
    omp_depend_t everything;
#pragma omp depobj(everything) depend(inout : omp_all_memory)
#pragma omp task depend(in : x) shared(x)
    read_late(&x, 0);
#pragma omp task depend(mutexinoutset : y) shared(y)
    write_late(&y, 0);
#pragma omp task depend(out : omp_all_memory) depend(in : x) shared(x, y)
    write_late(&x, y - 1);
#pragma omp task depend(depobj : everything) shared(x)
    write_late(&x, 1);
#pragma omp task depend(inoutset : y) shared(x)
    write_late(&x, 2);
#pragma omp taskwait depend(inout : omp_all_memory)
    require(x == 3);
}

CASE_IN_SINGLE(taskwait_with_nowait_joins_dependences)
{
    int x = 0, y = 0, has_gone_on = 0;
#pragma omp task depend(out : x) shared(x, has_gone_on)
    {
        spin_until(peek(has_gone_on));
        write_late(&x, 0);
    }
#pragma omp taskwait depend(in : x) depend(out : y) nowait
#pragma omp task depend(in : y) shared(x)
    write_late(&x, 1);
    bump(has_gone_on);
#pragma omp taskwait
    require(x == 2);
}
#endif

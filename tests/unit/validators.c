/* Each validator accepts a sound structure, and names the damage that is done to it. */
#include "runtime/graph/insert.h"
#include "runtime/graph/validate.h"
#include "runtime/memory/validate.h"
#include "support.h"

static struct context context;

static struct task *task_insert(weft_item access)
{
    static weft_kernel kernel;
    struct request request = {.kernel = &kernel, .items = &access, .count = 1};
    bool ready;
    assert_ok(request_scan(&request));
    request.places = WEFT_PLACE_CPU;
    ck_assert(graph_consult(&context, &context.parent_submitter, &request));
    return graph_insert(&context, &context.parent_submitter, &request, &ready);
}

START_TEST(damage_to_the_graph_is_named)
{
    static long cells[4];
    context_init(&context);
    struct task *first = task_insert(weft_out(cells, 1)), *second = task_insert(weft_in(cells, 4));
    struct region *cell = container_of(first->accesses->shape, struct region, entry.shape);
    ck_assert_ptr_null(graph_find_fault(&context));

#define ASSERT_NAMED(field, damaged, fragment)                 \
    do {                                                       \
        __typeof__(field) sound = (field);                     \
        (field) = (damaged);                                   \
        const char *fault = graph_find_fault(&context);        \
        assert_contains(fault ? fault : "no fault", fragment); \
        (field) = sound;                                       \
    } while (0)
    ASSERT_NAMED(context.free_slots.count, 0, "neither free nor in use");
    ASSERT_NAMED(context.oldest, context.issued.at[1], "out of order");
    ASSERT_NAMED(first->context, NULL, "lost its slot");
    ASSERT_NAMED(first->successors[0], first, "a later sibling");
    ASSERT_NAMED(second->context, NULL, "a later sibling");
    ASSERT_NAMED(second->weight, 5, "the load");
    ASSERT_NAMED(cell->entry.shape.base, 64, "cannot be found");
    ASSERT_NAMED(cell->own_roles, 0, "no access would look at");
    ASSERT_NAMED(cell->own[ROLE_WRITER].count, 2, "own tasks are out of order");
    ASSERT_NAMED(cell->written, false, "not marked so");
    ASSERT_NAMED(cell->links[0].larger, cell, "a larger region");
    ASSERT_NAMED(cell->link_count, 0, "is missing");
}
END_TEST

START_TEST(damage_to_the_directory_is_named)
{
    const uintptr_t fetching = (uintptr_t)1 << 32;
    static struct shape_map pieces;
    static struct shape_index downloads;
    static struct index_entry download, overlapping;
    download.shape = shape_interval(64, 128);
    overlapping.shape = shape_interval(96, 160);
    ck_assert(map_assign(&pieces, &download.shape, WEFT_PLACE_DEVICE(0) | fetching));
    assert_contains(directory_find_fault(&pieces, &downloads, fetching), "no download brings them");
    ck_assert(index_insert(&downloads, &download));
    ck_assert_ptr_null(directory_find_fault(&pieces, &downloads, fetching));

    map_piece(&pieces, 0)->value |= SPACE_HOST;
    assert_contains(directory_find_fault(&pieces, &downloads, fetching), "that the host has");
    ck_assert(index_insert(&pieces.index, &overlapping));
    assert_contains(directory_find_fault(&pieces, &downloads, fetching), "listed twice");
    index_remove(&pieces.index, &overlapping);
    ck_assert(index_insert(&downloads, &overlapping));
    assert_contains(directory_find_fault(&pieces, &downloads, fetching), "two downloads");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("validators");
    TCase *tcase = suite_add_case(suite, "validators");
    tcase_add_test(tcase, damage_to_the_graph_is_named);
    tcase_add_test(tcase, damage_to_the_directory_is_named);
    return suite;
}

/* Shape arithmetic, the index and the map, against the same done byte by byte. */
#include "runtime/shape/map.h"
#include "universe.h"

#include <string.h>

struct painter {
    struct shape_sink sink;
    unsigned char bytes[UNIVERSE];
    size_t parts;
};

enum { OUTSIDE = 1, INSIDE = 16 };

static bool painter_take(struct shape_sink *sink, const struct shape *part, bool inside)
{
    struct painter *painter = container_of(sink, struct painter, sink);
    struct shape normal = shape_normal(*part);
    if (memcmp(&normal, part, sizeof normal) != 0) ck_abort_msg("a part is not in normal form");
    paint(painter->bytes, part, inside ? INSIDE : OUTSIDE);
    painter->parts++;
    return true;
}

START_TEST(split_partitions_exactly)
{
    for (int round = 0; round < 20000; round++) {
        struct shape box = random_box(), shape = shape_normal(box), knife = random_shape();
        unsigned char cut[UNIVERSE] = {0}, expected[UNIVERSE] = {0};
        size_t shared = 0;
        paint(cut, &knife, 1);
        for (size_t i = 0; i < shape_bytes(&box); i++) {
            size_t at = shape_byte(&box, i);
            expected[at] = cut[at] ? INSIDE : OUTSIDE;
            shared += cut[at];
        }
        struct painter painter = {.sink = {painter_take}};
        if (!shape_split(&shape, &knife, &painter.sink) || memcmp(painter.bytes, expected, UNIVERSE) != 0 ||
            shape_overlaps(&shape, &knife) != (shared > 0) ||
            shape_contains(&knife, &shape) != (shared == shape_bytes(&box)))
            ck_abort_msg("round %d", round);
    }
}
END_TEST

static bool counter_take(struct shape_sink *sink, const struct shape *part, bool inside)
{
    (void)part;
    (void)inside;
    return ++container_of(sink, struct painter, sink)->parts < 100;
}

START_TEST(boxes_of_one_grid_split_into_few_parts)
{
    const size_t n = 1000;
    const struct shape shapes[] = {
        shape_interval(64, 64 + n * n * n),
        {64 + 5 * n * n + 7 * n + 3, 500, 600, n, 700, n * n},
        {64 + 300 * n * n + 300 * n + 300, 500, 500, n, 500, n * n},
        {64 + 17, 400, n * 900, n, 1, 0},
        {64 + 400 * n, 20 * n, 900, n * n, 1, 0},
    };
    for (size_t a = 0; a < array_length(shapes); a++) {
        for (size_t b = 0; b < array_length(shapes); b++) {
            struct painter counter = {.sink = {counter_take}};
            ck_assert_msg(shape_split(&shapes[a], &shapes[b], &counter.sink), "%zu by %zu", a, b);
        }
    }
}
END_TEST

START_TEST(the_index_finds_each_overlap_once)
{
    static struct index_entry entries[600];
    static bool present[array_length(entries)];
    struct shape_index index = {0};
    for (int round = 0; round < 12000; round++) {
        size_t toggled = pick(array_length(entries));
        if (present[toggled]) {
            index_remove(&index, &entries[toggled]);
        } else {
            entries[toggled].shape = random_shape();
            ck_assert(index_insert(&index, &entries[toggled]));
        }
        present[toggled] = !present[toggled];
        /* Entries are filed by searches, so some come and go between two. */
        if (pick(2)) continue;

        struct shape query = random_shape();
        int found[array_length(entries)] = {0};
        for (size_t i = 0, hits = index_search(&index, &query); i < hits; i++)
            found[index.hits.at[i] - entries]++;
        for (size_t i = 0; i < array_length(entries); i++)
            if (found[i] != (present[i] && shape_overlaps(&entries[i].shape, &query)))
                ck_abort_msg("round %d", round);
    }
    index_free(&index);
}
END_TEST

START_TEST(shapes_in_rising_order_are_not_filed)
{
    static struct index_entry entries[100];
    struct shape_index index = {0};
    for (size_t i = 0; i < array_length(entries); i++) {
        entries[i].shape = shape_interval(8 * i, 8 * i + 8);
        ck_assert_uint_eq(index_search(&index, &entries[i].shape), 0);
        ck_assert(index_insert(&index, &entries[i]));
    }
    ck_assert_uint_eq(index.filed + index.effort, 0);
    ck_assert_uint_eq(index_search(&index, &entries[50].shape), 1);
    ck_assert_uint_eq(index.filed, array_length(entries));
    index_free(&index);
}
END_TEST

START_TEST(finding_a_tile_looks_at_few_others)
{
    enum { TILES = 200, SIDE = 24, PITCH = TILES * SIDE };
    struct index_entry *tiles = calloc((size_t)TILES * TILES, sizeof *tiles);
    struct shape_index index = {0};
    size_t hits = 0;
    for (size_t i = 0; i < (size_t)TILES * TILES; i++) {
        tiles[i].shape =
            (struct shape){1000 + i / TILES * SIDE * PITCH + i % TILES * SIDE, SIDE, SIDE, PITCH, 1, 0};
        if (!index_insert(&index, &tiles[i])) ck_abort();
    }
    for (size_t i = 0; i < (size_t)TILES * TILES; i++) hits += index_search(&index, &tiles[i].shape);
    ck_assert_uint_eq(hits, (size_t)TILES * TILES);
    ck_assert_uint_lt(index.effort, 30 * hits);
    index_free(&index);
    free(tiles);
}
END_TEST

/* Boxes and faces of a grid that starts anywhere, so that some wrap round a row or a plane. */
START_TEST(finding_a_box_looks_at_few_others)
{
    enum { SIDE = 8, PITCH = 301, PLANE = 297 * PITCH, BOXES = 20000 };
    static struct index_entry boxes[BOXES];
    struct shape_index index = {0};
    for (size_t i = 0; i < BOXES; i++) {
        size_t sides[3] = {SIDE, SIDE, SIDE};
        if (i % 4 == 3) sides[pick(3)] = 1;
        boxes[i].shape = shape_normal(
            (struct shape){pick((size_t)40 * PLANE), sides[0], sides[1], PITCH, sides[2], PLANE});
        if (!index_insert(&index, &boxes[i])) ck_abort();
    }
    enum { SEARCHES = 40 };
    for (size_t i = 0; i < SEARCHES; i++) {
        size_t overlaps = 0;
        for (size_t j = 0; j < BOXES; j++)
            overlaps += shape_common_bytes(&boxes[i].shape, &boxes[j].shape) > 0;
        ck_assert_uint_eq(index_search(&index, &boxes[i].shape), overlaps);
    }
    ck_assert_uint_lt(index.effort, (size_t)200 * SEARCHES);
    index_free(&index);
}
END_TEST

START_TEST(thin_halos_do_not_slow_the_search_for_a_tile)
{
    enum { PITCH = 1 << 17, HALO = 64, ROWS = 32, BANDS = 200 };
    static struct index_entry halos[BANDS][2];
    struct shape_index index = {0};
    for (size_t band = 0; band < BANDS; band++) {
        for (size_t side = 0; side < 2; side++) {
            halos[band][side].shape =
                (struct shape){band * ROWS * PITCH + side * (PITCH - HALO), HALO, ROWS, PITCH, 1, 0};
            ck_assert(index_insert(&index, &halos[band][side]));
        }
    }
    for (size_t band = 0; band < BANDS; band++)
        ck_assert_uint_eq(
            index_search(&index, &(struct shape){band * ROWS * PITCH, PITCH / 4, ROWS, PITCH, 1, 0}), 1);
    ck_assert_uint_lt(index.effort, (size_t)20 * BANDS);
    index_free(&index);
}
END_TEST

START_TEST(the_map_keeps_a_value_for_each_byte)
{
    struct shape_map map = {0};
    unsigned char expected[UNIVERSE] = {0};
    for (int round = 0; round < 3000; round++) {
        struct shape shape = random_shape();
        size_t action = pick(3), carved = 0;
        unsigned char value = (unsigned char)(1 + pick(200)), actual[UNIVERSE] = {0};
        ck_assert(action == 0   ? map_assign(&map, &shape, value) != NULL
                  : action == 1 ? map_erase(&map, &shape)
                                : map_cover(&map, &shape, value));
        for (size_t i = 0; i < shape_bytes(&shape); i++) {
            unsigned char *byte = &expected[shape_byte(&shape, i)];
            if (action < 2 || *byte == 0) *byte = action == 1 ? 0 : value;
        }
        for (size_t i = 0; action == 2 && i < map.carved.count; i++)
            carved += shape_bytes(&map.carved.at[i]->entry.shape);
        for (size_t i = 0; i < map_count(&map); i++)
            paint(actual, &map_piece(&map, i)->entry.shape, (unsigned char)map_piece(&map, i)->value);
        if (memcmp(actual, expected, UNIVERSE) != 0 || (action == 2 && carved != shape_bytes(&shape)))
            ck_abort_msg("round %d", round);
    }
    map_free(&map);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("shapes");
    TCase *tcase = suite_add_case(suite, "shapes");
    tcase_add_test(tcase, split_partitions_exactly);
    tcase_add_test(tcase, boxes_of_one_grid_split_into_few_parts);
    tcase_add_test(tcase, the_index_finds_each_overlap_once);
    tcase_add_test(tcase, shapes_in_rising_order_are_not_filed);
    tcase_add_test(tcase, finding_a_tile_looks_at_few_others);
    tcase_add_test(tcase, finding_a_box_looks_at_few_others);
    tcase_add_test(tcase, thin_halos_do_not_slow_the_search_for_a_tile);
    tcase_add_test(tcase, the_map_keeps_a_value_for_each_byte);
    return suite;
}

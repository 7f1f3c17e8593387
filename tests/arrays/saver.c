/* For saver.sh.
 *
 * usage: arrays-saver FOLDER                   prints what the newest checkpoint holds
 *        arrays-saver FOLDER VALUE STATUS      saves, and leaves main with that status and no wait
 *        arrays-saver FOLDER VALUE STATUS CUE  saves and waits, but rank 0 first reads the pipe CUE to its
 * end; with the status "stay" it does so afterwards */
#include <require.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/arrays.h>

enum { COUNT = 8 };

static void cue_await(const char *path)
{
    FILE *cue = weft_rank() == 0 ? fopen(path, "r") : NULL;
    while (cue && fgetc(cue) != EOF) continue;
    if (cue) fclose(cue);
}

static void copy_cpu(void *const *arg)
{
    weft_arg(arg, 0, long) = weft_arg(arg, 1, long);
}

/* Saves a step that a task computes from a local variable. Both are overwritten before the process exits. */
static void save(const char *folder, weft_array *a, long value)
{
    static weft_kernel copy = {.name = "copy", .cpu = copy_cpu};
    static long step;
    weft_task(&copy, weft_out(&step, 1), weft_in(&value, 1), weft_priority(1));
    require_ok(weft_checkpoint_save(folder, weft_whole(a), weft_in(&step, 1)));
    *(volatile long *)&value = step = -1;
}

int main(int argc, char **argv)
{
    long value = argc > 3 ? strtol(argv[2], NULL, 10) : 0, step = value, all[COUNT];
    weft_array *a = weft_array_create(
        &(weft_layout){.element = sizeof value, .size = {COUNT}, .piece = {COUNT / 2}, .fill = &value});
    require(argc > 1 && a);
    if (argc > 3) {
        bool stays = strcmp(argv[3], "stay") == 0;
        if (argc > 4 && !stays) cue_await(argv[4]);
        save(argv[1], a, value);
        if (!stays) weft_array_destroy(a);
        if (argc == 4) return (int)strtol(argv[3], NULL, 10);
        int status = weft_wait();
        if (stays) cue_await(argv[4]);
        if (stays) weft_array_destroy(a);
        return status != WEFT_OK;
    }
    require(weft_checkpoint_restore(argv[1], weft_whole(a), weft_out(&step, 1)) == 1);
    weft_array_gather(a, weft_out(all, COUNT), 0);
    weft_array_destroy(a);
    require_ok(weft_wait());
    if (weft_rank() == 0) printf("%ld %ld %ld\n", step, all[0], all[COUNT - 1]);
    return EXIT_SUCCESS;
}

#include "problem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "simulation/console.h"

enum { PROBLEM = 256, CELLS, BLOCK, WAVES, TIME, STEPS, OUTPUT, FRAMES };
enum { MOST_CELLS = 1 << 16, MOST_WAVES = 64, MOST_STEPS = 1 << 30 };

static const char *const names[] = {"sparks", "diffusion", NULL};

static const struct argp_option table[] = {
    {"problem", PROBLEM, "NAME", 0,
     "sparks (the default), or diffusion: a cosine that fades, with no reactions", 0},
    {"cells", CELLS, "N|X,Y,Z", 0, "voxels of 30 nm along each side (64)", 0},
    {"block", BLOCK, "N|Y,Z", 0, "rows and planes of a task's block", 0},
    {"waves", WAVES, "N", 0, "steps that a block takes in a row (16, or 1 with devices or ranks)", 0},
    {"time", TIME, "MS", 0, "when to stop, to the nearest step", 0},
    {"steps", STEPS, "N", 0, "or after how many steps (1000)", 0},
    {"output", OUTPUT, "FOLDER", 0, "write PNG pictures of free calcium, and VTK files", 0},
    {"frames", FRAMES, "N", 0, "how many of those follow the first (1)", 0},
    {0}};

static void sides_parse(const struct argp_state *parser, const char *name, char *text, int *sides, int most)
{
    int count = 0;
    while (text && count < most)
        sides[count++] = (int)option_count(parser, name, strsep(&text, ","), 1, MOST_CELLS);
    if (text || (count > 1 && count < most)) argp_error(parser, "%s takes 1 number or %d", name, most);
    while (count < most) sides[count++] = sides[0];
}

static long steps_parse(const struct argp_state *parser, const char *time)
{
    double steps = option_time(parser, time) / STEP;
    if (steps > MOST_STEPS) argp_error(parser, "--time %s needs over %d steps", time, MOST_STEPS);
    return lround(steps);
}

static error_t option_take(int key, char *text, struct argp_state *parser)
{
    problem *self = parser->input;
    switch (key) {
    case PROBLEM:
        self->kind = option_problem(parser, text, names);
        break;
    case CELLS:
        sides_parse(parser, "--cells", text, self->size, 3);
        break;
    case BLOCK:
        sides_parse(parser, "--block", text, self->block, 2);
        break;
    case WAVES:
        self->waves = (int)option_count(parser, "--waves", text, 1, MOST_WAVES);
        break;
    case TIME:
        self->steps = steps_parse(parser, text);
        break;
    case STEPS:
        self->steps = option_count(parser, "--steps", text, 0, MOST_STEPS);
        break;
    case OUTPUT:
        self->output = text;
        break;
    case FRAMES:
        self->frames = option_count(parser, "--frames", text, 1, 9999);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

problem problem_parse(int argc, char **argv)
{
    static const struct argp parser = {
        .options = table,
        .parser = option_take,
        .doc = "Simulates calcium sparks in three dimensions, alone or under mpiexec.\v"
               "Example:\n"
               "  calcium --cells 96 --time 1 --output sparks --frames 10"};
    problem self = {.size = {64, 64, 64}, .steps = 1000, .frames = 1};
    argp_parse(&parser, argc, argv, 0, NULL, &self);
    return self;
}

/* Buffers start in equilibrium. */
static double field_at_rest(int f)
{
    const double calcium = 0.14;
    if (f < CALMODULIN) return f == FREE ? calcium : 1300;
    return model[f].total * calcium / (calcium + model[f].off / model[f].on);
}

static double half_wave(int coordinate, int size)
{
    return cos(M_PI * (coordinate + 0.5) / size);
}

void problem_fill(const problem *self, int h, int d, block at, int rows, int ld, double values[][rows][ld])
{
    int w = self->size[0];
    for (int z = 0; z < d; z++) {
        for (int y = 0; y < h; y++) {
            double height = 0.5 * half_wave(at.z + z, at.nz) * half_wave(at.y + y, at.ny);
            for (int x = 0; x < w; x++) {
                double scale = self->kind == DIFFUSION ? 1 + height * half_wave(x, w) : 1;
                for (int f = 0; f < FIELDS; f++) values[z][y][f * w + x] = scale * field_at_rest(f);
            }
        }
    }
}

void problem_report(const problem *self, const char *when, const double totals[FIELDS])
{
    double count = problem_voxels(self), bound = 0;
    for (int b = CALMODULIN; b < FIELDS; b++) bound += totals[b];
    printf("%s: free %.15g, bound %.15g, store %.15g, total %.15g\n", when, totals[FREE] / count,
           bound / count, totals[STORE] / count,
           ((1 - STORE_SHARE) * (totals[FREE] + bound) + STORE_SHARE * totals[STORE]) / count);
}

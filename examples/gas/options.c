#include "options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "simulation/console.h"

enum { PROBLEM = 256, LEFT, RIGHT, TIME, CELLS, ROWS, BLOCK, CSV, OUTPUT, FRAMES, CHECKPOINT, SAVE_EVERY };
enum { MOST_CELLS = 1 << 28 };

static const char *const names[] = {"tube", "wave", "blast", "kelvin-helmholtz", NULL};
static const struct {
    long cells;
    double end;
} usual[] = {{1000, 0.25}, {1000, 1}, {256, 0.3}, {256, 1.5}};

static const struct argp_option table[] = {
    {"problem", PROBLEM, "NAME", 0, "tube (the default), wave, blast or kelvin-helmholtz", 0},
    {"left", LEFT, "RHO,U,P", 0, "the tube's gas below x = 0.5 (1,0,1)", 0},
    {"right", RIGHT, "RHO,U,P", 0, "and above it (0.125,0,0.1)", 0},
    {"time", TIME, "T", 0, "when to stop", 0},
    {"cells", CELLS, "N", 0, "cells along x, from 0 to 1", 0},
    {"rows", ROWS, "N", 0, "cells along y (1 for a tube or wave, or else as along x)", 0},
    {"block", BLOCK, "N", 0, "cells along each side of a task's block", 0},
    {"csv", CSV, "FILE", 0, "write x,rho,u,p at the end, along the middle row", 0},
    {"output", OUTPUT, "FOLDER", 0, "write PNG pictures of the density, and VTK files", 0},
    {"frames", FRAMES, "N", 0, "how many of those follow the first (1)", 0},
    {"checkpoint", CHECKPOINT, "FOLDER", 0, "save there, and go on from what is there", 0},
    {"save-every", SAVE_EVERY, "N", 0, "steps between checkpoints (1000)", 0},
    {0}};

static state state_parse(const struct argp_state *parser, const char *name, const char *text)
{
    double v[3];
    const char *at = text;
    for (int i = 0; i < 3; i++) {
        char *end;
        v[i] = strtod(at, &end);
        const char *next = end + strspn(end, " \t");
        if (end == at || !isfinite(v[i]) || *next != (i < 2 ? ',' : '\0'))
            argp_error(parser, "%s takes three finite numbers, RHO,U,P, not \"%s\"", name, text);
        at = next + 1;
    }
    state s = {v[0], v[1], 0, v[2]};
    if (s.rho <= 0) argp_error(parser, "%s has the density %g, and that must be positive", name, s.rho);
    if (s.p <= 0) argp_error(parser, "%s has the pressure %g, and that must be positive", name, s.p);
    if (!(fabs(state_of(cell_of(s)).p - s.p) < 1e-3 * s.p))
        argp_error(parser, "%s has a pressure that is lost in the rounding of its energy", name);
    return s;
}

static void problem_complete(const struct argp_state *parser, problem *what)
{
    if (what->kind != TUBE && (what->left.rho > 0 || what->right.rho > 0))
        argp_error(parser, "--left and --right are for a tube");
    if (what->left.rho == 0) what->left = (state){1, 0, 0, 1};
    if (what->right.rho == 0) what->right = (state){0.125, 0, 0, 0.1};
    if (what->end < 0) what->end = usual[what->kind].end;
    if (!what->size[0]) what->size[0] = usual[what->kind].cells;
    if (!what->size[1]) what->size[1] = what->kind == TUBE || what->kind == WAVE ? 1 : what->size[0];
}

static error_t option_take(int key, char *text, struct argp_state *parser)
{
    options *self = parser->input;
    problem *what = &self->what;
    switch (key) {
    case PROBLEM:
        what->kind = option_problem(parser, text, names);
        break;
    case LEFT:
        what->left = state_parse(parser, "--left", text);
        break;
    case RIGHT:
        what->right = state_parse(parser, "--right", text);
        break;
    case TIME:
        what->end = option_time(parser, text);
        break;
    case CELLS:
        what->size[0] = option_count(parser, "--cells", text, HALO, MOST_CELLS);
        break;
    case ROWS:
        what->size[1] = option_count(parser, "--rows", text, 1, MOST_CELLS);
        break;
    case BLOCK:
        self->block = option_count(parser, "--block", text, 1, MOST_CELLS);
        break;
    case CSV:
        self->csv = text;
        break;
    case OUTPUT:
        self->output = text;
        break;
    case FRAMES:
        what->frames = option_count(parser, "--frames", text, 1, 9999);
        break;
    case CHECKPOINT:
        self->checkpoint = text;
        break;
    case SAVE_EVERY:
        self->save_every = option_count(parser, "--save-every", text, 1, 1L << 40);
        break;
    case ARGP_KEY_END:
        problem_complete(parser, what);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

options options_parse(int argc, char **argv)
{
    static const struct argp parser = {
        .options = table,
        .parser = option_take,
        .doc = "Solves the Euler equations for a gas with gamma 1.4, alone or under mpiexec.\v"
               "Examples:\n"
               "  gas --left 1,0,1000 --right 1,0,0.01 --time 0.012 --cells 1000 --csv tube.csv\n"
               "  gas --problem kelvin-helmholtz --output swirls --frames 30"};
    options self = {.what = {.frames = 1, .end = -1}, .save_every = 1000};
    argp_parse(&parser, argc, argv, 0, NULL, &self);
    return self;
}

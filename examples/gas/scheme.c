/* The kernels. weftcc makes tasks of them for CPUs and devices, and any other compiler plain functions. */
#include "scheme.h"

#include <math.h>

/* An iteration walks this many cells, so that nearly every slope and flux is computed only once. */
enum { RUN = 32 };

/* Unlike fmin and fmax, these are one instruction. */
static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

/* The monotonized central limiter. */
static inline double slope_of(double behind, double here, double ahead)
{
    double left = 2 * (here - behind), right = 2 * (ahead - here), central = 0.5 * (ahead - behind);
    return greater(0, lesser(central, lesser(left, right))) +
           lesser(0, greater(central, greater(left, right)));
}

static inline state state_add(state s, double factor, state d)
{
    return (state){s.rho + factor * d.rho, s.u + factor * d.u, s.v + factor * d.v, s.p + factor * d.p};
}

static inline cell cell_add(cell c, double factor, cell d)
{
    return (cell){c.mass + factor * d.mass, c.momentum_x + factor * d.momentum_x,
                  c.momentum_y + factor * d.momentum_y, c.energy + factor * d.energy};
}

/* Swaps the directions, so that every sweep can take itself to be along x. */
static inline cell cell_turn(cell c, int up)
{
    return (cell){c.mass, up ? c.momentum_y : c.momentum_x, up ? c.momentum_x : c.momentum_y, c.energy};
}

static inline bool cell_is_physical(cell c)
{
    return c.mass > 0 && 2 * c.energy > (c.momentum_x * c.momentum_x + c.momentum_y * c.momentum_y) / c.mass;
}

typedef struct faces {
    state left, right;
} faces;

/* The states at a cell's two faces half a step later. Next to a vacuum it falls back to first order. */
static inline faces faces_predict(state behind, state s, state ahead, double ratio)
{
    state d = {slope_of(behind.rho, s.rho, ahead.rho), slope_of(behind.u, s.u, ahead.u),
               slope_of(behind.v, s.v, ahead.v), slope_of(behind.p, s.p, ahead.p)};
    state drift = {s.u * d.rho + s.rho * d.u, s.u * d.u + d.p / s.rho, s.u * d.v,
                   s.u * d.p + GAMMA * s.p * d.u};
    state middle = state_add(s, -0.5 * ratio, drift);
    if (middle.rho <= 0.5 * fabs(d.rho) || middle.p <= 0.5 * fabs(d.p)) return (faces){s, s};
    return (faces){state_add(middle, -0.5, d), state_add(middle, 0.5, d)};
}

typedef struct crossing {
    cell flux;
    double speed;
} crossing;

/* HLLC: two outer waves with a contact between them. */
static inline crossing crossing_solve(state l, state r)
{
    double sound_l = sqrt(GAMMA * l.p / l.rho), sound_r = sqrt(GAMMA * r.p / r.rho);
    double wave_l = lesser(l.u - sound_l, r.u - sound_r), wave_r = greater(l.u + sound_l, r.u + sound_r);
    double swept_l = l.rho * (wave_l - l.u), swept_r = r.rho * (wave_r - r.u);
    double contact = (r.p - l.p + swept_l * l.u - swept_r * r.u) / (swept_l - swept_r);

    bool is_left = contact >= 0;
    state s = is_left ? l : r;
    double wave = is_left ? wave_l : wave_r, swept = is_left ? swept_l : swept_r;
    cell c = cell_of(s),
         flux = {c.momentum_x, c.momentum_x * s.u + s.p, c.momentum_y * s.u, (c.energy + s.p) * s.u};
    double push = s.p + swept * contact;
    cell jump = {c.mass, c.momentum_x + swept, c.momentum_y, c.energy + push};
    double crossed = is_left ? lesser(wave, 0) : greater(wave, 0);
    return (crossing){cell_add(flux, crossed * (contact - s.u) / (wave - contact), jump),
                      greater(-wave_l, wave_r)};
}

#pragma weft task in(from[HALO - HALO * up:h + 2 * HALO * up][HALO * up:w + 2 * HALO * (1 - up)]) out(to[0:h][0:w]) \
                                                           reduce(max: *speed) device(cpu, opencl)
void block_sweep(int w, int h, int up, ends box, double ratio, int ld, const cell from[][ld], cell to[][ld],
                 double *speed)
{
#pragma weft for collapse(2)
    for (int j = 0; j < (up ? (h + RUN - 1) / RUN : h); j++) {
        for (int i = 0; i < (up ? w : (w + RUN - 1) / RUN); i++) {
            int first = RUN * (up ? j : i), length = up ? h : w,
                past = first + RUN < length ? first + RUN : length;
            state behind = {0}, here = {0}, last_face = {0};
            cell inflow = {0};
            double fastest = 0;
            /* Reading cell k gives the faces of k - 1, the flux behind that, and so the new k - 2. */
            for (int k = first - HALO; k < past + HALO; k++) {
                int at = k < box.first ? 2 * box.first - 1 - k : k >= box.past ? 2 * box.past - 1 - k : k;
                state ahead = state_of(cell_turn(from[HALO + (up ? at : j)][HALO + (up ? i : at)], up));
                if (at != k) ahead.u *= box.bounce;
                if (k >= first) {
                    faces f = faces_predict(behind, here, ahead, ratio);
                    if (k > first) {
                        crossing out = crossing_solve(last_face, f.left);
                        fastest = greater(fastest, out.speed);
                        if (k > first + 1) {
                            int y = up ? k - 2 : j, x = up ? i : k - 2;
                            cell gain = cell_turn(cell_add(inflow, -1, out.flux), up);
                            cell next = cell_add(from[HALO + y][HALO + x], ratio, gain);
                            if (!cell_is_physical(next)) fastest = INFINITY;
                            to[y][x] = next;
                        }
                        inflow = out.flux;
                    }
                    last_face = f.right;
                }
                behind = here;
                here = ahead;
            }
            if (fastest > *speed) *speed = fastest;
        }
    }
}

/* Wide sums, so that their rounding does not hide how well the scheme conserves. */
#pragma weft task in(cells[0:h][0:w]) reduce(+: totals[0:TOTALS])
void block_total(int w, int h, int ld, const cell cells[][ld], double *totals)
{
    long double sum[TOTALS] = {0};
    for (int y = 0; y < h; y++) {
        for (int x = 0; x < w; x++) {
            sum[MASS] += cells[y][x].mass;
            sum[MOMENTUM_X] += cells[y][x].momentum_x;
            sum[MOMENTUM_Y] += cells[y][x].momentum_y;
            sum[ENERGY] += cells[y][x].energy;
        }
    }
    for (int i = 0; i < TOTALS; i++) totals[i] += (double)sum[i];
}

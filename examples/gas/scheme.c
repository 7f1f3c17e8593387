/* The kernels. weftcc makes tasks of them for CPUs and devices, and any other compiler plain functions. */
#include "scheme.h"

#include <math.h>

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

/* A run's states, laid out for the vector unit. */
typedef struct states {
    double rho[RUN + 2 * HALO], u[RUN + 2 * HALO], v[RUN + 2 * HALO], p[RUN + 2 * HALO];
} states;

static inline state states_get(const states *run, int k)
{
    return (state){run->rho[k], run->u[k], run->v[k], run->p[k]};
}

static inline void states_set(states *run, int k, state s)
{
    run->rho[k] = s.rho;
    run->u[k] = s.u;
    run->v[k] = s.v;
    run->p[k] = s.p;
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
    double half = lesser(middle.rho - 0.5 * fabs(d.rho), middle.p - 0.5 * fabs(d.p)) > 0 ? 0.5 : 0;
    middle = state_add(s, -half * ratio, drift);
    return (faces){state_add(middle, -half, d), state_add(middle, half, d)};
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
    state s = {is_left ? l.rho : r.rho, is_left ? l.u : r.u, is_left ? l.v : r.v, is_left ? l.p : r.p};
    double wave = is_left ? wave_l : wave_r, swept = is_left ? swept_l : swept_r;
    cell c = cell_of(s),
         flux = {c.momentum_x, c.momentum_x * s.u + s.p, c.momentum_y * s.u, (c.energy + s.p) * s.u};
    double push = s.p + swept * contact;
    cell jump = {c.mass, c.momentum_x + swept, c.momentum_y, c.energy + push};
    double crossed = is_left ? lesser(wave, 0) : greater(wave, 0);
    return (crossing){cell_add(flux, crossed * (contact - s.u) / (wave - contact), jump),
                      greater(-wave_l, wave_r)};
}

#pragma weft task in(from[HALO - HALO * up:h + 2 * HALO * up][HALO * up:w + 2 * HALO * (1 - up)]) overwrite(to[0:h][0:w]) \
                                                           reduce(max: *speed) device(cpu, opencl)
void block_sweep(int w, int h, int up, ends box, double ratio, int ld, const cell from[][ld], cell to[][ld],
                 double *speed)
{
#pragma weft for collapse(2)
    for (int j = 0; j < (up ? (h + RUN - 1) / RUN : h); j++) {
        for (int i = 0; i < (up ? w : (w + RUN - 1) / RUN); i++) {
            int first = RUN * (up ? j : i), length = up ? h : w,
                past = first + RUN < length ? first + RUN : length;
            int count = past - first;
            states means, left, right;
            for (int k = 0; k < count + 2 * HALO; k++) {
                int at = first - HALO + k;
                int seen = at < box.first   ? 2 * box.first - 1 - at
                           : at >= box.past ? 2 * box.past - 1 - at
                                            : at;
                state s = state_of(cell_turn(from[HALO + (up ? seen : j)][HALO + (up ? i : seen)], up));
                if (seen != at) s.u *= box.bounce;
                states_set(&means, k, s);
            }
            for (int k = 0; k < count + 2; k++) {
                faces f = faces_predict(states_get(&means, k), states_get(&means, k + 1),
                                        states_get(&means, k + 2), ratio);
                states_set(&left, k, f.left);
                states_set(&right, k, f.right);
            }
            cell flux[RUN + 1];
            double speeds[RUN + 1] = {0};
            for (int k = 0; k <= count; k++) {
                crossing c = crossing_solve(states_get(&right, k), states_get(&left, k + 1));
                flux[k] = c.flux;
                speeds[k] = c.speed;
            }
            double fastest = speeds[count];
            for (int k = 0; k < count; k++) {
                int y = up ? first + k : j, x = up ? i : first + k;
                cell gain = cell_turn(cell_add(flux[k], -1, flux[k + 1]), up);
                cell next = cell_add(from[HALO + y][HALO + x], ratio, gain);
                fastest = greater(fastest, cell_is_physical(next) ? speeds[k] : INFINITY);
                to[y][x] = next;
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

#include "pace.h"

#include <math.h>

#include "simulation/console.h"

static const double courant = 0.7, first_courant = 0.1, growth = 1.2, most_steps = 1e10;

pace pace_start(const problem *what, double speeds[LAG])
{
    for (int i = 0; i < LAG; i++) speeds[i] = problem_speed(what);
    return (pace){.dt = first_courant / (double)what->size[0] / problem_speed(what)};
}

void pace_check(const pace *self, double speed)
{
    if (!isfinite(speed))
        console_fail(
            "the gas lost its density or pressure before step %ld, time %g: its states are too extreme",
            self->step, self->time);
}

double pace_advance(pace *self, const problem *what, double speed)
{
    pace_check(self, speed);
    double cells = (double)what->size[0], stable = courant / cells / speed;
    if (what->end - self->time > most_steps * stable)
        console_fail("waves of speed %g need over %g steps to reach time %g", speed, most_steps, what->end);
    double stop = what->end * ((double)(self->frame + 1) / (double)what->frames);
    self->dt = fmin(stable, growth * self->dt);
    double dt = fmin(self->dt, stop - self->time);
    bool arrives = dt == stop - self->time;
    self->time = arrives ? stop : self->time + dt;
    self->frame += arrives;
    self->step++;
    return dt * cells;
}

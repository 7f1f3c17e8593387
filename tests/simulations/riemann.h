/* The exact solution of a shock tube with gamma 1.4. */
#ifndef TEST_SIMULATIONS_RIEMANN_H
#define TEST_SIMULATIONS_RIEMANN_H

typedef struct gas {
    double rho, u, p;
} gas;

/* The gas just left of the contact. */
gas riemann_star(gas left, gas right);

/* The gas at x / t = `speed`. */
gas riemann_sample(gas left, gas right, double speed);

#endif

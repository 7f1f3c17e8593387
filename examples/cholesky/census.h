/* Which processors there are, and how many tasks of each kind they ran. */
#ifndef CHOLESKY_CENSUS_H
#define CHOLESKY_CENSUS_H

#include <stdbool.h>
#include <weft/opencl.h>

enum step { STEP_POTRF, STEP_TRSM, STEP_SYRK, STEP_GEMM, STEP_COUNT };

/* Asks each device that Weft uses what it is. */
void census_open(void);
void census_close(void);

const char *census_device_name(int device);
bool census_device_has_doubles(int device);

/* For tasks to call. */
void census_count_cpu(enum step step);
void census_count_device(enum step step, cl_command_queue queue);

/* Call these two while no task runs. */
void census_reset(void);
void census_print(void);

#endif

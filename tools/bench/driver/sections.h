/* Each section measures and prints its own tables. main.c lists them by name. */
#ifndef BENCH_SECTIONS_H
#define BENCH_SECTIONS_H

#include <stdbool.h>

void table_section(void);
void plot_section(void);
void grain_section(void);
void recorded_section(void);
void uneven_section(void);
void openmp_section(void);
void cholesky_section(void);
void solvers_section(void);
void scale_section(void);
void device_section(void);
void overlap_section(void);
void eviction_section(void);
void mixed_section(void);
void messages_section(void);
void cluster_section(void);
void halo_section(void);
void skeletons_section(void);
void kernels_section(void);

/* Exits unless the shell pattern matches a row of the table or of openmp. */
void rows_check_pattern(const char *pattern);
bool openmp_has_row(const char *pattern);
void openmp_rows_list(void);

/* For --solver, and for --help. */
void solvers_choose(const char *choice);
void solvers_list(void);

#endif

/* weft run. All but --report needs no library, so that every build has it. */
#ifndef WEFT_TOOL_RUN_H
#define WEFT_TOOL_RUN_H

/* As a shell and env have them. */
enum { EXIT_OWN_FAILURE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* ---- preload.c ---- */

/* Sets the environment so that programs load libweft-omp first. Exits if it cannot. */
void preload_arrange(void);

/* ---- program.c ---- */

/* Says so in one line, if preloading cannot reach the program's OpenMP library. */
void program_inspect(const char *name);
/* In place of this process. Exits if it cannot. */
_Noreturn void program_execute(char **words);

/* ---- reported.c ---- */

/* Runs the program with a trace, writes the report, and ends as the program did. */
int program_run_reported(char **words, const char *report);

#endif

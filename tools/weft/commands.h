/* Each command gets its own name as argv[0], and returns the exit status. */
#ifndef WEFT_TOOL_COMMANDS_H
#define WEFT_TOOL_COMMANDS_H

#define EXIT_USAGE 2

int info_command(int argc, char **argv);
int run_command(int argc, char **argv);
int report_command(int argc, char **argv);
int export_command(int argc, char **argv);
int models_command(int argc, char **argv);
int overhead_command(int argc, char **argv);
int replay_command(int argc, char **argv);

#endif

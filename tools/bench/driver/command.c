#include "driver/command.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/options.h"
#include "support.h"

enum { PEER_TRIES = 3, PEER_SECONDS = 30 };

char *sibling_path(const char *name)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) err(1, "/proc/self/exe");
    char *path = text_format("%.*s/%s", (int)(strrchr(self, '/') - self), self, name);
    free(self);
    return path;
}

static void list_add(char **list, char *owned)
{
    while (*list) list++;
    *list = owned;
}

static void list_add_words(char **list, const char *words)
{
    while (*words) {
        size_t length = strcspn(words, " ");
        list_add(list, text_format("%.*s", (int)length, words));
        words += length + strspn(words + length, " ");
    }
}

struct command command_new(const char *program, double seconds, const char *words)
{
    struct command command = {.arguments = {text_format("%s", program), text_format("%d", options.threads),
                                            text_format("%g", seconds)}};
    list_add_words(command.arguments, words);
    return command;
}

void command_set(struct command *command, const char *variable)
{
    list_add(command->variables, text_format("%s", variable));
}

void command_set_all(struct command *command, const char *variables)
{
    list_add_words(command->variables, variables);
}

static void word_print(const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./";
    fputc(' ', stderr);
    for (; *word; word++) fprintf(stderr, strchr(plain, *word) ? "%c" : "\\%c", *word);
}

void command_print(const struct command *command)
{
    fputs("env", stderr);
    for (char *const *word = command->variables; *word; word++) word_print(*word);
    for (char *const *word = command->arguments; *word; word++) word_print(*word);
    fprintf(stderr, "  # %s\n", command->output);
}

static _Noreturn void command_become(const struct command *command, const int channel[2])
{
    for (char *const *variable = command->variables; *variable; variable++) putenv(*variable);
    dup2(channel[1], STDOUT_FILENO);
    close(channel[0]);
    close(channel[1]);
    if (command->is_peer) alarm(PEER_SECONDS);
    if (chdir(sibling_path("")) == 0) execv(command->arguments[0], command->arguments);
    warn("%s", command->arguments[0]);
    _exit(127);
}

/* Returns the wait status. */
static int command_try(struct command *command)
{
    int channel[2];
    fflush(stdout);
    if (pipe(channel) != 0) err(1, "pipe");
    double start = clock_seconds();
    pid_t child = fork();
    if (child < 0) err(1, "fork");
    if (child == 0) command_become(command, channel);

    close(channel[1]);
    FILE *from = fdopen(channel[0], "r");
    if (!from) err(1, "fdopen");
    command->output[fread(command->output, 1, sizeof command->output - 1, from)] = '\0';
    command->output[strcspn(command->output, "\n")] = '\0';
    fclose(from);
    int status;
    if (waitpid(child, &status, 0) < 0) err(1, "waitpid");
    command->seconds = clock_seconds() - start;
    return status;
}

double command_run(struct command *command)
{
    for (int tries = 0; tries < PEER_TRIES; tries++) {
        int status = command_try(command);
        char *end;
        double number = strtod(command->output, &end);
        bool failed = status != 0 || end == command->output;
        if (failed || options.verbose) command_print(command);
        if (!failed) return number;
        warnx("that run failed%s%s", WIFSIGNALED(status) ? ": " : "",
              WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "");
        if (!command->is_peer || options.quick) exit(1);
    }
    return NAN;
}

void command_free(struct command *command)
{
    for (char **word = command->variables; *word; word++) free(*word);
    for (char **word = command->arguments; *word; word++) free(*word);
}

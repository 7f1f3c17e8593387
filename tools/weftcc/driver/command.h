/* A compiler's command line, sorted into what each step needs. */
#ifndef WEFTCC_COMMAND_H
#define WEFTCC_COMMAND_H

#include "text/pool.h"

enum role { ROLE_FLAG, ROLE_INPUT, ROLE_SOURCE, ROLE_OUTPUT, ROLE_DEPENDENCY, ROLE_LINK, ROLE_WARNING };

typedef struct argument {
    const char *text, *value; /* `value` is the separate word that some options take */
    enum role role;
    const char *language; /* of an input, as the last -x gave it */
} argument;

typedef struct command {
    list *compiler; /* the real one, in words */
    list *arguments;
    bool compiles, links, shows, asks_for_help;
} command;

/* NULL on failure, and `*error` then says why. */
command *command_parse(char **words, const char **error);
/* The last option that is, or starts with, `name`: its value, or "" if it has none. Otherwise NULL. */
const char *command_option(const command *c, const char *name, enum role role);
bool command_has(const command *c, const char *names);
/* It links, and compiles no source in C or in another language. */
bool command_only_links(const command *c);
/* Adds the words of all the arguments with that role. */
void command_select(const command *c, enum role role, list *words);

#endif

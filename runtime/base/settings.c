#include "runtime/base/settings.h"

#include "runtime/base/error.h"
#include "runtime/base/plugin.h"
#include "runtime/builtins.h"
#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t\r\n"

/* Each parser gets a trimmed, non-empty value. If it refuses, weft_error() says what it accepts. */
typedef bool parser(struct settings *settings, const char *text);

static bool refuse(const char *choices)
{
    error_describe("%s", choices);
    return false;
}

static bool is_one_of(const char *text, const char *const *words)
{
    for (; *words; words++)
        if (strcasecmp(text, *words) == 0) return true;
    return false;
}
#define IS_ONE_OF(text, ...) is_one_of(text, (const char *const[]){__VA_ARGS__, NULL})

static bool parse_switch(bool *on, const char *text)
{
    *on = IS_ONE_OF(text, "1", "on", "yes", "true");
    return *on || IS_ONE_OF(text, "0", "off", "no", "false") || refuse("1 or 0");
}

static bool parse_stats(struct settings *settings, const char *text)
{
    return parse_switch(&settings->stats, text);
}

static bool parse_resilient(struct settings *settings, const char *text)
{
    return parse_switch(&settings->resilient, text);
}

static bool parse_blocking_kernels(struct settings *settings, const char *text)
{
    return parse_switch(&settings->blocking_kernels, text);
}

static bool parse_policy(struct settings *settings, const char *text)
{
    const char *suffix = strrchr(text, '.');
    if (strchr(text, '/') || (suffix && strcmp(suffix, ".so") == 0)) {
        if (!(settings->policy = plugin_load(text))) error_describe("a plug-in that loads: %s", weft_error());
        return settings->policy != NULL;
    }
    error_describe("one of:");
    for (const weft_policy *const *policy = builtin_policies; *policy; policy++) {
        if (IS_ONE_OF(text, (*policy)->name, (*policy)->alias)) {
            settings->policy = *policy;
            return true;
        }
        error_describe("%s%s %s", weft_error(), policy == builtin_policies ? "" : ",", (*policy)->name);
        if ((*policy)->alias) error_describe("%s (or %s)", weft_error(), (*policy)->alias);
    }
    error_describe("%s, or the path of a plug-in", weft_error());
    return false;
}

static bool parse_workers(struct settings *settings, const char *text)
{
    char *end;
    long workers = strtol(text, &end, 10);
    settings->workers = (int)workers;
    if (!*end && workers >= 1 && workers <= MAX_WORKERS) return true;
    error_describe("a whole number from 1 to %d", MAX_WORKERS);
    return false;
}

static bool parse_binding(struct settings *settings, const char *text)
{
    bool on = false, automatic = IS_ONE_OF(text, "auto");
    if (!automatic && !parse_switch(&on, text)) return refuse("auto, 1 or 0");
    settings->binding = automatic ? BIND_AUTO : on ? BIND_ALWAYS : BIND_NEVER;
    return true;
}

static bool parse_devices(struct settings *settings, const char *text)
{
    settings->devices = IS_ONE_OF(text, "all")    ? DEVICES_ALL
                        : IS_ONE_OF(text, "none") ? DEVICES_NONE
                                                  : DEVICES_LISTED;
    uint64_t seen = 0;
    while (settings->devices == DEVICES_LISTED && *text) {
        char *end;
        unsigned long index = strtoul(text, &end, 10);
        if (!isdigit((unsigned char)*text) || index >= MAX_DEVICES_FOUND || seen >> index & 1 ||
            settings->listed_count == WEFT_MAX_DEVICES)
            return refuse("all, none, or distinct indices as `weft info` shows them, such as 0,2");
        seen |= UINT64_C(1) << index;
        settings->listed[settings->listed_count++] = (int)index;
        text = end + strspn(end, BLANKS ",;");
    }
    return true;
}

/* By hand, because strtod follows the program's locale and takes hexadecimal, inf and nan. */
static const char *read_decimal(const char *text, double *number)
{
    double scale = 1;
    for (*number = 0; isdigit((unsigned char)*text); text++) *number = *number * 10 + (*text - '0');
    if (*text == '.')
        for (text++; isdigit((unsigned char)*text); text++) *number += (*text - '0') * (scale /= 10);
    return text + strspn(text, BLANKS);
}

static bool parse_device_memory(struct settings *settings, const char *text)
{
    static const char prefixes[] = "kmgt";
    double bytes;
    const char *unit = read_decimal(text, &bytes);
    const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;
    if (prefix) {
        bytes *= (double)(UINT64_C(1024) << 10 * (prefix - prefixes));
        unit++;
    }
    if (!(IS_ONE_OF(unit, "", "b") || (prefix && IS_ONE_OF(unit, "i", "ib"))) || bytes < 1 ||
        bytes > (double)(SIZE_MAX / 4))
        return refuse("a size above zero, such as 512M or 1.5GiB");
    settings->device_memory = (size_t)bytes;
    return true;
}

static bool parse_check(struct settings *settings, const char *text)
{
    bool on = false, all = IS_ONE_OF(text, "all");
    if (!all && !parse_switch(&on, text)) return refuse("1, all or 0");
    settings->check = all ? CHECK_ALL : on ? CHECK_SAMPLED : CHECK_OFF;
    return true;
}

static bool parse_check_seed(struct settings *settings, const char *text)
{
    char *end;
    long long seed = strtoll(text, &end, 10);
    settings->check_seed = (uint32_t)seed;
    return (!*end && seed >= 1 && seed <= UINT32_MAX) || refuse("a whole number from 1 to 4294967295");
}

static bool parse_stall(struct settings *settings, const char *text)
{
    double number;
    const char *unit = read_decimal(text, &number);
    double ns = number * (IS_ONE_OF(unit, "", "s") ? 1e9
                          : IS_ONE_OF(unit, "ms")  ? 1e6
                          : IS_ONE_OF(unit, "min") ? 6e10
                                                   : 0);
    if (strcmp(text, "0") != 0 && (ns < 1e6 || ns > 1e18))
        return refuse("0, or a time of at least 1 ms, such as 30, 500ms or 2min");
    settings->stall_ns = (int64_t)ns;
    return true;
}

static bool parse_stall_signal(struct settings *settings, const char *text)
{
    if (strncasecmp(text, "SIG", strlen("SIG")) == 0) text += strlen("SIG");
    settings->stall_signal = IS_ONE_OF(text, "USR1")   ? SIGUSR1
                             : IS_ONE_OF(text, "USR2") ? SIGUSR2
                             : IS_ONE_OF(text, "QUIT") ? SIGQUIT
                                                       : 0;
    return settings->stall_signal || refuse("USR1, USR2 or QUIT");
}

static bool parse_path(char path[PATH_MAX], const char *text)
{
    return snprintf(path, PATH_MAX, "%s", text) < PATH_MAX || refuse("a shorter path");
}

static bool parse_cache(struct settings *settings, const char *text)
{
    return parse_path(settings->cache, text);
}

static bool parse_trace(struct settings *settings, const char *text)
{
    return parse_path(settings->trace, text);
}

static void default_cache(struct settings *settings)
{
    const char *xdg = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    /* The XDG specification has relative paths ignored. */
    if (xdg && *xdg == '/') {
        snprintf(settings->cache, sizeof settings->cache, "%s/weft", xdg);
    } else if (home && *home) {
        snprintf(settings->cache, sizeof settings->cache, "%s/.cache/weft", home);
    }
}

struct variable {
    const char *name, *field;
    parser *parse;
    const char *configured; /* the field's value, if set */
};

static int variable_read(const struct variable *variable, struct settings *settings)
{
    const char *raw = variable->configured ? variable->configured : secure_getenv(variable->name);
    if (!raw) return 0;
    raw += strspn(raw, BLANKS);
    size_t length = strlen(raw);
    while (length && strchr(BLANKS, raw[length - 1])) length--;
    if (!length) return 0;

    char *text = strndup(raw, length);
    if (!text) return error_no_memory();
    int status = 0;
    if (!variable->parse(settings, text))
        status = error_set(WEFT_ECONFIG, "%s%s is \"%s\", but must be %s",
                           variable->configured ? "weft_config." : "",
                           variable->configured ? variable->field : variable->name, text, weft_error());
    free(text);
    return status;
}

static size_t edit_distance(const char *typed, size_t typed_length, const char *name)
{
    size_t row[32], length = strlen(name);
    assert(length < array_length(row));
    for (size_t j = 0; j <= length; j++) row[j] = j;
    for (size_t i = 0; i < typed_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (toupper((unsigned char)typed[i]) != name[j - 1]);
            diagonal = row[j];
            row[j] = size_min(replaced, size_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

static void warn_of_unknown(const struct variable *variables, size_t count)
{
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncmp(*entry, "WEFT_", strlen("WEFT_")) != 0) continue;
        size_t length = strcspn(*entry, "="), least = SIZE_MAX;
        const char *nearest = NULL;
        for (size_t i = 0; i < count; i++) {
            size_t distance = edit_distance(*entry, length, variables[i].name);
            if (distance < least) {
                least = distance;
                nearest = variables[i].name;
            }
        }
        if (least > 0 || strncmp(*entry, nearest, length) != 0)
            error_log("warning: unknown variable %.*s; the nearest is %s", (int)length, *entry, nearest);
    }
}

int settings_read(struct settings *settings, const weft_config *config)
{
    const weft_config given = config ? *config : (weft_config){0};
    char workers[24], memory[24];
    snprintf(workers, sizeof workers, "%d", given.workers);
    snprintf(memory, sizeof memory, "%zu", given.device_memory);
    const struct variable variables[] = {
        {"WEFT_SCHED", "sched", parse_policy, given.sched},
        {"WEFT_WORKERS", "workers", parse_workers, given.workers ? workers : NULL},
        {"WEFT_BIND", NULL, parse_binding, NULL},
        {"WEFT_DEVICES", "devices", parse_devices, given.devices},
        {"WEFT_DEVICE_MEMORY", "device_memory", parse_device_memory, given.device_memory ? memory : NULL},
        {"WEFT_STATS", "stats", parse_stats, given.stats ? "1" : NULL},
        {"WEFT_RESILIENT", "resilient", parse_resilient, given.resilient ? "1" : NULL},
        {"WEFT_BLOCKING_KERNELS", NULL, parse_blocking_kernels, NULL},
        {"WEFT_CHECK", "check", parse_check, given.check},
        {"WEFT_CHECK_SEED", NULL, parse_check_seed, NULL},
        {"WEFT_STALL", NULL, parse_stall, NULL},
        {"WEFT_STALL_SIGNAL", NULL, parse_stall_signal, NULL},
        {"WEFT_CACHE", "cache", parse_cache, given.cache},
        {"WEFT_TRACE", "trace", parse_trace, given.trace},
    };

    *settings = (struct settings){.policy = builtin_policies[0]};
    default_cache(settings);
    warn_of_unknown(variables, array_length(variables));
    int status = 0;
    for (size_t i = 0; i < array_length(variables) && status == 0; i++)
        status = variable_read(&variables[i], settings);
    settings->times_all = settings->stats || settings->trace[0];
    return status;
}

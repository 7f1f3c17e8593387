#include "text/warning.h"

const char *const warning_names[WARNING_COUNT] = {
    [WARNING_UNCOVERED] = "weft-uncovered",
    [WARNING_GLOBAL] = "weft-global",
    [WARNING_THREAD_LOCAL] = "weft-thread-local",
    [WARNING_INPUT] = "weft-input",
    [WARNING_COPY] = "weft-copy",
    [WARNING_WAIT] = "weft-wait",
    [WARNING_SCOPE] = "weft-scope",
    [WARNING_UNREADABLE] = "weft-unreadable",
    [WARNING_TASKWAIT] = "weft-taskwait",
    [WARNING_SKELETON] = "weft-skeleton",
};

const char *warning_named_by(const char *option)
{
    static const char *const prefixes[] = {"-W", "-Wno-", "-Werror=", "-Wno-error="};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(option, format("%sweft-", prefixes[i]))) return option + strlen(prefixes[i]);
    return NULL;
}

bool warning_exists(const char *name)
{
    for (enum warning kind = WARNING_NONE + 1; kind < WARNING_COUNT; kind++)
        if (same(name, warning_names[kind])) return true;
    return false;
}

/* As in GCC, -w beats everything, and a warning's own switch beats -Werror in either order. */
enum severity warning_severity(enum warning kind, const list *options)
{
    if (kind == WARNING_NONE) return SEVERITY_ERROR;
    enum severity general = SEVERITY_WARNING, own = SEVERITY_IGNORED;
    bool is_on = true;
    EACH (char, option, options) {
        if (same(option, "-w")) return SEVERITY_IGNORED;
        if (same(option, "-Werror")) general = SEVERITY_ERROR;
        if (same(option, "-Wno-error")) general = SEVERITY_WARNING;
        if (!same(warning_named_by(option), warning_names[kind])) continue;
        if (g_str_has_prefix(option, "-Wno-error="))
            own = SEVERITY_WARNING;
        else
            is_on = !g_str_has_prefix(option, "-Wno-");
        if (g_str_has_prefix(option, "-Werror=")) own = SEVERITY_ERROR;
    }
    if (!is_on) return SEVERITY_IGNORED;
    return own == SEVERITY_IGNORED ? general : own;
}

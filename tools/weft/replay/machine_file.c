/* Reading a machine's description: sections in brackets, and in them lines of `key = value`. */
#include "tools/weft/replay/machine.h"

#include "runtime/base/settings.h"
#include "tools/weft/replay/describe.h"
#include <math.h>

#define EXTENSION ".machine"
enum { LARGEST_FILE = 1 << 20 };

struct unit {
    const char *name;
    double factor;
};

struct quantity {
    const char *expected;
    double least, most;
    bool whole;
    struct unit units[10];
};

static const struct quantity counts = {
    "a whole number from 1 to " G_STRINGIFY(MAX_WORKERS), 1, MAX_WORKERS, true, {{"", 1}}};
static const struct quantity node_counts = {
    "a whole number from 1 to 1000000", 1, MAX_NODES, true, {{"", 1}}};
static const struct quantity factors = {
    "a factor from 0.000001 to 1000000, such as 2.5", 1e-6, 1e6, false, {{"", 1}, {"x", 1}}};
static const struct quantity times = {
    "a time of up to 100 s with its unit, such as 10 us",
    0,
    1e11,
    false,
    {{"ns", 1}, {"us", 1e3}, {"µs", 1e3}, {"μs", 1e3}, {"ms", 1e6}, {"s", 1e9}}};
static const struct quantity rates = {
    "a rate from 1 MB/s with its unit, such as 12 GB/s",
    1e-3,
    1e9,
    false,
    {{"MB/s", 1e-3}, {"GB/s", 1}, {"TB/s", 1e3}, {"MiB/s", 0x1p20 / 1e9}, {"GiB/s", 0x1p30 / 1e9}}};
/* Memory goes by powers of two, however it is spelt. */
static const struct quantity sizes = {"a size from 1 KiB with its unit, such as 16 GiB",
                                      0x1p10,
                                      0x1p60,
                                      false,
                                      {{"KiB", 0x1p10},
                                       {"KB", 0x1p10},
                                       {"MiB", 0x1p20},
                                       {"MB", 0x1p20},
                                       {"M", 0x1p20},
                                       {"GiB", 0x1p30},
                                       {"GB", 0x1p30},
                                       {"G", 0x1p30},
                                       {"TiB", 0x1p40},
                                       {"TB", 0x1p40}}};

struct parser {
    struct machine *machine;
    struct device_group *group; /* NULL outside a device's section */
    bool in_network;
    GHashTable *host_keys, *group_keys, *network_keys;
    const char *key, *value;
    GError **error;
};

G_GNUC_PRINTF(2, 3) static bool refuse(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(G_FILE_ERROR, G_FILE_ERROR_INVAL, format, arguments));
    va_end(arguments);
    return false;
}

static bool number_read(struct parser *parser, const struct quantity *quantity, double *number)
{
    char *unit;
    double value = g_ascii_strtod(parser->value, &unit);
    bool has_digits = unit != parser->value;
    unit += strspn(unit, " ");
    if (has_digits && value == 0 && !*unit && quantity->least == 0) unit = "s";
    for (size_t i = 0; has_digits && i < G_N_ELEMENTS(quantity->units) && quantity->units[i].name; i++) {
        /* A small b after a capital is for bits. */
        if (g_ascii_strcasecmp(unit, quantity->units[i].name) != 0 ||
            (g_ascii_isupper(*unit) && strstr(unit, "b/")))
            continue;
        *number = value * quantity->units[i].factor;
        if (*number >= quantity->least && *number <= quantity->most &&
            (!quantity->whole || value == floor(value)))
            return true;
    }
    return refuse(parser->error, "%s is \"%s\", but must be %s", parser->key, parser->value,
                  quantity->expected);
}

static bool count_read(struct parser *parser, int *count)
{
    double number = 0;
    bool ok = number_read(parser, &counts, &number);
    if (ok) *count = (int)number;
    return ok;
}

/* Letter case does not matter, and an underscore or a hyphen will do for a blank. */
static bool key_is(const struct parser *parser, const char *name)
{
    g_autofree char *key = g_strdelimit(g_strdup(parser->key), "_-", ' ');
    return g_ascii_strcasecmp(key, name) == 0;
}

static bool offloads_read(struct parser *parser)
{
    g_auto(GStrv) patterns = g_strsplit_set(parser->value, ",;", -1);
    for (char **pattern = patterns; *pattern; pattern++)
        if (*g_strstrip(*pattern))
            array_push(parser->machine->offloads, g_string_chunk_insert(parser->machine->texts, *pattern));
    return true;
}

static bool host_key_read(struct parser *parser)
{
    struct machine *machine = parser->machine;
    if (key_is(parser, "cores")) return count_read(parser, &machine->cores);
    if (key_is(parser, "numa nodes")) return count_read(parser, &machine->numa_nodes);
    if (key_is(parser, "sockets")) return count_read(parser, &machine->sockets);
    if (key_is(parser, "remote bandwidth")) return number_read(parser, &rates, &machine->remote_bandwidth);
    if (key_is(parser, "wake")) return number_read(parser, &times, &machine->wake_ns);
    if (key_is(parser, "submit")) return number_read(parser, &times, &machine->submit_ns);
    if (key_is(parser, "access")) return number_read(parser, &times, &machine->access_ns);
    if (key_is(parser, "decision")) return number_read(parser, &times, &machine->decision_ns);
    if (key_is(parser, "planning")) return number_read(parser, &times, &machine->planning_ns);
    if (key_is(parser, "question")) return number_read(parser, &times, &machine->question_ns);
    if (key_is(parser, "format"))
        return strcmp(parser->value, G_STRINGIFY(MACHINE_FORMAT)) == 0 ||
               refuse(parser->error, "it is in format %s, and this version of Weft reads format %d",
                      parser->value, MACHINE_FORMAT);
    return refuse(
        parser->error,
        "[host] has no key \"%s\"; it has cores, numa nodes, sockets, remote bandwidth, wake, submit, "
        "access, decision, planning, question, speed, speed KERNEL and offload",
        parser->key);
}

static bool device_key_read(struct parser *parser)
{
    struct simulated_device *model = &parser->group->model;
    if (key_is(parser, "count")) return count_read(parser, &parser->group->count);
    if (key_is(parser, "bandwidth")) return number_read(parser, &rates, &model->bandwidth);
    if (key_is(parser, "latency")) return number_read(parser, &times, &model->latency_ns);
    if (key_is(parser, "launch")) return number_read(parser, &times, &model->launch_ns);
    if (!key_is(parser, "memory"))
        return refuse(
            parser->error,
            "[device] has no key \"%s\"; it has count, memory, bandwidth, latency, launch, speed and "
            "speed KERNEL",
            parser->key);
    double bytes = 0;
    bool ok = number_read(parser, &sizes, &bytes);
    if (ok) model->memory = (size_t)bytes;
    return ok;
}

static bool network_key_read(struct parser *parser)
{
    struct network *network = &parser->machine->network;
    if (key_is(parser, "latency")) return number_read(parser, &times, &network->latency_ns);
    if (key_is(parser, "bandwidth")) return number_read(parser, &rates, &network->bandwidth);
    if (key_is(parser, "foreign task")) return number_read(parser, &times, &network->foreign_task_ns);
    if (!key_is(parser, "nodes"))
        return refuse(parser->error,
                      "[network] has no key \"%s\"; it has nodes, latency, bandwidth and foreign task",
                      parser->key);
    double nodes = 0;
    bool ok = number_read(parser, &node_counts, &nodes);
    if (ok) network->nodes = (int)nodes;
    return ok;
}

/* What follows the word, or NULL if the text starts otherwise. */
static const char *after_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    if (g_ascii_strncasecmp(text, word, length) != 0 || (text[length] && text[length] != ' ')) return NULL;
    return text + length + strspn(text + length, " ");
}

static bool key_read(struct parser *parser)
{
    if (key_is(parser, "offload")) return offloads_read(parser);
    if (!g_hash_table_add(parser->group        ? parser->group_keys
                          : parser->in_network ? parser->network_keys
                                               : parser->host_keys,
                          g_ascii_strdown(parser->key, -1)))
        return refuse(parser->error, "%s is given twice in one section", parser->key);
    if (parser->in_network) return network_key_read(parser);
    const char *pattern = after_word(parser->key, "speed");
    if (!pattern) return parser->group ? device_key_read(parser) : host_key_read(parser);
    struct speeds *speeds = parser->group ? &parser->group->speeds : &parser->machine->speeds;
    if (!*pattern) return number_read(parser, &factors, &speeds->usual);
    array_push(speeds->rules, {.pattern = g_string_chunk_insert(parser->machine->texts, pattern)});
    return number_read(parser, &factors, &array_last(speeds->rules).factor);
}

static bool section_read(struct parser *parser, const char *title)
{
    const char *name = after_word(title, "device");
    parser->group = name ? machine_add_group(parser->machine, *name ? name : "device") : NULL;
    g_hash_table_remove_all(parser->group_keys);
    parser->in_network = g_ascii_strcasecmp(title, "network") == 0;
    return name || parser->in_network || g_ascii_strcasecmp(title, "host") == 0 ||
           refuse(parser->error, "there is no section [%s], only [host], [device NAME] and [network]", title);
}

static bool line_read(struct parser *parser, char *line)
{
    g_strstrip(g_strdelimit(line, "\t", ' '));
    if (*line == '#' || *line == ';' || !*line) return true;
    char *bracket = *line == '[' ? strrchr(line, ']') : NULL, *comment = strchr(bracket ?: line, '#');
    if (comment) *comment = '\0';
    if (bracket && !*g_strstrip(bracket + 1)) {
        *bracket = '\0';
        return section_read(parser, g_strstrip(line + 1));
    }
    char *sign = strrchr(line, '=') ?: strrchr(line, ':');
    if (!sign || bracket)
        return refuse(parser->error, "\"%.60s\" is not `key = value`, a [section] or a # comment", line);
    *sign = '\0';
    parser->key = g_strstrip(line);
    parser->value = g_strstrip(sign + 1);
    return key_read(parser);
}

static bool machine_check(const struct parser *parser)
{
    const struct machine *machine = parser->machine;
    if (!g_hash_table_contains(parser->host_keys, "cores"))
        return refuse(parser->error, "it does not say how many cores there are, as in `cores = 8`");
    if (machine->cores % machine->numa_nodes)
        return refuse(parser->error, "%d cores do not divide evenly among %d NUMA nodes", machine->cores,
                      machine->numa_nodes);
    if (machine->numa_nodes % machine->sockets)
        return refuse(parser->error, "%d NUMA nodes do not divide evenly among %d sockets",
                      machine->numa_nodes, machine->sockets);
    return machine_device_count(machine) <= WEFT_MAX_DEVICES ||
           refuse(parser->error, "it has %d devices, and the limit is %d", machine_device_count(machine),
                  WEFT_MAX_DEVICES);
}

/* NULL if it is not text. Bytes that are not UTF-8 can matter only in names. */
static char *text_decode(const char *text, size_t bytes)
{
    if (bytes >= 2 && (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0))
        return g_convert(text, (gssize)bytes, "UTF-8", "UTF-16", NULL, NULL, NULL);
    size_t mark = bytes >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    return memchr(text, '\0', bytes) ? NULL : g_utf8_make_valid(text + mark, (gssize)(bytes - mark));
}

struct machine *machine_parse(const char *text, size_t bytes, GError **error)
{
    g_autofree char *decoded = bytes <= LARGEST_FILE ? text_decode(text, bytes) : NULL;
    if (!decoded) {
        refuse(error, "a machine's description is text of up to 1 MiB, and this is not");
        return NULL;
    }
    g_auto(GStrv) lines = g_regex_split_simple("\\R", decoded, 0, 0);
    g_autoptr(GHashTable) host_keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          group_keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          network_keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct parser parser = {machine_create(), .host_keys = host_keys, .group_keys = group_keys,
                            .network_keys = network_keys, .error = error};
    bool ok = true;
    for (int i = 0; ok && lines[i]; i++)
        if (!(ok = line_read(&parser, lines[i]))) g_prefix_error(error, "line %d: ", i + 1);
    if (ok && machine_check(&parser)) return parser.machine;
    machine_free(parser.machine);
    return NULL;
}

/* In the build folder, in an installation that has been moved, or where it was installed. */
static char *shipped_find(const char *name)
{
    static const char *const folders[] = {"replay/machines", MACHINES_FROM_COMMAND, MACHINES_INSTALLED};
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *home = g_path_get_dirname(command ?: "/"), *lower = g_ascii_strdown(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *folder = g_canonicalize_filename(folders[i], home);
        g_autofree char *path =
            g_strconcat(folder, "/", lower, g_str_has_suffix(lower, EXTENSION) ? "" : EXTENSION, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) return g_steal_pointer(&path);
    }
    return NULL;
}

struct machine *machine_load(const char *name, GError **error)
{
    bool is_path = strchr(name, '/') || g_file_test(name, G_FILE_TEST_IS_REGULAR);
    g_autofree char *path = is_path ? g_strdup(name) : shipped_find(name);
    if (!path) {
        refuse(error, "there is no file \"%s\", and the machines that come with Weft are %s", name,
               MACHINES_SHIPPED);
        return NULL;
    }
    char *text = g_malloc(LARGEST_FILE + 1);
    FILE *file = fopen(path, "re");
    size_t bytes = file ? fread(text, 1, LARGEST_FILE + 1, file) : 0;
    bool ok = (file && !ferror(file)) || refuse(error, "%s", g_strerror(errno));
    if (file) fclose(file);
    struct machine *machine = ok ? machine_parse(text, bytes, error) : NULL;
    g_free(text);
    if (!machine) g_prefix_error(error, "%s: ", path);
    return machine;
}

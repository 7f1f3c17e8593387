#include "tools/weft/trace/symbols.h"

#include "tools/weft/text.h"
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>

struct binary {
    Dwfl *session;
    Dwfl_Module *module; /* NULL if it cannot be read */
};

static void binary_free(void *data)
{
    dwfl_end(((struct binary *)data)->session);
    g_free(data);
}

GHashTable *symbols_create(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, binary_free);
}

static struct binary *binary_open(const char *path, uint64_t traced)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    struct binary *binary = g_new0(struct binary, 1);
    struct stat status;
    const char *problem = stat(path, &status) != 0   ? g_strerror(errno)
                          : !S_ISREG(status.st_mode) ? "it is not a file"
                                                     : NULL;
    if (!problem && (binary->session = dwfl_begin(&callbacks)))
        binary->module = dwfl_report_elf(binary->session, path, path, -1, 0, true);
    g_autofree char *shown = text_blank_controls(g_utf8_make_valid(path, -1));
    if (!binary->module) {
        warnx("warning: cannot read \"%s\", so its tasks and regions are named by their offsets: %s", shown,
              problem ?: dwfl_errmsg(-1));
        return binary;
    }
    dwfl_report_end(binary->session, NULL, NULL);
    if ((uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec > traced)
        warnx("warning: \"%s\" is newer than the trace, so the names from it may be wrong", shown);
    return binary;
}

/* The library is loaded only for this, and is there wherever a C++ program has run. */
static char *cxx_demangle(const char *name)
{
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
    char *(*demangle)(const char *, char *, size_t *, int *) =
        library ? dlsym(library, "__cxa_demangle") : NULL;
    return demangle ? demangle(name, NULL, NULL, NULL) : NULL;
}

/* Leaves out the template's arguments, and then the parameters, while it is too long. Takes over the name. */
static char *cxx_shorten(char *name)
{
    enum { LONGEST_NAME = 60 };
    static const char *const cuts[][2] = {{"(?<!operator|operator<)(<(?:[^<>]++|(?1))*+>)", "<...>"},
                                          {"(?!\\(anonymous )(\\((?:[^()]++|\\(\\)|(?1))++\\))", "(...)"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cuts) && name && strlen(name) > LONGEST_NAME; i++) {
        g_autoptr(GRegex) regex = g_regex_new(cuts[i][0], G_REGEX_RAW, 0, NULL);
        g_autofree char *longer = name;
        name = g_regex_replace_literal(regex, longer, -1, 0, cuts[i][1], 0, NULL);
    }
    return name;
}

/* GCC adds such as "._omp_fn.0" to the linker's name of the function that it took the code from. */
static char *source_name(const char *outlined, bool is_fortran)
{
    g_autofree char *name = g_strndup(outlined, strcspn(outlined, "."));
    const char *in_module = g_str_has_prefix(name, "__") ? strstr(name + 2, "_MOD_") : NULL;
    if (in_module)
        return g_strdup_printf("%.*s::%s", (int)(in_module - name - 2), name + 2,
                               in_module + strlen("_MOD_"));
    if (strcmp(name, "MAIN__") == 0) return g_strdup("MAIN");
    if (is_fortran && g_str_has_suffix(name, "_")) return g_strndup(name, strlen(name) - 1);
    char *demangled = g_str_has_prefix(name, "_Z") ? cxx_shorten(cxx_demangle(name)) : NULL;
    return demangled ?: g_steal_pointer(&name);
}

static bool unit_is_fortran(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 || language == DW_LANG_Fortran95 ||
           language == DW_LANG_Fortran03 || language == DW_LANG_Fortran08;
}

/* Several rows may have a function's address. The first is its directive's, and libdw's own search finds the
 * last. */
static Dwarf_Line *row_find(Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(unit, &lines, &count) != 0) return NULL;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(lines, i);
        Dwarf_Addr at;
        bool ends, is_statement;
        if (dwarf_lineaddr(row, &at) == 0 && at == address && dwarf_lineendsequence(row, &ends) == 0 &&
            !ends && dwarf_linebeginstatement(row, &is_statement) == 0 && is_statement)
            return row;
    }
    return dwarf_getsrc_die(unit, address);
}

/* The outermost inlined call that holds the address. An outlined function's entry lies inside that of the
 * function that it came from, whose addresses do not include it, so libdw's own search misses it. */
static bool inlined_call_find(Dwarf_Die *parent, Dwarf_Addr address, Dwarf_Die *call)
{
    Dwarf_Die child;
    for (int status = dwarf_child(parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) != DW_TAG_inlined_subroutine) {
            if (inlined_call_find(&child, address, call)) return true;
        } else if (dwarf_haspc(&child, address) > 0) {
            *call = child;
            return true;
        }
    }
    return false;
}

/* The call of a barrier has no line of its own, and takes that of the code before it. If that is inlined,
 * many barriers would share its line. */
static void place_move_to_caller(struct symbol *symbol, Dwarf_Die *unit, Dwarf_Line *row)
{
    Dwarf_Addr address;
    Dwarf_Die call;
    Dwarf_Attribute attribute;
    Dwarf_Word number, line;
    Dwarf_Files *files;
    if (dwarf_lineaddr(row, &address) != 0 || !inlined_call_find(unit, address, &call) ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0 ||
        dwarf_formudata(dwarf_attr(&call, DW_AT_call_file, &attribute), &number) != 0 ||
        dwarf_formudata(dwarf_attr(&call, DW_AT_call_line, &attribute), &line) != 0)
        return;
    g_free(symbol->file);
    symbol->file = g_strdup(dwarf_filesrc(files, number, NULL, NULL));
    symbol->line = (uint32_t)line;
}

struct symbol symbols_find(GHashTable *binaries, const char *path, uint64_t address, bool is_call,
                           uint64_t traced)
{
    struct binary *binary = g_hash_table_lookup(binaries, path);
    if (!binary) g_hash_table_insert(binaries, g_strdup(path), binary = binary_open(path, traced));
    struct symbol symbol = {0};
    if (!binary->module) return symbol;

    /* In a stripped library, the nearest symbol is another function's. */
    GElf_Off distance;
    GElf_Sym entry;
    const char *name = dwfl_module_addrinfo(binary->module, address, &distance, &entry, NULL, NULL, NULL);
    if (name && distance >= entry.st_size) name = NULL;

    Dwarf_Addr bias;
    Dwarf_Die *unit = dwfl_module_addrdie(binary->module, address, &bias);
    Dwarf_Line *row = unit ? row_find(unit, address - bias) : NULL;
    int line;
    if (row && dwarf_lineno(row, &line) == 0) {
        symbol.file = g_strdup(dwarf_linesrc(row, NULL, NULL));
        symbol.line = (uint32_t)line;
    }
    if (row && is_call) place_move_to_caller(&symbol, unit, row);
    if (name) symbol.function = source_name(name, unit && unit_is_fortran(unit));
    return symbol;
}

#include "runtime/openmp/objects.h"

#include "runtime/openmp/libgomp.h"
#include <errno.h>
#include <fnmatch.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static struct object segment_of(const struct dl_phdr_info *object, const ElfW(Phdr) * header)
{
    uintptr_t start = object->dlpi_addr + header->p_vaddr;
    return (struct object){object->dlpi_name, object->dlpi_addr, start, start + header->p_memsz};
}

static int segment_find(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct object *found = data;
    for (const ElfW(Phdr) *header = object->dlpi_phdr; header != object->dlpi_phdr + object->dlpi_phnum;
         header++) {
        struct object segment = segment_of(object, header);
        if (header->p_type != PT_LOAD || found->start < segment.start || found->start >= segment.end)
            continue;
        *found = segment;
        return 1;
    }
    return 0;
}

struct object object_holding(const void *code)
{
    struct object found = {.start = (uintptr_t)code, .end = (uintptr_t)code + 1};
    dl_iterate_phdr(segment_find, &found);
    return found;
}

/* ---- Imports ---- */

static bool is_unknown(const char *name)
{
    /* These neither start a team nor look at tasks. Any barrier in them runs libgomp's tasks, as it should.
     */
    static const char harmless[] =
        "GOMP_@(atomic_*|critical_*|loop_*|ordered_*|doacross_*|sections_*|single_start|taskyield|alloc|free|"
        "add_alloc|is_alloc|error|warning|offload_*|teams4|teams_reg|target_data_ext|target_end_data|"
        "target_map_indirect_ptr|PLUGIN_*)";
    if (strncmp(name, "omp_", 4) == 0) return fnmatch("omp_target_*_async*", name, 0) == 0;
    return strncmp(name, "GOMP_", 5) == 0 && !libgomp_is_interposed(name) &&
           fnmatch(harmless, name, FNM_EXTMATCH) != 0;
}

struct search {
    char *text;
    size_t size;
    unsigned long long loads;
    bool has_begun;
};

/* The loader has made most objects' addresses absolute. */
static const void *address_in(const struct dl_phdr_info *object, ElfW(Addr) address)
{
    return (const void *)(address < object->dlpi_addr ? address + object->dlpi_addr : address);
}

static const ElfW(Phdr) * header_find(const struct dl_phdr_info *object, unsigned type, unsigned flags)
{
    for (const ElfW(Phdr) *header = object->dlpi_phdr; header != object->dlpi_phdr + object->dlpi_phnum;
         header++)
        if (header->p_type == type && (header->p_flags & flags) == flags) return header;
    return NULL;
}

/* Each symbol that an object takes from another is named by a relocation. */
static const char *import_find(const struct dl_phdr_info *object, bool (*is_wanted)(const char *name))
{
    const ElfW(Phdr) *header = header_find(object, PT_DYNAMIC, 0);
    if (!header) return NULL;
    const ElfW(Dyn) *dynamic = (const void *)(object->dlpi_addr + header->p_vaddr);
    ElfW(Addr) entries[DT_NUM] = {0};
    for (; dynamic->d_tag != DT_NULL; dynamic++)
        if (dynamic->d_tag >= 0 && dynamic->d_tag < DT_NUM) entries[dynamic->d_tag] = dynamic->d_un.d_ptr;
    const ElfW(Sym) *symbols = address_in(object, entries[DT_SYMTAB]);
    const char *names = address_in(object, entries[DT_STRTAB]);
    static const int tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    for (size_t i = 0; i < array_length(tables); i++) {
        const ElfW(Rela) *relocations = address_in(object, entries[tables[i][0]]);
        for (size_t j = 0; j < entries[tables[i][1]] / sizeof *relocations; j++) {
            const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[j].r_info)];
            if (symbol->st_shndx == SHN_UNDEF && is_wanted(names + symbol->st_name))
                return names + symbol->st_name;
        }
    }
    return NULL;
}

static int object_search(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (!search->has_begun && search->loads == object->dlpi_adds) return -1;
    search->has_begun = true;
    search->loads = object->dlpi_adds;
    const char *name = import_find(object, is_unknown);
    if (!name) return 0;
    snprintf(search->text, search->size, "%s calls %s",
             *object->dlpi_name ? object->dlpi_name : program_invocation_name, name);
    return 1;
}

bool objects_import_unknown(char *text, size_t size)
{
    static unsigned long long loads;
    struct search search = {.text = text, .size = size, .loads = loads};
    bool has_found = dl_iterate_phdr(object_search, &search) > 0;
    loads = search.loads;
    return has_found;
}

struct client_search {
    bool (*is_wanted)(const struct object *code);
    struct object *code;
};

static int client_find(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    const struct client_search *search = data;
    const ElfW(Phdr) *header = header_find(object, PT_LOAD, PF_X);
    if (!header) return 0;
    *search->code = segment_of(object, header);
    return search->is_wanted(search->code) && import_find(object, libgomp_is_interposed);
}

bool objects_find_client(bool (*is_wanted)(const struct object *code), struct object *code)
{
    return dl_iterate_phdr(client_find, &(struct client_search){is_wanted, code});
}

#include "runtime/openmp/objects.h"

#include "runtime/openmp/libgomp.h"
#include <errno.h>
#include <fnmatch.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static int segment_find(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct object *found = data;
    for (const ElfW(Phdr) *header = object->dlpi_phdr; header != object->dlpi_phdr + object->dlpi_phnum;
         header++) {
        uintptr_t start = object->dlpi_addr + header->p_vaddr;
        if (header->p_type != PT_LOAD || found->start - start >= header->p_memsz) continue;
        *found = (struct object){object->dlpi_name, object->dlpi_addr, start, start + header->p_memsz};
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
    bool has_begun, has_found;
};

/* The loader has made most objects' addresses absolute. */
static const void *address_in(const struct dl_phdr_info *object, ElfW(Addr) address)
{
    return (const void *)(address < object->dlpi_addr ? address + object->dlpi_addr : address);
}

/* Each symbol that an object takes from another is named by a relocation. */
static const char *unknown_import(const struct dl_phdr_info *object, const ElfW(Dyn) * dynamic)
{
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
            if (symbol->st_shndx == SHN_UNDEF && is_unknown(names + symbol->st_name))
                return names + symbol->st_name;
        }
    }
    return NULL;
}

static int object_search(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (!search->has_begun && search->loads == object->dlpi_adds) return 1;
    search->has_begun = true;
    search->loads = object->dlpi_adds;
    for (const ElfW(Phdr) *header = object->dlpi_phdr; header != object->dlpi_phdr + object->dlpi_phnum;
         header++) {
        if (header->p_type != PT_DYNAMIC) continue;
        const char *name = unknown_import(object, (const void *)(object->dlpi_addr + header->p_vaddr));
        if (!name) continue;
        snprintf(search->text, search->size, "%s calls %s",
                 *object->dlpi_name ? object->dlpi_name : program_invocation_name, name);
        search->has_found = true;
    }
    return search->has_found;
}

bool objects_import_unknown(char *text, size_t size)
{
    static unsigned long long loads;
    struct search search = {.text = text, .size = size, .loads = loads};
    dl_iterate_phdr(object_search, &search);
    loads = search.loads;
    return search.has_found;
}

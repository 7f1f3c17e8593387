#include "tools/weft/run/run.h"

#include <elf.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct bytes {
    const char *start; /* NULL if there are none */
    size_t size;
};

static struct bytes bytes_part(struct bytes whole, uint64_t offset, uint64_t size)
{
    return offset <= whole.size && size <= whole.size - offset ? (struct bytes){whole.start + offset, size}
                                                               : (struct bytes){0};
}

/* All zeros if the file has no such section. */
static Elf64_Shdr section_header(struct bytes file, size_t index)
{
    const Elf64_Ehdr *header = (const void *)file.start;
    Elf64_Shdr section = {0};
    struct bytes entry = bytes_part(file, header->e_shoff + index * sizeof section, sizeof section);
    if (entry.start && index < header->e_shnum) memcpy(&section, entry.start, sizeof section);
    return section;
}

static struct bytes section_find(struct bytes file, const char *wanted)
{
    const Elf64_Ehdr *header = (const void *)file.start;
    uint64_t names = section_header(file, header->e_shstrndx).sh_offset;
    for (size_t i = 1; i < header->e_shnum; i++) {
        Elf64_Shdr section = section_header(file, i);
        struct bytes name = bytes_part(file, names + section.sh_name, strlen(wanted) + 1);
        if (name.start && memcmp(name.start, wanted, name.size) == 0)
            return bytes_part(file, section.sh_offset, section.sh_size);
    }
    return (struct bytes){0};
}

/* libgomp starts each of its messages with a line break and its name, and stripping leaves that in. */
static bool has_libgomp_messages(struct bytes constants)
{
    static const char name[] = "libgomp: ";
    const char *end = constants.start + constants.size;
    for (const char *at = constants.start; at + 1 < end;)
        if (!(at = memmem(at + 1, (size_t)(end - at - 1), name, sizeof name)) || at[-1] == '\n')
            return at != NULL;
    return false;
}

static const char *contents_obstacle(struct bytes file)
{
    if (memcmp(file.start, ELFMAG, SELFMAG) != 0 || file.start[EI_CLASS] != ELFCLASS64) return NULL;
    struct bytes constants = section_find(file, ".rodata");
    if (!constants.start) return NULL;
    /* The loader has no interpreter either, but it defines versions of symbols. */
    if (!section_find(file, ".interp").start && !section_find(file, ".gnu.version_d").start)
        return "is linked statically";
    return has_libgomp_messages(constants) ? "has libgomp linked statically" : NULL;
}

static const char *file_obstacle(const char *path, const struct stat *status)
{
    if (((status->st_mode & S_ISUID) && status->st_uid != getuid()) ||
        ((status->st_mode & S_ISGID) && status->st_gid != getgid()))
        return "changes its user or group";
    size_t size = (size_t)status->st_size;
    int file = size >= sizeof(Elf64_Ehdr) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0) return NULL;
    void *start = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (start == MAP_FAILED) return NULL;
    const char *obstacle = contents_obstacle((struct bytes){start, size});
    munmap(start, size);
    return obstacle;
}

/* It searches as execvp will. */
void program_inspect(const char *name)
{
    const char *folder = strchr(name, '/') ? "" : getenv("PATH");
    if (!folder) folder = "/bin:/usr/bin";
    for (const char *end = ":"; *end; folder = end + 1) {
        char path[PATH_MAX];
        struct stat status;
        end = strchrnul(folder, ':');
        snprintf(path, sizeof path, "%.*s%s%s", (int)(end - folder), folder, end == folder ? "" : "/", name);
        if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, X_OK) != 0) continue;
        const char *obstacle = file_obstacle(path, &status);
        if (obstacle)
            warnx("\"%s\" %s, so it runs as it is, and keeps any OpenMP tasks to itself", name, obstacle);
        return;
    }
}

void program_execute(char **words)
{
    execvp(*words, words);
    int error = errno;
    bool is_here = error == ENOENT && !strchr(*words, '/') && access(*words, F_OK) == 0;
    errx(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run \"%s\": %s", *words,
         is_here ? "it is not in PATH; for the one in this folder, put ./ before its name" : strerror(error));
}

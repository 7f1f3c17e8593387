/* Loads libraries as an interpreter loads its modules, and runs the `main` of the second.
 *
 * usage: cluster-loader PRIVATE-LIBRARY GLOBAL-LIBRARY */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 3) return EXIT_FAILURE;
    void *module = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) ? dlopen(argv[2], RTLD_NOW | RTLD_GLOBAL) : NULL;
    int (*run)(int, char **) = module ? (int (*)(int, char **))dlsym(module, "main") : NULL;
    if (!run) {
        fprintf(stderr, "%s\n", dlerror());
        return EXIT_FAILURE;
    }
    return run(1, (char *[]){argv[0], NULL});
}

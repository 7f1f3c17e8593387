/* Poses as an OpenCL driver with no platform, and leaves word that it was loaded. */
#include <stdlib.h>

__attribute__((constructor)) static void leave_word(void)
{
    setenv("TELLTALE_WAS_LOADED", "1", 1);
}

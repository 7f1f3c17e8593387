#include "recorder.h"

#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "console.h"
#include "example.h"

enum { PROFILE_WIDTH = 800, PROFILE_HEIGHT = 300, SHADES = 255, BACKGROUND = SHADES };

void simulation_require(int status)
{
    if (status < 0) console_fail("%s", weft_error());
}

static size_t recorder_count(const recorder *self)
{
    return self->size[0] * self->size[1] * self->size[2];
}

/* From dark blue through red to pale yellow. */
static void palette_fill(png_byte palette[SHADES + 1][3])
{
    static const double stops[5][3] = {
        {8, 12, 48}, {84, 32, 124}, {196, 60, 84}, {248, 152, 48}, {252, 248, 196}};
    for (int shade = 0; shade < SHADES; shade++) {
        int stop = 4 * shade / SHADES;
        double past = 4.0 * shade / SHADES - stop;
        for (int c = 0; c < 3; c++)
            palette[shade][c] = (png_byte)((1 - past) * stops[stop][c] + past * stops[stop + 1][c]);
    }
    memset(palette[BACKGROUND], 255, 3);
}

/* A plane has a pixel for each cell, and a line is drawn as a profile. Shades span the values in view. */
static void picture_write(const recorder *self, const char *path)
{
    size_t nx = self->size[0], ny = self->size[1], first = self->slice * nx * ny;
    size_t width = ny > 1 ? nx : PROFILE_WIDTH, height = ny > 1 ? ny : PROFILE_HEIGHT;
    double low = INFINITY, high = -INFINITY;
    for (size_t i = first; i < first + nx * ny; i++) {
        low = fmin(low, self->field_of(self, i, 0));
        high = fmax(high, self->field_of(self, i, 0));
    }
    png_byte palette[SHADES + 1][3], *pixels = example_allocate(width, height);
    palette_fill(palette);
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            double value = self->field_of(self, first + y * ny / height * nx + x * nx / width, 0);
            double level = fmax(0, (value - low) / (high - low));
            int is_above = ny == 1 && (double)y > (0.05 + 0.9 * level) * (double)height;
            pixels[(height - 1 - y) * width + x] = (png_byte)(is_above ? BACKGROUND : level * (SHADES - 1));
        }
    }
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)width,
                       .height = (png_uint_32)height,
                       .format = PNG_FORMAT_RGB_COLORMAP,
                       .colormap_entries = SHADES + 1};
    if (!png_image_write_to_file(&image, path, 0, pixels, 0, palette))
        weft_fail("cannot write %s: %s", path, image.message);
    free(pixels);
}

/* VTK's legacy format, whose binary numbers are big-endian. The points are the cells' centres. */
static void volume_write(const recorder *self, const char *path, double time)
{
    FILE *file = fopen(path, "w");
    if (!file) {
        weft_fail("cannot write %s: %m", path);
        return;
    }
    double h = self->spacing;
    fprintf(file, "# vtk DataFile Version 3.0\n%s at time %.17g\nBINARY\nDATASET STRUCTURED_POINTS\n",
            self->name, time);
    fprintf(file, "DIMENSIONS %zu %zu %zu\n", self->size[0], self->size[1], self->size[2]);
    fprintf(file, "ORIGIN %.17g %.17g %.17g\nSPACING %.17g %.17g %.17g\n", h / 2, h / 2, h / 2, h, h, h);
    fprintf(file, "POINT_DATA %zu\n", recorder_count(self));
    for (int field = 0; self->fields[field]; field++) {
        fprintf(file, "SCALARS %s double\nLOOKUP_TABLE default\n", self->fields[field]);
        for (size_t i = 0; i < recorder_count(self); i++) {
            uint64_t bits;
            memcpy(&bits, &(double){self->field_of(self, i, field)}, sizeof bits);
            fwrite_unlocked(&(uint64_t){htobe64(bits)}, sizeof bits, 1, file);
        }
        fputc('\n', file);
    }
    int failed = ferror(file);
    if (fclose(file) != 0 || failed) weft_fail("cannot write %s: %m", path);
}

static void snapshot_write(void *const *arg)
{
    const recorder *self = arg[0];
    char path[PATH_MAX + NAME_MAX];
    int stem = snprintf(path, sizeof path, "%s/%s-%04ld", self->folder, self->name, weft_arg(arg, 1, long));
    memcpy(path + stem, ".png", sizeof ".png");
    picture_write(self, path);
    memcpy(path + stem, ".vtk", sizeof ".vtk");
    volume_write(self, path, weft_arg(arg, 2, double));
}

void recorder_open(recorder *self, const weft_array *array)
{
    const weft_layout *layout = weft_array_layout(array);
    if (weft_rank() != 0) return;
    if (self->folder && mkdir(self->folder, 0777) != 0 && errno != EEXIST)
        console_fail("cannot make the folder %s: %m", self->folder);
    self->bytes = layout->element * layout->size[0] * layout->size[1] * layout->size[2];
    self->cells = example_allocate(self->bytes, 1);
}

void recorder_take(recorder *self, weft_array *array, long number, double time)
{
    static weft_kernel writer = {.name = "snapshot", .cpu = snapshot_write};
    recorder_wait(self);
    weft_array_gather(array, weft_out((char *)self->cells, self->bytes), 0);
    /* It only reads the cells, but as their writer it passes a failure on to recorder_wait. */
    if (self->cells && self->folder)
        weft_task(&writer, weft_value(*self), weft_value(number), weft_value(time),
                  weft_inout((char *)self->cells, self->bytes));
}

void recorder_wait(recorder *self)
{
    if (self->cells) simulation_require(weft_wait_on(weft_inout((char *)self->cells, self->bytes)));
}

void recorder_close(recorder *self)
{
    recorder_wait(self);
    free(self->cells);
}

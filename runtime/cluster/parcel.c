#include "parcel.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

bool item_is_access(const weft_item *item)
{
    return item->tag.kind >= WEFT_ITEM_1D && item->tag.kind <= WEFT_ITEM_3D && !item->tag.after &&
           item->tag.mode <= WEFT_INOUT;
}

struct parcel parcel_of(const weft_item *access)
{
    struct parcel parcel = {(char *)access->as.box.p, access->as.box.nx * access->size, 1, 0, 1, 0};
    if (access->tag.kind >= WEFT_ITEM_2D) {
        parcel.rows = access->as.box.ny;
        parcel.row_pitch = access->as.box.ld * access->size;
    }
    if (access->tag.kind == WEFT_ITEM_3D) {
        parcel.planes = access->as.box.nz;
        parcel.plane_pitch = access->as.box.plane * access->size;
    }
    return parcel_bytes(&parcel) ? parcel : (struct parcel){0};
}

bool parcel_is_contiguous(const struct parcel *parcel)
{
    return (parcel->rows <= 1 || parcel->row_pitch == parcel->run) &&
           (parcel->planes <= 1 || parcel->plane_pitch == parcel->run * parcel->rows);
}

static void parcel_copy(const struct parcel *parcel, char *packed, bool packing)
{
    for (size_t z = 0; z < parcel->planes; z++) {
        char *row = parcel->base + z * parcel->plane_pitch;
        for (size_t y = 0; y < parcel->rows; y++, row += parcel->row_pitch, packed += parcel->run)
            memcpy(packing ? packed : row, packing ? row : packed, parcel->run);
    }
}

void parcel_pack(const struct parcel *parcel, char *packed)
{
    parcel_copy(parcel, packed, true);
}

void parcel_unpack(const struct parcel *parcel, const char *packed)
{
    parcel_copy(parcel, (char *)packed, false);
}

int length_create(size_t bytes, struct length *length)
{
    enum { CHUNK = 1 << 30 };
    *length = (struct length){bytes <= INT_MAX ? (int)bytes : 1, MPI_BYTE};
    if (bytes <= INT_MAX) return MPI_SUCCESS;
    MPI_Datatype chunk;
    return MPI_Type_contiguous(CHUNK, MPI_BYTE, &chunk)
        ?: MPI_Type_create_struct(2, (int[]){(int)(bytes / CHUNK), (int)(bytes % CHUNK)},
                                  (MPI_Aint[]){0, (MPI_Aint)(bytes - bytes % CHUNK)},
                                  (MPI_Datatype[]){chunk, MPI_BYTE}, &length->type)
        ?: MPI_Type_commit(&length->type) ?: MPI_Type_free(&chunk);
}

int length_free(struct length length)
{
    return length.type == MPI_BYTE ? MPI_SUCCESS : MPI_Type_free(&length.type);
}

/* The last byte is the version. */
static const char magic[16] = "\x9d\x41\xe7\x0b\x5c\xf2\x86\x3a"
                              "weft\xc9\x17\x70\x01";

/* A failure that has crossed many ranks is long, and its first cause stands at its end. */
void notice_write(struct notice *notice, const char *cause)
{
    size_t length = strlen(cause), room = sizeof notice->cause - sizeof "...";
    *notice = (struct notice){0};
    memcpy(notice->magic, magic, sizeof magic);
    snprintf(notice->cause, sizeof notice->cause, "%s%s", length > room ? "..." : "",
             length > room ? cause + length - room : cause);
}

const char *notice_find(const char *data, size_t bytes)
{
    if (bytes < sizeof(struct notice)) return NULL;
    const struct notice *notice = (const struct notice *)(data + bytes - sizeof *notice);
    return memcmp(notice->magic, magic, sizeof magic) == 0 && data[bytes - 1] == 0 ? notice->cause : NULL;
}

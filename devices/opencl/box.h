/* Arithmetic on the boxes that copies move. */
#ifndef WEFT_OPENCL_BOX_H
#define WEFT_OPENCL_BOX_H

#include <weft/device.h>

size_t ocl_box_bytes(const weft_copy *box);
/* From the first byte of that end to just past its last. */
size_t ocl_box_span(const weft_copy *box, const weft_copy_end *end);
/* An end that holds the box without gaps. */
weft_copy_end ocl_box_packed(const weft_copy *box, void *buffer, size_t offset);

/* The same bytes in the fewest dimensions, with unused pitches set as if packed. */
weft_copy ocl_box_simplify(weft_copy box);

/* The largest piece that starts `done` bytes into the box, holds at most `limit`, and has planes that
 * one OpenCL command can describe. */
weft_copy ocl_box_piece(const weft_copy *box, size_t done, size_t limit);

/* False only if the download's target and the upload's source share no byte of the host. */
bool ocl_box_may_meet(const weft_copy *download, const weft_copy *upload);

/* Copies from host memory to host memory. */
void ocl_box_move(const weft_copy *box);

#endif

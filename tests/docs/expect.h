#ifndef DOCS_EXPECT_H
#define DOCS_EXPECT_H

#include <err.h>
#include <weft.h>

#define expect(claim) ((claim) ? (void)0 : errx(1, "%s:%d: not true: %s", __FILE__, __LINE__, #claim))

#endif

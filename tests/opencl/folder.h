/* A temporary folder, for sources and caches. */
#ifndef TEST_FOLDER_H
#define TEST_FOLDER_H

void folder_create(void);
void folder_remove(void);
/* Valid until the eighth call after this one. */
const char *folder_path(const char *name);
/* Makes the file's folder too, if it is one level down, and returns its path. */
const char *folder_write(const char *name, const char *text);

#endif

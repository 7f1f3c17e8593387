#include "claim.h"

#include "store.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A program may save each checkpoint in a new folder, so the oldest claims are given up. */
enum { MOST_CLAIMS = 16 };

/* Closing any descriptor of a file ends the process's lock on it, so each is opened only once. */
static struct store_file claims[MOST_CLAIMS];
static size_t claims_made, users;

/* -1 if it cannot be opened. */
static int lock_file_open(const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    for (size_t i = 0; exists && i < claims_made && i < MOST_CLAIMS; i++)
        if (claims[i].device == status.st_dev && claims[i].inode == status.st_ino)
            return store_descriptor(&claims[i]) >= 0 || store_open(&claims[i], path, 0) ? claims[i].number
                                                                                        : -1;
    struct store_file file, *claim = &claims[claims_made % MOST_CLAIMS];
    if (!store_open(&file, path, 0)) return -1;
    if (claims_made++ >= MOST_CLAIMS) store_close(claim);
    *claim = file;
    return file.number;
}

bool folder_claim(const char *folder)
{
    store_path path;
    snprintf(path, sizeof path, "%s/.lock", folder);
    store_lock();
    int file = lock_file_open(path);
    bool is_held = file >= 0 && fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0 &&
                   (errno == EACCES || errno == EAGAIN);
    store_unlock();
    return !is_held;
}

void claims_add_user(void)
{
    store_lock();
    users++;
    store_unlock();
}

void claims_remove_user(void)
{
    store_lock();
    if (--users == 0) {
        for (size_t i = 0; i < claims_made && i < MOST_CLAIMS; i++) store_close(&claims[i]);
        claims_made = 0;
    }
    store_unlock();
}

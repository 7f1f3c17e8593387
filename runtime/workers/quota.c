#include "runtime/workers/quota.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool lists_cpu(char *names)
{
    for (char *name; (name = strsep(&names, ",\n"));)
        if (strcmp(name, "cpu") == 0) return true;
    return false;
}

/* Reads up to two numbers. A missing file, or "max", leaves zeros. */
static void read_numbers(const char *folder, const char *name, long numbers[2])
{
    char path[PATH_MAX + 32], line[64], *rest;
    numbers[0] = numbers[1] = 0;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return;
    if (fgets(line, sizeof line, file)) {
        numbers[0] = strtol(line, &rest, 10);
        numbers[1] = strtol(rest, NULL, 10);
    }
    fclose(file);
}

static double lesser(double a, double b)
{
    return a > 0 && (b <= 0 || a < b) ? a : b;
}

static double folder_quota(const char *folder, bool v2)
{
    long quota[2], period[2];
    read_numbers(folder, v2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (quota[0] <= 0) return 0;
    if (!v2) read_numbers(folder, "cpu.cfs_period_us", period);
    long microseconds = v2 ? quota[1] : period[0];
    return microseconds > 0 ? (double)quota[0] / (double)microseconds : 0;
}

/* A mount shows the hierarchy from `root` down, so a container sees only the end of its group's path. */
static double mount_quota(const char *root, const char *mount_point, const char *group, bool v2)
{
    size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(group, root, hidden) != 0 || (group[hidden] != '/' && group[hidden] != '\0')) return 0;
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s", mount_point, group + hidden) >= (int)sizeof folder) return 0;
    double least = folder_quota(folder, v2);
    for (char *slash; (slash = strrchr(folder + strlen(mount_point), '/'));) {
        *slash = '\0';
        least = lesser(least, folder_quota(folder, v2));
    }
    return least;
}

static double group_quota(const char *mountinfo_path, const char *group, bool v2)
{
    FILE *mounts = fopen(mountinfo_path, "re");
    if (!mounts) return 0;
    double least = 0;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, mounts) > 0;) {
        /* id parent device root mount-point options... - type source super-options */
        char *tail = strstr(line, v2 ? " - cgroup2 " : " - cgroup "), *rest = line, *fields[5];
        if (!tail || (!v2 && !lists_cpu(strrchr(tail, ' ') + 1))) continue;
        for (int i = 0; i < 5; i++) fields[i] = strsep(&rest, " ");
        if (rest) least = lesser(least, mount_quota(fields[3], fields[4], group, v2));
    }
    free(line);
    fclose(mounts);
    return least;
}

double quota_cores(const char *cgroup_path, const char *mountinfo_path)
{
    FILE *groups = fopen(cgroup_path, "re");
    if (!groups) return 0;
    double least = 0;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, groups) > 0;) {
        /* id:controllers:path */
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (!group) continue;
        bool v2 = *controllers == '\0';
        if (v2 || lists_cpu(controllers)) least = lesser(least, group_quota(mountinfo_path, group, v2));
    }
    free(line);
    fclose(groups);
    return least;
}

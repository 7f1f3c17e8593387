/* The CPU time that control groups allow this process. */
#ifndef WEFT_WORKERS_QUOTA_H
#define WEFT_WORKERS_QUOTA_H

/* The least quota of the process's groups and their ancestors, v1 or v2, in cores; 0 if there is none.
 * The arguments are the paths of the process's cgroup and mountinfo files. */
double quota_cores(const char *cgroup_path, const char *mountinfo_path);

#endif

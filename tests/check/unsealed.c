/* For measuring coverage, by way of the linker's --wrap. A sandbox can write no file, so what runs in one
 * would go uncounted. These sandboxes get no filter, and end by exit(), which needs a process of one thread.
 */
#include <stdlib.h>
#include <sys/syscall.h>

long real_syscall(long number, ...) __asm__("__real_syscall");
long wrap_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("__wrap_syscall");
int wrap_prctl(int option) __asm__("__wrap_prctl");

long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (number == SYS_exit_group) exit((int)a);
    return real_syscall(number, a, b, c, d, e, f);
}

int wrap_prctl(int option)
{
    (void)option;
    return 0;
}

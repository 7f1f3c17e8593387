/* Threads that run task bodies in place of their workers, for a program's ThreadSanitizer. It takes all that
 * one thread does as ordered, so two tasks on one worker could never race. */
#ifndef WEFT_CHECK_STANDIN_H
#define WEFT_CHECK_STANDIN_H

/* Also for a forked child. */
void standins_setup(void);
void standins_stop(void);

/* Has the one that has rested longest call `fn(data)`, shielded, and waits. Without one, the caller does. */
void standin_call(void (*fn)(void *data), void *data);

#endif

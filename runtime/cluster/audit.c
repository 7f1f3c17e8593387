#include "audit.h"

#include "condition.h"
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { POLLS_PER_GLANCE = 32, LOOK_EVERY_MS = 50 };

/* It comes back as it went, as the answer that the peer is past that call. */
struct question {
    uint64_t call, digest;
    int role, is_answer;
    char where[256];
};

struct letter {
    struct operation operation;
    struct question question;
};

weft_ledger audit_ledger;

static struct {
    struct line *line;
    struct operation *oldest, *newest; /* of the stamped ones that have not ended */
    /* How many calls are known to be the same as each peer's by its messages, and as everyone's by a vote. */
    uint64_t *agreed, agreed_by_all;
    uint64_t stalled_call; /* that of the oldest at the last look, plus 1 */
    int64_t looked_at_ms;
    unsigned polls;
    bool all_join, is_asking, is_mute;
} audit;

void audit_open(struct line *line, uint64_t *agreed, bool all_join)
{
    traffic_lock();
    audit.line = line;
    audit.agreed = agreed;
    audit.all_join = all_join;
    traffic_unlock();
}

/* ---- Stamps ---- */

void audit_enter(struct operation *operation, int peer, const weft_item *site)
{
    operation->stamp = (struct stamp){audit_ledger.calls,
                                      audit_ledger.digest,
                                      site->as.site.file,
                                      site->as.site.line,
                                      peer,
                                      true,
                                      audit.newest,
                                      NULL};
    *(audit.newest ? &audit.newest->stamp.newer : &audit.oldest) = operation;
    audit.newest = operation;
}

void audit_leave(struct operation *operation)
{
    const struct stamp *stamp = &operation->stamp;
    if (!stamp->is_set) return;
    *(stamp->older ? &stamp->older->stamp.newer : &audit.oldest) = stamp->newer;
    *(stamp->newer ? &stamp->newer->stamp.older : &audit.newest) = stamp->older;
}

bool audit_is_idle(void)
{
    return !audit.oldest;
}

void audit_agree(const struct operation *receive)
{
    const struct stamp *stamp = &receive->stamp;
    if (stamp->is_set && audit.agreed[stamp->peer] <= stamp->call)
        audit.agreed[stamp->peer] = stamp->call + 1;
}

static struct question question_about(const struct operation *operation)
{
    const struct stamp *stamp = &operation->stamp;
    struct question question = {stamp->call, stamp->digest, operation->task.traced.role, false,
                                "the program's end"};
    size_t length = stamp->file ? strlen(stamp->file) : 0, room = sizeof question.where - 32;
    if (stamp->file)
        snprintf(question.where, sizeof question.where, "%s:%ld",
                 stamp->file + (length > room ? length - room : 0), stamp->line);
    return question;
}

static _Noreturn void difference_report(const struct question *question, int asker)
{
    traffic_abandon("the ranks have made different calls on distributed arrays, at or before %s on rank %d; "
                    "every rank must make the same ones, in the same order",
                    question->where, asker);
}

void audit_vote(const struct operation *collective, bool agreed)
{
    if (!collective->stamp.is_set) return;
    if (!agreed) {
        struct question question = question_about(collective);
        difference_report(&question, audit.line->rank);
    }
    audit.agreed_by_all = collective->stamp.call + 1;
}

/* ---- Questions and answers ---- */

static void letter_resume(struct operation *self)
{
    traffic_require(self->status.MPI_ERROR, "comparing the ranks' calls");
    if (!((struct letter *)self)->question.is_answer) audit.is_asking = false;
    operation_end(self);
}

/* It is synchronous, so that the end of the job can tell when none is left. With no memory, the question
 * comes up again at the next look. */
static void letter_send(const struct question *question, int peer)
{
    struct letter *letter = audit.is_mute ? NULL : operation_create(sizeof *letter);
    if (!letter) return;
    *letter = (struct letter){{.resume = letter_resume}, *question};
    audit.is_asking |= !question->is_answer;
    MPI_Request request = MPI_REQUEST_NULL;
    int code = MPI_Issend(&letter->question, sizeof *question, MPI_BYTE, peer, AUDIT_TAG,
                          audit.line->own.comm, &request);
    operation_await(&letter->operation, code, request);
}

static void question_weigh(struct question *question, int asker)
{
    const struct stamp *oldest = audit.oldest ? &audit.oldest->stamp : NULL;
    if (oldest && oldest->call == question->call && oldest->digest != question->digest)
        difference_report(question, asker);
    if ((oldest && oldest->call <= question->call) ||
        __atomic_load_n(&audit_ledger.calls, __ATOMIC_ACQUIRE) <= question->call)
        return;
    if (question->role == WEFT_ROLE_RECEIVE) {
        /* A send that is over may still be on its way, but then it is ahead of the answer. */
        question->is_answer = true;
        letter_send(question, asker);
    } else if ((question->role == WEFT_ROLE_SEND ? audit.agreed[asker] : audit.agreed_by_all) <=
               question->call) {
        difference_report(question, asker);
    }
}

void audit_hear(int peer)
{
    struct question question;
    int code = PMPI_Recv(&question, sizeof question, MPI_BYTE, peer, AUDIT_TAG, audit.line->own.comm,
                         MPI_STATUS_IGNORE);
    traffic_require(code, "comparing the ranks' calls");
    if (!question.is_answer) {
        question_weigh(&question, peer);
    } else if (audit.agreed[peer] <= question.call) {
        difference_report(&question, audit.line->rank);
    }
}

static bool audit_can_talk(void)
{
    return audit.line && audit.line->duplicate == DUPLICATE_READY;
}

void audit_poll(void)
{
    if (++audit.polls % POLLS_PER_GLANCE || !audit_can_talk()) return;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    int64_t ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (ms - audit.looked_at_ms < LOOK_EVERY_MS) return;
    audit.looked_at_ms = ms;

    mailbox_drain(&audit.line->own);
    uint64_t stalled_call = audit.oldest ? audit.oldest->stamp.call + 1 : 0;
    if (audit.oldest && stalled_call == audit.stalled_call && !audit.is_asking) {
        struct question question = question_about(audit.oldest);
        letter_send(&question, audit.oldest->stamp.peer);
    }
    audit.stalled_call = stalled_call;
}

/* ---- The end ---- */

static bool all_is_heard(const void *unused)
{
    (void)unused;
    if (!traffic_is_over() && audit_can_talk()) mailbox_drain(&audit.line->own);
    return traffic_is_over();
}

/* The runtime may be down, so this thread polls. */
static void vote_hold(void)
{
    audit_ledger.digest = ~audit_ledger.digest;
    collective_launch_vote(audit.line);
    __atomic_store_n(&audit_ledger.calls, audit_ledger.calls + 1, __ATOMIC_RELEASE);
    condition_poll_for(all_is_heard, NULL);
}

/* A rank enters the second vote with all its letters received, and writes no more. */
void audit_close(void)
{
    if (!audit.line || audit.line->ranks == 1 || (audit_ledger.calls == 0 && !audit.all_join)) return;
    vote_hold();
    audit.is_mute = true;
    vote_hold();
}

/* What a thread does: its calls, the tasks that it runs, and its states. */
#include "tools/weft/trace/reader.h"

static void thread_join_program(struct reader *reader, struct stream *stream)
{
    if (stream->own_lane == TRACE_NONE) {
        uint32_t number = reader->threads++;
        stream->own_lane = lane_find(reader, number ? TRACE_LANE_THREAD : TRACE_LANE_WORKER, number);
    }
    stream->lane = stream->own_lane;
}

static bool thread_take_seat(struct reader *reader, struct stream *stream, uint64_t worker)
{
    if (worker >= READER_MAX_WORKERS) return false;
    /* In an OpenMP program, a stream of its own stands for the code outside parallel regions. */
    if (worker == 0 && !reader->trace->is_openmp) {
        thread_join_program(reader, stream);
    } else if (stream->lane == TRACE_NONE || stream->lane == stream->own_lane ||
               array_at(reader->trace->lanes, stream->lane).number != worker) {
        stream->lane = lane_find(reader, TRACE_LANE_WORKER, (uint32_t)worker);
    }
    return true;
}

void thread_account(struct reader *reader, struct stream *stream, uint32_t next_step)
{
    struct level *level = &array_last(stream->levels);
    struct trace_slice slice = {stream->since, reader->now, next_step, TRACE_IN_RUNTIME};
    uint32_t lane = stream->state ? stream->state_lane : stream->lane;
    if (stream->state) {
        static const uint8_t activities[] = {[TRACE_STATE_SEARCHING] = TRACE_IN_SEARCH,
                                             [TRACE_STATE_SLEEPING] = TRACE_IN_SLEEP,
                                             [TRACE_STATE_PREPARING] = TRACE_IN_PREPARATION,
                                             [TRACE_STATE_WRITING] = TRACE_IN_RUNTIME};
        slice.activity = activities[stream->state];
    } else if (level->waits && reader->trace->is_openmp && stream->own_lane != TRACE_NONE) {
        lane = TRACE_NONE; /* during a parallel region, that is thread 0's */
    } else if (!level->waits && lane != TRACE_NONE) {
        level->own += slice.end - slice.start;
        if (array_count(stream->levels) > 1) {
            slice.activity = TRACE_IN_TASK;
            slice.what = level->step;
        } else if (lane == stream->own_lane) {
            slice.activity = TRACE_IN_PROGRAM;
        }
    }
    if (lane != TRACE_NONE && !(slice.activity == TRACE_IN_TASK && slice.what == TRACE_NONE))
        lane_add_slice(reader->trace, lane, slice);
    stream->since = reader->now;
    stream->state = TRACE_STATE_NONE;
}

/* Takes over the accesses and options that came before. */
static struct trace_step *step_add(struct reader *reader, struct stream *stream, enum trace_call call)
{
    struct trace *trace = reader->trace;
    thread_account(reader, stream, array_count(trace->steps));
    struct level *body = &array_last(stream->levels);
    if (body->waits) body--; /* the runtime submits from inside a wait, to end a reduction */
    if (array_count(stream->levels) == 1) thread_join_program(reader, stream);

    if (stream->has_options) array_push(trace->options, stream->options);
    array_push(trace->steps, {.called = reader->now,
                              .gap = body->own - body->own_at_last_step,
                              .start = TRACE_NEVER,
                              .end = TRACE_NEVER,
                              .parent = body->step,
                              .site = TRACE_NONE,
                              .options = stream->has_options ? array_count(trace->options) - 1 : 0,
                              .first_access = array_count(trace->accesses),
                              .access_count = array_count(stream->accesses),
                              .lane = TRACE_NONE,
                              .thread = (uint16_t)stream->number,
                              .call = (uint8_t)call});
    g_array_append_vals(trace->accesses.array, stream->accesses.array->data, array_count(stream->accesses));
    body->own_at_last_step = body->own;
    array_resize(stream->accesses, 0);
    stream->options = array_at(trace->options, 0);
    stream->has_options = false;
    stream->position = 0;
    return &array_last(trace->steps);
}

/* Forgets all that has happened, unless the phase before is wanted too. */
static void phase_begin(struct reader *reader)
{
    struct trace *trace = reader->trace;
    reader->phase_is_over = false;
    if (trace->phases++ == 0 || trace->phases - 1 > reader->first_phase) return;
    trace->first_phase = trace->phases - 1;
    trace->task_count = 0;
    array_resize(trace->steps, 0);
    array_resize(trace->accesses, 0);
    array_resize(trace->transfers, 0);
    array_resize(trace->evictions, 0);
    array_resize(trace->deferrals, 0);
    array_each (lane, trace->lanes) array_resize(lane->slices, 0);
    commands_clear(reader);
    for (guint i = 0; i < reader->streams->len; i++) {
        struct stream *stream = reader->streams->pdata[i];
        if (!stream) continue;
        stream->forgotten = array_count(stream->tasks);
        stream->since = reader->now;
        array_each (level, stream->levels) level->step = TRACE_NONE;
    }
}

void submit_read(struct reader *reader, struct stream *stream)
{
    struct trace *trace = reader->trace;
    uint64_t slot = stream_field(stream);
    if (slot >= array_count(stream->sites) || !array_at(stream->sites, slot)) return;
    if (reader->phase_is_over) phase_begin(reader);
    bool follows_lead_in =
        trace->is_openmp && !trace->simulated && trace->task_count == 0 && !trace->first_phase;
    if (follows_lead_in) {
        thread_join_program(reader, stream);
        stream->since = 0;
    }
    array_push(stream->tasks, array_count(trace->steps));
    struct trace_step *task = step_add(reader, stream, TRACE_CALL_SUBMIT);
    task->site = array_at(stream->sites, slot) - 1;
    task->places = (uint32_t)stream_field(stream);
    task->flags = stream->flags | (uint8_t)stream_field(stream);
    stream->flags = 0;
    task->number = trace->task_count++;
    if (task->number == 0 && !follows_lead_in) trace->start = reader->now;
    trace->end = reader->now;
}

/* The submission of a task that is TRACE_NONE was lost in a crash. */
void begin_read(struct reader *reader, struct stream *stream, uint32_t task)
{
    uint8_t reason = (uint8_t)stream_field(stream);
    thread_account(reader, stream, task);
    if (!thread_take_seat(reader, stream, stream_field(stream))) return;
    struct trace_step *step = task == TRACE_NONE ? NULL : &array_at(reader->trace->steps, task);
    if (step && step->start != TRACE_NEVER) step = NULL;
    array_push(stream->levels, {.step = step ? task : TRACE_NONE});
    if (!step) return;
    step->start = reader->now;
    step->lane = stream->lane;
    step->reason = reason;
}

void deferral_read(struct reader *reader, struct stream *stream, uint32_t task)
{
    struct trace_step *step = task == TRACE_NONE ? NULL : &array_at(reader->trace->steps, task);
    if (!step || step->start != TRACE_NEVER || step->end != TRACE_NEVER) return;
    int64_t start = reader->now - (int64_t)size_min(stream_field(stream), READER_MAX_NS);
    struct trace_deferral deferral = {.start = MAX(start, step->called), .end = reader->now, .task = task};
    deferral.role = (uint8_t)stream_field(stream);
    deferral.peer = (uint32_t)stream_field(stream);
    deferral.channel = stream_field(stream);
    array_push(reader->trace->deferrals, deferral);
    step->end = reader->trace->end = reader->now;
}

void wait_read(struct reader *reader, struct stream *stream)
{
    uint64_t call = stream_field(stream);
    if (call == TRACE_CALL_SUBMIT || call > UINT8_MAX || array_last(stream->levels).waits) return;
    struct trace_step *wait = step_add(reader, stream, (enum trace_call)call);
    wait->start = wait->end = reader->now;
    wait->lane = stream->lane;
    if (stream->type == TRACE_WAIT)
        array_push(stream->levels, {.step = array_count(reader->trace->steps) - 1, .waits = true});
}

void level_close(struct reader *reader, struct stream *stream)
{
    if (array_count(stream->levels) == 1) return;
    thread_account(reader, stream, TRACE_NONE);
    struct level level = array_last(stream->levels);
    array_resize(stream->levels, array_count(stream->levels) - 1);
    if (level.step == TRACE_NONE) return;
    struct trace_step *step = &array_at(reader->trace->steps, level.step);
    step->end = reader->now;
    step->own = level.own;
    step->unfinished = stream->ended;
    reader->phase_is_over |= step->call == TRACE_CALL_WAIT && step->parent == TRACE_NONE;
    if (!level.waits) reader->trace->end = reader->now;
}

void state_read(struct reader *reader, struct stream *stream)
{
    uint64_t state = stream_field(stream), who = stream_field(stream);
    thread_account(reader, stream, TRACE_NONE);
    if (state == TRACE_STATE_PREPARING && who < WEFT_MAX_DEVICES) {
        stream->state_lane = lane_find(reader, TRACE_LANE_DRIVER, (uint32_t)who);
    } else if (state == TRACE_STATE_WRITING ||
               ((state == TRACE_STATE_SEARCHING || state == TRACE_STATE_SLEEPING) &&
                thread_take_seat(reader, stream, who))) {
        stream->state_lane = stream->lane;
    } else {
        return;
    }
    stream->state = (enum trace_state)state;
}

void thread_close(struct reader *reader, struct stream *stream)
{
    if (array_count(stream->levels) > 1) reader->now = MAX(reader->now, reader->complete_at);
    if (stream->state) thread_account(reader, stream, TRACE_NONE);
    while (array_count(stream->levels) > 1) level_close(reader, stream);
}

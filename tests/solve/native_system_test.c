// A ball that bounces under a swept gravity, written by hand: no formula is involved.
#include "solve/scheduler.h"
#include "support/files.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

enum { HEIGHT, SPEED, STATES };
enum { DEPTH_SAMPLE, HEIGHT_SAMPLE, SAMPLES };
enum {
    MODE = RUN_SLOTS,
    GRAVITY,
    ATOL,
    RTOL = ATOL + STATES,
    BOUNDS = RTOL + STATES,
    APEX = BOUNDS + BOUND_SLOTS,
    RECORD = APEX + ACC_TIMED_SLOTS
};
enum { START, CONDITION, ACTION, SIGNAL, SIGNAL_RATE, FUNCTIONS };

static const double RESTITUTION = 0.5;
static const int WHICH[FUNCTIONS] = {START, CONDITION, ACTION, SIGNAL, SIGNAL_RATE};

static void rates(const KernelCall *call, const KernelData *data) {
    const int width = ((const Target *)data->context)->width;
    for (int i = 0; i < call->vectors * width; i++) {
        const int v = i / width;
        double *out = call->out + v * call->out_stride * width + i % width;
        out[HEIGHT * width] = call->state[(v * call->state_stride + SPEED) * width + i % width];
        out[SPEED * width] = -call->frame[(v * call->frame_stride + GRAVITY) * width + i % width];
    }
}

static void samples(const KernelCall *call, const KernelData *data) {
    const int width = ((const Target *)data->context)->width;
    for (int i = 0; i < call->vectors * width; i++) {
        const int v = i / width;
        double *out = call->out + v * call->out_stride * width + i % width;
        out[DEPTH_SAMPLE * width] = out[HEIGHT_SAMPLE * width] =
            call->state[(v * call->state_stride + HEIGHT) * width + i % width];
    }
}

static void start(const Point *point, double *record) {
    memset(record, 0, (RECORD + STATES) * sizeof(double));
    record[GRAVITY] = point->parameter[0];
    record[RUN_STOP] = 2.25 * sqrt(2 / record[GRAVITY]);
    record[RUN_MAX_STEP] = record[RUN_STOP] / 8;
    record[RUN_NEXT_MOMENT] = record[APEX + ACC_FROM] = record[APEX + ACC_UNTIL] = INFINITY;
    record[RUN_RTOL] = record[RTOL] = record[RTOL + 1] = record[ATOL] = record[ATOL + 1] = 1e-9;
    record[APEX + ACC_VALUE] = record[APEX + ACC_FIRST_PEAK] = -INFINITY;
    record[RECORD + HEIGHT] = 1;
}

static void evaluate_ball(const void *plan, void **workspace, Arena *arena, const Point *point,
                          double *values) {
    (void)workspace, (void)arena;
    switch (*(const int *)plan) {
    case START: start(point, values); break;
    case CONDITION: values[0] = 1 - point->record[MODE]; break;
    case ACTION: values[0] = -RESTITUTION * point->state[SPEED]; break;
    case SIGNAL: values[0] = point->state[HEIGHT]; break;
    default: values[0] = point->state[SPEED];
    }
}

static RunFunction function(int which) {
    return (RunFunction){evaluate_ball, &WHICH[which], which, NULL};
}

Test(native_system, bounces_to_the_height_and_at_the_time_of_the_closed_form) {
    const Target *target = target_choose(&(Diagnostics){0});
    StatePlace places[] = {{"h", false, HEIGHT}, {"v", false, SPEED}};
    Switch floor = {SWITCH_SIGN,
                    ROLE_JUMP,
                    {DEPTH_SAMPLE, 0, function(SIGNAL)},
                    function(SIGNAL_RATE),
                    .bounds = BOUNDS};
    EventRule bounce = {"bounce", function(ACTION), &places[SPEED], 1, false, (int[]){0}, 1, 0};
    Observer apex = {.kind = REDUCE_MAX,
                     .result = RESULT_FIRST_FREE,
                     .from = {.kind = MOMENT_EVENT},
                     .until = {.kind = MOMENT_END},
                     .channel = {HEIGHT_SAMPLE, 0, function(SIGNAL)},
                     .accumulator = APEX,
                     .running = -1,
                     .timed = true,
                     .sides = -1};
    const System ball = {
        .target = target,
        .methods = {method_named("tsit5")},
        .max_steps = 1e4,
        .size = STATES,
        .state_names = (const char *[]){"h", "v"},
        .places = places,
        .place_count = STATES,
        .record = {RECORD, MODE, ATOL, RTOL, .kernel_slots = ATOL},
        .start = function(START),
        .rates = kernel_native(test_arena(), rates, target),
        .switches = &floor,
        .switch_count = 1,
        .guard_count = 1,
        .events = &bounce,
        .event_count = 1,
        .conditions = function(CONDITION),
        .observers = &apex,
        .observer_count = 1,
        .samples = {.kernels = (Kernel *[]){kernel_native(test_arena(), samples, target)},
                    .level_count = 1,
                    .count = SAMPLES},
        .function_count = FUNCTIONS};

    enum { RUNS = 40, RESULTS = RESULT_FIRST_FREE + 2 };
    double gravities[RUNS];
    for (int run = 0; run < RUNS; run++) {
        gravities[run] = 1 + run;
    }
    RunList list = {gravities, RUNS, 1, RESULTS, .arena = test_arena()};
    const Feed feed = feed_of_list(&list);
    solve_runs(&(RunPlan){(const System *[]){&ball}, 1, 1, .result_count = RESULTS}, &feed);
    for (int run = 0; run < RUNS; run++) {
        const double *results = list.solutions[run].results + RESULT_FIRST_FREE;
        cr_assert_null(list.solutions[run].failure, "%s", list.solutions[run].failure);
        cr_expect_float_eq(results[0], RESTITUTION * RESTITUTION, 1e-9);
        cr_expect_float_eq(results[1], (1 + RESTITUTION) * sqrt(2 / gravities[run]), 1e-7);
    }
}

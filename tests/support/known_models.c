#include "support/known_models.h"

#include "support/files.h"
#include "support/random_formula.h"

#include <math.h>
#include <stdbool.h>

#define COUNT(array) (int)(sizeof(array) / sizeof *(array))

typedef struct Draft {
    uint64_t seed;
    double rtol, stop;
    const char *definitions, *equations, *initial, *events, *measure;
    double answer, scale;
} Draft;

static double between(Draft *draft, double low, double high) {
    return random_between(&draft->seed, low, high);
}

static double over_decades(Draft *draft, double low, double high) {
    return exp(between(draft, log(low), log(high)));
}

static int one_of(Draft *draft, int count) {
    return (int)fmin(between(draft, 0, count), count - 1);
}

// The list ends in NULL.
static const char *any_of(Draft *draft, const char *const *texts) {
    int count = 0;
    while (texts[count]) {
        count++;
    }
    return texts[one_of(draft, count)];
}
#define ANY_OF(draft, ...) any_of(draft, (const char *const[]){__VA_ARGS__, NULL})

// A pulse in z of height 1.
typedef struct PulseShape {
    double area, half_width;
    const char *spellings[7];
} PulseShape;

static PulseShape any_shape(Draft *draft) {
    const PulseShape shapes[] = {
        {sqrt(M_PI),
         sqrt(M_LN2),
         {"exp(-z^2)", "exp(-z*z)", "exp(-z^2/2)^2", "2^(-z^2/log(2))", "exp(-abs(z)^2)",
          "exp(z*(1 - z) - z)"}},
        {2,
         acosh(M_SQRT2),
         {"1/cosh(z)^2", "1 - tanh(z)^2", "(1 - tanh(z))*(1 + tanh(z))",
          "4*exp(-2*abs(z))/(1 + exp(-2*abs(z)))^2"}},
        {1,
         0.5,
         {"max(1 - abs(z), 0)", "clamp(z + 1, 0, 1) - clamp(z, 0, 1)", "max(min(1 + z, 1 - z), 0)",
          "if(abs(z) < 1, 1 - abs(z), 0)", "(abs(z + 1) - 2*abs(z) + abs(z - 1))/2",
          "1 - min(sqrt(z^2), 1)"}},
        {2,
         1,
         {"if(abs(z) < 1, 1, 0)", "(z > -1)*(z < 1)", "(sign(z + 1) - sign(z - 1))/2",
          "1*(z^2 < 1)", "floor(clamp(z + 2, 0, 1)) - floor(clamp(z, 0, 1))"}},
        {M_PI / (4 * sin(M_PI / 8)),
         1,
         {"1/(1 + z^8)", "1/(1 + ((z*z)^2)^2)", "(1 + z^8)^-1", "1 - z^8/(1 + z^8)",
          "cos(atan(z^4))^2"}},
        {4.0 / 3,
         M_SQRT1_2,
         {"max(1 - z^2, 0)", "1 - min(z*z, 1)", "max((1 - z)*(1 + z), 0)",
          "1 - clamp(z, -1, 1)^2"}},
        {M_PI_2,
         sqrt(0.75),
         {"sqrt(max(1 - z^2, 0))", "max(1 - z*z, 0)^0.5", "if(abs(z) < 1, sqrt(1 - z^2), 0)"}},
    };
    return shapes[one_of(draft, COUNT(shapes))];
}

// The pulse is passed once, at a place s that moves on steadily, ever faster, or unevenly.
static void draft_pulse(Draft *draft) {
    const PulseShape shape = any_shape(draft);
    const double speed = over_decades(draft, 0.5, 5);
    const int motion = one_of(draft, 4);
    const char *place = motion == 0 ? "t" : "s";
    const double reach = motion == 0 ? draft->stop : speed * draft->stop;
    const double centre = reach * between(draft, 0.25, 0.75);
    // A state is only as exact as its tolerance.
    const double width =
        reach * over_decades(draft, motion == 0 ? 1e-7 : fmax(1e-6, 10 * draft->rtol), 2e-3);
    const char *rate = motion == 0   ? "1"
                       : motion == 1 ? "v"
                       : motion == 2
                           ? test_printf("2*v*t/%.17g", draft->stop)
                           : test_printf("v*(1 + cos(%.17g*t)/2)", 6 * M_PI / draft->stop);
    draft->definitions = test_printf(
        "v = %.17g\nc = %.17g\nw = %.17g\nu = %s\nz = %s\npulse = %s\nrate = %s\n", speed, centre,
        width, place, ANY_OF(draft, "(u - c)/w", "u/w - c/w", "(1/w)*(u - c)", "-(c - u)/w"),
        any_of(draft, shape.spellings), rate);
    draft->equations = "s' = rate\n";
    draft->answer = draft->scale = shape.area;
    switch (one_of(draft, 6)) {
    case 0: draft->measure = "integral(pulse*rate/w)"; break;
    case 1:
        draft->measure = "max(pulse)";
        draft->answer = draft->scale = 1;
        break;
    case 2:
        draft->events =
            ANY_OF(draft, "e = when pulse > 0.5\n", "e = when 1 - 2*pulse < 0 then stop\n");
        draft->measure = "at(u, e)";
        draft->answer = draft->scale = centre - shape.half_width * width;
        break;
    default: draft->equations = "s' = rate\nx' = pulse*rate/w\n"; draft->measure = "final(x)";
    }
}

// A swing that passes a level near its peak, once in each of its periods.
static void draft_threshold(Draft *draft) {
    const int periods = 2 + one_of(draft, 12);
    const double w = 2 * M_PI * periods / draft->stop;
    const double level = 1 - over_decades(draft, fmax(1e-5, 2000 * draft->rtol), 0.5);
    draft->definitions = test_printf("w = %.17g\nlevel = %.17g\n", w, level);
    draft->equations = "x'' = -w^2*x\n";
    draft->initial = test_printf("x' = %.17g\n", w);
    draft->events =
        test_printf("e = when %s\n",
                    ANY_OF(draft, "x > level", "level - x <= 0", "x^3 > level^3",
                           "max(x, 0) > level", "exp(x) > exp(level)", "x > 0 and x*x > level^2",
                           "abs(x - 2) < 2 - level", "1/(2 - x) > 1/(2 - level)"));
    draft->measure = "count(e)";
    draft->answer = periods;
    draft->scale = 0;
}

// A free mass meets a wall at the place 1, and leaves it at the speed that it came with.
static void draft_contact(Draft *draft) {
    const double speed = between(draft, 2, 5) / draft->stop;
    const double depth = over_decades(draft, fmax(1e-4, 100 * draft->rtol), 0.05);
    const int law = one_of(draft, 3);
    const double power = law == 2 ? 1.5 : 1;
    const double duration = law == 0
                                ? 0
                                : 2 * depth / speed * sqrt(M_PI) * tgamma(1 + 1 / (power + 1)) /
                                      tgamma(0.5 + 1 / (power + 1));
    draft->definitions = test_printf(
        "k = %.17g\nd = %s\n", (power + 1) * speed * speed / (2 * pow(depth, power + 1)),
        ANY_OF(draft, "max(x - 1, 0)", "x - min(x, 1)", "(x - 1 + abs(x - 1))/2",
               "if(x > 1, x - 1, 0)", "clamp(x - 1, 0, 9)", "(x > 1)*(x - 1)"));
    draft->equations = law == 0   ? "x'' = 0\n"
                       : law == 1 ? "x'' = -k*d\n"
                                  : ANY_OF(draft, "x'' = -k*d^1.5\n", "x'' = -k*d*sqrt(d)\n");
    if (law == 0)
        draft->events =
            ANY_OF(draft, "e = when x > 1 then x' = -x'\n", "e = when d > 0 then x' = -abs(x')\n");
    draft->initial = test_printf("x' = %.17g\n", speed);
    draft->measure = "final(x)";
    draft->answer = 1 - speed * (draft->stop - 1 / speed - duration);
    // A depth is only as exact as the place, and the speed afterwards as that depth.
    draft->scale = law == 0 ? 5 : fmax(5, 0.05 / depth);
}

// A cam on a steady shaft, over whole turns.
static void draft_rotor(Draft *draft) {
    const int turns = (int)over_decades(draft, 3, 150);
    const double level = between(draft, 0.3, 0.999);
    const double half = acos(level);
    const int power = 2 * (5 + one_of(draft, 200));
    draft->definitions =
        test_printf("w = %.17g\nlevel = %.17g\na = %s\ncam = %s\n", 2 * M_PI * turns / draft->stop,
                    level, ANY_OF(draft, "q", "q", "w*t"),
                    ANY_OF(draft, "sin(a)", "cos(a - pi/2)", "2*sin(a/2)*cos(a/2)",
                           "sin(mod(a, 2*pi))", "-sin(a + pi)"));
    draft->equations = "q' = w\n";
    const int use = one_of(draft, 4);
    const char *lift = use == 1
                           ? ANY_OF(draft, "max(cam - level, 0)", "if(cam > level, cam - level, 0)",
                                    "max(cam, level) - level")
                       : use == 2 ? "(cam > level)"
                                  : test_printf("cam^%d", power);
    const double per_turn =
        use == 1   ? 2 * (sin(half) - half * level)
        : use == 2 ? 2 * half
                   : 2 * sqrt(M_PI) * exp(lgamma(0.5 * power + 0.5) - lgamma(0.5 * power + 1));
    draft->answer = use == 0 ? turns : 1;
    draft->scale = use > 0;
    const char *share = test_printf("(%s)*w*%.17g", lift, 1 / (per_turn * turns));
    if (use == 0) {
        draft->events = "e = when cam > level\n";
        draft->measure = "count(e)";
    } else if (one_of(draft, 3) == 0) {
        draft->measure = test_printf("integral(%s)", share);
    } else {
        draft->equations = test_printf("q' = w\nx' = %s\n", share);
        draft->measure = "final(x)";
    }
}

KnownModel known_model(uint64_t seed) {
    static void (*const KINDS[])(Draft *) = {draft_pulse,     draft_pulse,   draft_pulse,
                                             draft_threshold, draft_contact, draft_rotor};
    Draft draft = {seed * 0x9E3779B97F4A7C15U + 1, .initial = "", .events = ""};
    draft.rtol = pow(10, -5 - one_of(&draft, 6));
    draft.stop = over_decades(&draft, 1, 100);
    KINDS[seed % COUNT(KINDS)](&draft);
    const bool loops = one_of(&draft, 5) == 0;
    const char *limit =
        one_of(&draft, 4) == 0
            ? test_printf("max_step = %.17g\n", draft.stop * between(&draft, 0.02, 0.2))
            : "";
    return (KnownModel){
        test_printf("stop = %.17g\nrtol = %g\natol = %g\n%s", draft.stop, draft.rtol,
                    draft.rtol / 100, limit),
        test_printf(
            "[tables]\npegs = (100, 1), (200, "
            "1)\n[define]\n%s[equations]\n%s%s[initial]\n%s[events]\n%s[measure]\nanswer = %s\n",
            draft.definitions, draft.equations,
            loops ? "y' = sum(Y*(1 - y)/X for (X, Y) in rows(pegs))\n" : "", draft.initial,
            draft.events, draft.measure),
        draft.answer, draft.rtol * (0.01 + draft.scale)};
}

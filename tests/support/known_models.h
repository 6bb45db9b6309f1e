// Seeded models whose answers are known in closed form: pulses, thresholds, contacts and fast
// rotors, in random but equivalent spellings, places, widths and speeds.
#ifndef SWEEP_TESTS_SUPPORT_KNOWN_MODELS_H
#define SWEEP_TESTS_SUPPORT_KNOWN_MODELS_H

#include <stdint.h>

typedef struct KnownModel {
    const char *settings; // the lines of [study]
    const char *sections; // the others, with the one measure `answer`
    double answer;
    double tolerance; // what rtol and atol allow an answer of its scale in one step
} KnownModel;

KnownModel known_model(uint64_t seed);

#endif

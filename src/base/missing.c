#include "base/missing.h"

#include <stdint.h>
#include <string.h>

static const uint64_t MISSING_BITS = 0x7FF800004D495353U;

double missing_value(void) {
    double value = 0;
    memcpy(&value, &MISSING_BITS, sizeof value);
    return value;
}

bool is_missing(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits << 1U == MISSING_BITS << 1U;
}

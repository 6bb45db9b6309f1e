#include "fuzz/fuzz.h"

int fuzz_one(const uint8_t *data, size_t size) {
    fuzz_study((const char *)data, size);
    return 0;
}

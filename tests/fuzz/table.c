#include "fuzz/fuzz.h"

int fuzz_one(const uint8_t *data, size_t size) {
    fuzz_sheet(data, size);
    return 0;
}

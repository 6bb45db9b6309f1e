// The first byte chooses a place in a sound study, and the rest is the formula that stands there.
#include "base/text.h"
#include "fuzz/fuzz.h"

static const char STUDY[] = "[study]\nstop = 1 s\n"
                            "[parameters]\nm = 2 kg\nk = 3 N/m\nL = 5 mm\nT0 = 20 degC\nn = 2\n"
                            "[tables]\ntrack = (0, 0), (1, n), (2, 0)\n"
                            "[define]\nf(a, b) = a*b\n[define g(a)]\np = a^2\nq = p + n\n"
                            "[inputs]\nu = sin(t)\n[equations]\nm*x'' + k*x = u\n"
                            "[events]\nhit = when x > L\n[measure]\npeak = max(x)\n";

static const char *const PLACES[] = {
    "[parameters]\nw = ", "[equations]\nw' = ",
    "[equations]\n",      "[initial]\nx = ",
    "[events]\nw = ",     "[sweep]\nL = ",
    "[measure]\nw = ",    "[check]\nw = ",
    "[tables]\nw = ",     "[energy]\ncoordinates = w\nkinetic = w'^2 + ",
};

int fuzz_one(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    Text text = {0};
    text_add(&text, STUDY);
    text_add(&text, PLACES[data[0] % (sizeof PLACES / sizeof *PLACES)]);
    text_add_bytes(&text, data + 1, size - 1);
    fuzz_study(text.data, text.length);
    text_free(&text);
    return 0;
}

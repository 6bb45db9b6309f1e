// The errors and warnings of lowering.
#include "read/formula/lower.h"

Value lower_error(Lowerer *lowerer, Span span, const char *format, ...) {
    if (!lowerer->failed && !lowerer->quiet) {
        va_list arguments;
        va_start(arguments, format);
        diag_error(lowerer->diag, span, "%s", arena_vprintf(lowerer->arena, format, arguments));
        va_end(arguments);
    }
    lowerer->failed = true;
    return (Value){0};
}

void lower_warning(Lowerer *lowerer, Span span, const char *format, ...) {
    enum { MOST_WARNINGS = 25 };
    if (lowerer->failed || lowerer->warned.count >= MOST_WARNINGS) return;
    const void *file = span.source ? span.source->text : NULL;
    char *place = arena_printf(lowerer->arena, "%p:%zu", file, span.offset);
    if (names_find(&lowerer->warned, place)) return;
    names_put(lowerer->arena, &lowerer->warned, place, place);
    va_list arguments;
    va_start(arguments, format);
    diag_warning(lowerer->diag, span, "%s", arena_vprintf(lowerer->arena, format, arguments));
    va_end(arguments);
}

// The errors and warnings of lowering.
#include "fmu/description.h"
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

bool lower_needs_formulas(Lowerer *lowerer, Span span, const char *feature) {
    if (lowerer->model->fmu)
        lower_error(lowerer, span, "%s needs the model's formulas, and an FMU does not show them",
                    feature);
    return lowerer->model->fmu != NULL;
}

static const char *why_it_cannot_be_set(const FmuVariable *variable) {
    if (variable->alias_of) return "another name for one of its variables";
    if (variable->type == FMU_NO_NUMBER) return "no number";
    if (variable->is_constant) return "a constant; export it as a parameter to vary it";
    if (variable->causality == CAUSALITY_STRUCTURAL)
        return "a structural parameter; export an FMU for each of its values";
    if (variable->causality == CAUSALITY_CALCULATED)
        return "a calculated parameter; set those that it follows from, or export it as a free one";
    return variable->has_start ? "a variable, whose start value can be given in [initial]"
                               : "a variable that it calculates";
}

void lower_refuse_fmu_name(Lowerer *lowerer, const Symbol *symbol, Span span) {
    lower_error(lowerer, span, "'%s' cannot be set or given another meaning: in the FMU it is %s",
                symbol->name, why_it_cannot_be_set(symbol->fmu_variable));
}

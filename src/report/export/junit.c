// GitLab shows a failure's text and Jenkins its message attribute, so the reason stands in both.
#include "report/export/export.h"
#include "report/page/escape.h"
#include "verify/context.h"

#include <string.h>

typedef struct Suite {
    const char *name;
    Text cases;
    int count, failures, errors, skipped;
} Suite;

// `element` is "failure", "error" or "skipped", or NULL for a case that passed.
static void add_case(Suite *suite, const char *name, const char *element, const char *message,
                     const char *details) {
    Text *out = &suite->cases;
    suite->count++;
    text_add(out, "    <testcase classname=\"");
    escape_xml(out, suite->name);
    text_add(out, "\" name=\"");
    escape_xml(out, name);
    text_add(out, element ? "\" time=\"0\">\n" : "\" time=\"0\"/>\n");
    if (!element) return;
    text_printf(out, "      <%s message=\"", element);
    escape_xml(out, message);
    text_add(out, "\">");
    escape_xml(out, message);
    escape_xml(out, details);
    text_printf(out, "</%s>\n    </testcase>\n", element);
}

static void add_graded(Suite *suite, const char *name, Grade grade, const char *message,
                       const char *details) {
    static const char *const ELEMENTS[] = {
        [GRADE_PASS] = NULL, [GRADE_FAIL] = "failure", [GRADE_SKIPPED] = "skipped"};
    suite->failures += grade == GRADE_FAIL;
    suite->skipped += grade == GRADE_SKIPPED;
    add_case(suite, name, ELEMENTS[grade], message, details);
}

static void add_solved_case(Suite *suite, const Study *study, const Findings *findings,
                            Arena *arena) {
    const Row *first = findings->first_error;
    const char *message = "";
    if (first) {
        suite->errors++;
        message = arena_printf(
            arena, "%s of %s ended in error; first %s: %s", count_text(arena, findings->error_runs),
            counted(arena, findings->runs, "run"), cite_run(study, first, arena), first->note);
    }
    add_case(suite, "every run was solved", first ? "error" : NULL, message, "");
}

// Names must be unique, and a check may be called "baseline".
static const char *comparison_name(const Study *study, const Comparison *comparison) {
    for (int c = 0; c < study->check_count; c++) {
        if (strcmp(study->checks[c].name, comparison->name) == 0) return "baseline file";
    }
    return comparison->name;
}

static void add_overall_case(Suite *suite, const Study *study, const OverallTally *tally,
                             Arena *arena) {
    const Check *check = &tally->check->check;
    bool taken = strcmp(check->name, "baseline") == 0;
    for (int c = 0; c < study->check_count; c++)
        taken |= strcmp(study->checks[c].name, check->name) == 0;
    const char *details = arena_printf(arena, "\n%s = %s", check->name, check->text);
    for (int a = 0; a < tally->check->aggregate_count; a++)
        details = arena_printf(arena, "%s\n%s", details, tally->aggregates[a].message);
    add_graded(suite, arena_printf(arena, "%s%s", taken ? "overall " : "", check->name),
               tally->grade, tally->message, details);
}

static void add_counts(Text *out, const Suite *suite, double seconds) {
    text_add(out, " name=\"");
    escape_xml(out, suite->name);
    text_printf(out, "\" tests=\"%d\" failures=\"%d\" errors=\"%d\" time=\"%.3f\">\n", suite->count,
                suite->failures, suite->errors, seconds);
}

void junit_render(const Study *study, const Findings *findings, const RunFacts *facts, Text *out) {
    Arena arena = {0};
    Suite suite = {.name = study->name};
    for (int c = 0; c < study->check_count; c++) {
        const Check *check = &study->checks[c];
        add_graded(&suite, check->name, findings->checks[c].grade, findings->checks[c].message,
                   arena_printf(&arena, "\n%s = %s", check->name, check->text));
    }
    for (int c = 0; c < findings->overall_count; c++)
        add_overall_case(&suite, study, &findings->overall[c], &arena);
    for (int i = 0; i < findings->comparison_count; i++) {
        const Comparison *comparison = &findings->comparisons[i];
        const char *details = "";
        for (int d = 0; d < comparison->detail_count; d++) {
            details = arena_printf(&arena, "%s\n%s", details, comparison->details[d]);
        }
        add_graded(&suite, comparison_name(study, comparison), comparison->grade,
                   comparison->message, details);
    }
    add_solved_case(&suite, study, findings, &arena);

    text_add(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites");
    add_counts(out, &suite, facts->total_seconds);
    // The schema of Jenkins' xUnit plugin allows this count on a suite only.
    text_printf(out, "  <testsuite skipped=\"%d\"", suite.skipped);
    add_counts(out, &suite, facts->total_seconds);
    text_add(out, text_string(&suite.cases));
    for (int i = 0; i < findings->warning_count; i++) {
        text_add(out, i == 0 ? "    <system-err>" : "\n");
        escape_xml(out, findings->warnings[i]);
    }
    if (findings->warning_count > 0) text_add(out, "</system-err>\n");
    text_add(out, "  </testsuite>\n</testsuites>\n");
    text_free(&suite.cases);
    arena_free(&arena);
}

// Runs the studies in the folders here and compares them with their own "#>" lines (see README.md).
#include "support/csv_table.h"
#include "support/files.h"
#include "support/process.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Case {
    const char *path;
    Finished finished;
    CsvTable results; // empty if none were written
    double rtol, atol;
    bool exit_stated;
} Case;

static void expect_exit(Case *c, const char *allowed) {
    c->exit_stated = true;
    cr_expect(strstr(allowed, test_printf("%d", c->finished.status)), "%s: exit %d, not %s\n%s%s",
              c->path, c->finished.status, allowed, c->finished.out, c->finished.err);
}

static void expect_says(const Case *c, const char *words) {
    const char *said =
        c->results.row_count ? csv_table_text(&c->results, 0, "note") : c->finished.err;
    cr_expect(strstr(said, words), "%s: no '%s' in: %s", c->path, words, said);
}

static bool cell_matches(const Case *c, const char *cell, const char *expected) {
    char *end = NULL;
    const double number = strtod(expected, &end);
    if (*end) {
        return strcmp(*cell ? cell : "(empty)", expected) == 0;
    }
    return *cell && fabs(strtod(cell, NULL) - number) <= c->atol + c->rtol * fabs(number);
}

// A single value stands for every row.
static void expect_column(const Case *c, char *words) {
    const char *name = strsep(&words, " ");
    const bool for_all = words && !strchr(words, ' ');
    size_t row = 0;
    for (; words && row < c->results.row_count; row++) {
        const char *expected = for_all ? words : strsep(&words, " ");
        const char *cell = csv_table_text(&c->results, row, name);
        cr_expect(cell_matches(c, cell, expected), "%s: run %zu: %s is '%s', not %s. %s", c->path,
                  row + 1, name, cell, expected, csv_table_text(&c->results, row, "note"));
    }
    cr_expect(row > 0 && (for_all || !words) && row == c->results.row_count, "%s: %zu rows",
              c->path, c->results.row_count);
}

static void apply_expectation(Case *c, char *rest) {
    const char *keyword = strsep(&rest, " ");
    cr_assert_not_null(rest, "%s: nothing after '%s'", c->path, keyword);
    if (strcmp(keyword, "exit") == 0) {
        expect_exit(c, rest);
    } else if (strcmp(keyword, "says") == 0) {
        expect_says(c, rest);
    } else if (strcmp(keyword, "within") == 0) {
        c->rtol = strtod(rest, &rest);
        c->atol = strtod(rest, NULL);
    } else {
        cr_assert_str_eq(keyword, "column", "%s: unknown expectation '%s'", c->path, keyword);
        expect_column(c, rest);
    }
}

static void run_case(const char *path) {
    const char *out = strrchr(path, '/') + 1;
    Case c = {.path = path, .finished = RUN_SWEEP(path, "--out", out), .rtol = 1e-6, .atol = 1e-9};
    const char *results = test_printf("%s/results.csv", out);
    if (scratch_exists(results)) {
        c.results = csv_table_read(results);
    }
    char *text = strdup(scratch_read(path));
    cr_assert(strstr(text, "\n#> "), "%s expects nothing", path);
    cr_expect(c.finished.status == 0 || strstr(text, "\n#> says ") || strstr(text, "\n#> column "),
              "%s does not say why it fails", path);
    for (char *rest = text; rest;) {
        char *line = strsep(&rest, "\n");
        if (strncmp(line, "#> ", 3) == 0) {
            apply_expectation(&c, line + 3);
        }
    }
    free(text);
    if (!c.exit_stated) {
        expect_exit(&c, "0");
    }
}

static void run_folder(const char *folder) {
    glob_t found;
    const char *pattern = source_path(test_printf("tests/hard/%s/*.ini", folder));
    cr_assert_eq(glob(pattern, 0, NULL, &found), 0, "no cases match %s", pattern);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        run_case(found.gl_pathv[i]);
    }
    globfree(&found);
}

Test(hard, algebraic) {
    run_folder("algebraic");
}

Test(hard, checks) {
    run_folder("checks");
}

Test(hard, constraints) {
    run_folder("constraints");
}

Test(hard, events) {
    run_folder("events");
}

Test(hard, failures) {
    run_folder("failures");
}

Test(hard, impulses) {
    run_folder("impulses");
}

Test(hard, long_runs) {
    run_folder("long_runs");
}

Test(hard, measures) {
    run_folder("measures");
}

Test(hard, published) {
    run_folder("published");
}

Test(hard, reading) {
    run_folder("reading");
}

Test(hard, stiff) {
    run_folder("stiff");
}

Test(hard, contacts) {
    run_folder("contacts");
}

Test(hard, switches) {
    run_folder("switches");
}

// sweep compare: what moved between two outputs.
#include "cli/command.h"
#include "cli/terminal.h"
#include "report/changes/changes.h"
#include "run/folder.h"

#include <unistd.h>

static const double DEFAULT_RTOL = 1e-6;
static const char DEFAULT_FOLDER[] = "report/compare";

typedef struct ComparisonFolder {
    Folder *folder;
    Diagnostics *diag;
} ComparisonFolder;

static bool stage_file(void *context, const char *name, const Text *content) {
    const ComparisonFolder *out = context;
    return folder_stage_text(out->folder, name, content, out->diag);
}

static bool check_usage(const Arguments *arguments, const char *folder, Arena *arena,
                        Diagnostics *diag) {
    if (arguments->operand_count != SIDE_COUNT) {
        return diag_error(diag, (Span){0},
                          "expected two output folders, not %d\nUsage: sweep compare DIR DIR",
                          arguments->operand_count);
    }
    return access(arena_printf(arena, "%s/results.csv", folder), F_OK) != 0 ||
           diag_error(diag, (Span){0},
                      "'%s' holds the results of a study, which the comparison would replace; "
                      "choose another folder with --out",
                      folder);
}

static void print_comparison(const OutputComparison *comparison, Arena *arena) {
    print_coloured(stdout, comparison->same ? COLOUR_GREEN : COLOUR_RED,
                   comparison->same ? "SAME " : "DIFFERENT ");
    print_plainly(stdout, arena_printf(arena, "%s, %s: %s\n", comparison->outputs[BEFORE]->folder,
                                       comparison->outputs[AFTER]->folder,
                                       changes_headline(comparison, arena)));
    for (int c = 0; c < comparison->column_count; c++) {
        const PairedColumn *column = &comparison->columns[c];
        if (column->moved == 0) continue;
        print_plainly(stdout, arena_printf(arena, "  moved   %s: %s\n", column->name,
                                           change_of_column(comparison, column, arena)));
    }
    for (const char **line = other_differences(comparison, arena); *line; line++)
        print_plainly(stdout, arena_printf(arena, "  note    %s\n", *line));
}

ExitStatus command_compare(const Arguments *arguments) {
    Arena arena = {0};
    Diagnostics diag = {0};
    SavedOutput outputs[SIDE_COUNT] = {0};
    OutputComparison comparison = {
        .outputs = {&outputs[BEFORE], &outputs[AFTER]},
        .allowance = {.rtol = arguments->rtol ? *arguments->rtol : DEFAULT_RTOL,
                      .atol = arguments->atol ? *arguments->atol : 0},
    };
    const char *folder = arguments->out ? arguments->out : DEFAULT_FOLDER;
    const bool compared =
        check_usage(arguments, folder, &arena, &diag) &&
        saved_output_read(&outputs[BEFORE], arguments->operands[BEFORE], &arena, &diag) &&
        saved_output_read(&outputs[AFTER], arguments->operands[AFTER], &arena, &diag) &&
        compare_outputs(&comparison, &arena, &diag);
    if (compared && !(arguments->quiet && comparison.same)) print_comparison(&comparison, &arena);
    ComparisonFolder out = {compared ? folder_open(folder, (Shard){0}, &diag) : NULL, &diag};
    if (out.folder && changes_write(&comparison, &(FileSink){stage_file, &out}) &&
        folder_publish(out.folder, false, &diag) && !(arguments->quiet && comparison.same)) {
        print_plainly(stdout,
                      arena_printf(&arena, "  wrote   %s/compare.md and compare.csv\n", folder));
    }
    folder_close(out.folder);
    const ExitStatus status = print_diagnostics(&diag);
    saved_output_free(&outputs[BEFORE]);
    saved_output_free(&outputs[AFTER]);
    arena_free(&arena);
    return status == EXIT_PASSED && !comparison.same ? EXIT_FAILED : status;
}

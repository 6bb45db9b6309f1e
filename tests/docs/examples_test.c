// Runs the examples of the README and the manual, each page in a folder of its own that holds
// copies of studies/ and reference/, and plant.fmu.
//
// An ini block with a [study] section and a stop time is run and must pass. In an sh block, each
// line that starts with "sweep " must exit 0, or N if it ends in "# exits N".
// Comments on the lines above a block change that:
//   <!-- file: NAME -->       saves the block under that name, for later blocks to use
//   <!-- extends: FILE -->    runs a fragment as a study of that model
//   <!-- exits: N -->         expects that status of the block's study
//   <!-- not run: REASON -->  skips the block
#include "support/files.h"
#include "support/process.h"
#include "support/sample_fmu.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Page {
    const char *path;
    const char *folder;
    int examples_run;
} Page;

typedef struct Block {
    const char *above; // the comments before the fence
    const char *language;
    char *text;
} Block;

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// What follows `key` in the comment above the block, or NULL.
static const char *marked(const Block *block, const char *key) {
    const char *start = test_printf("<!-- %s: ", key);
    const char *comment = strstr(block->above, start);
    const char *end = comment ? strstr(comment, " -->") : NULL;
    if (!end) {
        return NULL;
    }
    const char *value = comment + strlen(start);
    return test_printf("%.*s", (int)(end - value), value);
}

static void run_command(Page *page, const char *command, const char *status) {
    const char *script = test_printf("cd '%s' && sweep() { '%s' \"$@\"; } && %s", page->folder,
                                     sweep_binary(), command);
    const Finished finished = RUN("sh", "-c", script);
    cr_expect_eq(finished.status, status ? strtol(status, NULL, 10) : 0, "%s: %s\nexit %d\n%s%s",
                 page->path, command, finished.status, finished.out, finished.err);
    page->examples_run++;
}

static void run_commands(Page *page, char *lines) {
    while (lines) {
        const char *line = strsep(&lines, "\n");
        const char *status = strstr(line, "# exits ");
        if (starts_with(line, "sweep ")) {
            run_command(page, line, status ? status + strlen("# exits ") : NULL);
        }
    }
}

static void run_block(Page *page, const Block *block) {
    if (marked(block, "not run")) {
        return;
    }
    const char *file = marked(block, "file");
    const char *model = marked(block, "extends");
    const char *name = file ? file : test_printf("example%d.ini", page->examples_run + 1);
    const char *text = model
                           ? test_printf("[study]\nmodel = %s\nstop = 1 s\n%s", model, block->text)
                           : block->text;
    scratch_write(test_printf("%s/%s", page->folder, name), text);
    if (strcmp(block->language, "ini") == 0 && strstr(text, "[study]") && strstr(text, "\nstop")) {
        run_command(page, test_printf("sweep %s", name), marked(block, "exits"));
    } else if (strcmp(block->language, "sh") == 0) {
        run_commands(page, block->text);
    }
}

// Gives the number of examples that ran.
static int run_page(const char *path) {
    Page page = {.path = path, .folder = strrchr(path, '/') + 1};
    ASSERT_STATUS(RUN("mkdir", page.folder), 0);
    ASSERT_STATUS(RUN("cp", "-R", source_path("studies"), source_path("reference"), page.folder),
                  0);
    unsetenv("SWEEP_ALLOW_FMU");
    sample_fmu_write(test_printf("%s/plant.fmu", page.folder), 2);
    char *text = strdup(scratch_read(path));
    const char *above = "";
    for (char *rest = text; rest;) {
        const char *line = strsep(&rest, "\n");
        if (rest && starts_with(line, "```")) {
            const Block block = {.above = above, .language = line + 3, .text = rest};
            rest = strstr(rest, "\n```");
            cr_assert_not_null(rest, "%s: a fence is not closed", path);
            rest[1] = '\0';
            rest += strlen("\n```");
            run_block(&page, &block);
        }
        above = starts_with(line, "<!--") ? test_printf("%s%s", above, line) : "";
    }
    free(text);
    return page.examples_run;
}

Test(examples, readme) {
    cr_expect_gt(run_page(source_path("README.md")), 0);
    // The committed example is that of the README's study, and has the files that it has today.
    cr_expect_str_eq(
        RUN("ls", source_path("report/example")).out,
        RUN("ls", "--hide=trace*", "--hide=results.bin", "README.md/report/swing").out);
    EXPECT_CONTAINS(scratch_read(source_path("report/example/report.md")),
                    strstr(scratch_read("README.md/report/swing/report.md"), "| input |"));
}

static void check_links(const char *path) {
    const char *text = scratch_read(path);
    const int folder = (int)(strrchr(path, '/') + 1 - path);
    for (const char *at = strstr(text, "]("); at; at = strstr(at + 1, "](")) {
        const char *target = test_printf("%.*s", (int)strcspn(at + 2, "#)"), at + 2);
        if (strstr(target, "://")) continue;
        cr_expect_eq(access(test_printf("%.*s%s", folder, path, target), F_OK), 0,
                     "%s links to %s, which is missing", path, target);
    }
}

Test(links, lead_to_files_and_the_readme_lists_every_page) {
    check_links(source_path("README.md"));
    check_links(source_path("report/example/report.md"));
    glob_t pages;
    cr_assert_eq(glob(source_path("docs/*.md"), 0, NULL, &pages), 0);
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        check_links(pages.gl_pathv[i]);
        EXPECT_CONTAINS(scratch_read(source_path("README.md")),
                        test_printf("(docs%s)", strrchr(pages.gl_pathv[i], '/')));
    }
    globfree(&pages);
}

Test(examples, manual) {
    glob_t pages;
    cr_assert_eq(glob(source_path("docs/*.md"), 0, NULL, &pages), 0);
    int examples_run = 0;
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        examples_run += run_page(pages.gl_pathv[i]);
    }
    globfree(&pages);
    cr_expect_gt(examples_run, 0);
}

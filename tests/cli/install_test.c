// What is installed beside the program: the examples, the man page and completion.
#include "base/file.h"
#include "cli/options.h"
#include "support/files.h"
#include "support/process.h"

#include <criterion/criterion.h>

Test(install, a_moved_installation_finds_its_examples) {
    const char *build = path_beside(test_arena(), sweep_binary(), ".");
    ASSERT_STATUS(RUN("cmake", "--install", build, "--prefix", scratch_path("first")), 0);
    ASSERT_STATUS(RUN("mv", "first", "second"), 0);
    ASSERT_STATUS(RUN("second/bin/sweep", "new", "swing", "--from", "pendulum"), 0);
    ASSERT_STATUS(RUN("second/bin/sweep", "swing.ini", "--dry-run"), 0);
    ASSERT_STATUS(RUN("second/bin/sweep", "second/share/sweep/studies/jump_reference.ini", "-n"),
                  0);
    cr_expect(scratch_exists("second/share/man/man1/sweep.1"));
}

Test(install, the_man_page_has_every_command_and_option) {
    const char *page = scratch_read(source_path("docs/sweep.1"));
    for (const Option *option = OPTIONS; option->name; option++) {
        EXPECT_CONTAINS(page, test_printf(" Fl %s", option->name + 1));
    }
    for (const Command *command = COMMANDS + 1; command->name; command++) {
        EXPECT_CONTAINS(page, test_printf(".It Cm %s\n", command->name));
    }
}

static const char *completions(const char *words) {
    const char *script = test_printf(
        "source \"$1\"; COMP_WORDS=(\"$2\" %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1));"
        "_sweep \"$2\" \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; echo -n \"${COMPREPLY[*]}\"",
        words);
    return RUN("bash", "-c", script, "-", source_path("src/cli/completion/sweep.bash"),
               sweep_binary())
        .out;
}

Test(install, completion_follows_the_command) {
    scratch_write("track.ini", "");
    scratch_write("track.csv", "");
    cr_expect_str_eq(completions("tr"), "trace track.ini");
    cr_expect_str_eq(completions("a.ini --cases tr"), "track.csv");
    cr_expect_str_eq(completions("a.ini --re"), "--record --resume");
    cr_expect_str_eq(completions("show --r"), "--run");
    cr_expect_str_eq(completions("new a --from jump_ra"), "jump_ramp");
}

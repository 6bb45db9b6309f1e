#include "sheet/sheet.h"
#include "support/files.h"

#include <criterion/criterion.h>
#include <string.h>

static const Sheet *decode(const char *heading, size_t number_bytes, Diagnostics *diag) {
    static const double NUMBERS[] = {1, 2, 0.1, -4};
    char bytes[128];
    memcpy(mempcpy(bytes, heading, strlen(heading)), NUMBERS, number_bytes);
    return sheet_decode(test_arena(), "columns", bytes, strlen(heading) + number_bytes, NULL, diag);
}

Test(binary, holds_one_column_after_the_other) {
    Diagnostics diag = {0};
    const Sheet *sheet = decode("sweep columns 1\nL\tm\nk\n\n", 32, &diag);
    cr_assert(sheet && sheet->column_count == 2 && sheet->row_count == 2);
    cr_expect_str_eq(sheet->columns[0].unit, "m");
    cr_expect_str_eq(sheet->columns[1].name, "k");
    cr_expect(sheet->columns[0].numbers[1] == 2 && sheet->columns[1].numbers[0] == 0.1);
}

Test(binary, is_refused_if_cut_short) {
    Diagnostics diag = {0};
    cr_expect_null(decode("sweep columns 1\nL\tm\nk\n\n", 24, &diag));
    cr_expect_null(decode("sweep columns 1\nL\tm\nk", 0, &diag));
    cr_expect_null(decode("sweep columns 1\n\n", 8, &diag));
    cr_expect_eq(diag.errors, 3);
    diag_free(&diag);
}

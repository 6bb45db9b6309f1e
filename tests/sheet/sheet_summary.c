#include "sheet/sheet_summary.h"

#include "base/number.h"
#include "sheet/sheet.h"
#include "support/files.h"

#include <math.h>
#include <string.h>

static void add_column(Text *out, const SheetColumn *column, size_t rows) {
    text_printf(out, "%s%s", out->length > 0 ? " " : "", column->name);
    if (column->unit[0]) text_printf(out, "[%s]", column->unit);
    for (size_t row = 0; row < rows; row++) {
        text_add(out, row == 0 ? "=" : "|");
        char digits[NUMBER_TEXT_SIZE];
        if (!isnan(column->numbers[row]) && strcmp(column->name, "case") != 0) {
            text_add_bytes(out, digits, number_format(column->numbers[row], digits));
        } else if (column->text) {
            text_printf(out, "'%s'", column->text[row]);
        }
    }
}

const char *sheet_summary(const char *path) {
    Diagnostics diag = {0};
    const Sheet *sheet =
        sheet_read(test_arena(), path, (const char *[]){"case", NULL}, (Span){0}, &diag);
    Text out = {0};
    for (int i = 0; sheet && i < sheet->column_count; i++) {
        add_column(&out, &sheet->columns[i], sheet->row_count);
    }
    const char *summary = test_printf("%s%s", text_string(&out), text_string(&diag.text));
    text_free(&out);
    diag_free(&diag);
    return summary;
}

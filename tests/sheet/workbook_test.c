#include "base/text.h"
#include "sheet/sheet_summary.h"
#include "sheet/xlsx/number_format.h"
#include "support/files.h"

#include <criterion/criterion.h>
#include <minizip/zip.h>
#include <string.h>
#include <unistd.h>

#define TEXT(text) "<c t='inlineStr'><is><t>" text "</t></is></c>"
#define NUMBER(text) "<c><v>" text "</v></c>"
#define ROW(cells) "<row>" cells "</row>"
#define SHEET(rows) "<worksheet><sheetData>" rows "</sheetData></worksheet>"

static const char NOTES[] = SHEET(ROW(TEXT("Notes")) ROW(TEXT("See the other sheet")));

static void add_part(zipFile zip, const char *name, const char *xml) {
    cr_assert_eq(zipOpenNewFileInZip(zip, name, NULL, NULL, 0, NULL, 0, NULL, Z_DEFLATED, 6), 0);
    cr_assert_eq(zipWriteInFileInZip(zip, xml, (unsigned)strlen(xml)), 0);
    cr_assert_eq(zipCloseFileInZip(zip), 0);
}

// Styles: 1 is a percentage, 2 a date and 3 a number shown with "mm".
static const char *write_book(const char *first, const char *second) {
    const char *path = scratch_path("b.xlsx");
    zipFile zip = zipOpen(path, APPEND_STATUS_CREATE);
    add_part(zip, "xl/workbook.xml",
             "<x:workbook><x:sheets><x:sheet name='One' r:id='a'/><x:sheet name='Two' r:id='b'/>"
             "</x:sheets><x:calcPr fullCalcOnLoad='1'/></x:workbook>");
    add_part(zip, "xl/_rels/workbook.xml.rels",
             "<Relationships><Relationship Id='b' Type='x/worksheet' Target='/xl/1.xml'/>"
             "<Relationship Id='a' Type='x/worksheet' Target='../xl/./2.xml'/></Relationships>");
    add_part(zip, "xl/sharedStrings.xml",
             "<sst><si><r><t>m </t></r><r><t>[µg]</t></r><rPh><t>x</t></rPh></si>"
             "<si><t>0,5</t></si></sst>");
    add_part(zip, "xl/styles.xml",
             "<styleSheet><numFmts><numFmt numFmtId='164' formatCode='d\\. mmm'/>"
             "<numFmt numFmtId='165' formatCode='[Red]0.0 \"mm\"'/></numFmts>"
             "<cellStyleXfs><xf numFmtId='14'/></cellStyleXfs><cellXfs><xf/><xf numFmtId='9'/>"
             "<xf numFmtId='164'/><xf numFmtId='165'/></cellXfs></styleSheet>");
    add_part(zip, "xl/_rels/1.xml.rels",
             "<Relationships><Relationship Type='x/table' Target='../table.xml'/></Relationships>");
    add_part(zip, "table.xml", "<table ref='A1:B20' totalsRowCount='1'/>");
    add_part(zip, "xl/2.xml", first);
    add_part(zip, "xl\\1.xml", second);
    cr_assert_eq(zipClose(zip, NULL), 0);
    return path;
}

static const char *summary_of(const char *sheet) {
    return sheet_summary(write_book(NOTES, sheet));
}

Test(workbook, gives_stored_values_from_the_sheet_with_the_table) {
    static const char TABLE[] = SHEET("<row r='3'><c r='B3' t='s'><v>0</v></c>" TEXT(
        "case") "<c r='AA3' t='str'><v>k</v></c></row>"
                "<row r='4'><c r='B4'><f>1/8</f><v>1.125</v></c>" NUMBER(
                    "1.1000000000000001") "</row>"
                                          "<row r='9'><c r='B9' t='s'><v>1</v></c><c r='AA9' "
                                          "t='e'><v>#N/A</v></c></row>");
    cr_expect_str_eq(summary_of(TABLE), "m[µg]=1.125|0.5 case='1.1'|'' k=''|'#N/A'");
}

Test(workbook, percentages_and_dates_are_taken_as_shown) {
    static const char TABLE[] = SHEET(ROW(TEXT("a [%]") TEXT("b") TEXT("c") TEXT("d"))
                                          ROW("<c s='1'><v>0.07</v></c><c s='1'><v>0.07</v></c>"
                                              "<c s='2'><v>45413</v></c><c s='3'><v>4</v></c>"));
    cr_expect_str_eq(summary_of(TABLE), "a[%]=7 b=0.07 c='2024-05-01' d[mm]=4");
}

Test(workbook, the_total_row_of_a_table_is_left_out) {
    const char *summary =
        summary_of(SHEET(ROW(TEXT("a")) ROW(NUMBER("1")) "<row r='20'>" NUMBER("7") "</row>"));
    EXPECT_CONTAINS(summary, "a=1/");
    EXPECT_CONTAINS(summary, "b.xlsx:20:1: warning: this row holds the totals");
}

Test(workbook, a_number_is_what_its_format_shows) {
    static const char *const FORMATS[][3] = {
        {"0 \"g\"", "500", "500 g"},
        {"#,##0.0\\ \\k\\g;[Red]\\-#,##0.0\\ \\k\\g", "-2", "-2 kg"},
        {"General\" mm\"", "3", "3 mm"},
        {"0.0°", "45", "45 °"},
        {"0\"%\"", "5", "5 %"},
        {"0.00\\ [$km-407]", "2", "2 km"},
        {"0.0,\" kN\"", "1500", "1.5 kN"},
        {"0 \"psig\"", "30", "30 psig"},
        {"[>=1000]0.0,\"kg\";0\"g\"", "500", "0.5 kg or g"},
        {"0.0,,\"M\"", "2000000", "2000000"},
        {"0 \"pcs\"", "4", "4"},
        {"\"A\"0", "4", "4"},
        {"0.00E+00", "4", "4"},
        {"[s]", "0.001041666666666667", "90 s"},
        {"[h]:mm:ss", "1.5", "129600 s"},
        {"h:mm", "0.5", "12:00:00"},
        {"d/m/yy h:mm", "45352.25", "2024-03-01 06:00:00"},
    };
    for (size_t i = 0; i < sizeof FORMATS / sizeof *FORMATS; i++) {
        Text value = {0};
        text_add(&value, FORMATS[i][1]);
        number_format_apply(number_format_read(test_arena(), FORMATS[i][0]), false, &value);
        cr_expect_str_eq(value.data, FORMATS[i][2], "%s gives %s", FORMATS[i][0], value.data);
        text_free(&value);
    }
}

Test(workbook, a_formula_without_its_value_is_refused) {
    EXPECT_CONTAINS(summary_of(SHEET(ROW(TEXT("a")) ROW("<c><f>1+1</f><v/></c>"))),
                    "save it (sheet 'Two', cell A2)");
    EXPECT_CONTAINS(summary_of(SHEET(ROW(TEXT("a")) ROW("<c><f>1+1</f><v>0</v></c>"))),
                    "b.xlsx:2:1: error: this formula was saved without its value");
}

Test(workbook, a_sheet_can_be_chosen_by_name) {
    const char *path =
        write_book(SHEET(ROW(TEXT("a")) ROW(NUMBER("1"))), SHEET(ROW(TEXT("a")) ROW(NUMBER("2"))));
    EXPECT_CONTAINS(sheet_summary(path), "a=1sweep: warning:");
    cr_expect_str_eq(sheet_summary(test_printf("%s#two", path)), "a=2");
    EXPECT_CONTAINS(sheet_summary(test_printf("%s#Three", path)), "only 'One' 'Two'");
}

static const char *summary_of_repeated(const char *piece, int count) {
    Text sheet = {0};
    text_add(&sheet, "<worksheet>");
    for (int i = 0; i < count; i++) {
        text_add(&sheet, piece);
    }
    const char *summary = summary_of(sheet.data);
    text_free(&sheet);
    return summary;
}

Test(workbook, bombs_are_refused) {
    EXPECT_CONTAINS(summary_of_repeated(test_printf("<row/>%4000s", ""), 10000), "200 times");
    EXPECT_CONTAINS(summary_of_repeated(test_printf("%4000s", ""), 1000), "over 1 MB");
    EXPECT_CONTAINS(summary_of_repeated("<a>", 1000), "nested too deeply");
    EXPECT_CONTAINS(summary_of("<!DOCTYPE a [<!ENTITY b 'c'>]><a>&b;</a>"), "document type");
}

Test(workbook, damage_is_named) {
    EXPECT_CONTAINS(summary_of("<worksheet><row>"), "not well formed");
    EXPECT_CONTAINS(summary_of(SHEET(ROW("<c t='s'><v>2</v></c>"))), "a cell's text is missing");
    EXPECT_CONTAINS(summary_of(SHEET(ROW("<c r='B1'/><c r='A1'/>"))), "out of order");
    const char *path = write_book(NOTES, NOTES);
    cr_assert_eq(truncate(path, 500), 0);
    EXPECT_CONTAINS(sheet_summary(path), "damaged or cut short");
}

Test(workbook, escapes_in_labels_are_read) {
    cr_expect_str_eq(summary_of(SHEET(ROW(TEXT("case") TEXT("k")) ROW(
                         TEXT("a_x0020_b_x000D__x005F_x0041__xD83D__xDE00__x12") NUMBER("1")))),
                     "case='a b_x0041_\U0001F600_x12' k=1");
}

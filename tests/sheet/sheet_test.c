#include "sheet/sheet.h"
#include "sheet/sheet_summary.h"
#include "support/files.h"

#include <criterion/criterion.h>

typedef struct Example {
    const char *file;
    const char *expected;
} Example;

static const char *summary_of(const char *text) {
    return sheet_summary(scratch_write("t.csv", text));
}

static void expect_summaries(const Example *examples) {
    for (; examples->file; examples++) {
        const char *summary = summary_of(examples->file);
        cr_expect_str_eq(summary, examples->expected, "%s\nwas read as %s", examples->file,
                         summary);
    }
}

Test(sheet, every_form_of_a_table_reads_the_same) {
    static const char *const FORMS[] = {
        "m [kg],k\n0.5,2\n-1.25,1200.5\n",
        "\xEF\xBB\xBF\"m [kg]\",\"k\"\r\n\"0.5\",\"2\"\r\n-1.25,1200.5",
        "m [kg];k\r0,5;2\r-1,25;1200,5\r",
        "m [kg]\tk\n0,5\t2\n−1,25\t1.200,5\n",
        "m [kg];k\n0,5;2\n–1,25;1\u00A0200,5\n",
        "m [kg];k\n0.5;2\n-1.25;1'200.5\n",
        "m [kg],k\n\"0,5\",2\n\"-1,25\",\"1200,5\"\n",
        "m [kg],k\n5E-1,+2.\n-0.125D1,\"1,200.5\"\n",
        "m [kg]   k\n  0.5    2\n-1.25  1200.5\n",
        "| m [kg] | k |\n|---|---|\n| 0.5 | 2 |\n| -1.25 | 1200.5 |\n",
        "```csv\nm [kg], k \n0.5 ,\u00A02\n\n  \n-1.25, 1200.5\n```\n",
        "sep=;\nm [kg];k\n0,5;2\n-1,25;1200,5\n",
        "Feder M\xE4rz;\n;\nm [kg];k\n0,5;2\n-1,25;1200,5\n;\n",
        "Springs, series A, 5\" coils\n\nm [kg],k\n0.5,2\n-1.25,1200.5\n",
        "# Exported: 2021-06-03, 12\nm [kg],k\n0.5,2\n# 7,7\n-1.25,1200.5\n",
        "Source,Lab\nRate,100\n\nm [kg],k\n0.5,2\n-1.25,1200.5\n",
        "# m [kg],k\n0.5,2\n-1.25,1200.5\n",
        "Details,Values\nm [kg],k\n0.5,2\n-1.25,1200.5\n",
        "m,k\nkg,-\n0.5,2\n-1.25,1200.5\n",
        "m,k\n[kg],1\n0.5,2\n-1.25,1200.5\n",
        "m (kg),k [-]\n0.5,2\n-1.25,1200.5\n",
        "m / kg,“k”\n0.5,2\n-1.25,1200.5\n",
        "m,k\n0.5 kg,2\n-1.25kg,1200.5\n",
        "m [kg],k\n0.5 kg,2\n-1.25,1200.5\n",
        ",,,,\n,m [kg],,k,\n,0.5,,2,checked\n,-1.25,,1200.5,\n",
        "m, kg\tk\n0.5\t2\n-1.25\t1200.5\n",
        "m (kg) k\n0.5 2\n-1.25 1200.5\n",
        "m k\n[kg] [-]\n0.5 2\n-1.25 1200.5\n",
        "# m [kg] k\n0.5 2\n-1.25 1200.5\n",
        ",m [kg],k\n0,0.5,2\n1,-1.25,1200.5\n",
    };
    for (size_t i = 0; i < sizeof FORMS / sizeof *FORMS; i++) {
        expect_summaries((Example[]){{FORMS[i], "m[kg]=0.5|-1.25 k=2|1200.5"}, {0}});
    }
}

Test(sheet, names_that_are_also_units_stay_names) {
    expect_summaries(
        (Example[]){{"Pendulum\nm,L\n1,2\n", "m=1 L=2"},
                    {"Pendulum\n\nm\n1\n", "m=1"},
                    {"case,g\nA,1\nB,2\n", "case='A'|'B' g=1|2"},
                    {"name,value,unit\nm,1,kg\nL,2,m\n", "name='m'|'L' value=1|2 unit='kg'|'m'"},
                    {"t,F(s)\n0,1\n", "t=0 F(s)=1"},
                    {0}});
}

Test(sheet, doubtful_marks_follow_the_rest_of_the_table) {
    expect_summaries((Example[]){{"a,b\n1.250,2\n", "a=1.25 b=2"},
                                 {"a;b\n1,250;2\n", "a=1.25 b=2"},
                                 {"a;b\n1.250;0.5\n", "a=1.25 b=0.5"},
                                 {"a;b\n1.001;2.000,5\n", "a=1001 b=2000.5"},
                                 {"a,b\n\"1,001\",\"2,000,000\"\n", "a=1001 b=2000000"},
                                 {"m\n0,5\n1,250\n", "m=0.5|1.25"},
                                 {0}});
}

Test(sheet, no_row_is_lost_to_the_search_for_the_header) {
    expect_summaries((Example[]){
        {"0,3.1\n1,4.2\n", "column 1=0|1 column 2=3.1|4.2"},
        {"x,y\nn/a,n/a\n1,2\n", "x='n/a'|1 y='n/a'|2"},
        {"x,y\n1,2\nx,y\n3,4\n", "x=1|'x'|3 y=2|'y'|4"},
        {"name,value\nk,2*m\nm,1\n", "name='k'|'m' value='2*m'|1"},
        {"case,m\n#1,2\ntotal,7\nsum,3\n", "case='#1'|'total'|'sum' m=2|7|3"},
        {"m,k\n", "m k"},
        {"name,value,\nm,1,\nk,m*2,soft\nL,2,long\n", "name='m'|'k'|'L' value=1|'m*2'|2"},
        {"Name;Wert\nk;m*2\nm;1\n", "Name='k'|'m' Wert='m*2'|1"},
        {"Version,2\nname,value\nm,1\n", "name='m' value=1"},
        {0}});
}

Test(sheet, a_label_is_no_comment_and_no_unit) {
    expect_summaries(
        (Example[]){{"case,m\n\"# 1\",4\nb,2\n", "case='# 1'|'b' m=4|2"},
                    {"case,m\n\"# a, b\",\nb,2\n", "case='b' m=2"},
                    {"case,n\nA,1\n2,3\n", "case='A'|'2' n=1|3"},
                    {"case,m\na,1\ncase,m\n3,4\n", "case='a'|'case'|'3' m=1|'m'|4"},
                    {"case,m\nmin,1\nmean,2\nmax,3\n", "case='min'|'mean'|'max' m=1|2|3"},
                    {"case,m\na,1\nb,3\nmax,3\n", "case='a'|'b'|'max' m=1|3|3"},
                    {"name,value\na,1\nb,3\nmean,2\n", "name='a'|'b'|'mean' value=1|3|2"},
                    {0}});
    EXPECT_CONTAINS(summary_of("case,m\n# 1,4\nb,2\n"),
                    "2:1: warning: this row is left out as a comment");
}

Test(sheet, totals_are_left_out_wherever_they_stand) {
    static const char *const FILES[] = {
        "a,1\nb,2\nc,4\nAverage,2.33\n", "a,1\nb,2\nc,4\nSum:,7\nMax,4\nCount,3\n",
        "Total,7\na,1\nb,2\nc,4\n", "a,1\nb,2\nA Total,3\nc,4\nB Total,4\nGrand Total,7\n",
        "a,1\nb,2\nc,4\n,7\n"};
    for (size_t i = 0; i < sizeof FILES / sizeof *FILES; i++) {
        const char *summary = summary_of(test_printf("case,m\n%s", FILES[i]));
        EXPECT_CONTAINS(summary, "case='a'|'b'|'c' m=1|2|4/");
        EXPECT_CONTAINS(summary, "warning: this row holds the totals");
    }
}

Test(sheet, blanks_within_headings_part_no_columns) {
    expect_summaries((Example[]){
        {"Test time [ms]   Axial force\n0 1\n", "Test time[ms]=0 Axial force=1"},
        {"Test time (ms) Shaft torque [kN m]\n0 1\n", "Test time[ms]=0 Shaft torque[kN m]=1"},
        {"t [ms] x [mm] remark\n0 1\n", "t[ms]=0 x[mm]=1 remark="},
        {0}});
    EXPECT_CONTAINS(summary_of("Test time Axial force [kN]\n0 1\n"),
                    "unclear which of these headings");
    EXPECT_CONTAINS(summary_of("n t x\n[ms] [mm]\n0 1 2\n"), "unclear which of these headings");
}

Test(sheet, text_is_kept) {
    expect_summaries((Example[]){
        {"run,case,x [m],status,note\n1,007,,error,\"a; \"\"b\"\",\nc\"\n2,'=1,3,pass,'-x\n",
         "run=1|2 case='007'|'=1' x[m]=|3 status='error'|'pass' note='a; \"b\",\nc'|'-x'"},
        {"name;value;unit\nm;0,3;kg\nL;0,25 m\nk;2*m;\n",
         "name='m'|'L'|'k' value=0.3|'0.25 m'|'2*m' unit='kg'|''|''"},
        {"a,b\n1e999,nan\n0x10,5-\n1,2\n", "a='1e999'|'0x10'|1 b='nan'|'5-'|2"},
        {"a [m]\n1 mm\n2\n", "a[m]='1 mm'|2"},
        {0}});
}

Test(sheet, what_cannot_be_read_safely_is_named) {
    static const Example EXAMPLES[] = {
        {"", "t.csv:1:1: error: the table is empty"},
        {"a;b\n1.250;2\n", "t.csv:2:1: error: '1.250' is ambiguous"},
        {"a;b\n1.250;0,5\n", "write 1250 or 1.2500"},
        {"a\tb\n2\t1,250\n", "t.csv:2:2: error: '1,250' is ambiguous"},
        {"m,k\n1,2\n\n0,5,2\n", "t.csv:4:3: error: '2' is in a column that the header in line 1"},
        {"m,k,note\n0,5,2,soft\n", "must be in quotes"},
        {"name,value,\nm,300,g\n", "t.csv:2:3: error: 'g' is in a column that the header"},
        {"a,b\n1 kg/,2\n", "a='1 kg/' b=2"},
        {"m,m [kg]\n1,2\n", "t.csv:1:2: error: there is already a column 'm'"},
        {"m [g],k\nkg,-\n1,2\n", "two units, 'g' and 'kg'"},
        {"case,m\n\"a,1\nb,2\n\"c\",3\n", "t.csv:2:1: error: a quote in this row is not closed"},
        {"case,m\na,1\nb,2\nTotal,3\n", "case='a'|'b' m=1|2/"},
        {"case,m\na,1\nb,2\nTotal,3\n", "t.csv:4:1: warning: this row holds the totals"},
        {"\xD0\xCF\x11\xE0", "an old (.xls, .doc) or password-protected Office file"},
    };
    for (size_t i = 0; i < sizeof EXAMPLES / sizeof *EXAMPLES; i++) {
        EXPECT_CONTAINS(summary_of(EXAMPLES[i].file), EXAMPLES[i].expected);
    }
}

Test(sheet, a_long_table_keeps_every_row_and_its_line) {
    enum { ROWS = 50000 };
    Text file = {0};
    text_add(&file, "Title\n\nx;y\n");
    for (int i = 0; i < ROWS; i++) {
        text_printf(&file, "%d;%d,5\n", i, -i);
    }
    Diagnostics diag = {0};
    const Sheet *sheet = sheet_decode(test_arena(), "t.csv", file.data, file.length, NULL, &diag);
    text_free(&file);
    cr_assert_not_null(sheet);
    cr_assert_eq(sheet->row_count, ROWS);
    cr_expect_null(sheet->columns[1].text);
    cr_expect_eq(sheet->columns[1].numbers[ROWS - 1], 0.5 - ROWS);
    sheet_error(&diag, sheet, ROWS - 1, 1, "too %s", "small");
    cr_expect_str_eq(text_string(&diag.text), "t.csv:50003:2: error: too small\n");
    diag_free(&diag);
}

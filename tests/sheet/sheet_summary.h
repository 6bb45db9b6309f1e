// A whole sheet in one line, to compare with what a test expects.
#ifndef SWEEP_TESTS_SHEET_SHEET_SUMMARY_H
#define SWEEP_TESTS_SHEET_SHEET_SUMMARY_H

// "m[kg]=1|2 case='a'|'b'", followed by any messages. The column `case` keeps its text.
const char *sheet_summary(const char *path);

#endif

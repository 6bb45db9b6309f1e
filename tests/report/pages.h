// A study to report on, and ways to look at what it writes into the folder "out".
#ifndef SWEEP_TESTS_REPORT_PAGES_H
#define SWEEP_TESTS_REPORT_PAGES_H

#include "support/files.h"
#include "support/process.h"

// Writes s.ini: a ball thrown up at `v` under gravity `g`, which stops when it lands or after 3 s.
// Its measures are `apex` and `flight`. `rest` begins within [study].
void write_throw(const char *rest);
// Runs s.ini, and gives report.md.
const char *report_of(const char *rest, int status);

// Fails the test unless every picture is well-formed XML of under 500 kB, and report.md links to
// it. Gives their number.
int check_pictures(void);

#endif

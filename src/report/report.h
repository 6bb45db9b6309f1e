// A study's report for people: report.md with its pictures, and report.html.
#ifndef SWEEP_REPORT_REPORT_H
#define SWEEP_REPORT_REPORT_H

#include "run/execution.h"
#include "verify/findings.h"

// Takes finished files, each by a plain name without folders. False after a fault.
typedef struct FileSink {
    bool (*write)(void *context, const char *name, const Text *content);
    void *context;
} FileSink;

typedef struct ReportRequest {
    const Study *study;
    Solver *solver; // the study's own, to trace a few runs
    const Findings *findings;
    const Execution *execution;
    Rows *rows;
} ReportRequest;

// Hands report.md, report.html and every picture to the sink. False after a fault.
bool report_write(const ReportRequest *request, const FileSink *sink, Diagnostics *diag);

#endif

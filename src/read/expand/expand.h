// A study's files as one document, with their parts and indices written out.
#ifndef SWEEP_READ_EXPAND_EXPAND_H
#define SWEEP_READ_EXPAND_EXPAND_H

#include "read/formula/lower.h"

// The study and model files read so far. Zero-initialise before use.
typedef struct Files {
    const Source **sources; // in the order of reading
    int count;
    NameMap by_path;
} Files;

// A parameter that varies from run to run.
typedef struct Varied {
    bool is_pinned; // this model is for the runs in which it has `value`
    double value;   // SI
} Varied;

// How the shape of a model depends on parameters. Zero-initialise before use.
typedef struct Counts {
    NameMap varied;     // of Varied
    NameMap read;       // the names whose values went into the shape
    const char *needed; // a varied one without whose value reading had to stop
    const char *wanted; // the first that could have settled an `if` on the indices
    bool is_stale;      // one that was read as declared has turned out to vary
} Counts;

// The sections of the files that `source` builds on, and then its own. `model` replaces its entry
// of that name, and may be NULL.
Document files_gather(Lowerer *lowerer, Files *files, const Source *source, const Entry *model);

// Takes out the entries that `NAME = none` removes from [study].
void remove_settings(Lowerer *lowerer, Document *document);

typedef struct ExpansionRequest {
    Document document;
    Entries overrides; // the parameters that are set from outside the files
    Files *files;
    Counts *counts;
    void (*check_section)(Lowerer *lowerer, const Section *section); // of a part's file
} ExpansionRequest;

// From here on the lowerer writes out the parts and indices of whatever it parses.
Document expand_document(Lowerer *lowerer, const ExpansionRequest *request);
// The entry of [parts] that a stretch of text belongs to, as it was written; NULL outside any part.
const char *part_title(Arena *arena, Span span);

#endif

// A study or model file as sections of entries, before any formula is parsed.
#ifndef SWEEP_SYNTAX_DOCUMENT_H
#define SWEEP_SYNTAX_DOCUMENT_H

#include "base/arena.h"
#include "base/diagnostics.h"

// key = value. The spans may run over several lines, with comments among them.
typedef struct Entry {
    Span key, value;
    const char *name;    // the key, without blanks at its ends or a [unit] or (arguments) after it
    const char *comment; // the trailing comment, or ""
    Span semicolon;      // a comment that starts with ';' and reads like an action or a number
    Span loop;           // "for i in 1:N", if it is one of the copies that this makes
    const struct Entry *replaces; // the model's entry of the same name, once files are merged
} Entry;

typedef struct Entries {
    Entry *items;
    int count;
} Entries;

// [name argument]
typedef struct Section {
    const char *name; // in lower case
    Span span;        // of the name
    Span argument;    // of length 0 if there is none
    Entries entries;
} Section;

typedef struct Document {
    Section *sections;
    int count;
} Document;

// Adds the sections of `source` to `document`.
bool document_read(Arena *arena, const Source *source, Document *document, Diagnostics *diag);

// A span's text on one line, without comments.
const char *span_text(Arena *arena, Span span);
// The same without quotes around it: a path or a word.
const char *span_unquoted(Arena *arena, Span span);
// From the start of `first` to the end of `last`.
Span span_join(Span first, Span last);
// All of a text that comes from no file. Messages show `origin` in place of a path.
Span span_of_text(Arena *arena, const char *origin, const char *text);
// The entry "key = value" that fills `line`. False if it has no '='.
bool entry_split(Arena *arena, Span line, Entry *entry);

// NULL if there is none.
const Entry *entries_find(Entries entries, const char *name);

#endif

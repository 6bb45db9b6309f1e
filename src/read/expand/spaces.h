// Namespaces: the study's, and one for each part.
#ifndef SWEEP_READ_EXPAND_SPACES_H
#define SWEEP_READ_EXPAND_SPACES_H

#include "read/expand/expander.h"

enum { MAX_PARTS = 100000 };

// An entry as it was written, taken apart.
typedef struct Written {
    Entry entry;      // without its loop
    const Tree *loop; // that repeats it, or NULL
    Key key;          // without a path if it is no name, as an equation's left side
    Entries copies;   // once it is written out
    bool is_written_out;
} Written;

typedef struct Namespace {
    const char *name; // NULL for the study's
    NameContext context;
    const struct Namespace *owner;
    int depth;
    const Source *file; // that builds on the others
    Document document;
    Written **written; // by section, then entry
    struct Namespace **parts;
    int part_count;
    // The part's arguments, and the owner's section in which they stand.
    Entries arguments;
    int section;
    // What it adds to its owner's [energy].
    Span *coordinates;
    int coordinate_count;
    bool has_energy, has_dissipation;
} Namespace;

// files.c. NULL after an error.
const Source *files_read(Lowerer *lowerer, Files *files, Span path);
// The stretches of `text` between commas outside brackets and quotes.
Span *split_at_commas(Arena *arena, Span text, int *count);

// entries.c
// Takes the entries apart, and notes the names that indices may need.
void space_declare(NameExpander *expander, Namespace *space);
// The entries that one stands for, each with its full name. None if not `needed` nor known yet.
Entries write_out(NameExpander *expander, Namespace *space, int section, int entry, bool needed);
// Notes an entry that sets a name, and gives it that name in full.
void declare_setting(NameExpander *expander, Entry *entry, Precedence rank);
bool is_none(const NameExpander *expander, const Entry *entry);

// families.c: which states and functions take indices.
void find_families(NameExpander *expander, const Namespace *space, NameMap *seen);

// parts.c
void read_parts(NameExpander *expander, Namespace *space);
// Adds the sections by which the arguments of these parts replace their own entries.
void add_arguments(NameExpander *expander, const Namespace *space, int section, Document *document);

// energies.c. The sections from `first_own` on are the space's, and those before are its parts'.
void compose_energies(NameExpander *expander, Namespace *space, Document *document, int first_own);

// removal.c
void remove_entries(NameExpander *expander, Document *document);
// The last Entry of each name in the sections of this name from `first` on. Refuses duplicates.
NameMap last_entries(NameExpander *expander, Document document, int first, const char *section);

void add_entry(Arena *arena, Document *document, const char *section, Entry entry);
bool section_is(const Section *section, const char *name);

#endif

// Command lines, quoted for a shell.
#include "cli/command.h"

#include <ctype.h>
#include <string.h>

static void add_quoted(Text *out, const char *word) {
    if (out->length > 0) text_add(out, " ");
    const char *at = word;
    while (*at && (isalnum((unsigned char)*at) || strchr("%+,-./:=@_", *at)))
        at++;
    if (*at == '\0' && at > word) {
        text_add(out, word);
        return;
    }
    text_add(out, "'");
    for (at = word; *at; at++)
        text_add_bytes(out, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    text_add(out, "'");
}

const char *quote_study_arguments(const char *path, const Overrides *overrides, Arena *arena) {
    Text words = {0};
    add_quoted(&words, path);
    for (int i = 0; i < overrides->set_count; i++) {
        add_quoted(&words, "--set");
        add_quoted(&words, overrides->sets[i]);
    }
    if (overrides->cases) {
        add_quoted(&words, "--cases");
        add_quoted(&words, overrides->cases);
    }
    return text_keep(&words, arena);
}

const char *quote_command_line(int count, char **words, Arena *arena) {
    Text line = {0};
    for (int i = 0; i < count; i++)
        add_quoted(&line, i == 0 ? "sweep" : words[i]);
    return text_keep(&line, arena);
}

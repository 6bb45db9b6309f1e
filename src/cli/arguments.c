#include "cli/options.h"

#include "base/file.h"
#include "base/names.h"
#include "base/number.h"
#include "run/shard.h"
#include "run/worker.h"
#include "syntax/source.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct ArgumentParser {
    const Command *command;
    Arguments *arguments;
    const char **sets;
    Arena *arena;
    Diagnostics *diag;
} ArgumentParser;

// Reads a number from 1 to `limit` that ends at `end`, and gives the text after that; else NULL.
static const char *read_count(const char *text, char end, uint64_t limit, uint64_t *count) {
    for (*count = 0; isdigit((unsigned char)*text) && *count <= limit; text++) {
        *count = *count * 10 + (uint64_t)(*text - '0');
    }
    return *text == end && *count >= 1 && *count <= limit ? text + 1 : NULL;
}

static bool take_count(ArgumentParser *parser, const Option *option, const char *value,
                       uint64_t limit, uint64_t *count) {
    return read_count(value, '\0', limit, count) ||
           diag_error(parser->diag, (Span){0},
                      "%s needs a whole number from 1 to %" PRIu64 ", not '%s'", option->name,
                      limit, value);
}

static bool take_number(ArgumentParser *parser, const Option *option, const char *value,
                        const double **field) {
    double *number = ARENA_NEW(parser->arena, double, 1);
    *field = number;
    return (number_parse(value, strlen(value), number) == strlen(value) && isfinite(*number) &&
            *number >= 0) ||
           diag_error(parser->diag, (Span){0},
                      "%s needs a number from 0 up, such as 1e-3, not '%s'", option->name, value);
}

static bool take_shard(ArgumentParser *parser, const char *value) {
    uint64_t index = 0;
    uint64_t count = 0;
    const char *rest = read_count(value, '/', SHARD_LIMIT, &index);
    if (!rest || !read_count(rest, '\0', SHARD_LIMIT, &count) || index > count) {
        return diag_error(parser->diag, (Span){0},
                          "--shard needs I/N, such as 1/4, with I from 1 to N and N up to %d, "
                          "not '%s'",
                          SHARD_LIMIT, value);
    }
    parser->arguments->shard = (Shard){(uint32_t)index, (uint32_t)count};
    return true;
}

static bool take_value(ArgumentParser *parser, const Option *option, const char *value) {
    Arguments *arguments = parser->arguments;
    void *field = (char *)arguments + option->field;
    uint64_t count = 0;
    switch (option->kind) {
    case OPTION_FLAG: *(bool *)field = true; return true;
    case OPTION_COUNT: return take_count(parser, option, value, DESIGN_RUN_LIMIT, field);
    case OPTION_NUMBER: return take_number(parser, option, value, field);
    case OPTION_SHARD: return take_shard(parser, value);
    case OPTION_SET: parser->sets[arguments->overrides.set_count++] = value; return true;
    case OPTION_THREADS:
        if (!take_count(parser, option, value, THREAD_LIMIT, &count)) return false;
        *(int *)field = (int)count;
        return true;
    case OPTION_TEXT:
        if (*(const char **)field) {
            return diag_error(parser->diag, (Span){0}, "%s is given twice", option->name);
        }
        *(const char **)field = value;
        return true;
    }
    return false;
}

static const char *command_title(const ArgumentParser *parser) {
    const char *name = parser->command->name;
    return arena_printf(parser->arena, "sweep%s%s", *name ? " " : "", name);
}

static const Option *find_option(const ArgumentParser *parser, const char *name) {
    Spelling spelling = {.typed = name};
    const Command *owner = NULL;
    for (const Option *option = OPTIONS; option->name; option++) {
        const bool applies = option->commands & parser->command->bit;
        if (applies) spelling_offer(&spelling, option->name);
        if (strcmp(name, option->name) != 0 &&
            (!option->letter || strcmp(name, option->letter) != 0)) {
            continue;
        }
        if (applies) return option;
        if (owner) continue;
        for (owner = COMMANDS; !(owner->bit & option->commands);)
            owner++;
    }
    if (owner) {
        diag_error(parser->diag, (Span){0}, "%s is not an option of '%s'; it goes with '%s'", name,
                   command_title(parser), owner->usage);
        return NULL;
    }
    diag_error(parser->diag, (Span){0}, "unknown option '%s'%s", name,
               spelling.best ? spelling_hint(parser->arena, &spelling) : "; see 'sweep --help'");
    return NULL;
}

// Takes "--name", "--name=value", "--name value" or "-jVALUE". Gives the words used, 0 on an error.
static int take_option(ArgumentParser *parser, const char *word, const char *following) {
    const bool is_short = word[1] != '-' && isdigit((unsigned char)word[2]);
    const size_t length = is_short ? 2 : strcspn(word, "=");
    const Option *option = find_option(parser, arena_string(parser->arena, word, length));
    if (!option) return 0;
    const bool attached = word[length] != '\0';
    const char *value = attached ? word + length + !is_short : following;
    if (!option->value && attached) {
        return diag_error(parser->diag, (Span){0}, "%s takes no value", option->name);
    }
    if (option->value && (!value || !*value || (!attached && strncmp(value, "--", 2) == 0))) {
        return diag_error(parser->diag, (Span){0}, "%s needs a value: %s %s", option->name,
                          option->name, option->value);
    }
    if (!take_value(parser, option, value ? value : "")) return 0;
    return option->value && !attached ? 2 : 1;
}

static bool take_words(ArgumentParser *parser, int count, char **words) {
    Arguments *arguments = parser->arguments;
    bool options_ended = false;
    for (int i = 0, used = 1; i < count; i += used) {
        used = 1;
        if (options_ended || words[i][0] != '-' || words[i][1] == '\0') {
            arguments->operands[arguments->operand_count++] = words[i];
        } else if (strcmp(words[i], "--") == 0) {
            options_ended = true;
        } else {
            used = take_option(parser, words[i], i + 1 < count ? words[i + 1] : NULL);
            if (used == 0) return false;
        }
    }
    return true;
}

static bool check_operands(const ArgumentParser *parser) {
    const Command *command = parser->command;
    const Arguments *arguments = parser->arguments;
    if (arguments->operand_count == 0) {
        return diag_error(parser->diag, (Span){0}, "expected %s\nUsage: %s\nSee '%s --help'.",
                          command->operand, command->usage, command_title(parser));
    }
    if (arguments->operand_count > 1 && !command->takes_several) {
        return diag_error(parser->diag, (Span){0}, "'%s' is one argument too many\nUsage: %s",
                          arguments->operands[1], command->usage);
    }
    return true;
}

static bool take_stdin(const ArgumentParser *parser) {
    Arguments *arguments = parser->arguments;
    if (arguments->operand_count > 1)
        return diag_error(parser->diag, (Span){0}, "--stdin goes with one study only");
    arguments->overrides.text =
        file_read(parser->arena, "/dev/stdin", SOURCE_MAX_BYTES, &arguments->overrides.text_length,
                  (Span){0}, parser->diag);
    return arguments->overrides.text != NULL;
}

CommandFunction parse_arguments(int count, char **words, Arguments *arguments, Arena *arena,
                                Diagnostics *diag) {
    ArgumentParser parser = {COMMANDS, arguments, ARENA_NEW(arena, const char *, count), arena,
                             diag};
    *arguments = (Arguments){
        .command_line = quote_command_line(count, words, arena),
        .operands = ARENA_NEW(arena, const char *, count),
        .overrides.sets = parser.sets,
        .help = count > 1 && strcmp(words[1], "help") == 0,
    };
    int first = 1 + arguments->help;
    for (const Command *command = COMMANDS + 1; first < count && command->name; command++) {
        if (strcmp(words[first], command->name) == 0) parser.command = command;
    }
    first += parser.command != COMMANDS;
    arguments->command = (int)(parser.command - COMMANDS);
    if (!take_words(&parser, count - first, words + first)) return NULL;
    if (arguments->help) return print_help;
    if (arguments->version) return print_version;
    if (!check_operands(&parser) || (arguments->from_stdin && !take_stdin(&parser))) return NULL;
    Spelling spelling = {.typed = arguments->operands[0]};
    for (const Command *command = COMMANDS + 1; command->name; command++) {
        spelling_offer(&spelling, command->name);
    }
    arguments->similar_command = spelling.best;
    return parser.command->function;
}

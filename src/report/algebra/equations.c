#include "report/algebra/equations.h"

#include "read/study/written.h"
#include "report/algebra/families.h"
#include "report/algebra/tidy.h"
#include "report/algebra/translate.h"

#include <string.h>

enum {
    EFFORT_PER_BYTE = 100, // of the longest formula wanted
    LARGEST_SOLVED = 3,    // coupled coordinates
    MOST_SOLVED = 12,
    MOST_FOLDED = 500, // coordinates with indices, whose equations are compared
    LONGEST_SOLVED = 400,
    // A formula is written in the coordinates themselves, unless it is then longer than this and
    // several times what it is with the names of definitions.
    SHORT_FORMULA = 80,
    NAMED_HANDICAP = 3,
};

typedef struct Describer {
    Arena *arena; // for what is kept
    Algebra algebra;
    Atoms atoms;
    Translator *translator;
    WrittenModel written;
    Equations equations;
    int room; // for more equations of motion
} Describer;

static void renew_effort(Describer *describer) {
    describer->algebra.effort = (long)describer->atoms.longest * EFFORT_PER_BYTE;
}

static bool keep(Describer *describer, FormulaList *list, Formula formula, size_t longest) {
    if (!formula.text || strlen(formula.text) > longest) return false;
    *ARENA_PUSH(describer->arena, list->items, list->count) =
        (Formula){arena_printf(describer->arena, "%s", formula.text),
                  arena_printf(describer->arena, "%s", formula.latex)};
    return true;
}

static void keep_or_count(Describer *describer, FormulaList *list, Formula formula) {
    if (!keep(describer, list, formula, describer->atoms.longest)) describer->equations.left_out++;
}

static bool has_room(Describer *describer) {
    describer->equations.left_out += describer->room == 0;
    if (describer->room == 0) return false;
    describer->room--;
    return true;
}

static Polynomial divided(Algebra *algebra, Polynomial polynomial, Term divisor) {
    const Term inverse = term_product(algebra, (Term){.coefficient = 1}, divisor, -1);
    return polynomial_multiply(algebra, polynomial, polynomial_of_term(algebra, inverse));
}

static Polynomial without_common_parameters(Algebra *algebra, Polynomial polynomial) {
    Term common = tidy_common_factor(algebra, polynomial);
    while (common.count > 0 && atom_rank(common.factors[common.count - 1].atom) > RANK_CONSTANT)
        common.count--;
    return divided(algebra, polynomial, common);
}

// Accelerations first, in the coordinates' order.
static Polynomial in_order(Describer *describer, Polynomial polynomial) {
    Algebra *algebra = &describer->algebra;
    Term *terms =
        arena_copy(algebra->arena, polynomial.terms, (size_t)polynomial.count, sizeof(Term));
    int *keys = ARENA_NEW(algebra->arena, int, polynomial.count);
    for (int i = 0; i < polynomial.count; i++) {
        const Term term = terms[i];
        int key = INT32_MAX;
        for (int k = term.count - 1; k >= 0; k--) {
            const Atom *atom = atom_of(algebra, term.factors[k].atom);
            if (atom->rank == RANK_RATE) key = atom->order;
        }
        int at = i;
        for (; at > 0 && keys[at - 1] > key; at--) {
            keys[at] = keys[at - 1];
            terms[at] = terms[at - 1];
        }
        keys[at] = key;
        terms[at] = term;
    }
    return (Polynomial){terms, polynomial.count};
}

// The shortest of the ways to write it; without text if all are too long.
static Formula write_best(Describer *describer, ExprId id, bool equals_zero) {
    Algebra *algebra = &describer->algebra;
    Formula best = {0};
    size_t best_score = SIZE_MAX;
    for (unsigned style = 0; style < STYLE_COUNT; style++) {
        renew_effort(describer);
        Polynomial polynomial =
            tidy_identities(algebra, translate(describer->translator, id, style));
        if (algebra->effort < 0) continue;
        if (equals_zero) polynomial = without_common_parameters(algebra, polynomial);
        const Formula formula =
            polynomial_write(algebra, tidy_collected(algebra, in_order(describer, polynomial)));
        const size_t length = strlen(formula.text);
        const size_t score = style & STYLE_NAMED ? SHORT_FORMULA + NAMED_HANDICAP * length : length;
        if (algebra->effort < 0 || length > describer->atoms.longest || score > best_score)
            continue;
        best = formula;
        best_score = score;
    }
    return best;
}

static Formula write_stated(Arena *arena, const WrittenEquation *equation) {
    const Formula formula = notation_equation(arena, notation_of_tree(arena, equation->left),
                                              notation_of_tree(arena, equation->right));
    return equation->loop ? notation_remark(arena, formula, equation->loop) : formula;
}

static void describe_energies(Describer *describer) {
    static const char *const NAMES[] = {"kinetic", "potential", "dissipation", NULL};
    static const char *const SYMBOLS[] = {"T", "U", "\\mathcal{D}"};
    const Model *model = describer->written.model;
    const WrittenModel *written = &describer->written;
    for (int e = 0; e < written->energy_count; e++) {
        Formula formula = write_stated(describer->algebra.arena, &written->energies[e]);
        if (written->parts_have_energy)
            formula = notation_remark(describer->algebra.arena, formula, "+ that of the parts");
        keep_or_count(describer, &describer->equations.energies, formula);
    }
    for (int e = 0; NAMES[e] && !written->has_indices; e++) {
        for (int i = 0; i < model->definition_count; i++) {
            const Named *definition = &model->definitions[i];
            if (strcmp(definition->name, NAMES[e]) != 0 || definition->value == EXPR_ZERO) continue;
            Formula formula = write_best(describer, definition->value, false);
            if (formula.text) {
                formula = notation_equation(describer->algebra.arena,
                                            (Formula){NAMES[e], SYMBOLS[e]}, formula);
            }
            keep_or_count(describer, &describer->equations.energies, formula);
        }
    }
}

static Formula write_coordinate(Describer *describer, const Coordinate *coordinate) {
    Arena *arena = describer->algebra.arena;
    const Tree *tree = coordinate->force_tree;
    const bool is_free = !tree && coordinate->force == EXPR_ZERO;
    const Formula left = write_best(describer, coordinate->unforced, is_free);
    const Formula right = is_free ? (Formula){"0", "0"}
                          : tree  ? notation_of_tree(arena, tree)
                                  : write_best(describer, coordinate->force, false);
    return left.text && right.text ? notation_equation(arena, left, right) : (Formula){0};
}

// False if some were left out, or written as one.
static bool describe_coordinates(Describer *describer) {
    const WrittenModel *written = &describer->written;
    Arena *arena = describer->algebra.arena;
    const char **names = ARENA_NEW(arena, const char *, written->coordinate_count);
    FormulaList all = {0};
    for (int c = 0; c < written->coordinate_count; c++) {
        const Coordinate *coordinate = &written->coordinates[c];
        const bool may_fold = strchr(coordinate->name, '(') && c < MOST_FOLDED;
        const Formula formula = may_fold || c < describer->room
                                    ? write_coordinate(describer, coordinate)
                                    : (Formula){0};
        describer->equations.left_out += !formula.text;
        if (!formula.text) continue;
        names[all.count] = coordinate->name;
        *ARENA_PUSH(arena, all.items, all.count) = formula;
    }
    const FormulaList folded = families_fold(all, names, arena);
    for (int i = 0; i < folded.count; i++) {
        if (has_room(describer))
            keep_or_count(describer, &describer->equations.motion, folded.items[i]);
    }
    return folded.count == written->coordinate_count;
}

static FormulaList *list_of_part(Describer *describer, const char *title) {
    Equations *equations = &describer->equations;
    if (!title) return &equations->motion;
    int part = equations->part_count - 1;
    while (part >= 0 && strcmp(equations->parts[part].title, title) != 0)
        part--;
    if (part >= 0) return &equations->parts[part].formulas;
    PartEquations *added = ARENA_PUSH(describer->arena, equations->parts, equations->part_count);
    added->title = arena_printf(describer->arena, "%s", title);
    return &added->formulas;
}

// Coordinates whose accelerations are coupled: mass*accelerations = right.
typedef struct CoupledBlock {
    int size;
    int members[LARGEST_SOLVED];
    Polynomial mass[LARGEST_SOLVED][LARGEST_SOLVED];
    Polynomial right[LARGEST_SOLVED];
} CoupledBlock;

// Of the rows from `row` on and the columns in the mask, with `right` as the column `replaced`.
static Polynomial determinant(Algebra *algebra, const CoupledBlock *block, int row,
                              unsigned columns, int replaced) {
    if (row == block->size) return polynomial_of_number(algebra, 1);
    Polynomial sum = {0};
    double sign = 1;
    for (int column = 0; column < block->size; column++) {
        const unsigned bit = 1U << (unsigned)column;
        if (!(columns & bit)) continue;
        const Polynomial entry = column == replaced ? block->right[row] : block->mass[row][column];
        const Polynomial minor = determinant(algebra, block, row + 1, columns & ~bit, replaced);
        sum = polynomial_add(algebra, sum, sign, polynomial_multiply(algebra, entry, minor));
        sign = -sign;
    }
    return tidy_identities(algebra, sum);
}

// What drives the system stands apart from its own terms, which often share a factor.
static Term factored_numerator(Algebra *algebra, Polynomial numerator) {
    const unsigned driving = USES_INPUT | USES_TIME;
    const Term own = tidy_factored(algebra, polynomial_select(algebra, numerator, driving, false));
    return tidy_factored(algebra,
                         polynomial_add(algebra, polynomial_of_term(algebra, own), 1,
                                        polynomial_select(algebra, numerator, driving, true)));
}

static AtomId acceleration(Describer *describer, int coordinate) {
    return translate_rate(describer->translator,
                          describer->written.coordinates[coordinate].velocity);
}

// False if more are coupled to `first` than can be solved for.
static bool find_block(Describer *describer, const Polynomial *residuals, int first,
                       CoupledBlock *block) {
    Algebra *algebra = &describer->algebra;
    *block = (CoupledBlock){.size = 1, .members = {first}};
    for (int i = 0; i < block->size; i++) {
        const Polynomial residual = residuals[block->members[i]];
        for (int c = 0; c < describer->written.coordinate_count; c++) {
            const Polynomial mass =
                polynomial_coefficient(algebra, residual, acceleration(describer, c));
            if (mass.count == 0) continue;
            int j = 0;
            while (j < block->size && block->members[j] != c)
                j++;
            if (j == LARGEST_SOLVED) return false;
            if (j == block->size) block->members[block->size++] = c;
            block->mass[i][j] = mass;
        }
        Polynomial right = polynomial_add(algebra, (Polynomial){0}, -1, residual);
        for (int j = 0; j < block->size; j++) {
            const Polynomial rate =
                polynomial_of_atom(algebra, acceleration(describer, block->members[j]));
            right = polynomial_add(algebra, right, 1,
                                   polynomial_multiply(algebra, block->mass[i][j], rate));
        }
        block->right[i] = right;
    }
    // An acceleration inside a name or a call cannot be solved for.
    for (int i = 0; i < block->size; i++) {
        if (polynomial_uses(algebra, block->right[i]) & USES_RATE) return false;
    }
    return true;
}

// By Cramer's rule. Without text if it cannot be done.
static Formula solve_for(Describer *describer, const Polynomial *residuals, int coordinate) {
    Algebra *algebra = &describer->algebra;
    CoupledBlock block;
    if (!find_block(describer, residuals, coordinate, &block)) return (Formula){0};
    const Polynomial below = determinant(algebra, &block, 0, ~0U, -1);
    if (below.count == 0) return (Formula){0};
    const Term above = factored_numerator(algebra, determinant(algebra, &block, 0, ~0U, 0));
    const Term quotient = term_product(algebra, above, tidy_factored(algebra, below), -1);
    const Formula formula = polynomial_write(algebra, polynomial_of_term(algebra, quotient));
    if (algebra->effort < 0) return (Formula){0};
    return notation_equation(
        algebra->arena, atom_of(algebra, acceleration(describer, coordinate))->formula, formula);
}

// All the accelerations, or none.
static void describe_solved(Describer *describer) {
    Algebra *algebra = &describer->algebra;
    const int count = describer->written.coordinate_count;
    if (count > MOST_SOLVED || describer->equations.left_out > 0) return;
    renew_effort(describer);
    Polynomial residuals[MOST_SOLVED];
    for (int c = 0; c < count; c++) {
        const Coordinate *coordinate = &describer->written.coordinates[c];
        const Polynomial unforced =
            translate(describer->translator, coordinate->unforced, STYLE_EXPANDED);
        const Polynomial force = translate(describer->translator, coordinate->force, STYLE_NAMED);
        residuals[c] = polynomial_add(algebra, tidy_identities(algebra, unforced), -1, force);
    }
    const size_t longest =
        describer->atoms.longest < LONGEST_SOLVED ? describer->atoms.longest : LONGEST_SOLVED;
    FormulaList solved = {0};
    for (int c = 0; c < count; c++) {
        if (algebra->effort < 0 ||
            !keep(describer, &solved, solve_for(describer, residuals, c), longest))
            return;
    }
    describer->equations.solved = solved;
}

Equations equations_describe(const Study *study, size_t longest, int most, Arena *arena) {
    Arena scratch = {0};
    Describer describer = {.arena = arena,
                           .algebra = {&scratch, .keeps_order = true, .context = &describer.atoms},
                           .atoms = {.longest = longest},
                           .room = most,
                           .written = study_written_model(study, &scratch)};
    const WrittenModel *written = &describer.written;
    describer.equations.left_out = written->failed;
    if (written->model && !written->failed) {
        describer.translator = translator_new(&describer.algebra, written->model);
        describe_energies(&describer);
        if (describe_coordinates(&describer) && written->model->mechanism.constraint_count == 0)
            describe_solved(&describer);
    }
    if (written->model) graph_free(written->model->graph);
    for (int i = 0; i < written->equation_count; i++) {
        const WrittenEquation *equation = &written->equations[i];
        if (!has_room(&describer)) continue;
        keep_or_count(&describer,
                      equation->is_constraint && !equation->part
                          ? &describer.equations.constraints
                          : list_of_part(&describer, equation->part),
                      write_stated(&scratch, equation));
    }
    arena_free(&scratch);
    return describer.equations;
}

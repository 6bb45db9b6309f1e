// Pieces of mathematics written twice: as in a study file, and in LaTeX.
#ifndef SWEEP_REPORT_ALGEBRA_NOTATION_H
#define SWEEP_REPORT_ALGEBRA_NOTATION_H

#include "syntax/tree.h"

// The LaTeX is for math mode, and holds nothing that could end it.
typedef struct Formula {
    const char *text; // "m*x'' + k*x = 0"
    const char *latex;
} Formula;

// `name` may end in primes.
Formula notation_name(Arena *arena, const char *name);
Formula notation_number(Arena *arena, double value);
Formula notation_bracketed(Arena *arena, Formula inner);
Formula notation_call(Arena *arena, const char *function, const Formula *arguments, int count);
// The formula, and after it some words such as "for i in 1:N".
Formula notation_remark(Arena *arena, Formula formula, const char *words);
Formula notation_equation(Arena *arena, Formula left, Formula right);

// A formula as the user wrote it.
Formula notation_of_tree(Arena *arena, const Tree *tree);

#endif

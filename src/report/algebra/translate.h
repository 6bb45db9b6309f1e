// Nodes of a model's graph into polynomials.
#ifndef SWEEP_REPORT_ALGEBRA_TRANSLATE_H
#define SWEEP_REPORT_ALGEBRA_TRANSLATE_H

#include "model/model.h"
#include "report/algebra/atoms.h"

// Ways to write a node, to be combined.
enum {
    STYLE_EXPANDED = 1, // products of sums are multiplied out
    STYLE_NAMED = 2,    // a definition stands for its value
    STYLE_COUNT = 4,
};

typedef struct Translator Translator;

// The model's parameter i is the leaf PARAMETER i. Its graph must not grow afterwards.
Translator *translator_new(Algebra *algebra, const Model *model);

// A formula that reads a table, other than through a name, uses up the algebra's effort.
Polynomial translate(Translator *translator, ExprId id, unsigned style);
AtomId translate_rate(Translator *translator, int state);

#endif

// Butcher's conditions: a method has order p if, for each rooted tree of at most p vertices, its
// weights applied to the tree's stage values give one over the tree's density.
#include "numerics/methods/method.h"
#include "numerics/nodes.h"
#include "support/files.h"

#include <criterion/criterion.h>
#include <math.h>

typedef struct Tree {
    int order;
    int last_branch; // branches are added in the order of the list, so that no tree comes twice
    double density;
    StageWeights at_stage;
} Tree;

typedef struct Forest {
    Tree *trees;
    int count;
} Forest;

static Tree graft(const Tableau *tableau, const Tree *stock, const Tree *branch, int branch_index) {
    Tree tree = {.order = stock->order + branch->order, .last_branch = branch_index};
    tree.density = stock->density / stock->order * branch->density * tree.order;
    for (int i = 0; i < tableau->stages; i++) {
        const double *row = i == tableau->end_stage ? tableau->b : tableau->a[i];
        for (int j = 0; j < tableau->stages; j++) {
            const bool used = row != tableau->b || j < tableau->step_stages;
            if (used) tree.at_stage[i] += stock->at_stage[i] * row[j] * branch->at_stage[j];
        }
    }
    return tree;
}

static Forest grow(const Tableau *tableau, int order) {
    Forest forest = {0};
    Tree *root = ARENA_PUSH(test_arena(), forest.trees, forest.count);
    *root = (Tree){.order = 1, .density = 1};
    for (int i = 0; i < tableau->stages; i++) {
        root->at_stage[i] = 1;
    }
    for (int size = 2; size <= order; size++) {
        const int smaller = forest.count;
        for (int pair = 0; pair < smaller * smaller; pair++) {
            const int branch = pair % smaller;
            const Tree stock = forest.trees[pair / smaller];
            if (stock.order + forest.trees[branch].order != size || branch < stock.last_branch)
                continue;
            const Tree tree = graft(tableau, &stock, &forest.trees[branch], branch);
            *ARENA_PUSH(test_arena(), forest.trees, forest.count) = tree;
        }
    }
    return forest;
}

// The order to which `weights` give the solution at this share of the step.
static int order_of(Forest forest, const double *weights, int stages, double share) {
    for (int k = 0; k < forest.count; k++) {
        const Tree *tree = &forest.trees[k];
        double defect = -pow(share, tree->order) / tree->density;
        for (int i = 0; i < stages; i++) {
            defect += weights[i] * tree->at_stage[i];
        }
        if (!(fabs(defect) < 1e-12)) return tree->order - 1;
    }
    return forest.trees[forest.count - 1].order;
}

Test(tableaux, meet_the_order_conditions_at_the_end_and_at_every_node) {
    for (int i = 0; i < METHOD_COUNT; i++) {
        const Method *method = &METHODS[i];
        if (method->family != FAMILY_EXPLICIT) continue;
        const Tableau *tableau = method->tableau;
        const Forest forest = grow(tableau, method->order + 1);
        const int order = order_of(forest, tableau->b, tableau->step_stages, 1);
        cr_expect_eq(order, method->order, "%s has order %d", method->name, order);
        const Nodes nodes = nodes_make(method->nodes);
        for (int node = 1; node + 1 < nodes.count; node++) {
            const int dense =
                order_of(forest, tableau->dense[node - 1], tableau->stages, nodes.at[node]);
            cr_expect_geq(dense, method->order - 1, "%s has order %d at node %d", method->name,
                          dense, node);
        }
    }
}

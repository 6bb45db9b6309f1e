#include "numerics/methods/tableau.h"

#include <string.h>

RosenbrockStage rosenbrock_stage(const Rosenbrock *method, int stage, double s) {
    RosenbrockStage row = {.c = s};
    if (stage < method->stages) {
        row = (RosenbrockStage){.c = method->c[stage], .d = method->d[stage]};
        memcpy(row.point, method->a[stage], sizeof row.point);
        memcpy(row.coupling, method->coupling[stage], sizeof row.coupling);
        return row;
    }
    const int last = method->stages - 1;
    for (int j = 0; j <= last; j++) {
        const double result = j == last ? 1 : method->a[last][j];
        const double bend =
            method->dense[0][j] + s * (method->dense[1][j] + s * method->dense[2][j]);
        const double bend_slope = method->dense[1][j] + 2 * s * method->dense[2][j];
        row.point[j] = s * (result + (1 - s) * bend);
        row.coupling[j] = -(result + (1 - 2 * s) * bend + s * (1 - s) * bend_slope);
    }
    return row;
}

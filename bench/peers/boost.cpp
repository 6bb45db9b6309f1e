// Boost.Odeint: states in std::array, and the right-hand side inlined into the stepper. That of the
// car is the C function that the other peers call.
#include "peer.h"

#include <algorithm>
#include <array>
#include <boost/numeric/odeint.hpp>
#include <boost/version.hpp>
#include <cmath>
#include <string_view>
#include <type_traits>

namespace {

namespace odeint = boost::numeric::odeint;
using Real = double;

inline double square(double x) {
    return x * x;
}

#include "equations.h"

using Integrator = bool (*)(const Job &job, Run &run);

void car_equations(const double *k, const double *y, double *rate) {
    CAR.rates(0, y, rate, const_cast<double *>(k));
}

// Odeint's own error test, with an absolute tolerance for each state.
struct ScaledError {
    using value_type = double;
    std::array<double, CAR_STATES> atol{};
    double rtol;

    explicit ScaledError(const Job &job) : rtol(job.rtol) {
        for (int i = 0; i < job.model->states; i++)
            atol[i] = job.atol * model_scale(job.model, i);
    }

    template <class Algebra, class State>
    double error(Algebra & /*algebra*/, const State &y, const State &rate, State &error,
                 double h) const {
        double worst = 0;
        for (size_t i = 0; i < y.size(); i++) {
            const double size = std::abs(y[i]) + h * std::abs(rate[i]);
            worst = std::max(worst, std::abs(error[i]) / (atol[i] + rtol * size));
        }
        return worst;
    }
};

template <class Stepper, class System, class State>
bool advance(Stepper &stepper, System system, State &y, const Model *model, Run &run) {
    double h = model->first_step;
    std::array<double, MAX_STATES> y0{};
    std::copy_n(run.y, y.size(), y.begin());
    for (int step = 0; step < MAX_STEPS && run.t < run.stop; step++) {
        const double t0 = run.t;
        h = std::min(h, run.stop - t0);
        if (model->max_step > 0) h = std::min(h, model->max_step);
        if (stepper.try_step(system, y, run.t, h) != odeint::success || !model->margin) continue;
        std::copy_n(run.y, y.size(), y0.begin());
        std::copy(y.begin(), y.end(), run.y);
        if (model_ended(model, t0, y0.data(), &run)) return true;
    }
    std::copy(y.begin(), y.end(), run.y);
    return run.t >= run.stop;
}

template <auto F> auto system_of(const Run &run) {
    return [&run](const auto &y, auto &rate, [[maybe_unused]] double t) {
        if constexpr (std::is_invocable_v<decltype(F), double *, double *, double *>) {
            F(run.k, &y[0], &rate[0]);
        } else {
            F(&t, run.k, &y[0], &rate[0]);
        }
    };
}

template <class Method, auto F> bool runge_kutta(const Job &job, Run &run) {
    odeint::controlled_runge_kutta<Method, ScaledError> stepper{ScaledError(job)};
    typename Method::state_type y{};
    return advance(stepper, system_of<F>(run), y, job.model, run);
}

// Each step is cut short at the next tick. One that ends behind the wall is taken again.
template <class Method, auto F> bool switching(const Job &job, Run &run) {
    using State = typename Method::state_type;
    const Model *model = job.model;
    const Stride stride = [](void *method, Run *at, double h) {
        State y;
        std::copy_n(at->y, y.size(), y.begin());
        static_cast<Method *>(method)->do_step(system_of<F>(*at), y, at->t, h);
        std::copy(y.begin(), y.end(), at->y);
        at->t += h;
    };
    odeint::controlled_runge_kutta<Method, ScaledError> stepper{ScaledError(job)};
    double wanted = model->first_step;
    for (int step = 0; step < MAX_STEPS; step++) {
        State y0;
        State y;
        std::copy_n(run.y, y0.size(), y0.begin());
        const double t0 = run.t;
        const bool arrives = wanted >= run.until - t0;
        double h = arrives ? run.until - t0 : wanted;
        const bool taken = stepper.try_step(system_of<F>(run), y0, run.t, y, h) == odeint::success;
        wanted = taken && arrives ? std::max(wanted, h) : h;
        if (!taken) continue;
        std::copy(y.begin(), y.end(), run.y);
        if (model->restitution != 0 && y[0] < 0) {
            model_bounce(model, t0, y0.data(), &run, job.atol, stride, &stepper.stepper());
        } else if (arrives) {
            run.t = run.until;
            if (!model_tick(model, &run)) return true;
        }
    }
    return false;
}

template <size_t N, auto F> bool extrapolation(const Job &job, Run &run) {
    odeint::bulirsch_stoer<std::array<double, N>> stepper(job.atol, job.rtol);
    std::array<double, N> y{};
    return advance(stepper, system_of<F>(run), y, job.model, run);
}

template <size_t N, auto F> bool rosenbrock(const Job &job, Run &run) {
    using Method = odeint::rosenbrock4<double>;
    odeint::rosenbrock4_controller<Method> stepper(job.atol, job.rtol);
    Method::state_type y(N);
    const auto jacobian = [&](const auto &at, auto &by_state, double t, auto &by_time) {
        job.model->jacobian(t, &at[0], &by_state(0, 0), &by_time[0], run.k);
    };
    return advance(stepper, std::make_pair(system_of<F>(run), jacobian), y, job.model, run);
}

template <size_t N, auto F, bool STIFF = false> Integrator choose(std::string_view stepper) {
    using State = std::array<double, N>;
    if (stepper == "dopri5") return runge_kutta<odeint::runge_kutta_dopri5<State>, F>;
    if (stepper == "cash_karp54") return runge_kutta<odeint::runge_kutta_cash_karp54<State>, F>;
    if (stepper == "fehlberg78") return runge_kutta<odeint::runge_kutta_fehlberg78<State>, F>;
    if constexpr (STIFF) {
        return stepper == "rosenbrock4" ? rosenbrock<N, F> : nullptr;
    } else {
        return stepper == "bulirsch_stoer" ? extrapolation<N, F> : nullptr;
    }
}

// dopri5 would lose at every switch the stage that it saves.
template <size_t N, auto F> Integrator choose_switching(std::string_view stepper) {
    using State = std::array<double, N>;
    if (stepper == "cash_karp54") return switching<odeint::runge_kutta_cash_karp54<State>, F>;
    return stepper == "fehlberg78" ? switching<odeint::runge_kutta_fehlberg78<State>, F> : nullptr;
}

Integrator choose(std::string_view model, std::string_view stepper) {
    if (model == "cart") return choose<CART_STATES, cart_equations>(stepper);
    if (model == "lorenz") return choose<LORENZ_STATES, lorenz_equations>(stepper);
    if (model == "links") return choose<LINKS_STATES, links_equations>(stepper);
    if (model == "four_bar") return choose<FOUR_BAR_STATES, four_bar_equations>(stepper);
    if (model == "hires") return choose<HIRES_STATES, hires_equations, true>(stepper);
    if (model == "van_der_pol") {
        return choose<VAN_DER_POL_STATES, van_der_pol_equations, true>(stepper);
    }
    if (model == "sampled") return choose_switching<SAMPLED_STATES, sampled_equations>(stepper);
    if (model == "pwm") return choose_switching<PWM_STATES, pwm_equations>(stepper);
    if (model == "impact") return choose_switching<IMPACT_STATES, impact_equations>(stepper);
    return model == CAR.name ? choose<CAR_STATES, car_equations>(stepper) : nullptr;
}

} // namespace

struct Peer {
    const Job *job;
    Integrator integrate;
};

const char *peer_version() {
    return "Boost " BOOST_LIB_VERSION;
}

Peer *peer_open(const Job *job) {
    const Integrator integrate = choose(job->model->name, job->stepper);
    return integrate ? new Peer{job, integrate} : nullptr;
}

void peer_solve(Peer *peer, const double *parameters, size_t count, double *outputs) {
    const Model *model = peer->job->model;
    for (size_t i = 0; i < count; i++) {
        Run run;
        model_start(model, parameters + i * model->parameters, &run);
        model_measure(model, &run, peer->integrate(*peer->job, run), outputs + i * model->outputs);
    }
}

void peer_close(Peer *peer) {
    delete peer;
}

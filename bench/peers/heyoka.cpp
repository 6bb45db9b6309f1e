// heyoka's Taylor integrator in batch mode, with the run's constants as run-time parameters.
// Steppers: "batchN" for N runs at once, and "compactN" for the same in compact mode.
// Each lane steps to its own ticks, and impacts are terminal events.
#include "peer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <heyoka/config.hpp>
#include <heyoka/events.hpp>
#include <heyoka/expression.hpp>
#include <heyoka/kw.hpp>
#include <heyoka/math.hpp>
#include <heyoka/taylor.hpp>
#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace {

namespace kw = heyoka::kw;
using Real = heyoka::expression;
using Batch = heyoka::taylor_adaptive_batch<double>;

Real square(const Real &x) {
    return pow(x, 2.0);
}

#include "equations.h"

using Equations = void (*)(const Real *k, const Real *y, Real *rate);

Equations find_equations(const std::string &model) {
    if (model == "cart") return cart_equations;
    if (model == "lorenz") return lorenz_equations;
    if (model == "links") return links_equations;
    if (model == "four_bar") return four_bar_equations;
    if (model == "sampled") return sampled_equations;
    if (model == "pwm") return pwm_equations;
    if (model == "impact") {
        return [](const Real *k, const Real *y, Real *rate) {
            impact_equations(&heyoka::time, k, y, rate);
        };
    }
    return model == "hires" ? hires_equations : nullptr;
}

Batch compile(const Job &job, Equations equations) {
    const std::string stepper = job.stepper;
    const auto width = std::stoul(stepper.substr(stepper.find_first_of("123456789")));
    const auto states = static_cast<size_t>(job.model->states);
    std::array<Real, MAX_CONSTANTS> k;
    std::array<Real, MAX_STATES> y;
    std::array<Real, MAX_STATES> rate;
    for (unsigned i = 0; i < k.size(); i++)
        k[i] = heyoka::par[i];
    for (size_t i = 0; i < states; i++)
        y[i] = Real("y" + std::to_string(i));
    equations(k.data(), y.data(), rate.data());
    std::vector<std::pair<Real, Real>> system;
    for (size_t i = 0; i < states; i++)
        system.emplace_back(y[i], rate[i]);
    std::vector<heyoka::t_event_batch<double>> events;
    if (const double restitution = job.model->restitution; restitution != 0) {
        const auto bounce = [restitution](Batch &batch, int /*sign*/, std::uint32_t lane) {
            batch.get_state_data()[batch.get_batch_size() + lane] *= -restitution;
            return true;
        };
        events.emplace_back(y[0], kw::callback = bounce,
                            kw::direction = heyoka::event_direction::negative);
    }
    return Batch(system, std::vector<double>(states * width), static_cast<unsigned>(width),
                 kw::tol = job.rtol, kw::compact_mode = stepper.starts_with("compact"),
                 kw::fast_math = true, kw::force_avx512 = true, kw::t_events = std::move(events));
}

// Single steps spare it the setting up of a propagation at every tick. A tick reads the states and
// sets the first constant.
void follow_ticks(const Model *model, Batch &batch, std::vector<Run> &runs) {
    const size_t width = runs.size();
    const double *y = batch.get_state_data();
    const double *time = batch.get_time_data();
    double *k = batch.get_pars_data();
    const auto &outcomes = batch.get_step_res();
    std::vector<double> limits(width);
    for (size_t lane = 0; lane < width; lane++)
        limits[lane] = runs[lane].until;
    size_t running = width;
    for (int step = 0; step < MAX_STEPS && running > 0; step++) {
        batch.step(limits);
        for (size_t lane = 0; lane < width; lane++) {
            Run &run = runs[lane];
            if (run.t == run.stop) continue;
            if (std::get<0>(outcomes[lane]) == heyoka::taylor_outcome::time_limit) {
                run.t = run.until;
                for (int i = 0; i < model->states; i++)
                    run.y[i] = y[i * width + lane];
                running -= !model_tick(model, &run);
                k[lane] = run.k[0];
            }
            limits[lane] = run.t == run.stop ? 0 : run.until - time[lane];
        }
    }
}

} // namespace

struct Peer {
    const Model *model;
    Batch batch;
    std::vector<Run> runs{batch.get_batch_size()}; // one for each lane
};

const char *peer_version() {
    return "heyoka " HEYOKA_VERSION_STRING;
}

Peer *peer_open(const Job *job) {
    const Equations equations = find_equations(job->model->name);
    if (!equations) return nullptr;
    // The tolerance does nothing but choose the order, and compiling is slow.
    const int order = static_cast<int>(std::ceil(1 - std::log(job->rtol) / 2));
    const std::tuple<const Model *, std::string, int> key{job->model, job->stepper, order};
    static std::map<decltype(key), Batch> compiled;
    if (!compiled.contains(key)) compiled.emplace(key, compile(*job, equations));
    return new Peer{job->model, compiled.at(key)};
}

void peer_solve(Peer *peer, const double *parameters, size_t count, double *outputs) {
    const Model *model = peer->model;
    Batch &batch = peer->batch;
    const size_t width = batch.get_batch_size();
    const size_t constants = batch.get_pars().size() / width;
    const auto states = static_cast<size_t>(model->states);
    double *y = batch.get_state_data();
    double *k = batch.get_pars_data();
    std::vector<Run> &runs = peer->runs;
    for (size_t first = 0; first < count; first += width) {
        for (size_t lane = 0; lane < width; lane++) {
            Run &run = runs[lane];
            const size_t index = std::min(first + lane, count - 1);
            model_start(model, parameters + index * model->parameters, &run);
            for (size_t i = 0; i < states; i++)
                y[i * width + lane] = run.y[i];
            for (size_t i = 0; i < constants; i++)
                k[i * width + lane] = run.k[i];
        }
        batch.set_time(0.0);
        if (batch.with_events()) batch.reset_cooldowns();
        if (model->tick) {
            follow_ticks(model, batch, runs);
        } else {
            batch.propagate_until(runs[0].stop, kw::max_steps = MAX_STEPS + 0U);
        }
        for (size_t lane = 0; lane < width && first + lane < count; lane++) {
            Run &run = runs[lane];
            for (size_t i = 0; i < states; i++)
                run.y[i] = y[i * width + lane];
            const bool solved = (model->tick ? run.t : batch.get_time()[lane]) == run.stop;
            model_measure(model, &run, solved, outputs + (first + lane) * model->outputs);
        }
    }
}

void peer_close(Peer *peer) {
    delete peer;
}

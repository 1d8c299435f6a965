#include "check.hpp"

static const Fhmm::Chain fridge = {{0, 100}, {4, 4}, {0.5, 0.5}, {0.9, 0.1, 0.1, 0.9}};
static const Fhmm::Chain kettle = {{0, 2000}, {4, 4}, {0.5, 0.5}, {0.9, 0.1, 0.1, 0.9}};
static const Numbers mains = {0, 100, 2100, 2000, 0}, watts = {0, 0, 100, 0, 100, 2000, 0, 2000, 0, 0};

static Fhmm home() { return Fhmm::from_chains({fridge, kettle}, {"fridge", "kettle"}, 1min); }

TEST(a_disaggregation_model_describes_itself) {
    Fhmm model = Fhmm::load(home().share().save());
    EXPECT(model.period() == 1min && model.method() == GRIDLENS_FHMM_METHOD_LEVELS);
    EXPECT(model.appliance_names() == Strings{"fridge", "kettle"});
    EXPECT(model.appliances().at(1).n_states == 2 && model.state_watts(1) == Numbers{0, 2000});
    EXPECT_REFUSED("", model.state_watts(2));
    EXPECT_REFUSED("toaster", model.bind({"toaster"}));
    EXPECT_REFUSED("transitions: got 1, expected 4", Fhmm::from_chains({{{0, 1}, {1, 1}, {1, 0}, {1}}}, {"a"}, 1min));
}

TEST(mains_is_split_into_a_column_for_each_appliance) {
    Fhmm model = home();
    EXPECT(model.decode(mains, 60s).values == watts);
    EXPECT(model.bind({"kettle"}).decode(mains, 1min).values == Numbers{0, 0, 2000, 2000, 0});
    EXPECT(model.decode({}, 1min).rows() == 0);
    auto details = model.decode_details(mains, 1min);
    EXPECT(details.watts.values == watts && details.states(3, 0) == 0 && details.states(3, 1) == 1);
    EXPECT(details.on_probability(1, 0) == 1 && std::isnan(details.log_likelihood));

    Numbers too_few(9);
    EXPECT_ERROR(buffer_too_small, "10", model.decode_into(mains, 1min, too_few));
    EXPECT_REFUSED("period", model.decode(mains, 1s));
    EXPECT_ERROR(cancelled, "", model.decode(mains, 1min, cancelled()));
}

TEST(a_fleet_is_decoded_meter_by_meter) {
    auto fleet = home().decode_fleet(mains, 1min, {2, 3});
    EXPECT(fleet.watts.values == watts && fleet.log_likelihoods.size() == 2);
    EXPECT_REFUSED("adaptations", home().decode_fleet(mains, 1min, {2, 3}, std::vector<std::vector<std::uint8_t>>(1)));
}

TEST(runs_and_scores_need_the_shape_of_the_model) {
    Fhmm model = home();
    auto runs = model.runs({watts, 2});
    EXPECT(runs.size() == 2 && runs.at(1).appliance == 1 && runs[1].start == 2 && runs[1].end == 4);
    auto scores = model.evaluate({{100, 1000}, 2}, {{100, 2000}, 2});
    EXPECT(scores.at(0).nmae == 0 && scores.at(1).energy_error == 1);
    EXPECT_REFUSED("columns of watts", model.runs({watts, 1}));
    EXPECT_REFUSED("columns of truth", model.evaluate({mains, 1}, {watts, 2}));
    EXPECT_REFUSED("columns of watts", model.evaluate({watts, 2}, {mains, 1}));
    EXPECT_REFUSED("rows of watts", model.evaluate({{0, 0}, 2}, {watts, 2}));
}

TEST(energy_and_scores_are_summed_up) {
    Fhmm model = home();
    auto found = model.breakdown({2000, NAN, 4000}, {{0, 2000, NAN, NAN, 0, 1000}, 2});
    EXPECT(found.mains.kwh == 0.1 && found.mains.n_missing_rows == 1 && found.appliances.at(1).share == 0.5);
    EXPECT_REFUSED("rows of watts", model.breakdown({0}, {watts, 2}));
    Fhmm::Score brief{}, steady{};
    brief.nmae = 9, brief.n_on_rows = 19, steady.nmae = 0.25, steady.n_on_rows = 20;
    EXPECT(model.mean_scores({brief, steady}).nmae == 0.25 && std::isnan(model.mean_scores({}).nmae));
}

TEST(an_extra_column_of_a_bound_model_is_missing) {
    auto wider = home().bind({"kettle", "toaster", "fridge"}).decode(mains, 1min);
    EXPECT(wider(2, 0) == 2000 && std::isnan(wider(2, 1)) && wider(2, 2) == 100);
}

TEST(a_fitted_model_adapts_to_a_larger_heater) {
    Numbers submeters, trained_home, other_home;
    for (int i = 0; i < 1000; i++) {
        double heater = i % 20 < 5 ? 1000 + i % 7 : 0, pump = i % 31 < 9 ? 300 + i % 5 : 0;
        submeters.insert(submeters.end(), {heater, pump});
        trained_home.push_back(50 + i % 3 + heater + pump);
        other_home.push_back(50 + i % 3 + 1.2 * heater + pump);
    }
    FhmmOptions options;
    options.method = GRIDLENS_FHMM_METHOD_EDGES;
    options.home_lengths = {400, 600};
    options.states = {2, 0};
    options.on_watts = {321, NAN};
    Fhmm model = Fhmm::fit(trained_home, {submeters, 2}, {"heater", "pump"}, 5min, options);
    EXPECT(model.method() == GRIDLENS_FHMM_METHOD_EDGES && model.appliances().at(0).on_watts == 321);

    auto adaptation = model.adapt(other_home, 5min).save_adaptation();
    Fhmm adapted = model.load_adaptation(adaptation);
    EXPECT(model.scales() == Numbers{1, 1} && near(adapted.scales().at(0), 1.2, 0.05));
    Span<const double> morning(other_home.data(), 50);
    EXPECT(model.decode_fleet(morning, 5min, {50}, {adaptation}).watts.values == adapted.decode(morning, 5min).values);

    EXPECT_REFUSED("rows of sub-meters", Fhmm::fit(trained_home, {mains, 1}, {"heater"}, 5min));
    EXPECT_REFUSED("names", Fhmm::fit(trained_home, {submeters, 2}, {"heater"}, 5min));
    options.states = {2};
    EXPECT_REFUSED("states", Fhmm::fit(trained_home, {submeters, 2}, {"heater", "pump"}, 5min, options));
}

TEST(a_stream_outlives_its_model_and_a_restart) {
    FhmmStream stream(home());
    EXPECT(!stream.live() && !stream.settled_until_ms() && stream.take().times_ms.empty());
    for (unsigned minute = 0; minute < mains.size(); minute++) {
        stream.push(minute * 60000LL, mains[minute]);
        if (minute != 2) continue;
        stream = FhmmStream::load(home(), stream.save());
        auto now = stream.live().value();
        EXPECT(now.times_ms[0] == 120000 && now.watts.values == Numbers{100, 2000} && now.states(0, 1) == 1);
    }
    stream.flush();
    EXPECT(stream.waiting_count() == 5 && stream.settled_until_ms() == 300000 && std::isnan(stream.log_likelihood()));
    auto settled = stream.take();
    EXPECT(settled.watts.values == watts && settled.times_ms.at(4) == 240000 && stream.waiting_count() == 0);
    EXPECT_ERROR(out_of_order, "", stream.push(-60000, 0));
    stream.reset();
    stream.push(-60000, 0);
    EXPECT(stream.live().value().times_ms[0] == -60000);
}

TEST(a_batch_and_a_stream_bill_each_period) {
    auto bills = home().energy(mains, {0}, 1min, {{0, 180000}, {180000, 420000}});
    EXPECT(bills.size() == 2 && bills[0].coverage == 1 && bills[1].coverage == 0.5 && bills[1].start_ms == 180000);
    EXPECT(near(bills[0].appliances.at(0).kwh, 0.2 / 60, 1e-9) && near(bills[1].appliances.at(1).kwh, 2.0 / 60, 1e-9));
    EXPECT_REFUSED("overlap", home().energy(mains, {0}, 1min, {{0, 2}, {1, 3}}));
    EXPECT_REFUSED("time", home().energy(mains, {}, 1min, {{0, 2}}));

    FhmmStream stream(home());
    stream.end_period(180000);
    EXPECT(!stream.energy() && !stream.ended_energy());
    for (unsigned minute = 0; minute < mains.size(); minute++) stream.push(minute * 60000LL, mains[minute]);
    stream.flush();
    EXPECT(stream.ended_energy().value().appliances.at(0).kwh == bills[0].appliances[0].kwh);
    EXPECT(stream.energy().value().mains_kwh == bills[1].mains_kwh);
}

TEST(a_model_with_an_input_needs_it) {
    Numbers heater, total, celsius;
    for (int hour = 0; hour < 120; hour++) {
        heater.push_back(hour % 7 < 2 ? 1000 : 0);
        total.push_back(heater.back() + 90 + hour % 5);
        celsius.push_back(hour % 24);
    }
    FhmmOptions options;
    options.steps = 2;
    options.starts_ms = {0};
    Fhmm model = Fhmm::fit_inputs(total, {heater, 1}, {"heater"}, {celsius, 1}, {"celsius"}, 1h, options);
    EXPECT(model.input_names() == Strings{"celsius"} && !model.exports());
    EXPECT_REFUSED("celsius", model.decode(total, 1h));
    EXPECT_REFUSED("inputs", model.decode_inputs(total, {0}, 1h));

    FhmmStream stream(model);
    for (unsigned hour = 0; hour < total.size(); hour++) stream.push(hour * 3600000LL, total[hour], {celsius[hour]});
    stream.flush();
    EXPECT(stream.take().watts.values == model.decode_inputs(total, {0, celsius}, 1h).watts.values);
}

TEST(a_reading_allocates_nothing) {
    FhmmStream stream(home());
    std::int64_t times_ms[1];
    double row[2];
    std::size_t before = n_allocations;
    stream.push(0, 2000);
    EXPECT(stream.live_into(row) == 0 && row[1] == 2000);
    stream.flush();
    EXPECT(stream.take_into(times_ms, row) == 1 && n_allocations == before);
}

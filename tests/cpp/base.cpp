// Handles, ranges, names, controls and resampling.

#include <array>
#include <list>

#include "check.hpp"

template <class... Owners>
constexpr bool move_only = (... && (std::is_nothrow_move_constructible_v<Owners> &&
                                    std::is_nothrow_move_assignable_v<Owners> &&
                                    !std::is_copy_constructible_v<Owners> && !std::is_copy_assignable_v<Owners>));
static_assert(move_only<Control, Fhmm, FhmmStream, Iforest, Panel, Response, Abnormal, Diagnoser, Codec, Footage,
                        Encoder, Decoder, Reader>);

// A range must be contiguous, of the right type, and writable if it is an output.
static_assert(std::is_convertible_v<std::array<double, 2>&, Span<double>>);
static_assert(std::is_convertible_v<const double (&)[2], Span<const double>>);
static_assert(std::is_convertible_v<Span<double>, Span<const double>>);
static_assert(!std::is_convertible_v<const Numbers&, Span<double>>);
static_assert(!std::is_convertible_v<std::vector<float>&, Span<const double>>);
static_assert(!std::is_convertible_v<std::list<double>&, Span<const double>>);
static_assert(std::is_convertible_v<std::vector<std::byte>, Bytes> && !std::is_convertible_v<Numbers, Bytes>);
static_assert(!std::is_convertible_v<Numbers, Rows> && !std::is_convertible_v<std::string, Names>);

TEST(the_library_has_the_version_of_the_header) {
    using std::to_string;
    EXPECT(version() == to_string(GRIDLENS_VERSION_MAJOR) + '.' + to_string(GRIDLENS_VERSION_MINOR) + '.' +
                            to_string(GRIDLENS_VERSION_PATCH));
}

TEST(an_empty_handle_throws_until_it_is_given_another) {
    Codec first = Codec::builtin(), second = std::move(first);
    EXPECT(!first && second);
    EXPECT_REFUSED("moved from", first.id());
    EXPECT_REFUSED("moved from", Encoder(first));
    first = Codec(second.release());
    EXPECT_REFUSED("released", second.save());
    first = first.share();
    EXPECT(first.id() == Codec::builtin().id());
}

TEST(a_control_cancels_until_it_is_reset) {
    Numbers values = {1, 2, 3, 4, 5, 6, 7, 8};
    Control control(2);
    control.cancel();
    EXPECT_ERROR(cancelled, "", Iforest::fit({values, 1}, {}, {}, &control));
    control.reset();
    EXPECT(control.progress() == 0);
    Iforest::fit({values, 1}, {}, {}, &control);
    EXPECT(control.progress() == 1);

    Control other = std::move(control);
    EXPECT_REFUSED("moved from", Iforest::fit({values, 1}, {}, {}, &control));
}

TEST(a_matrix_must_be_whole_rows) {
    EXPECT(Rows({1, 2, 3, 4, 5, 6}, 2).rows() == 3);
    EXPECT_REFUSED("5 values are not whole rows of 2", Rows({1, 2, 3, 4, 5}, 2));
    EXPECT_REFUSED("0 columns", Rows(Matrix<double>()));
}

TEST(a_name_ends_where_its_view_does) {
    std::string_view line = "volts,amps";
    Names names = std::list{line.substr(0, 5), line.substr(6)};
    EXPECT(names.size() == 2 && std::string(names.data()[0]) == "volts" && std::string(names.data()[1]) == "amps");
}

TEST(a_name_that_c_would_misread_is_refused) {
    const char* none = nullptr;
    EXPECT_REFUSED("NUL after \"am\"", Names{"volts", std::string("am\0ps", 5)});
    EXPECT_REFUSED("null pointer", Names{"volts", none});
}

TEST(resampling_weighs_readings_by_time) {
    EXPECT(resample({0, 15000, 60000, 90000}, {100, 200, 40, 60}, 0, 1min, 1) == Numbers{175});
    EXPECT_REFUSED("got 1, expected 2", resample({0, 60000}, {100}, 0, 1min, 1));

    ResampleOptions watt_hours;
    watt_hours.quantity = GRIDLENS_QUANTITY_ENERGY;
    std::array<double, 2> watts;
    resample_into({0, 60000}, {1, 2}, 0, 1min, watts, watt_hours);
    EXPECT(near(watts[0], 60) && near(watts[1], 120));
}

// What the binding's tests share. They run under valgrind, so their data is tiny.

#ifndef CHECK_HPP
#define CHECK_HPP

#include <cmath>
#include <gridlens.hpp>

using namespace gridlens;
using namespace std::chrono_literals;
using Strings = std::vector<std::string>;
using Numbers = std::vector<double>;

bool enrol(const char* name, void (*test)()) noexcept;
void expect(bool holds, const char* what, const char* file, int line);

/// The calls of operator new so far.
extern std::size_t n_allocations;

#define TEST(name)                                  \
    static void name();                             \
    static const bool name##_ = enrol(#name, name); \
    static void name()

#define EXPECT(...) expect((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

/// The expression throws an Error with this status, and with `words` in its message.
#define EXPECT_ERROR(wanted, words, ...)                                                     \
    try {                                                                                    \
        static_cast<void>(__VA_ARGS__);                                                      \
        expect(false, #__VA_ARGS__ " throws", __FILE__, __LINE__);                           \
    } catch (const Error& error) {                                                           \
        bool named = std::string_view(error.what()).find(words) != std::string_view::npos;   \
        expect(error.status() == Status::wanted && named, error.what(), __FILE__, __LINE__); \
    }

#define EXPECT_REFUSED(words, ...) EXPECT_ERROR(invalid_argument, words, __VA_ARGS__)

inline bool near(double found, double wanted, double within = 1e-9) { return std::abs(found - wanted) <= within; }

/// A control that has been cancelled, to show that a call hands it on.
inline Control* cancelled() {
    static Control control(1);
    control.cancel();
    return &control;
}

#endif

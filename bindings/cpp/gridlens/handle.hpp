// Who owns what the library makes, and the few ways in which its calls give results.

#ifndef GRIDLENS_HANDLE_HPP
#define GRIDLENS_HANDLE_HPP

#include <memory>

#include "ranges.hpp"

namespace gridlens {

/// The sole owner of a C handle. It is empty once it has been moved from or released.
template <class C, void (*Free)(C*)>
class Handle {
public:
    using Native = C;

    /// Takes over a handle that C made.
    explicit Handle(C* handle) noexcept : handle_(handle) {}

    explicit operator bool() const noexcept { return handle_ != nullptr; }

    /// The C handle, which this object still owns. It throws if there is none.
    const C* native() const { return checked(); }
    C* native() { return checked(); }

    /// Gives up the C handle, for the caller to free.
    [[nodiscard]] C* release() noexcept { return handle_.release(); }

private:
    struct Deleter {
        void operator()(C* handle) const noexcept { Free(handle); }
    };

    C* checked() const {
        if (!handle_) detail::refuse("the handle is empty: it was moved from or released");
        return handle_.get();
    }

    std::unique_ptr<C, Deleter> handle_;
};

/// One of the C option structs, filled with its defaults.
template <class C, gridlens_status (*Init)(C*, std::size_t)>
struct Options : C {
    Options() noexcept : C() { Init(this, sizeof(C)); }
};

namespace detail {

/// Stands for the argument through which an export gives its result.
inline constexpr struct Out {
} out;

template <class Argument, class Result>
Argument placed(Argument argument, Result*) noexcept {
    return argument;
}

template <class Result>
Result* placed(Out, Result* place) noexcept {
    return place;
}

/// Calls an export, and returns what it wrote at `out`.
template <class Result, class Export, class... Arguments>
Result result(Export function, Arguments... arguments) {
    Result written{};
    call(function, placed(arguments, &written)...);
    return written;
}

/// The same, for a new handle.
template <class Owner, class Export, class... Arguments>
Owner make(Export function, Arguments... arguments) {
    return Owner(result<typename Owner::Native*>(function, arguments...));
}

/// The same, for a buffer.
template <class Export, class... Arguments>
std::vector<std::uint8_t> bytes(Export function, Arguments... arguments) {
    struct Buffer : gridlens_buffer {
        ~Buffer() { gridlens_buffer_free(this); }
    } buffer{};
    call(function, placed(arguments, &buffer)...);
    return std::vector<std::uint8_t>(buffer.data, buffer.data + buffer.len);
}

/// Reads `n` records from an export whose last arguments are their place, number and size.
template <class Record, class Export, class... Arguments>
std::vector<Record> records(std::size_t n, Export function, Arguments... arguments) {
    std::vector<Record> all(n);
    call(function, arguments..., all.data(), all.size(), sizeof(Record));
    return all;
}

/// The same, from an export that also says how many there are.
template <class Record, class Export, class... Arguments>
std::vector<Record> list(Export function, Arguments... arguments) {
    std::size_t n = 0;
    call(function, arguments..., nullptr, n, sizeof(Record), &n);
    std::vector<Record> all(n);
    call(function, arguments..., all.data(), all.size(), sizeof(Record), &n);
    return all;
}

/// The names that a getter gives until its first NULL.
template <class C>
std::vector<std::string> names(const char* (*name_at)(const C*, std::size_t), const C* handle) {
    std::vector<std::string> all;
    while (const char* name = name_at(handle, all.size())) all.emplace_back(name);
    return all;
}

}  // namespace detail
}  // namespace gridlens

#endif

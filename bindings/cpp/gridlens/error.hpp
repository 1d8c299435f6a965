// Statuses as exceptions.

#ifndef GRIDLENS_ERROR_HPP
#define GRIDLENS_ERROR_HPP

#include <gridlens.h>

#include <cstddef>
#include <new>
#include <stdexcept>
#include <string>

namespace gridlens {

/// Why a call failed. A later release may add values.
enum class Status : gridlens_status {
    invalid_argument = GRIDLENS_ERROR_INVALID_ARGUMENT,
    bad_data = GRIDLENS_ERROR_BAD_DATA,
    buffer_too_small = GRIDLENS_ERROR_BUFFER_TOO_SMALL,
    corrupt = GRIDLENS_ERROR_CORRUPT,
    unsupported = GRIDLENS_ERROR_UNSUPPORTED,
    limit_exceeded = GRIDLENS_ERROR_LIMIT_EXCEEDED,
    out_of_memory = GRIDLENS_ERROR_OUT_OF_MEMORY,
    cancelled = GRIDLENS_ERROR_CANCELLED,
    internal = GRIDLENS_ERROR_INTERNAL,
    out_of_order = GRIDLENS_ERROR_OUT_OF_ORDER,
};

/// A failure in the library, or arguments that the binding refused. `what()` names the cause.
class Error : public std::runtime_error {
public:
    Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}

    /// Refused memory, where there is none left to copy the library's message into.
    explicit Error(const std::bad_alloc&) : std::runtime_error(""), status_(Status::out_of_memory) {}

    const char* what() const noexcept override {
        const char* message = std::runtime_error::what();
        return status_ == Status::out_of_memory && !*message ? "the system refused memory" : message;
    }

    Status status() const noexcept { return status_; }

private:
    Status status_;
};

namespace detail {

[[noreturn]] inline void refuse(const std::string& message) { throw Error(Status::invalid_argument, message); }

/// C often takes one length for several arrays, and would read past the end of a shorter one.
inline void require_count(const char* what, std::size_t found, std::size_t needed) {
    if (found != needed)
        refuse(std::string(what) + ": got " + std::to_string(found) + ", expected " + std::to_string(needed));
}

[[noreturn]] inline void raise(gridlens_status status, const char* message) {
    try {
        throw Error(Status{status}, message);
    } catch (const std::bad_alloc& refusal) {
        throw Error(refusal);
    }
}

/// Calls an export with an error appended, and throws if it fails.
template <class Export, class... Arguments>
void call(Export function, Arguments... arguments) {
    gridlens_error error;
    if (gridlens_status status = function(arguments..., &error)) raise(status, error.message);
}

}  // namespace detail
}  // namespace gridlens

#endif

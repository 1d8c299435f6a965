// Threads, cancelling and progress.

#ifndef GRIDLENS_CONTROL_HPP
#define GRIDLENS_CONTROL_HPP

#include "handle.hpp"

namespace gridlens {

/// How long calls run. Any threads may use it at once. A call without one works on the calling thread.
class Control : public Handle<gridlens_control, gridlens_control_free> {
public:
    /// Up to `threads` threads, the caller's among them; 0 means one for each core.
    explicit Control(std::size_t threads = 0)
        : Handle(detail::result<Native*>(gridlens_control_new, threads, detail::out)) {}

    /// Makes running and later calls throw `Status::cancelled`, until `reset`.
    void cancel() { gridlens_control_cancel(native()); }
    void reset() { gridlens_control_reset(native()); }

    /// How far the latest call has come, from 0 to 1.
    double progress() const { return gridlens_control_progress(native()); }
};

namespace detail {

inline gridlens_control* native(Control* control) { return control ? control->native() : nullptr; }

}  // namespace detail
}  // namespace gridlens

#endif

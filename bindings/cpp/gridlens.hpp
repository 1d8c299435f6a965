// gridlens for C++17: load disaggregation, site profiling, fault diagnosis and image compression.
// MIT OR Apache-2.0. This binding is headers alone; link with -lgridlens.
//
// gridlens.h is the reference: each class here owns one of its handles, and each method makes the call of that name.
//
// Errors    A failure throws gridlens::Error, which carries the status.
// Handles   They move and do not copy; `share()` gives another handle to a model. Using an empty one throws.
// Threads   Any threads may call const methods at once. Any other method needs the object to itself, except in Control.
// Ranges    Any contiguous range goes in uncopied. Results come back as vectors, or go into the caller's range through
//           the `_into` forms. Those and the `_row` forms allocate nothing in the binding.
// Structs   Options and records are those of gridlens.h, with its constants. Options start out as the defaults.

#ifndef GRIDLENS_HPP
#define GRIDLENS_HPP

#include "gridlens/codec.hpp"
#include "gridlens/diagnosis.hpp"
#include "gridlens/fhmm.hpp"
#include "gridlens/fhmm_stream.hpp"
#include "gridlens/iforest.hpp"
#include "gridlens/monitor.hpp"
#include "gridlens/packets.hpp"
#include "gridlens/profile.hpp"
#include "gridlens/resample.hpp"

namespace gridlens {

/// The version of the library that is linked, such as "1.0.0".
inline std::string_view version() noexcept { return gridlens_version(); }

}  // namespace gridlens

#endif

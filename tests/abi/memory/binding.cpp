// The C++ binding reports refused memory by its status, even when none is left for the message.

#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>
#include <gridlens.hpp>
#include <string_view>

int main() {
    rlimit usual{};
    if (getrlimit(RLIMIT_AS, &usual)) return 1;
    const rlimit none{0, usual.rlim_max};
    if (setrlimit(RLIMIT_AS, &none)) return 1;
    // What the heap already has is taken too. Each block holds the address of the one before, and none is freed.
    static void* volatile hoard;
    for (std::size_t size = 1024; size >= sizeof(void*); size -= sizeof(void*)) {
        while (void* block = std::malloc(size)) {
            *static_cast<void**>(block) = hoard;
            hoard = block;
        }
    }

    bool is_reported = false;
    try {
        const gridlens::Control control(2);
    } catch (const gridlens::Error& error) {
        is_reported = error.status() == gridlens::Status::out_of_memory &&
                      std::string_view(error.what()).find("memory") != std::string_view::npos;
    }
    setrlimit(RLIMIT_AS, &usual);
    std::puts(is_reported ? "cpp: refused memory is Status::out_of_memory" : "FAILED: refused memory was not reported");
    return is_reported ? 0 : 1;
}

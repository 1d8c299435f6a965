// Runs every test of the C++ binding.

#include <cstdio>
#include <cstdlib>

#include "check.hpp"

std::size_t n_allocations = 0;

void* operator new(std::size_t size) {
    n_allocations++;
    if (void* memory = std::malloc(size + !size)) return memory;
    throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

static int n_failed = 0;

static auto& tests() {
    static std::vector<std::pair<const char*, void (*)()>> all;
    return all;
}

bool enrol(const char* name, void (*test)()) noexcept {
    tests().emplace_back(name, test);
    return true;
}

void expect(bool holds, const char* what, const char* file, int line) {
    if (holds) return;
    std::fprintf(stderr, "%s:%d: %s\n", file, line, what);
    n_failed++;
}

int main() {
    for (auto [name, test] : tests()) {
        try {
            test();
        } catch (const std::exception& error) {
            expect(false, error.what(), name, 0);
        }
    }
    std::printf("cpp: %zu tests, %d failures\n", tests().size(), n_failed);
    return n_failed != 0;
}

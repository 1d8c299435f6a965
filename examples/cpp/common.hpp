// What the C++ examples share: reporting an exception, and reading the plain CSV that `gridlens sample` writes.

#ifndef COMMON_HPP
#define COMMON_HPP

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <gridlens.hpp>
#include <sstream>

/// Runs `example` on the folder that the command line names, and returns the exit code.
inline int run(int argc, char** argv, void (*example)(const std::string& folder)) {
    try {
        if (argc != 2) throw std::runtime_error("give one argument, the folder of input");
        example(argv[1]);
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
        return 1;
    }
}

inline std::string read_file(const std::string& path) {
    std::ostringstream bytes;
    if (!(bytes << std::ifstream(path, std::ios::binary).rdbuf())) throw std::runtime_error(path + " cannot be read");
    return bytes.str();
}

class Table {
public:
    explicit Table(const std::string& path) {
        std::string text = read_file(path);
        for (std::size_t start = 0, end; (end = text.find_first_of(",\n", start)) != text.npos; start = end + 1) {
            cells_.push_back(text.substr(start, end - start));
            if (text[end] == '\n' && header_.empty()) header_.swap(cells_);
        }
        if (header_.empty()) throw std::runtime_error(path + " has no header");
    }

    std::size_t rows() const { return cells_.size() / header_.size(); }

    /// The names of the columns, less the first `skipped`.
    std::vector<std::string> names_after(std::ptrdiff_t skipped) const {
        return {header_.begin() + skipped, header_.end()};
    }

    const std::string& cell(std::size_t row, const std::string& name) const {
        auto column = std::find(header_.begin(), header_.end(), name);
        if (column == header_.end()) throw std::runtime_error("there is no column " + name);
        return cells_[row * header_.size() + static_cast<std::size_t>(column - header_.begin())];
    }

    /// These columns, in this order. An empty cell is NaN.
    gridlens::Matrix<double> numbers(const std::vector<std::string>& names) const {
        gridlens::Matrix<double> matrix(rows(), names.size());
        for (std::size_t row = 0; row < rows(); row++)
            for (std::size_t column = 0; column < names.size(); column++) {
                const std::string& text = cell(row, names[column]);
                matrix(row, column) = text.empty() ? std::nan("") : std::stod(text);
            }
        return matrix;
    }

    std::vector<double> column(const std::string& name) const { return numbers({name}).values; }

private:
    std::vector<std::string> header_, cells_;
};

#endif
